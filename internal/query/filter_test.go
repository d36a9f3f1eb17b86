package query

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/issue"
)

func TestCompileFilter(t *testing.T) {
	for name, c := range map[string]struct {
		filter   Filter
		expected And
	}{
		"empty":                  {Filter{}, And{}},
		"labels are normalized":  {Filter{Labels: []string{"B", "b"}, NoLabels: []string{"c"}}, And{Term("label:b"), Not{Term("label:c")}}},
		"metadata":               {Filter{Metadata: []string{"a", "b=1=2"}}, And{Term("meta:a"), Term(issue.MetaValueTerm("b", "1=2"))}},
		"maximum priority":       {Filter{MaxPriority: new(1)}, And{AnyTerm("priority:0", "priority:1")}},
		"priority":               {Filter{Priority: new(2)}, And{Term("priority:2")}},
		"no priority":            {Filter{NoPriority: true}, And{Term("priority:")}},
		"unowned":                {Filter{Unowned: true, Status: issue.Closed}, And{Status(issue.Closed), Owner("")}},
		"refs":                   {Filter{Parent: "a", Under: "b", Prefix: "c"}, And{Parent("a"), Under("b"), IDPrefix("c")}},
		"ready overrides status": {Filter{Ready: true, Status: issue.Closed}, And{Ready}},
	} {
		if actual, err := c.filter.Compile(); err != nil || !reflect.DeepEqual(actual, c.expected) {
			t.Errorf("%s: actual %#v (%v), expected %#v", name, actual, err, c.expected)
		}
	}
}

func TestCompileRejectsInvalidFilter(t *testing.T) {
	for expected, filter := range map[string]Filter{
		"exclude each other": {Owner: "a", Unowned: true},
		"is not a label":     {NoLabels: []string{"a b"}},
		"out of range":       {MaxPriority: new(5)},
		"has no key":         {Metadata: []string{"=1"}},
	} {
		if _, err := filter.Compile(); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("actual error %v, expected %q", err, expected)
		}
	}
}

func TestParsePriority(t *testing.T) {
	for text, expected := range map[string]*int{"0": new(0), " P4 ": new(4), "None": nil, "-": nil} {
		if actual, err := ParsePriority(text); err != nil || !reflect.DeepEqual(actual, expected) {
			t.Errorf("ParsePriority(%q) = %v, %v", text, actual, err)
		}
	}
	for _, text := range []string{"", "5", "-1", "high"} {
		if _, err := ParsePriority(text); err == nil {
			t.Errorf("ParsePriority(%q) returned no error", text)
		}
	}
}

func TestParseStatus(t *testing.T) {
	for text, expected := range map[string]issue.Status{"Open": issue.Open, "closed": issue.Closed, "all": "", "done": ""} {
		if actual, err := ParseStatus(text); actual != expected || (err != nil) != (text == "done") {
			t.Errorf("ParseStatus(%q) = %q, %v", text, actual, err)
		}
	}
}

func TestOrders(t *testing.T) {
	issues := []*issue.Issue{
		{UID: "a", CreatedAt: 1, UpdatedAt: 5}, {UID: "b", CreatedAt: 2, UpdatedAt: 9, Priority: new(4)},
		{UID: "c", CreatedAt: 3, UpdatedAt: 5, Priority: new(0)},
	}
	for name, expected := range map[string]string{"": "bac", "created": "cba", "oldest": "abc", "priority": "cba"} {
		order, err := ParseOrder(name)
		actual := ""
		for _, is := range slices.SortedFunc(slices.Values(issues), order.Compare) {
			actual += string(is.UID)
		}
		if err != nil || actual != expected {
			t.Errorf("order %q: actual %s (%v), expected %s", name, actual, err, expected)
		}
	}
}
