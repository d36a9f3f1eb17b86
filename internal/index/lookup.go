package index

import (
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// Get returns an issue, deleted or not, and nil if there is none that can be read.
func (ix *Index) Get(uid events.UID) (is *issue.Issue, err error) {
	err = ix.readStack(func(st *stack) {
		if at, ok := st.findRow(uid); ok {
			if r := at.decodeRow(); r.Problem == nil {
				is = &r.Issue
			}
		}
	})
	return is, err
}

// Peer is what a link shows of the issue at its other end.
type Peer struct {
	UID     events.UID
	ShortID string
	Status  issue.Status
}

// Peer describes an issue, unless it is missing or deleted.
func (ix *Index) Peer(uid events.UID) (peer Peer, found bool, err error) {
	err = ix.readStack(func(st *stack) {
		if at, ok := st.findRow(uid); ok {
			if f := at.getFacts(); f.isLive() {
				peer, found = f.toPeer(), true
			}
		}
	})
	return peer, found, err
}

// Peers describes the issues that have a term and are not deleted, oldest first.
func (ix *Index) Peers(t issue.Term) ([]Peer, error) {
	return mapLiveRows(ix, t, func(at rowRef) Peer { return at.getFacts().toPeer() })
}

// Issues is Peers with whole issues. For a rare term it is cheaper than Scan.
func (ix *Index) Issues(t issue.Term) ([]*issue.Issue, error) {
	return mapLiveRows(ix, t, func(at rowRef) *issue.Issue { return &at.decodeRow().Issue })
}

func mapLiveRows[T any](ix *Index, t issue.Term, describe func(rowRef) T) (out []T, err error) {
	err = ix.readStack(func(st *stack) {
		refs := st.findByTerm(t)
		out = slices.Grow(out[:0], len(refs))
		for _, at := range refs {
			if at.getFacts().isLive() {
				out = append(out, describe(at))
			}
		}
	})
	return out, err
}

// Problems lists the issues that cannot be read, by uid.
func (ix *Index) Problems() (problems []boardtree.Problem) {
	err := ix.readStack(func(st *stack) {
		problems = nil
		for _, at := range st.findByTerm(termProblem) {
			problems = append(problems, *at.decodeRow().Problem)
		}
	})
	if err != nil {
		return []boardtree.Problem{{Path: ix.directory.store.CacheDir(), Reason: err.Error()}}
	}
	return problems
}
