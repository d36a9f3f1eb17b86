package query

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

func TestParse(t *testing.T) {
	a, b, c := Term("label:a"), Term("label:b"), Term("label:c")
	for text, expected := range map[string]Expr{
		"label:a":                            a,
		" LABEL:A,b ":                        Or{a, b},
		"label:a label:b OR label:c":         Or{And{a, b}, c},
		"label:a AND (label:b or label:c)":   And{a, Or{b, c}},
		"-label:a NOT(label:b)":              And{Not{a}, Not{b}},
		"-(label:a label:b) not label:c":     And{Not{And{a, b}}, Not{c}},
		"label:area:ui label:area:*":         And{Term("label:area:ui"), TermPrefix("label:area:")},
		"not found or lost":                  And{Text{Words: "not"}, Text{Words: "found"}, Text{Words: "or"}, Text{Words: "lost"}},
		`"a: \"b\"" “c d” "OR"`:              And{Text{`a: "b"`, true}, Text{"c d", true}, Text{"OR", true}},
		"(parse() std::vec)":                 And{Text{Words: "parse()"}, Text{Words: "std::vec"}},
		"https://x.test/a main.go:12 9:30":   And{Text{Words: "https://x.test/a"}, Text{Words: "main.go:12"}, Text{Words: "9:30"}},
		"priority:<=1":                       AnyTerm("priority:0", "priority:1"),
		"p:>P3":                              AnyTerm("priority:4"),
		"priority:2..3":                      AnyTerm("priority:2", "priority:3"),
		"priority:1,none":                    AnyTerm("priority:1", "priority:"),
		`owner:@ME assignee:@x author:"A B"`: And{Owner(Me), Owner("x"), Author("A B")},
		"no:owner has:owner owner:*":         And{Owner(""), Not{Owner("")}, Not{Owner("")}},
		"no:label no:meta.k":                 And{Not{TermPrefix("label:")}, Not{Term("meta:k")}},
		"parent:a under:b id:c":              And{Parent("a"), Under("b"), ID("c")},
		"blocks:a blocked-by:w#b":            And{Blocks("a"), BlockedBy("w#b")},
		"is:issue state:closed is:ready":     And{And{}, Status(issue.Closed), Ready},
		`meta.Team.x:"a b",* meta.k:"*"`:     And{Or{Term(issue.MetaValueTerm("Team.x", "a b")), Term("meta:Team.x")}, Term(issue.MetaValueTerm("k", "*"))},
		"created:>-7d commit:AB12cd":         And{Time{CreatedAt, ">-7d"}, Commit("ab12cd")},
		"reason:completed":                   And{Status(issue.Closed), Term("reason:done")},
		"query:Triage sort:created-asc":      And{Saved("triage"), Sort(ByOldest)},
	} {
		if actual, err := Parse(text); err != nil || !reflect.DeepEqual(actual, And{expected, OpenByDefault{}}) {
			t.Errorf("Parse(%q) = %#v, %v", text, actual, err)
		}
	}
	if actual, err := Parse(" "); err != nil || !reflect.DeepEqual(actual, Or{}) {
		t.Errorf("a blank query is %#v, %v", actual, err)
	}
}

func TestParseErrorsHavePositionAndRemedy(t *testing.T) {
	for text, expected := range map[string]string{
		"é lable:bug":              `column 3: unknown key "lable" (did you mean label?)`,
		"work.attention:stuck":     "column 1: unknown key \"work.attention\" (did you mean meta.work.attention?)",
		"metadata.x:1":             "(did you mean meta.x?)",
		"is:redy":                  `column 4: unknown state "redy" (did you mean ready?)`,
		"label: bug":               "column 7: label: has no value",
		"label:a,":                 "column 9: label: has no value",
		`label:"a b"`:              "column 7: \"a b\" is not a label",
		"priority:5":               "column 10: priority 5 is out of range",
		"priority:<none":           "none cannot be compared",
		"priority:=<1":             "unknown comparison",
		"priority:3..1":            "the range is empty",
		"updated:>tuesday":         "column 9: \"tuesday\" is not a time",
		"commit:HEAD":              "is not a commit id",
		"query:a/b":                "is not a query name",
		"no:milestone":             "unknown field",
		"(a":                       "column 1: this ( is not closed",
		"a)":                       "column 2: this ) has no (",
		"()":                       "column 2: a term is expected before )",
		"a OR":                     "column 5: the query ends",
		"OR a":                     "column 1: a term is expected before OR",
		`a "b`:                     "column 3: this quote is not closed",
		"- a":                      "remove the space",
		"--label bug":              "is a flag",
		"a || b":                   "column 3: \"||\" has no word",
		"-sort:updated":            "cannot be negated",
		"sort:updated,oldest":      "takes one order",
		strings.Repeat("(", 40):    "nesting is over the limit",
		strings.Repeat("a ", 3000): "over the limit of 4096 bytes",
	} {
		_, err := Parse(text)
		if !failure.Validation.Is(err) || !strings.Contains(err.Error(), expected) || failure.Of(err).Details.Position == 0 {
			t.Errorf("Parse(%.40q): actual error %v, expected %q", text, err, expected)
		}
	}
}

func TestEveryKeyExampleAndValueParses(t *testing.T) {
	for _, key := range ListKeys() {
		texts := []string{key.Example}
		for _, value := range key.Values {
			texts = append(texts, key.Name+":"+value)
		}
		for _, text := range texts {
			if _, err := Parse(text); err != nil {
				t.Errorf("%s: %v", text, err)
			}
		}
	}
}

func TestFindCompletionSite(t *testing.T) {
	for text, expected := range map[string]string{
		"": "0 ", "a -lab": "3 lab", "a ": "2 ", "(label:a,b": "9 b label", `owner:"A B`: "6 A B owner", "meta.wo": "5 wo ", "meta.k:": "7  meta.k",
	} {
		site := FindCompletionSite(text)
		actual := fmt.Sprint(site.Start, " ", site.Prefix)
		if site.Key != nil {
			actual += " " + site.Key.Name + site.MetadataKey
		}
		if actual != expected {
			t.Errorf("%q: actual %q, expected %q", text, actual, expected)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{`label:a,b -(owner:@me OR "x \" y") sort:priority`, "created:2020-01-01..-7d query:a", "meta.\"a:b\":* é:", "not(p:<=1)\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if site := FindCompletionSite(text); site.Start > len(text) {
			t.Errorf("completion starts at %d", site.Start)
		}
		expr, err := Parse(text)
		if syntax, ok := errors.AsType[*SyntaxError](err); err != nil && (!ok || syntax.Column < 1 || syntax.Column > utf8.RuneCountInString(text)+1) {
			t.Fatalf("the error %v has no valid position", err)
		}
		if err == nil {
			env := Environment{Now: time.Unix(1e9, 0), GetSaved: func(string) (string, error) { return text, nil }}
			if expanded, _, err := Expand(expr, env); err == nil && Contains(expanded, func(leaf Expr) bool { return leaf == nil || isLeaf[Saved](leaf) || isLeaf[Time](leaf) }) {
				t.Errorf("%#v is not fully expanded", expanded)
			}
		}
		if utf8.ValidString(text) && len(text) < MaxLength/3 {
			expected := And{Term(issue.MetaValueTerm("k", text)), OpenByDefault{}}
			if actual, err := Parse("meta.k:" + Quote(text)); err != nil || !reflect.DeepEqual(actual, expected) {
				t.Errorf("Quote(%q) parses as %#v, %v", text, actual, err)
			}
		}
	})
}
