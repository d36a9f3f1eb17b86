package gitstore

import (
	"errors"
	"slices"
)

// Ancestry is the relation between the histories of two commits.
type Ancestry int

// The possible relations.
const (
	// Unrelated histories share no commit that this clone has.
	Unrelated Ancestry = iota
	Diverged
	// Ahead contains the other commit, or is it.
	Ahead
	Behind
)

// CompareAncestry returns the relation of ours to theirs. It walks back from both only until
// they meet. Dates order the walk, so a wrong clock costs time and nothing else.
func CompareAncestry(r Reader, ours, theirs ID) (Ancestry, error) {
	if ours == theirs {
		return Ahead, nil
	}
	w := &ancestryWalk{objects: r, reachedFrom: map[ID]reachability{}}
	err := errors.Join(w.visitCommit(ours, fromOurs), w.visitCommit(theirs, fromTheirs))
	for err == nil && w.hasUnsharedCommit() && w.reachedFrom[ours] != fromBoth && w.reachedFrom[theirs] != fromBoth {
		next := w.queue[0]
		w.queue = w.queue[1:]
		for _, parent := range next.Parents {
			// A shallow history just ends.
			if failed := w.visitCommit(parent, w.reachedFrom[next.id]); failed != nil && !errors.Is(failed, ErrMissing) {
				err = failed
			}
		}
	}
	switch {
	case w.reachedFrom[theirs] == fromBoth:
		return Ahead, err
	case w.reachedFrom[ours] == fromBoth:
		return Behind, err
	case w.hasCommonAncestor:
		return Diverged, err
	default:
		return Unrelated, err
	}
}

// reachability says which of the two commits reach a commit.
type reachability uint8

const (
	fromOurs reachability = 1 << iota
	fromTheirs
	fromBoth = fromOurs | fromTheirs
)

type ancestryWalk struct {
	objects     Reader
	reachedFrom map[ID]reachability
	// queue has the newest commit first.
	queue             []queuedCommit
	hasCommonAncestor bool
}

type queuedCommit struct {
	Commit
	id ID
}

func (w *ancestryWalk) visitCommit(id ID, from reachability) error {
	if w.reachedFrom[id]&from == from {
		return nil
	}
	w.reachedFrom[id] |= from
	w.hasCommonAncestor = w.hasCommonAncestor || w.reachedFrom[id] == fromBoth
	c, err := w.objects.Commit(id)
	if err != nil {
		return err
	}
	at := 0
	for at < len(w.queue) && !w.queue[at].Committer.When.Before(c.Committer.When) {
		at++
	}
	w.queue = slices.Insert(w.queue, at, queuedCommit{c, id})
	return nil
}

// hasUnsharedCommit reports whether the queue has a commit that only one side is known to reach.
func (w *ancestryWalk) hasUnsharedCommit() bool {
	return slices.ContainsFunc(w.queue, func(q queuedCommit) bool { return w.reachedFrom[q.id] != fromBoth })
}
