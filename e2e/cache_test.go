package e2e_test

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

func TestOutputNeverDependsOnTheCache(t *testing.T) {
	const ref = "refs/kata/board"
	repo := katatest.NewRepo(t)
	cache := filepath.Join(repo.Dir, ".git", "kata")
	answers := func() string {
		return repo.Kata("list", "--status", "all", "--json") + repo.Kata("ready", "--json") + repo.Kata("search", "parser", "--json")
	}
	// The output without a cache, at each commit.
	var commits []string
	expected := map[string]string{}
	record := func(args ...string) string {
		out := repo.Kata(append(args, "--quiet")...)
		if err := os.RemoveAll(cache); err != nil {
			t.Fatal(err)
		}
		commit := repo.Git("rev-parse", ref)
		commits, expected[commit] = append(commits, commit), answers()
		return strings.TrimSpace(out)
	}
	first := record("create", "port the parser")
	second := record("create", "test it", "--blocked-by", first)
	record("comment", second, "--body", "the parser needs fuzzing")
	record("close", first, "--reason", "wontfix", "--message", "The old parser stays.")

	for i, damage := range []func([]byte) []byte{
		func(b []byte) []byte { return b },
		func(b []byte) []byte { return b[:len(b)/2] },
		func(b []byte) []byte { return bytes.ReplaceAll(b, []byte("parser"), []byte("parsec")) },
		func([]byte) []byte { return nil },
	} {
		for _, at := range []int{0, 3, 3, 1} {
			repo.Git("update-ref", ref, commits[at])
			if actual := answers(); actual != expected[commits[at]] {
				t.Fatalf("damage %d, commit %d:\nactual   %s\nexpected %s", i, at, actual, expected[commits[at]])
			}
			rewriteAll(t, cache, damage)
		}
	}

	// The cache refers to a tree that git has pruned.
	answers()
	repo.Git("update-ref", ref, commits[0])
	repo.Git("gc", "--quiet", "--prune=now")
	if actual := answers(); actual != expected[commits[0]] {
		t.Fatalf("after gc:\nactual   %s\nexpected %s", actual, expected[commits[0]])
	}
}

func rewriteAll(t *testing.T, dir string, change func([]byte) []byte) {
	t.Helper()
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	if len(files) == 0 {
		t.Fatal("there is no cache")
	}
	for _, file := range files {
		data, err := os.ReadFile(file)
		if err == nil {
			err = os.WriteFile(file, change(data), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestEventPaginationIsExactDespiteCacheChanges(t *testing.T) {
	t.Parallel()
	const issues = 1300 // Each has two events.
	repo := katatest.NewRepo(t)
	var file strings.Builder
	for i := range issues {
		fmt.Fprintf(&file, `{"id":"x-%d","title":"One of many","created_at":"2026-01-01T00:00:00Z"}`+"\n", i)
	}
	repo.WriteFile("issues.jsonl", file.String())
	repo.Kata("import", "issues.jsonl")
	saved := filepath.Join(repo.Dir, ".git", "kata", "span")
	seen, cursor := map[string]int{}, "0"
	for page := range 2*issues/400 + 1 {
		feed := decodeJSON[struct {
			Events []struct{ UID string }
			Next   string `json:"next_after_id"`
		}](t, repo.Kata("events", "--after", cursor, "--limit", "400", "--json"))
		for _, e := range feed.Events {
			seen[e.UID]++
		}
		if cursor = feed.Next; page != 2 {
			continue
		}
		data, err := os.ReadFile(saved)
		if err == nil {
			err = os.WriteFile(saved, bytes.ReplaceAll(data, []byte("events-00"), []byte("events-01")), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if most := slices.Max(slices.Collect(maps.Values(seen))); len(seen) != 2*issues || most != 1 || cursor != repo.Git("rev-parse", "refs/kata/board") {
		t.Errorf("%d events, one of them %d times, up to %s", len(seen), most, cursor)
	}
}

func TestLongPeriodsAreCachedWithoutChangingTheResult(t *testing.T) {
	t.Parallel()
	const issueCount = 240 // This is above the number of changed issues from which the cache of events is used.
	repo := katatest.NewRepo(t)
	var file strings.Builder
	for i := range issueCount {
		fmt.Fprintf(&file, `{"id":"x-%d","title":"t","status":"closed","created_at":"2025-01-01T00:00:00Z","closed_at":"2025-0%d-02T00:00:00Z"}`+"\n", i, 1+i%2)
	}
	repo.WriteFile("issues.jsonl", file.String())
	repo.Kata("import", "issues.jsonl")
	type audit struct{ Rows []map[string]any }
	listCloses := func(args ...string) []map[string]any {
		return decodeJSON[audit](t, repo.Kata(append([]string{"audit", "closes", "--json"}, args...)...)).Rows
	}
	if actual := len(listCloses()); actual != issueCount {
		t.Fatalf("the audit has %d closes", actual)
	}
	repo.Kata("reopen", "x-1")
	repo.Kata("close", "x-1", "--done", "-m", "It works now.", "--test", "go test")
	all, recent := listCloses(), listCloses("--since", "1h")
	if len(all) != issueCount+1 || len(recent) != 1 || !reflect.DeepEqual(all[issueCount], recent[0]) {
		t.Errorf("%d closes, the last %v; without the cache %v", len(all), all[len(all)-1], recent)
	}
	cached := repo.Kata("digest", "--since", "2020-01-01", "--until", "2100-01-01", "--json")
	if err := os.RemoveAll(filepath.Join(repo.Dir, ".git", "kata")); err != nil {
		t.Fatal(err)
	}
	if rebuilt := repo.Kata("digest", "--since", "2020-01-01", "--until", "2100-01-01", "--json"); rebuilt != cached {
		t.Errorf("the digest changed when the cache was rebuilt")
	}
}
