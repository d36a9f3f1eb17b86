package replication

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
)

// errRaceLost means that the remote moved before a push, and has been fetched again.
var errRaceLost = errors.New("another clone pushed first")

// publishCommit makes a commit, which includes all that was fetched, the remote's board and then the local one.
func (x *exchange) publishCommit(ctx context.Context, commit gitstore.ID) error {
	// If the remote has no board, no merge has validated the commit, and code must not be pushed to the board's ref.
	if _, err := x.OpenSnapshot(x.Store, commit); err != nil {
		return err
	}
	names, err := x.chooseTargetRefs()
	if err != nil {
		return err
	}
	if slices.ContainsFunc(names, func(name string) bool { return x.boards[name] != commit }) {
		if slices.Contains(names, gitstore.BoardBranch) {
			if commit, err = x.addSkipCICommit(commit); err != nil {
				return err
			}
		}
		if err := x.sendCommit(ctx, commit, names); err != nil {
			return err
		}
	}
	if !x.isHome(x.link.Remote) {
		return nil
	}
	x.pinHome(x.link.Remote)
	if x.Store.Note(pushFailureNote) != "" {
		_ = x.Store.SetNote(pushFailureNote, "") // On an error the failure is reported once more.
	}
	return nil
}

// chooseTargetRefs returns the refs under which the remote keeps the board, the branch first.
func (x *exchange) chooseTargetRefs() ([]string, error) {
	names := slices.Sorted(maps.Keys(x.boards))
	switch {
	case x.request.Branch && x.heads[gitstore.BoardBranch] != x.boards[gitstore.BoardBranch]:
		return nil, failure.Conflict.New("%s has a branch kata/board that holds no board, and kata leaves it alone; rename that branch, or sync without --branch", x.link.Name).
			WithCode("branch_taken")
	case x.heads[gitstore.BoardBranch] == "" && (x.request.Branch || x.previous[gitstore.BoardBranch] != "" && len(names) == 0):
		return slices.Insert(names, 0, gitstore.BoardBranch), nil
	case len(names) == 0:
		return []string{gitstore.BoardRef}, nil
	default:
		return names, nil
	}
}

// skipCIMarker in the tip's message stops the common hosts from building a branch.
const skipCIMarker = "[skip ci]"

func (x *exchange) addSkipCICommit(parent gitstore.ID) (gitstore.ID, error) {
	c, err := x.Store.Commit(parent)
	if err != nil || strings.Contains(c.Message, skipCIMarker) {
		return parent, err
	}
	batch := x.Store.NewBatch()
	commit, err := x.BuildCommit(batch, c.Tree, "publish the board "+skipCIMarker, parent)
	return commit, cmp.Or(err, batch.Flush())
}

// sendCommit pushes a commit, reports the effect on the remote, and merges the commit into the local board.
func (x *exchange) sendCommit(ctx context.Context, commit gitstore.ID, names []string) error {
	before := x.boards
	sentCount, err := x.countUnpushed(commit, before)
	if err != nil {
		return err
	}
	leases, err := x.getForceLeases(commit)
	if err != nil {
		return err
	}
	if names, err = x.pushRefs(ctx, commit, names, leases); err != nil {
		return x.explainRefusal(err, leases)
	}
	if !x.link.Idle() {
		x.Sent, x.Pushed = sentCount, true
		x.warnAboutRemote(ctx, before)
		if len(leases) > 0 {
			x.Warnf("the purge is now on %s, which keeps the old objects until it prunes them", x.link.Name)
		}
	}
	// The remote has the commit, so cancellation must not keep it from the local board.
	if err := x.mergeHead(context.WithoutCancel(ctx), mergeSource{commit: commit, remote: x.link.Remote, isOwn: true}, names...); err != nil {
		return fmt.Errorf("%s has the change, and kata sync will bring it here: %w", x.link.Name, err)
	}
	return nil
}

// explainRefusal names the two causes of a refused push that kata can detect.
func (x *exchange) explainRefusal(err error, leases gitstore.Heads) error {
	switch linkError, ok := errors.AsType[*gitstore.LinkError](err); {
	case !ok || !linkError.Refused:
		return err
	case len(leases) > 0:
		return failure.Unavailable.New("%s refused the forced push that a purge needs, so it still has the issue and took nothing else: %s. Allow forced pushes to %s there, and try again",
			x.link.Name, linkError.Reason, strings.Join(slices.Sorted(maps.Keys(leases)), " and ")).WithCode("push_refused")
	case len(x.boards) == 0 && x.isShallow():
		return failure.Unavailable.New("%s has no board, and took nothing from this clone, which has only part of the history: %s. Run kata sync in a full clone first",
			x.link.Name, linkError.Reason).WithCode("push_refused")
	default:
		return err
	}
}

// warnAboutRemote warns if the remote had no board before a push, or had lost part of it.
func (x *exchange) warnAboutRemote(ctx context.Context, before gitstore.Heads) {
	switch {
	case len(before) == 0 && len(x.previous) == 0:
		x.Warnf("the board is now on %s, and as public as the repository there: whoever can read its code can read every issue at %s", x.link.Name, x.Store.GetPushURL(x.link.Remote))
	case len(before) > 0 && !x.hasLostEvents(before) || x.link.PushesElsewhere(ctx):
	case len(before) == 0:
		x.Warnf("the board had vanished from %s, as it does after git push --mirror from a clone without it; it is restored", x.link.Name)
	default:
		x.Warnf("the board on %s had gone backwards; it is restored", x.link.Name)
	}
}

// hasLostEvents reports whether the remote lacks events that it had before this exchange.
func (x *exchange) hasLostEvents(current gitstore.Heads) bool {
	for name, commit := range x.previous {
		if commit != current[name] {
			if lostCount, _ := x.countUnpushed(commit, current); lostCount > 0 {
				return true
			}
		}
	}
	return false
}

// getForceLeases allows the only forced push: over a history that still has what commit has purged or redacted.
func (x *exchange) getForceLeases(commit gitstore.ID) (gitstore.Heads, error) {
	tree, err := boardtree.AtCommit(x.Store, commit)
	if err != nil {
		return nil, err
	}
	if isRewritten, err := tree.HasRemovalsSince(""); !isRewritten {
		return nil, err
	}
	leases := maps.Clone(x.boards)
	maps.DeleteFunc(leases, func(_ string, head gitstore.ID) bool { return x.containsCommit(commit, head) })
	return leases, nil
}
