package storage

import (
	"cmp"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
)

// RewriteHistory adds to batch a copy of tip's history with the removals applied, and returns its tip.
// The copy depends only on the original, so every clone computes the same commits. They are
// therefore never signed. isShallow reports that the history is incomplete.
func RewriteHistory(batch *gitstore.Batch, tip gitstore.ID, removals boardtree.Removals) (rewritten gitstore.ID, isShallow bool, err error) {
	rewriter := boardtree.NewRewriter(batch, removals)
	rewritten, err = rewriter.Rewrite(tip)
	return rewritten, rewriter.Truncated, err
}

// ApplyRemovals moves the transaction onto a rewritten history. It must be the transaction's only change.
func (tx *Transaction) ApplyRemovals(removals boardtree.Removals) error {
	parent, isShallow, err := RewriteHistory(tx.Batch, tx.Parent, removals)
	if err != nil {
		return err
	}
	if isShallow {
		return failure.Unavailable.New("this rewrites the board's whole history, and this clone has only part of it; run kata sync to get the rest").
			WithCode("shallow_board")
	}
	tree, err := boardtree.AtCommit(tx.Batch, parent)
	if err == nil {
		tx.Parent, tx.Edit = parent, boardtree.NewEdit(tx.Batch, tree.ID())
	}
	return err
}

// FindRemovals returns what the commit later has purged or redacted, and the commit earlier has not.
func (s *Session) FindRemovals(earlier, later gitstore.ID) (boardtree.Removals, error) {
	before, errBefore := boardtree.AtCommit(s.Store, earlier)
	after, errAfter := boardtree.AtCommit(s.Store, later)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return boardtree.Removals{}, err
	}
	return after.FindRemovals(before)
}

// IsRewrittenBetween reports whether later has rewritten the history that the commit earlier belongs to.
func (s *Session) IsRewrittenBetween(earlier, later gitstore.ID) bool {
	before, errBefore := boardtree.AtCommit(s.Store, earlier)
	after, errAfter := boardtree.AtCommit(s.Store, later)
	if earlier == "" || errBefore != nil || errAfter != nil {
		return false // The reader of the commit reports the error.
	}
	isRewritten, _ := after.HasRemovalsSince(before.ID())
	return isRewritten
}
