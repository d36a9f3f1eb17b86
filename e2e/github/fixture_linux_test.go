package github_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/e2e/github/emulator"
	"github.com/git-kata/kata/internal/katatest"
)

type object = emulator.Object

// fixture is a repository on GitHub and a clone that is linked to it.
type fixture struct {
	*katatest.Repo
	hub *emulator.Repository
	t   *testing.T
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	if server == nil {
		katatest.Skip(t, directoryVariable+" is not set; see CONTRIBUTING.md")
	}
	t.Parallel()
	return fixture{hub: server.NewRepository(t), t: t}.linkClone(katatest.NewRepo(t))
}

func (f fixture) linkClone(r *katatest.Repo) fixture {
	f.t.Helper()
	f.Repo = r.With("GH_TOKEN="+emulator.Owner, "KATA_AUTHOR=agent-a")
	f.Kata("github", "link", f.hub.Name, "--api-url", f.hub.APIURL)
	f.hub.TakeRequests()
	return f
}

// addClone gives f a remote, and returns another linked clone of it.
func (f fixture) addClone() fixture { return f.linkClone(f.Remote().Clone()) }

func decodeJSON[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return value
}

func assertEqual[T comparable](t *testing.T, subject string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s:\nactual   %v\nexpected %v", subject, actual, expected)
	}
}

func assertResult(t *testing.T, result katatest.Result, expectedCode int, substrings ...string) {
	t.Helper()
	assertEqual(t, "exit code, with "+result.Stderr, result.Code, expectedCode)
	for _, substring := range substrings {
		if !strings.Contains(result.Stdout+result.Stderr, substring) {
			t.Errorf("no %q in:\n%s%s", substring, result.Stdout, result.Stderr)
		}
	}
}

type conflict struct {
	Field string
	Value string `json:"losing_value"`
}

type syncResult struct {
	Pulled, Pushed int
	Conflicts      []conflict
}

func (f fixture) runSync(args ...string) syncResult {
	f.t.Helper()
	return decodeJSON[syncResult](f.t, f.Kata(append([]string{"github", "sync", "--json"}, args...)...))
}

func (f fixture) getTip() string { return f.Git("for-each-ref", "refs/kata/board") }

// assertIdle checks that a sync makes no commit and no write request.
func (f fixture) assertIdle(args ...string) {
	f.t.Helper()
	f.hub.TakeRequests()
	tip := f.getTip()
	if f.runSync(args...); f.getTip() != tip {
		f.t.Errorf("an idle sync made a commit:\n%s", f.Git("show", "refs/kata/board"))
	}
	f.assertNoWrites()
}

func (f fixture) assertNoWrites() {
	f.t.Helper()
	for _, request := range f.hub.TakeRequests() {
		if request.Method != http.MethodGet {
			f.t.Errorf("unexpected request %v", request)
		}
	}
}

func (f fixture) createRemote(login string, fields object) (id int) {
	f.t.Helper()
	return emulator.ToInt(f.hub.Call(login, "POST /issues", fields).(object)["id"])
}

func (f fixture) getRemote(number int) object {
	f.t.Helper()
	return f.hub.Call(emulator.Owner, fmt.Sprint("GET /issues/", number), nil).(object)
}

func (f fixture) listRemote(route string) (list []object) {
	f.t.Helper()
	for _, item := range f.hub.Call(emulator.Owner, "GET "+route, nil).([]any) {
		list = append(list, item.(object))
	}
	return list
}

type boardIssue struct {
	ShortID             string `json:"short_id"`
	Title, Body, Status string
	Reason              string `json:"closed_reason"`
	Owner               string
	Labels, Aliases     []string
	Priority            *int
	Parent              *boardIssue
	BlockedBy           []boardIssue `json:"blocked_by"`
	Conflicts           []conflict
}

type shownIssue struct {
	Issue    boardIssue
	Comments []struct{ Handle, Author, Body string }
}

func (f fixture) showIssue(ref string) shownIssue {
	f.t.Helper()
	return decodeJSON[shownIssue](f.t, f.Kata("show", ref, "--full", "--json"))
}

func (f fixture) listIssues(args ...string) []boardIssue {
	f.t.Helper()
	return decodeJSON[struct{ Issues []boardIssue }](f.t, f.Kata(append(args, "--json", "--limit=0")...)).Issues
}

func formatSorted(list []string) string { return fmt.Sprintf("%q", slices.Sorted(slices.Values(list))) }

const issueFormat = "%s title=%q body=%q %s owner=%q labels=%s parent=%s blockers=%s comments=%s"

// describeBoard and describeRemote give the same text for two sides that agree.
func (f fixture) describeBoard() string {
	f.t.Helper()
	issues, aliases := f.listIssues("list", "--status=all", "--meta=github.url"), map[string]string{}
	for _, is := range issues {
		aliases[is.ShortID] = strings.Join(is.Aliases, ",")
	}
	var lines []string
	for _, is := range issues {
		var parent string
		var blockers, comments []string
		if is.Parent != nil {
			parent = aliases[is.Parent.ShortID]
		}
		for _, blocker := range is.BlockedBy {
			if alias := aliases[blocker.ShortID]; alias != "" {
				blockers = append(blockers, alias)
			}
		}
		shown := f.showIssue(is.ShortID)
		for _, comment := range shown.Comments {
			comments = append(comments, comment.Body)
		}
		state := map[string]string{"": "open", "done": "completed", "wontfix": "not_planned", "duplicate": "duplicate"}[is.Reason]
		lines = append(lines, fmt.Sprintf(issueFormat, aliases[is.ShortID], is.Title, shown.Issue.Body, state, is.Owner, formatSorted(is.Labels), parent, formatSorted(blockers), formatSorted(comments)))
	}
	return "\n" + strings.Join(slices.Sorted(slices.Values(lines)), "\n")
}

var footerPattern = regexp.MustCompile("\n\n<sub>.* via kata</sub>\n<!-- kata:\\w+ -->")

func (f fixture) describeRemote() string {
	f.t.Helper()
	getText := func(item object) string {
		text, _ := item["body"].(string)
		return footerPattern.ReplaceAllString(text, "")
	}
	var lines []string
	for _, is := range f.listRemote("/issues?state=all&per_page=100") {
		state, owner, parent := "open", "", ""
		var labels, blockers, comments []string
		if is["state"] == "closed" {
			state = is["state_reason"].(string)
		}
		if assignees := is["assignees"].([]any); len(assignees) > 0 {
			owner = assignees[0].(object)["login"].(string)
		}
		if address, ok := is["parent_issue_url"].(string); ok {
			parent = "gh-" + path.Base(address)
		}
		for _, label := range is["labels"].([]any) {
			labels = append(labels, label.(object)["name"].(string))
		}
		for _, blocker := range f.listRemote(fmt.Sprint("/issues/", is["number"], "/dependencies/blocked_by")) {
			blockers = append(blockers, fmt.Sprint("gh-", blocker["number"]))
		}
		for _, comment := range f.listRemote(fmt.Sprint("/issues/", is["number"], "/comments?per_page=100")) {
			comments = append(comments, getText(comment))
		}
		lines = append(lines, fmt.Sprintf(issueFormat, fmt.Sprint("gh-", is["number"]), is["title"], getText(is), state, owner, formatSorted(labels), parent, formatSorted(blockers), formatSorted(comments)))
	}
	return "\n" + strings.Join(slices.Sorted(slices.Values(lines)), "\n")
}

func (f fixture) assertConverged() {
	f.t.Helper()
	assertEqual(f.t, "the board, against GitHub", f.describeBoard(), f.describeRemote())
}
