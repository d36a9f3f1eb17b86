package replication

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// PruneAdvice says how to delete the objects that a purge leaves unreachable.
const PruneAdvice = "run git gc --prune=now to remove its old objects from this clone"

// FormatPurgeAdvice says how to propagate a purge or a redaction to a remote.
func FormatPurgeAdvice(remote string) string {
	return remote + " may still have a purged issue or redacted text; run kata sync " + sanitize.Quote(remote) + " to erase it there"
}

// ListUnpurgedRemotes returns the remotes, URLs and paths, other than the home remote,
// whose boards lacked a purge or a redaction when last fetched.
func (r *Replica) ListUnpurgedRemotes() (names []string) {
	tip, _ := r.Store.Ref(gitstore.BoardRef) // The command has already read it.
	for _, name := range slices.Concat(r.listRemotes(), r.Store.ListURLRemotes()) {
		remote := r.Store.Remote(name)
		if remote.Bundle || r.isHome(remote) {
			continue
		}
		heads, _ := r.Store.Heads(remote) // Git reports a damaged tracking ref.
		for _, head := range r.filterBoards(heads) {
			if r.IsRewrittenBetween(head, tip) {
				names = append(names, name)
				break
			}
		}
	}
	return names
}

// applyPurges returns both sides of a merge, each rewritten without what the other has purged or redacted.
func (m *merge) applyPurges() (ours, theirs *storage.Snapshot, err error) {
	incoming, errIncoming := m.theirs.Tree.FindRemovals(m.ours.Tree)
	outgoing, errOutgoing := m.ours.Tree.FindRemovals(m.theirs.Tree)
	if err := cmp.Or(errIncoming, errOutgoing); err != nil {
		return nil, nil, err
	}
	m.purged, m.redacted = incoming.Purged, slices.Sorted(maps.Keys(incoming.Redacted))
	m.isRewritten = !incoming.IsEmpty() || !outgoing.IsEmpty()
	if ours, err = m.rewriteSnapshot(m.ours, incoming); err != nil {
		return nil, nil, err
	}
	theirs, err = m.rewriteSnapshot(m.theirs, outgoing)
	return ours, theirs, err
}

// rewriteSnapshot rewrites a shallow history as far as it goes, since the rest is gone from the remote.
func (m *merge) rewriteSnapshot(snapshot *storage.Snapshot, removals boardtree.Removals) (*storage.Snapshot, error) {
	if removals.IsEmpty() {
		return snapshot, nil
	}
	tip, _, err := storage.RewriteHistory(m.batch, snapshot.Tip, removals)
	if err != nil {
		return nil, err
	}
	return m.OpenSnapshot(m.batch, tip)
}

// purgedNote has the removals version that RemovePurgedCopies last processed.
const purgedNote = "purged"

// RemovePurgedCopies removes purged issues and redacted text from all that kata keeps outside the board:
// the cache, deferred messages, the fleet's briefs and logs, unsent drafts, the tracking refs and the reflogs.
func (r *Replica) RemovePurgedCopies(ctx context.Context) error {
	tip, err := r.Store.Ref(gitstore.BoardRef)
	if err != nil {
		return err
	}
	tree, err := boardtree.AtCommit(r.Store, tip)
	if err != nil {
		return err
	}
	version, err := tree.GetRemovalsVersion()
	if err != nil {
		return err
	}
	trackingRefs, err := r.Store.TrackingRefs()
	err = cmp.Or(err, index.Drop(r.Store), r.Store.SetNote(deferredWarningsNote, ""), r.removeFleetCopies(), r.removeDrafts(tree), r.Store.ClearReflog(ctx, gitstore.BoardRef))
	for ref, commit := range trackingRefs {
		if r.isBoardCommit(commit) {
			err = cmp.Or(err, r.rewriteTrackingRef(ctx, ref, commit, tip), r.Store.ClearReflog(ctx, ref))
		}
	}
	if err != nil {
		return fmt.Errorf("the board's history is rewritten, but a copy of the text remains in this clone: %w", err)
	}
	return r.Store.SetNote(purgedNote, version)
}

// completePurges runs RemovePurgedCopies after a purge or redaction that was killed, or that another
// clone pushed directly to this one. It also deletes the logs of agents that were running at the time.
func (r *Replica) completePurges(ctx context.Context, tree *boardtree.Tree) {
	version, _ := tree.GetRemovalsVersion()
	if version == "" {
		return
	}
	isProcessed, pendingJobs := version == r.Store.Note(purgedNote), r.ListPendingJobs()
	if isProcessed && len(pendingJobs) == 0 {
		return
	}
	lock, locked := r.Store.TryLock()
	if !locked {
		return
	}
	defer lock.Release()
	var err error
	if isProcessed {
		err = r.removeJobCopies(r.ListPendingJobs())
	} else {
		err = r.RemovePurgedCopies(ctx)
	}
	if err != nil {
		r.Warnf("%v", err)
	}
}

func (r *Replica) rewriteTrackingRef(ctx context.Context, ref string, commit, tip gitstore.ID) error {
	removals, err := r.FindRemovals(commit, tip)
	if err != nil || removals.IsEmpty() {
		return err
	}
	batch := r.Store.NewBatch()
	rewritten, _, err := storage.RewriteHistory(batch, commit, removals)
	if err = cmp.Or(err, batch.Flush()); err != nil {
		return err
	}
	return r.Store.Track(ctx, ref, rewritten)
}
