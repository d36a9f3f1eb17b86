package replication

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
)

// State compares the board with its remote's, as of the last fetch.
type State struct {
	// Remote is "" if there is none, and then the other fields are zero.
	Remote string
	// FetchedAt is the time of the last fetch from the remote's current URL, or zero.
	FetchedAt events.Time
	// Published means that the remote is known to have a board.
	Published bool
	// Unpushed counts the events that the remote lacks, and Waiting those that are fetched and not yet merged.
	Unpushed, Waiting int
	// UnpushedPurge means that the remote still has an issue that was purged here.
	UnpushedPurge bool
	// Auto means that writes are pushed in the background. Failure is the error of the last such push.
	Auto    bool
	Failure string
}

// GetState describes the home remote. It neither uses the network nor merges.
func (r *Replica) GetState() (State, error) {
	home := r.GetHomeRemote()
	if home == "" {
		return State{}, nil
	}
	return r.getRemoteState(r.Store.Remote(home))
}

func (r *Replica) getRemoteState(remote gitstore.Remote) (State, error) {
	tip, errTip := r.Store.Ref(gitstore.BoardRef)
	tracked, fetchedAt, isKnown := r.findTracking(remote)
	heads, err := r.Store.Heads(tracked)
	if !isKnown {
		heads = nil
	}
	if err := cmp.Or(errTip, err); err != nil {
		return State{}, err
	}
	if heads = r.filterBoards(heads); heads[gitstore.BoardBranch] != "" {
		heads[gitstore.BoardBranch] = r.chooseNewerBranch(remote, heads[gitstore.BoardBranch])
	}
	state := State{Remote: remote.Name, FetchedAt: fetchedAt, Published: len(heads) > 0, Auto: r.isAutoPush(), Failure: r.Store.Note(pushFailureNote)}
	for _, head := range heads {
		state.UnpushedPurge = state.UnpushedPurge || r.IsRewrittenBetween(head, tip)
		count, err := r.countAdded(tip, head)
		if err != nil {
			return state, err
		}
		state.Waiting = max(state.Waiting, count)
	}
	state.Unpushed, err = r.countUnpushed(tip, heads)
	return state, err
}

// chooseNewerBranch chooses between kata's copy of a remote's branch and the copy that git fetch updates.
func (r *Replica) chooseNewerBranch(remote gitstore.Remote, kataCopy gitstore.ID) gitstore.ID {
	gitCopy, _ := r.Store.Ref(gitstore.FetchedBranch(remote.Name))
	if gitCopy != "" && (r.IsRewrittenBetween(kataCopy, gitCopy) || r.containsCommit(gitCopy, kataCopy)) {
		return gitCopy
	}
	return kataCopy
}

// countUnpushed counts the events of a commit that the most complete of the heads lacks.
func (r *Replica) countUnpushed(commit gitstore.ID, heads gitstore.Heads) (int, error) {
	if len(heads) == 0 {
		return r.countAllEvents(commit)
	}
	var counts []int
	for _, head := range heads {
		count, err := r.countAdded(head, commit)
		if err != nil {
			return 0, err
		}
		counts = append(counts, count)
	}
	return slices.Min(counts), nil
}

// countAdded counts the events that the commit to has, and that from neither has nor has purged.
func (r *Replica) countAdded(from, to gitstore.ID) (int, error) {
	before, errBefore := boardtree.AtCommit(r.Store, from)
	after, errAfter := boardtree.AtCommit(r.Store, to)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return 0, err
	}
	files, err := after.Added(before.ID())
	purged := r.ListPurged(to, from)
	return len(slices.DeleteFunc(files, func(f boardtree.EventFile) bool { return slices.Contains(purged, f.Issue) })), err
}

// totalNote has a commit and its event count. It saves status a traversal of a whole board that was never pushed.
const totalNote = "total"

func (r *Replica) countAllEvents(commit gitstore.ID) (int, error) {
	id, count, _ := strings.Cut(r.Store.Note(totalNote), " ")
	since, _ := gitstore.ParseID(id)
	savedCount, err := strconv.Atoi(count)
	if err != nil || since == "" || !r.containsCommit(commit, since) {
		since, savedCount = "", 0
	}
	addedCount, err := r.countAdded(since, commit)
	if err == nil && since != commit {
		_ = r.Store.SetNote(totalNote, fmt.Sprint(commit, " ", savedCount+addedCount)) // A read-only repository counts again.
	}
	return savedCount + addedCount, err
}
