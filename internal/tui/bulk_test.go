package tui

import (
	"slices"
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/ops"
)

func TestQueryCompletesAndFindsClosedIssues(t *testing.T) {
	s := newSession(t)
	s.createIssue(ops.Create{Title: "Parser", Labels: []string{"bug"}, Priority: new(0)})
	s.createIssue(ops.Create{Title: "Encoder", Labels: []string{"bug"}})
	closed := s.createIssue(ops.Create{Title: "Lexer"})
	s.applyAs("lead", &ops.Close{Target: ops.Target{Ref: closed}, Reason: events.WontFix, Message: "It stays as it is."})
	s.pressKeys("/", "lab", "tab")
	s.expectScreen("/ label:", "bug 2")
	s.pressKeys("tab", " -p:0")
	s.expectScreen("Encoder", "1/1", "!Parser")
	s.pressKeys(" lable:x")
	s.expectScreen("unknown key")
	s.pressKeys("ctrl+u", "lexer")
	s.expectScreen("Lexer", "only closed ones match")
}

func TestBulkEditAndUndo(t *testing.T) {
	s := newSession(t)
	var refs []string
	for _, title := range []string{"First", "Second", "Third"} {
		refs = append(refs, s.createIssue(ops.Create{Title: title}))
	}
	expectLabeled := func(expected ...bool) {
		t.Helper()
		var actual []bool
		for _, ref := range refs {
			actual = append(actual, slices.Contains(s.getIssue(ref).Labels, "triaged"))
		}
		if !slices.Equal(actual, expected) {
			t.Fatalf("labeled: %v, expected %v", actual, expected)
		}
	}
	s.pressKeys("2", ".j.")
	s.expectScreen("2 marked")
	s.pressKeys("e", "tab", "triaged", "enter")
	s.expectScreen("changed 2 issues", "!marked")
	expectLabeled(true, false, true)
	s.pressKeys("u")
	s.expectScreen("2 issues: add")
	s.pressKeys("enter")
	expectLabeled(false, false, false)
	s.pressKeys("*", "x", "w", "tab", "None of these is needed now.", "enter")
	s.expectScreen("changed 3 issues", "No issues match")
}
