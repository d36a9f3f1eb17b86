package github

import (
	"encoding/json/v2"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/katatest"
)

func TestParseConfig(t *testing.T) {
	for _, c := range []struct{ repository, apiURL, expected string }{
		{"o/r", "", "{o/r https://api.github.com}"},
		{"https://github.com/o/r.git", "", "{o/r https://api.github.com}"},
		{"o/r", "https://github.com", "{o/r https://api.github.com}"},
		{"o/r", "https://git.example.com/", "{o/r https://git.example.com/api/v3}"},
		{"o/r", "https://api.team.ghe.com", "{o/r https://api.team.ghe.com}"},
		{"o/r", "http://127.0.0.1:4001", "{o/r http://127.0.0.1:4001}"},
		{"o/r", "http://git.example.com", "use https"},
		{"o/r", "https://user:secret@git.example.com", "no credentials"},
		{"o/..", "", "OWNER/REPO"},
		{"o/r/issues", "", "OWNER/REPO"},
	} {
		config, err := ParseConfig(c.repository, c.apiURL)
		if actual := fmt.Sprint(config, err); !strings.Contains(actual, c.expected) || strings.Contains(actual, "secret") {
			t.Errorf("%s at %s: actual %s, expected %s", c.repository, c.apiURL, actual, c.expected)
		}
	}
}

func TestTextRoundTripsWithMentionsDisabled(t *testing.T) {
	original := marker{events.DeriveUID("a"), "agent-a"}
	for text, expected := range map[string]string{
		"":                                 "",
		"@a and (@org/team), @known\n":     "@|a and (@|org/team), @known\n",
		"a@example.com `@code` @b":         "a@example.com `@code` @|b",
		"```py\n@decorator\n```\n@after":   "```py\n@decorator\n```\n@|after",
		"an unclosed ` before @a\nand ` x": "an unclosed ` before @|a\nand ` x",
	} {
		encoded := encodeText(text, "cc @known")
		if actual := strings.ReplaceAll(encoded, wordJoiner, "|"); actual != expected {
			t.Errorf("actual %q, expected %q", actual, expected)
		}
		if decoded, found := decodeText(encoded + original.String()); decoded != text || found != original {
			t.Errorf("%q came back as %q with %v", text, decoded, found)
		}
	}
	if _, found := decodeText("> <!-- kata:" + string(original.uid) + " -->"); found.uid != "" {
		t.Error("a quoted marker was read")
	}
}

var issueCount = flag.Int("issues", 300, "the size of the repository in TestRequestCountFollowsPages")

// serveRepository serves issueCount issues with four comments each, by 40 authors.
func serveRepository(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("If-None-Match") != "" {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	total := map[string]int{"/repos/o/r/issues": *issueCount, "/repos/o/r/issues/comments": 4 * *issueCount}[r.URL.Path]
	if total == 0 {
		fmt.Fprint(w, `{"id": 1, "full_name": "o/r", "permission": "write"}`)
		return
	}
	page, _ := strconv.Atoi(r.URL.Query().Get("page"))
	var items []map[string]any
	for id := page*100 + 1; id <= min(page*100+100, total); id++ {
		items = append(items, map[string]any{
			"id": id, "number": id, "title": "title", "body": strings.Repeat("text ", 60), "issue_url": fmt.Sprint("/issues/", id%*issueCount+1),
			"user": map[string]string{"login": fmt.Sprint("user-", id%40)}, "created_at": "2026-01-01T00:00:00Z", "updated_at": "2026-01-01T00:00:00Z",
		})
	}
	if w.Header().Set("ETag", `"unchanged"`); page*100+100 < total {
		w.Header().Set("Link", fmt.Sprintf(`</repositories/1?page=%d>; rel="next"`, page+1))
	}
	_ = json.MarshalWrite(w, items)
}

func TestRequestCountFollowsPages(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(serveRepository))
	defer server.Close()
	r := katatest.NewRepo(t).With("GH_TOKEN=dummy")
	r.Git("config", repositoryKey, "o/r")
	r.Git("config", apiURLKey, server.URL)
	b, err := board.Open(board.Options{Dir: r.Dir, Env: r.Env})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	for _, expected := range []struct{ changeCount, requestCount int }{{*issueCount, 1 + 5**issueCount/100 + 40}, {0, 3}} {
		result, err := Sync(t.Context(), b, Request{})
		if err != nil || len(result.Changes) != expected.changeCount || result.RequestCount != expected.requestCount {
			t.Errorf("error %v, %d changes, %d requests; expected %+v", err, len(result.Changes), result.RequestCount, expected)
		}
	}
	if commitCount := r.Git("rev-list", "--count", "refs/kata/board"); commitCount != "1" {
		t.Errorf("%s commits, expected 1", commitCount)
	}
}
