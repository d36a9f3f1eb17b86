package importer

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/workflow"
)

func TestParseCloseReason(t *testing.T) {
	for expected, texts := range map[events.Reason][]string{
		events.Duplicate:  {"Duplicate entry", "duplicate", "Closed as duplicate of x-1, which is implemented", "Duplicates of x-1", "Dupe: fixed in x-2", "Duplicate - fixed in x-2"},
		events.Superseded: {"Superseded by x-1 (done)", "Replaced by the new parser"},
		events.WontFix:    {"Won't Do", "won’t fix: works now", "NOT_PLANNED", "No longer needed", "Cannot Reproduce", "No repro; tests pass", "Invalid", "Canceled"},
		"":                {"", "done", "Duplicate detection implemented", "Cancelled orders are now refunded", "Invalid input is reported", "Removed duplicate code", "Replaced a panic", "Merged into main"},
	} {
		for _, text := range texts {
			if actual := parseCloseReason(text); actual != expected {
				t.Errorf("%q: actual %q, expected %q", text, actual, expected)
			}
		}
	}
}

func TestEveryPrefixOfAFileRemovesNothing(t *testing.T) {
	store := openStore(t)
	for _, name := range []string{"upstream.jsonl", "beads.jsonl", "jira.csv", "linear.csv", "sheet.csv"} {
		text := readFixture(t, name)
		b := newTestBoard(t, store)
		b.importText(text)
		expected, lines := b.exportText(), strings.SplitAfter(text, "\n")
		for count := 1; count < len(lines); count++ {
			if f, err := Read(strings.NewReader(strings.Join(lines[:count], "")), Options{}); err == nil {
				_, err = b.storeFile(f)
				if requireNoError(t, err); b.exportText() != expected {
					t.Fatalf("the first %d lines of %s changed the board to\n%s", count, name, b.exportText())
				}
			}
		}
	}
}

func TestUpstreamRecurrenceContinues(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	report := b.importText(`{"kind":"recurrence","data":{"id":1,"rrule":"FREQ=WEEKLY","dtstart":"2026-03-02","timezone":"Europe/Paris"}}
{"kind":"recurrence","data":{"id":2,"rrule":"FREQ=DAILY"}}
{"kind":"issue","data":{"id":1,"uid":"01KJM6A1000000000000AAK3X9","short_id":"k3x9","title":"Review","recurrence_id":1,"created_at":"2026-03-01T09:00:00Z"}}`)
	assertWarnings(t, report, "2: skipped a recurrence")
	b.assertIssue("k3x9", `"Review" open map[rrule:FREQ=WEEKLY;DTSTART=20260302T000000 timezone:Europe/Paris]`)
}

// boardSource is a workflow.Source over a list of issues.
type boardSource []*issue.Issue

func (s boardSource) Get(uid events.UID) *issue.Issue {
	if i := slices.IndexFunc(s, func(is *issue.Issue) bool { return is.UID == uid }); i >= 0 {
		return s[i]
	}
	return nil
}

func (s boardSource) Issues(term issue.Term) []*issue.Issue {
	return slices.DeleteFunc(slices.Clone(s), func(is *issue.Issue) bool { return !slices.Contains(is.Terms(), term) })
}

// TestImportsPreserveStructuralRules imports random subsets of random graphs, one after another.
func TestImportsPreserveStructuralRules(t *testing.T) {
	store := openStore(t)
	for seed := range uint64(100) {
		random, b := rand.New(rand.NewPCG(seed, 0)), newTestBoard(t, store)
		var files []string
		for range 3 {
			var text strings.Builder
			for _, n := range random.Perm(6)[:2+random.IntN(5)] {
				var links []string
				for _, kind := range []string{"parent-child", "blocks", "blocks"} {
					if random.IntN(2) == 0 {
						links = append(links, fmt.Sprintf(`{"type":%q,"depends_on_id":"x-%d"}`, kind, random.IntN(6)))
					}
				}
				status := []string{"open", "open", "open", "closed"}[random.IntN(4)]
				fmt.Fprintf(&text, `{"id":"x-%d","title":"t","status":%q,"dependencies":[%s]}`+"\n", n, status, strings.Join(links, ","))
			}
			files = append(files, text.String())
			b.importText(text.String())
			issues := b.listIssues()
			var changes []workflow.Change
			for _, is := range issues {
				changes = append(changes, workflow.Change{Issue: is, Before: workflow.Shape{IsDeleted: true}})
			}
			if violation := workflow.NewPhases(boardSource(issues), 0).FindViolation(changes); violation != nil {
				t.Fatalf("seed %d breaks rule %d at %s:\n%s", seed, violation.Rule, getSourceID(violation.Issue), strings.Join(files, "\n"))
			}
		}
	}
}
