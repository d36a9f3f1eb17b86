package index

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index/table"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
)

// GetOutline returns an issue's outline without decoding it, or the zero Outline if it is missing, unreadable or deleted.
func (ix *Index) GetOutline(uid events.UID) (outline issue.Outline, err error) {
	err = ix.readStack(func(st *stack) {
		if at, ok := st.findRow(uid); ok && at.getFacts().isLive() {
			outline = at.getFacts().toOutline()
		}
	})
	return outline, err
}

// FindOpenChild returns the oldest open child of an issue, or "".
func (ix *Index) FindOpenChild(parent events.UID) (child events.UID, err error) {
	err = ix.readStack(func(st *stack) {
		var oldest facts
		key := table.KeyOf(string(issue.ParentTerm(parent)))
		for _, s := range st.segments {
			for p := range iteratePostings(s.getPostings(key)) {
				if at := (rowRef{s, p.getRow()}); st.isCurrent(at) && at.getFacts().isOpen() {
					if oldest == nil || compareFacts(query.ByOldest, at.getFacts(), oldest) < 0 {
						oldest, child = at.getFacts(), events.UID(at.getFacts().getUID())
					}
					break
				}
			}
		}
	})
	return child, err
}

// ListParentsBeneath returns root and those of its descendants that have children. It may include others.
func (ix *Index) ListParentsBeneath(root events.UID) (parents []events.UID, err error) {
	err = ix.readStack(func(st *stack) {
		// Each child costs a lookup, until they outnumber the parents on the whole board. Then those are listed instead.
		var allParents rowSet
		parents = []events.UID{root}
		budget := 0
		for _, s := range st.segments {
			start, end := s.findTermRange(string(issue.ParentTerm("")))
			budget += end - start
		}
		for i := 0; i < len(parents); i++ {
			key := table.KeyOf(string(issue.ParentTerm(parents[i])))
			for _, s := range st.segments {
				children := s.getPostings(key)
				if budget -= children.Len(); budget < 0 && allParents == nil {
					allParents = st.findParentRows()
				}
				for p := range iteratePostings(children) {
					at := rowRef{s, p.getRow()}
					if st.isCurrent(at) && (allParents == nil || allParents.hasRow(s.first+at.row)) && at.getFacts().isLive() && string(at.getFacts().getUID()) != string(root) {
						parents = append(parents, events.UID(at.getFacts().getUID()))
					}
				}
			}
		}
	})
	return parents, err
}

// findParentRows returns the rows, numbered from the base, that any row names as its parent.
func (st stack) findParentRows() rowSet {
	rows, prefix := newRowSet(st.countRows()), string(issue.ParentTerm(""))
	for _, s := range st.segments {
		for t, end := s.findTermRange(prefix); t < end; t++ {
			if at, ok := st.findRow(events.UID(s.terms.At(t)[len(prefix):])); ok {
				rows.addRow(at.first + at.row)
			}
		}
	}
	return rows
}

// findOpenChildRows returns for each entry that is not a task 1 + the row of an open child among the entries, or else 0.
func findOpenChildRows(entries []entry, uids []string) []uint32 {
	childRows := map[string]uint32{}
	for row, e := range entries {
		if parent := e.facts.getParent(); len(parent) > 0 && e.facts.isOpen() {
			childRows[string(parent)] = uint32(row + 1)
		}
	}
	rows := make([]uint32, len(entries))
	for row, e := range entries {
		if e.facts[factFlags]&flagTask == 0 {
			rows[row] = childRows[uids[row]]
		}
	}
	return rows
}

// skipContainers omits the ordinary issues that have an open child. It can miss one whose child is in another segment.
func (st stack) skipContainers(next cursor) cursor {
	return func() (candidate, bool) {
		for {
			at, ok := next()
			if !ok {
				return at, false
			}
			if child := int(at.openChildren.Number(at.row)); child == 0 || !st.isCurrent(rowRef{at.segment, child - 1}) {
				return at, true
			}
		}
	}
}
