package index

import (
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index/rowcodec"
	"github.com/git-kata/kata/internal/index/table"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
)

// A stack is a base segment and the ever smaller ones that bring it up to date.
// Methods that read it must run under table.Guard.
type stack struct {
	segments []*segment
	replaced rowSet // the rows that are out of date, numbered from the base
}

// pushSegment puts on top the segment that builder.writeSegment wrote under this name. If the
// file is anything else, it is closed and the stack stays as it was.
func (st *stack) pushSegment(file *table.File, n segmentName) error {
	err := table.Guard(func() {
		s := &segment{file: file, name: n, first: st.countRows()}
		table.Require(string(file.Part().Bytes()) == n.String())
		s.tree = gitstore.ID(file.Part().Bytes())
		below := file.Part().Bytes()
		s.uids, s.facts = file.Dict(), file.List()
		for o := range s.sorted {
			s.sorted[o] = file.Part()
		}
		s.openChildren = file.Part()
		s.terms, s.postings, s.rows = file.Dict(), file.List(), file.List()
		*st = stack{append(slices.Clip(st.segments), s), slices.Concat(below, newRowSet(s.countRows()))}
	})
	if err != nil {
		file.Close()
	}
	return err
}

// countRows is the number that the first row of another segment would have. It is a
// multiple of 8, so that each segment starts on a byte of a rowSet.
func (st stack) countRows() int {
	if len(st.segments) == 0 {
		return 0
	}
	top := st.segments[len(st.segments)-1]
	return (top.first + top.countRows() + 7) &^ 7
}

// getTreeID is the board that the stack describes, and "" for an empty stack.
func (st stack) getTreeID() gitstore.ID {
	if len(st.segments) == 0 {
		return ""
	}
	return st.segments[len(st.segments)-1].tree
}

// A rowRef is one row of a segment.
type rowRef struct {
	*segment
	row int
}

func (p rowRef) getFacts() facts { return p.facts.At(p.row) }
func (p rowRef) decodeRow() *row { return rowcodec.Decode[row](p.rows.At(p.row)) }

func (st stack) isCurrent(p rowRef) bool { return !st.replaced.hasRow(p.first + p.row) }

func (st stack) findRow(uid events.UID) (rowRef, bool) {
	key := table.KeyOf(string(uid))
	for _, s := range st.segments {
		if i, ok := s.uids.Find(key); ok && st.isCurrent(rowRef{s, i}) {
			return rowRef{s, i}, true
		}
	}
	return rowRef{}, false
}

// findByTerm returns the rows that have a term, oldest first.
func (st stack) findByTerm(term issue.Term) []rowRef {
	var refs []rowRef
	key := table.KeyOf(string(term))
	for _, s := range st.segments {
		for p := range iteratePostings(s.getPostings(key)) {
			if at := (rowRef{s, p.getRow()}); st.isCurrent(at) {
				refs = append(refs, at)
			}
		}
	}
	if len(refs) > 1 && refs[0].segment != refs[len(refs)-1].segment {
		slices.SortFunc(refs, func(a, b rowRef) int { return compareFacts(query.ByOldest, a.getFacts(), b.getFacts()) })
	}
	return refs
}

func (st stack) getCurrentRows(s *segment) rowSet {
	set := newRowSet(s.countRows())
	for i, replaced := range st.replaced[s.first/8:][:len(set)] {
		set[i] = ^replaced
	}
	return set.truncateTo(s.countRows())
}
