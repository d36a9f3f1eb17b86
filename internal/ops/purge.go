package ops

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
)

// Purge rewrites the board's history without an issue, and adds a tombstone.
// Every clone that receives the tombstone rewrites its own history in the same way.
type Purge struct {
	Ref, Reason string
	result      Purged
}

// PurgeTarget is the issue that a purge or a redaction changes.
type PurgeTarget struct {
	UID              events.UID
	Project, ShortID string
	// GitHubURL is the address of the issue on GitHub, if it has one.
	GitHubURL string
}

// QualifiedID names the issue from any repository.
func (t PurgeTarget) QualifiedID() string { return t.Project + "#" + t.ShortID }

// Purged is the result of Purge.
type Purged struct {
	PurgeTarget
	boardtree.Tombstone
	Events int
	// Published means that the remote has the purge.
	Published bool
	// Released are the issues that were not ready before the purge, and are after it.
	Released []*issue.Issue
	// Copies has the refs of the issues into which a move or a recurrence copied the text.
	Copies []string
}

// FindPurgeTarget resolves ref, even if the issue is deleted or unreadable.
func FindPurgeTarget(s *storage.Snapshot, ref string) (PurgeTarget, error) {
	is, err := s.ResolveAny(ref)
	if err == nil {
		return PurgeTarget{is.UID, s.Manifest.Project, is.ShortID, is.Text(issue.GitHubURLKey)}, nil
	}
	if _, id := storage.SplitRef(ref); storage.IsUnreadable(err) && len(id) >= issue.MinShortLength {
		if uids, _ := s.Tree.FindUIDsBySuffix(strings.ToLower(id)); len(uids) == 1 {
			return PurgeTarget{uids[0], s.Manifest.Project, uids[0].Short(), ""}, nil
		}
	}
	return PurgeTarget{}, err
}

// Validate implements storage.Validator.
func (op *Purge) Validate() error { return issue.CheckText("reason", op.Reason, issue.MaxName) }

// Apply implements storage.Operation.
func (op *Purge) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	target, err := FindPurgeTarget(tx.Snapshot, op.Ref)
	if err != nil {
		return nil, err
	}
	files, err := tx.Tree.EventFiles(target.UID)
	if err != nil {
		return nil, err
	}
	released, err := findReleasedIssues(tx, target.UID)
	if err != nil {
		return nil, err
	}
	occurrences, occurrenceErr := listOtherOccurrences(tx, target.UID)
	moved, movedErr := listMovedCopies(tx, target.UID)
	if err := cmp.Or(occurrenceErr, movedErr); err != nil {
		return nil, err
	}
	if err := tx.ApplyRemovals(boardtree.Removals{Purged: []events.UID{target.UID}}); err != nil {
		return nil, err
	}
	tombstone := boardtree.Tombstone{By: tx.Actor.Name, At: tx.At, Reason: strings.TrimSpace(op.Reason)}
	op.result = Purged{PurgeTarget: target, Tombstone: tombstone, Events: len(files), Published: tx.IsRemote, Released: released, Copies: append(occurrences, moved...)}
	tx.Subject = target.ShortID + ": purge"
	return nil, tx.Edit.PutTombstone(target.UID, tombstone)
}

// BuildResult implements ResultBuilder.
func (op *Purge) BuildResult(storage.Outcome) Purged { return op.result }

// findReleasedIssues compares the ready issues with and without the issue uid, in a transaction that it discards.
func findReleasedIssues(tx *storage.Transaction, uid events.UID) (released []*issue.Issue, err error) {
	snapshot, err := tx.OpenSnapshot(tx.Store, tx.Tip)
	if err != nil {
		return nil, err
	}
	defer snapshot.Close()
	is, err := snapshot.GetIssue(uid)
	if storage.IsUnreadable(err) {
		return nil, nil // The workflow rules already ignore it.
	}
	if err != nil {
		return nil, err
	}
	before, err := listReadyIssues(snapshot)
	if err != nil {
		return nil, err
	}
	snapshot.BeginTransaction(tx.TransactionOptions).Emit(is, &events.Deleted{})
	after, err := listReadyIssues(snapshot)
	maps.DeleteFunc(after, func(uid events.UID, _ *issue.Issue) bool { return before[uid] != nil })
	return slices.SortedFunc(maps.Values(after), query.ByOldest.Compare), err
}

func listReadyIssues(s *storage.Snapshot) (map[events.UID]*issue.Issue, error) {
	selection, err := s.Select(query.Ready)
	if err != nil {
		return nil, err
	}
	ready := map[events.UID]*issue.Issue{}
	for is, err := range selection.Scan(query.ByOldest) {
		if err != nil {
			return nil, err
		}
		ready[is.UID] = is
	}
	return ready, nil
}
