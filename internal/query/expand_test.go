package query

import (
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

func expandText(text string) (Expr, *Order, error) {
	saved := map[string]string{"mine": "owner:@me sort:oldest", "done": "is:closed", "loop": "query:back", "back": "query:loop", "bad": "lable:x",
		"wide": strings.Repeat("query:mine ", 70)}
	expr, err := Parse(text)
	if err != nil {
		return nil, nil, err
	}
	now := time.Date(2026, time.March, 10, 12, 0, 0, 0, time.FixedZone("east", 9*60*60))
	return Expand(expr, Environment{Actor: "me", Now: now, GetSaved: func(name string) (string, error) { return saved[name], nil }})
}

func TestClosedIssuesMatchOnlyWhenRequested(t *testing.T) {
	closed := &issue.Issue{Status: issue.Closed, Close: &issue.Close{Stamp: issue.Stamp{At: 5}}}
	for text, expected := range map[string]bool{
		"label:a": false, "-label:b": false, "is:open": false, "-is:closed": false, "-(is:closed label:b)": false,
		"(is:closed label:b) OR label:a": false, "-closed:>2020": false,
		"is:closed": true, "-is:open": true, "is:all label:a": true, "label:b OR is:closed": true, "query:done label:a": true,
		"closed:<2020": true, "commit:abcd": true, "id:a": true, "-(is:open OR label:b)": true,
	} {
		expr, _, err := expandText(text)
		if actual := Evaluate(expr, closed, func(leaf Expr) bool { return leaf != Term("label:b") }); err != nil || actual != expected {
			t.Errorf("%s: actual %v (%v)", text, actual, err)
		}
	}
}

func TestTimeRanges(t *testing.T) {
	for text, expected := range map[string]string{
		"2026-03-01": "02-28T15:00 03-01T15:00", ">2026-03-01": "03-01T15:00 *", "<=2026-03-01": "* 03-01T15:00", "<2026-03": "* 02-28T15:00",
		">-7d": "03-03T03:00 *", "-1w": "03-03T03:00 *", "<90m": "* 03-10T01:30", "2026-03-01..-1d": "02-28T15:00 03-09T03:00",
		"*..2026": "* 12-31T15:00", ">=@today-1mo": "02-09T15:00 *", "today": "03-09T15:00 03-10T15:00", ">=2026-03-01T00:00:00Z": "03-01T00:00 *",
	} {
		expr, _, err := expandText("updated:" + text)
		if err != nil {
			t.Fatal(err)
		}
		formatBound := func(at events.Time) string {
			if at == 1 || at == math.MaxInt64 {
				return "*"
			}
			return at.UTC().Format("01-02T15:04")
		}
		if r := Conjuncts(expr)[0].(TimeRange); formatBound(r.From)+" "+formatBound(r.To) != expected {
			t.Errorf("%s: actual %s %s, expected %s", text, formatBound(r.From), formatBound(r.To), expected)
		}
	}
}

func TestExpandResolvesNamedQueries(t *testing.T) {
	expr, order, err := expandText("is:ready author:@me query:mine")
	if expected := (And{ReadyForOwner, Term("author:me"), Owner("me"), Status(issue.Open)}); err != nil || *order != ByOldest || !reflect.DeepEqual(Conjuncts(expr), expected) {
		t.Errorf("actual %#v, %v", Conjuncts(expr), err)
	}
	if _, order, _ := expandText("sort:priority query:mine"); *order != ByPriority {
		t.Errorf("the named query's order overrode the outer one")
	}
	for text, expected := range map[string]string{
		"query:loop": "loop -> back -> loop", "query:bad": `the named query "bad": query, column 1`, "query:wide": "more than 64 times", "created:2021..2020": "is empty",
	} {
		if _, _, err := expandText(text); !failure.Validation.Is(err) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: actual error %v", text, err)
		}
	}
}

func TestSetStatus(t *testing.T) {
	for _, c := range []struct {
		query, text string
		fallback    issue.Status
		expected    Filter
	}{
		{"", "", issue.Open, Filter{Status: issue.Open}}, {"a", "", issue.Open, Filter{Query: "a"}}, {"a", "", "", Filter{Query: "a", AnyStatus: true}},
		{"a", "all", issue.Open, Filter{Query: "a", AnyStatus: true}}, {"a", "closed", issue.Open, Filter{Query: "a", Status: issue.Closed}},
	} {
		actual := Filter{Query: c.query}
		if err := actual.SetStatus(c.text, c.fallback); err != nil || !reflect.DeepEqual(actual, c.expected) {
			t.Errorf("%+v: actual %+v, %v", c, actual, err)
		}
	}
}
