package index

import (
	"iter"
	"slices"

	"github.com/git-kata/kata/internal/index/table"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
)

// Query selects issues.
type Query struct {
	Status  issue.Status // "" is both
	Terms   []issue.Term // an issue must have all of these
	Without []issue.Term // and none of these
	Where   query.Expr   // if set, a further condition, whose leaves depend only on the issue
	Order   query.Order
	Deleted bool // include deleted issues
	// MayBeReady, if set, lets Scan skip an issue before decoding it. Scan then also skips most issues with an open child.
	MayBeReady func(issue.Outline) bool
}

// Scan yields the issues that q selects. It decodes each only when it is asked for.
func (ix *Index) Scan(q Query) iter.Seq2[*issue.Issue, error] {
	return func(yield func(*issue.Issue, error) bool) {
		for r, err := range ix.scanRows(q) {
			if err != nil {
				yield(nil, err)
			} else if !yield(&r.Issue, nil) {
				return
			}
		}
	}
}

func (ix *Index) scanRows(q Query) iter.Seq2[*row, error] {
	return streamResults(ix, func(st *stack) func() *row {
		cursors := make([]cursor, len(st.segments))
		for i, s := range st.segments {
			cursors[i] = s.iterateInOrder(q.Order, st.matchRows(s, q))
			if q.MayBeReady != nil {
				cursors[i] = st.skipContainers(cursors[i])
			}
		}
		next := mergeCursors(cursors, factsComparator(q.Order))
		return func() *row {
			for at, ok := next(); ok; at, ok = next() {
				if q.MayBeReady == nil || q.MayBeReady(at.getFacts().toOutline()) {
					return at.decodeRow()
				}
			}
			return nil
		}
	})
}

// streamResults yields results until there is a nil one. If the stack is rebuilt on the
// way, it starts again on the new one and skips what it has already yielded.
func streamResults[T any](ix *Index, start func(*stack) (next func() *T)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		var (
			on     *stack
			next   func() *T
			result *T
		)
		for done := 0; ; done++ {
			err := ix.readStack(func(st *stack) {
				if st != on {
					on, next = st, start(st)
					for range done {
						next()
					}
				}
				result = next()
			})
			if err != nil {
				yield(nil, err)
				return
			}
			if result == nil || !yield(result, nil) {
				return
			}
		}
	}
}

// A candidate is a row with a score. Only search gives scores other than zero.
type candidate struct {
	rowRef
	score float32
}

// A cursor gives rows one at a time, until it reports false.
type cursor func() (candidate, bool)

// iterateInOrder goes through a set of rows. Testing a bit for every row of the segment
// is so cheap that a rare term needs no other plan than a common one.
func (s *segment) iterateInOrder(o query.Order, set rowSet) cursor {
	const stride = 512 // rows of an order to check at a time
	i, n := 0, s.countRows()
	var ahead table.Numbers
	return func() (candidate, bool) {
		for i < n {
			if i%stride == 0 {
				ahead = s.sorted[o].Slice(4*i, 4*min(i+stride, n))
			}
			row := int(ahead.At(i % stride))
			if i++; set.hasRow(row) {
				return candidate{rowRef: rowRef{s, row}}, true
			}
		}
		return candidate{}, false
	}
}

// mergeCursors joins cursors that each give the highest score first, and equal scores by compare.
func mergeCursors(cursors []cursor, compare func(a, b facts) int) cursor {
	type head struct {
		candidate
		next cursor
	}
	var heads []head
	for _, next := range cursors {
		if c, ok := next(); ok {
			heads = append(heads, head{c, next})
		}
	}
	return func() (candidate, bool) {
		if len(heads) == 0 {
			return candidate{}, false
		}
		best := 0
		for i := 1; i < len(heads); i++ {
			a, b := heads[i], heads[best]
			if a.score > b.score || a.score == b.score && compare(a.getFacts(), b.getFacts()) < 0 {
				best = i
			}
		}
		first, more := heads[best].candidate, false
		if heads[best].candidate, more = heads[best].next(); !more {
			heads = slices.Delete(heads, best, best+1)
		}
		return first, true
	}
}
