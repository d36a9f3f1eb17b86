package replication

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/storage"
)

// mergedNote has a line for each ref that git fetch updates, with its last merged commit. It saves every command a history traversal.
const mergedNote = "merged"

func (r *Replica) readMergedRefs() map[string]gitstore.ID {
	merged := map[string]gitstore.ID{}
	for line := range strings.Lines(r.Store.Note(mergedNote)) {
		if ref, id, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			merged[ref] = gitstore.ID(id)
		}
	}
	return merged
}

// markMerged requires the write lock.
func (r *Replica) markMerged(ref string, commit gitstore.ID) {
	merged := r.readMergedRefs()
	if merged[ref] == commit {
		return
	}
	merged[ref] = commit
	var text strings.Builder
	for _, ref := range slices.Sorted(maps.Keys(merged)) {
		fmt.Fprintln(&text, ref, merged[ref])
	}
	_ = r.Store.SetNote(mergedNote, text.String()) // On an error the next command repeats the merge.
}

// getFetchedRef returns the local ref to which git fetch copies one of a remote's two board refs.
func getFetchedRef(remote gitstore.Remote, name string) string {
	if name == gitstore.BoardBranch {
		return gitstore.FetchedBranch(remote.Name)
	}
	return remote.Tracking(name)
}

// fetchedBoard is a board that the user's git fetch brought.
type fetchedBoard struct {
	remote, ref string
	commit      gitstore.ID
}

// listUnmerged returns the fetched boards that are not merged. Every command calls it, so with nothing new it reads two small files.
func (r *Replica) listUnmerged(tip gitstore.ID) (unmerged []fetchedBoard) {
	routes := r.Store.Routes()
	if len(routes) == 0 {
		return nil
	}
	merged := r.readMergedRefs()
	checkRef := func(remote, ref string) {
		// Git reports a damaged tracking ref.
		if id, _ := r.Store.Ref(ref); id != "" && id != tip && (id != merged[ref] || tip == "") {
			unmerged = append(unmerged, fetchedBoard{remote, ref, id})
		}
	}
	for _, route := range routes {
		if !strings.HasPrefix(route.Ref, "refs/kata-") {
			continue
		}
		checkRef(route.Remote, route.Ref)
		// A branch counts once a sync has found a board on it.
		if branch := gitstore.FetchedBranch(route.Remote); merged[branch] != "" {
			checkRef(route.Remote, branch)
		}
	}
	return unmerged
}

// LockPolicy is what OpenLatest does if there is something to merge and the write lock is held.
type LockPolicy int

// The policies. The last two leave the snapshot behind the fetched boards.
const (
	WaitForLock LockPolicy = iota
	SkipWithWarning
	SkipSilently
)

// OpenLatest merges what git fetch has brought, and opens the board's tip, which is "" if there is no board.
func (r *Replica) OpenLatest(ctx context.Context, policy LockPolicy) (*storage.Snapshot, error) {
	r.emitDeferredWarnings()
	tip, isBehind, err := r.mergeFetched(ctx, policy)
	if err != nil {
		return nil, err
	}
	snapshot, err := r.OpenSnapshot(r.Store, tip)
	if err == nil {
		snapshot.IsBehind = isBehind
		r.completePurges(ctx, snapshot.Tree)
	}
	return snapshot, err
}

func (r *Replica) mergeFetched(ctx context.Context, policy LockPolicy) (tip gitstore.ID, isBehind bool, err error) {
	if tip, err = r.Store.Ref(gitstore.BoardRef); err != nil {
		return "", false, err
	}
	unmerged := r.listUnmerged(tip)
	if len(unmerged) == 0 {
		return tip, false, nil
	}
	lock, locked := r.Store.TryLock()
	if !locked && policy != WaitForLock {
		return tip, r.checkBehind(tip, unmerged, policy), nil
	}
	if !locked {
		if lock, err = r.Store.Lock(ctx); err != nil {
			return "", false, err
		}
	}
	defer lock.Release()
	var report MergeReport
	for _, fetched := range unmerged {
		if err := r.mergeCommit(ctx, lock, mergeSource{commit: fetched.commit, remote: r.Store.Remote(fetched.remote)}, &report); err != nil {
			r.WarnOnce(string(fetched.commit), func() string { return "what git fetch brought is not merged: " + err.Error() })
		} else {
			r.markMerged(fetched.ref, fetched.commit)
			r.recordFetch(r.Store.Remote(fetched.remote))
		}
	}
	r.reportMerge(&report)
	tip, err = r.Store.Ref(gitstore.BoardRef)
	return tip, false, err
}

// checkBehind reports whether tip lacks any of the fetched boards, and warns as the policy says.
func (r *Replica) checkBehind(tip gitstore.ID, unmerged []fetchedBoard, policy LockPolicy) (isBehind bool) {
	for _, fetched := range unmerged {
		if tip != "" && r.containsCommit(tip, fetched.commit) {
			continue
		}
		if isBehind = true; policy == SkipSilently {
			break
		}
		r.WarnOnce(string(fetched.commit), func() string {
			description := "a change"
			if count, _ := r.countAdded(tip, fetched.commit); count > 0 {
				description = formatEventCount(count)
			}
			return fmt.Sprintf("%s from %s waiting to be merged, and not shown: the repository is busy or read-only", description, fetched.remote)
		})
	}
	return isBehind
}
