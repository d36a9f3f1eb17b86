package index

import (
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
)

// Count returns how many issues q selects.
func (ix *Index) Count(q Query) (n int, err error) {
	err = ix.readStack(func(st *stack) {
		n = 0
		for _, s := range st.segments {
			n += st.matchRows(s, q).countRows()
		}
	})
	return n, err
}

// CountTerms counts the issues that q selects under each term that begins with
// prefix, keyed by the rest of the term. So issue.LabelTerm("") gives counts by
// label, and issue.MetaTerm("") the metadata keys in use.
func (ix *Index) CountTerms(prefix issue.Term, q Query) (counts map[string]int, err error) {
	err = ix.readStack(func(st *stack) {
		counts = map[string]int{}
		for _, s := range st.segments {
			set := st.matchRows(s, q)
			for t, end := s.findTermRange(string(prefix)); t < end; t++ {
				if n := set.countPostings(s.postings.At(t)); n > 0 {
					counts[string(s.terms.At(t)[len(prefix):])] += n
				}
			}
		}
	})
	return counts, err
}

// Lifetime is when an issue was created and, if it is closed, when that was.
type Lifetime struct{ Created, Closed events.Time }

// ListLifetimes returns those of the issues that q selects, in no particular order.
func (ix *Index) ListLifetimes(q Query) (out []Lifetime, err error) {
	err = ix.readStack(func(st *stack) {
		out = nil
		for _, s := range st.segments {
			set := st.matchRows(s, q)
			out = slices.Grow(out, set.countRows())
			next := s.iterateInOrder(query.ByOldest, set)
			for at, ok := next(); ok; at, ok = next() {
				f := at.getFacts()
				out = append(out, Lifetime{f.getTime(factCreated), f.getTime(factClosed)})
			}
		}
	})
	return out, err
}
