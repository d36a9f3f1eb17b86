package index

import (
	"bytes"
	"fmt"
	"slices"
	"sort"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index/table"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/words"
)

// matchRows returns the current rows of s that q selects.
func (st stack) matchRows(s *segment, q Query) rowSet {
	all := query.And{query.Not{Operand: query.Term(termProblem)}}
	if !q.Deleted {
		all = append(all, query.Not{Operand: query.Term(termDeleted)})
	}
	if q.Status != "" {
		all = append(all, query.Status(q.Status))
	}
	for _, term := range q.Terms {
		all = append(all, query.Term(term))
	}
	all = append(all, query.Not{Operand: query.AnyTerm(q.Without...)})
	if q.Where != nil {
		all = append(all, q.Where)
	}
	set := st.getCurrentRows(s)
	s.filterRows(set, all)
	return set
}

// filterRows removes from set the rows that do not match expr.
func (s *segment) filterRows(set rowSet, expr query.Expr) {
	switch e := expr.(type) {
	case query.And:
		for _, operand := range e {
			s.filterRows(set, operand)
		}
	case query.Or:
		union := newRowSet(s.countRows())
		for _, operand := range e {
			s.addRows(union, set, operand)
		}
		set.intersectWith(union)
	case query.Not:
		excluded := newRowSet(s.countRows())
		s.addRows(excluded, set, e.Operand)
		set.removeAll(excluded)
	case query.Term, query.TermPrefix, query.UID:
		s.filterRows(set, query.Or{e})
	case query.Status:
		if e != "" {
			s.filterRows(set, query.Term(termStatus+issue.Term(e)))
		}
	case query.Text:
		for _, word := range words.Parse(e.Words) {
			for _, token := range word.Tokens() {
				if term := termWord + issue.Term(token); word.IsPrefix() {
					s.filterRows(set, query.TermPrefix(term))
				} else {
					s.filterRows(set, query.Term(term))
				}
			}
		}
	case query.TimeRange:
		s.filterByTime(set, e)
	case query.IDPrefix:
		s.filterByFacts(set, func(f facts) bool { return bytes.HasPrefix(f[factShortID:f.getLinksOffset()], []byte(e)) })
	default:
		panic(fmt.Sprintf("the index cannot evaluate %T", expr))
	}
}

// addRows adds to union the candidates that match expr. It may also add matching rows that are no candidates.
func (s *segment) addRows(union, candidates rowSet, expr query.Expr) {
	addPostings := func(postings table.Numbers) {
		for p := range iteratePostings(postings) {
			union.addRow(p.getRow())
		}
	}
	switch e := expr.(type) {
	case query.Term:
		addPostings(s.getPostings(table.KeyOf(string(e))))
	case query.TermPrefix:
		for t, end := s.findTermRange(string(e)); t < end; t++ {
			addPostings(s.postings.At(t))
		}
	case query.UID:
		if row, ok := s.uids.Find(table.KeyOf(string(e))); ok {
			union.addRow(row)
		}
	case query.Or:
		for _, operand := range e {
			s.addRows(union, candidates, operand)
		}
	default:
		matches := bytes.Clone(candidates)
		s.filterRows(matches, expr)
		for i := range union {
			union[i] |= matches[i]
		}
	}
}

// filterByTime finds a range of creation or update times by binary search in the order by that time.
func (s *segment) filterByTime(set rowSet, r query.TimeRange) {
	order, offset := s.sorted[query.ByOldest], factCreated
	switch r.Field {
	case query.UpdatedAt:
		order, offset = s.sorted[query.ByStale], factUpdated
	case query.ClosedAt:
		s.filterRows(set, query.Status(issue.Closed))
		s.filterByFacts(set, func(f facts) bool { return max(r.From, 1) <= f.getTime(factClosed) && f.getTime(factClosed) < r.To })
		return
	}
	findFirst := func(limit events.Time) int {
		return sort.Search(s.countRows(), func(i int) bool { return facts(s.facts.At(int(order.Number(i)))).getTime(offset) >= limit })
	}
	start, inRange := findFirst(max(r.From, 1)), newRowSet(s.countRows())
	rows := table.Numbers(order.Slice(4*start, 4*max(start, findFirst(r.To))))
	for i := range rows.Len() {
		inRange.addRow(int(rows.At(i)))
	}
	set.intersectWith(inRange)
}

// IsExact reports whether the search index decides text by its tokens. Otherwise it selects a superset.
func IsExact(text query.Text) bool {
	parsed := words.Parse(text.Words)
	isSingleWord := len(parsed) == 1 && len(parsed[0].Tokens()) == 1 && parsed[0].Tokens()[0] == words.Fold(text.Words)
	return (!text.IsPhrase || isSingleWord) && !slices.ContainsFunc(parsed, func(w words.Word) bool { return len(w.Tokens()) > 1 })
}

func (s *segment) filterByFacts(set rowSet, matches func(facts) bool) {
	for row := range s.countRows() {
		if set.hasRow(row) && !matches(s.facts.At(row)) {
			set.removeRow(row)
		}
	}
}

func (r rowSet) intersectWith(other rowSet) {
	for i := range r {
		r[i] &= other[i]
	}
}

func (r rowSet) removeAll(other rowSet) {
	for i := range r {
		r[i] &^= other[i]
	}
}
