package storage

import (
	"cmp"
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
)

// overlay holds the issues that a transaction has modified, so that its queries include its own writes.
type overlay struct {
	issues map[events.UID]*issue.Issue
	// byTerm may list an issue under a term that it has since lost. unindexed issues are added on the next query.
	byTerm    map[issue.Term]map[events.UID]bool
	unindexed map[events.UID]bool
}

func (o *overlay) addIssue(is *issue.Issue) {
	if o.issues == nil {
		*o = overlay{map[events.UID]*issue.Issue{}, map[issue.Term]map[events.UID]bool{}, map[events.UID]bool{}}
	}
	o.issues[is.UID], o.unindexed[is.UID] = is, true
}

func (o *overlay) findMatches(q index.Query) (matches []*issue.Issue) {
	for uid := range o.unindexed {
		for _, term := range o.issues[uid].Terms() {
			if o.byTerm[term] == nil {
				o.byTerm[term] = map[events.UID]bool{}
			}
			o.byTerm[term][uid] = true
		}
	}
	clear(o.unindexed)
	candidates := maps.Keys(o.issues)
	if len(q.Terms) > 0 {
		candidates = maps.Keys(o.byTerm[q.Terms[0]])
	}
	for uid := range candidates {
		is := o.issues[uid]
		terms := is.Terms()
		hasTerm := func(term issue.Term) bool { return slices.Contains(terms, term) }
		lacksTerm := func(term issue.Term) bool { return !hasTerm(term) }
		if (q.Deleted || !is.Deleted()) && cmp.Or(q.Status, is.Status) == is.Status &&
			!slices.ContainsFunc(q.Terms, lacksTerm) && !slices.ContainsFunc(q.Without, hasTerm) {
			matches = append(matches, is)
		}
	}
	return matches
}

// mergeResults updates what the index returned for q with the transaction's changes.
func (o *overlay) mergeResults(indexed []*issue.Issue, q index.Query) []*issue.Issue {
	if len(o.issues) == 0 {
		return indexed
	}
	merged := slices.DeleteFunc(indexed, func(is *issue.Issue) bool { return o.issues[is.UID] != nil })
	if matches := o.findMatches(q); matches != nil {
		merged = append(merged, matches...)
		slices.SortFunc(merged, q.Order.Compare)
	}
	return merged
}

// FindAll returns every issue that q selects, including a transaction's changes. Call GetIssue before mutating one.
func (s *Snapshot) FindAll(q index.Query) (found []*issue.Issue, err error) {
	ix, err := s.LoadIndex()
	if err != nil {
		return nil, err
	}
	for is, err := range ix.Scan(q) {
		if err != nil {
			return nil, err
		}
		found = append(found, is)
	}
	return s.modified.mergeResults(found, q), nil
}
