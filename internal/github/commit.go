package github

import (
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/parallel"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/storage"
)

// storeEvents is the operation that adds a run's events. They merge with whatever was written meanwhile, as those of another clone do.
type storeEvents struct {
	// base is the commit that the events were computed on.
	base    gitstore.ID
	mirrors []*mirror

	parent    gitstore.ID
	commit    *gitstore.ID
	conflicts []replication.Conflict
}

// CreatesBoard implements storage.BoardCreator.
func (*storeEvents) CreatesBoard() bool { return true }

// Apply implements storage.Operation.
func (op *storeEvents) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	if tx.IsRewrittenBetween(op.base, tx.Tip) {
		return nil, failure.Conflict.New("the board was purged or redacted during the sync; run kata github sync again").WithCode("github_retry")
	}
	op.parent, op.commit, op.conflicts = tx.Tip, &tx.Commit, nil
	issues, derived := make([]*issue.Issue, len(op.mirrors)), make([][]events.Event, len(op.mirrors))
	added := make([][]events.Event, len(op.mirrors))
	err := parallel.For(len(op.mirrors), func(i int) error {
		m := op.mirrors[i]
		list, _, err := tx.Tree.Events(m.UID)
		stored := make(map[events.UID]bool, len(list))
		for _, e := range list {
			stored[e.UID] = true
		}
		added[i] = slices.DeleteFunc(slices.Clone(m.added), func(e events.Event) bool { return stored[e.UID] })
		list = append(list, added[i]...)
		events.Sort(list)
		issues[i], derived[i] = boardtree.FoldWithConflicts(m.UID, list)
		return err
	})
	if err != nil {
		return nil, err
	}
	tx.Subject, tx.SkipStructureCheck = "sync with GitHub", true
	for i, is := range issues {
		if is == nil {
			continue
		}
		is.ShortID = op.mirrors[i].ShortID
		tx.Events = append(append(tx.Events, added[i]...), derived[i]...)
		tx.PutIssue(is)
		for _, e := range derived[i] {
			op.conflicts = append(op.conflicts, replication.Conflict{Conflict: *e.Payload.(*events.Conflict), Issue: is.UID, ShortID: is.ShortID})
		}
	}
	return nil, nil
}
