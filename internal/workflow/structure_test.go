package workflow

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// issueMap is a Source over a fixed set of issues.
type issueMap map[events.UID]*issue.Issue

func (m issueMap) Get(uid events.UID) *issue.Issue {
	if is := m[uid]; is != nil && !is.Deleted() {
		return is
	}
	return nil
}

func (m issueMap) Issues(term issue.Term) (list []*issue.Issue) {
	for _, uid := range slices.Sorted(maps.Keys(m)) {
		if m.Get(uid) != nil && slices.Contains(m[uid].Terms(), term) {
			list = append(list, m[uid])
		}
	}
	return list
}

// parseIssueMap reads words such as a/p (p is a's parent), a<b (b blocks a) and a. (a is closed).
func parseIssueMap(text string) issueMap {
	m := issueMap{}
	for word := range strings.FieldsSeq(text) {
		from, to := events.UID(word[:1]), events.UID(word[2:])
		for _, uid := range []events.UID{from, to} {
			if uid != "" && m[uid] == nil {
				m[uid] = &issue.Issue{UID: uid, Status: issue.Open}
			}
		}
		switch word[1] {
		case '/':
			m[from].Parent = to
		case '<':
			m[from].BlockedBy = append(m[from].BlockedBy, to)
		case '.':
			m[from].Status = issue.Closed
		}
	}
	return m
}

func TestFindViolationReportsOnlyNewViolations(t *testing.T) {
	const none StructuralRule = -1
	for _, c := range []struct {
		before, after string
		expected      StructuralRule
	}{
		{"c/e", "c/e c<e", Deadlock},
		{"c<e", "c/e c<e", Deadlock},
		{"c/e", "c/e e<c", none},
		{"c/e x<c", "c/e x<c e<x", Deadlock},
		{"c/e x<c e<x x.", "c/e x<c e<x", Deadlock},
		{"c/e d/e g/c e<g g<d", "d/e g/c e<g g<d", Deadlock},
		{"a/p b/q a<b q<x", "a/p b/q a<b q<x x<p", Deadlock},
		{"a/p b/p", "a/p b/p a<b", none},
		{"a<b b.", "a<b b. b<a", BlockerCycle},
		{"a/b", "a/b b/a", ParentCycle},
		{"p.", "p. c/p", ClosedParent},
		{"p. c/p c.", "p. c/p", ClosedParent},
		{"c/p", "c/p p.", OpenChildren},
		{"c/p", "c/p p. c.", none},
		{"c/e c<e x/e", "c/e c<e x/e x<y", none},
		{"p. c/p", "p. c/p c<x", none},
	} {
		before, after := parseIssueMap(c.before), parseIssueMap(c.after)
		var changes []Change
		for _, uid := range slices.Sorted(maps.Keys(after)) {
			changes = append(changes, Change{after[uid], GetShape(cmp.Or(before[uid], &issue.Issue{}))})
		}
		actual := none
		if violation := NewPhases(after, 0).FindViolation(changes); violation != nil {
			actual = violation.Rule
		}
		if actual != c.expected {
			t.Errorf("%q to %q: rule %d, expected %d", c.before, c.after, actual, c.expected)
		}
	}
}
