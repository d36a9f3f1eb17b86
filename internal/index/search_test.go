package index

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

func TestRanking(t *testing.T) {
	w := newFixture(t, 1, 8)
	w.editTree(func(e *boardtree.Edit) {
		for i, text := range [][]string{
			{"Crash on start", ""},
			{"body", "a crash in the Café"},
			{"comment", "", "nothing here", "one CRASH seen"},
			{"long", "crash " + strings.Repeat("filler ", 900)},
			{"split cafe", "", "crash"},
			{"東京の京都", ""},
			{"東京都の地図", ""},
			{"prefix", "it crashes " + strings.Repeat("filler ", 900)},
		} {
			putIssue(e, &issue.Issue{UID: w.uids[i], Title: text[0], Body: text[1], Status: issue.Open, CreatedAt: events.Time(1 + i)}, text[2:]...)
		}
	})
	for query, expected := range map[string][]string{
		"crash":      {"Crash on start [title]", "body [body]", "split cafe [comments]", "comment [comments]", "long [body]", "prefix [body]"},
		"cafe crash": {"split cafe [title comments]", "body [body]"},
		"東京都":        {"東京都の地図 [title]"},
		"crash 東京":   nil,
		"?!":         nil,
	} {
		var actual []string
		for _, hit := range w.searchAll(w.store, query) {
			actual = append(actual, fmt.Sprint(hit.Issue.Title, " ", hit.In))
		}
		w.assertEqual(query, actual, expected)
	}
	w.assertEqual("excerpt", w.searchAll(w.store, "seen")[0].Excerpt, "one CRASH seen")
}

func TestHitsAreUniqueAndSorted(t *testing.T) {
	w := newFixture(t, 1, 200)
	w.changeIssues(200)
	all, _ := w.parseBoard()
	expected := slices.DeleteFunc(selectNaively(all, Query{}), func(is *issue.Issue) bool { return !strings.Contains(is.Title+is.Body, "slow") })
	hits := w.searchAll(w.store, "slow")
	hits = slices.DeleteFunc(hits, func(h *Hit) bool { return h.In[0] == "comments" })
	w.assertEqual("hits", len(hits), len(expected))
	for i := 1; i < len(hits); i++ {
		if hits[i].Score > hits[i-1].Score || hits[i].Issue.UID == hits[i-1].Issue.UID {
			t.Fatalf("hit %d is out of order", i)
		}
	}
}

func TestSearchCacheIsBuiltOnFirstSearch(t *testing.T) {
	w := newStackedFixture(t)
	searchFiles := func() int { return strings.Count(strings.Join(w.listFiles(), " "), namePrefix+"-"+string(searchable)) }
	w.assertEqual("before", searchFiles(), 0)
	w.searchAll(w.store, "crash")
	w.assertEqual("after", searchFiles(), 1)
}
