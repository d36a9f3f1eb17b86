package github_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/git-kata/kata/e2e/github/emulator"
)

const owner, member, stranger = emulator.Owner, emulator.Member, emulator.Stranger

func TestEveryFieldTravelsBothWays(t *testing.T) {
	f := newFixture(t)
	epic := f.createRemote(owner, object{"title": "epic"})
	task := f.createRemote(member, object{"title": "task", "body": "one\r\ntwo 😀", "labels": []string{"bug"}, "assignees": []string{member}})
	blocker := f.createRemote(owner, object{"title": "blocker"})
	f.hub.Call(owner, "POST /issues/1/sub_issues", object{"sub_issue_id": task})
	f.hub.Call(owner, "POST /issues/2/dependencies/blocked_by", object{"issue_id": blocker})
	f.hub.Call(member, "POST /issues/2/comments", object{"body": "first"})
	f.hub.Call(owner, "PATCH /issues/3", object{"state": "closed", "state_reason": "not_planned"})

	assertEqual(t, "dry run", f.runSync("--dry").Pulled, 3)
	assertEqual(t, "the board after a dry run", f.getTip(), "")
	assertEqual(t, "pulled", f.runSync().Pulled, 3)
	f.assertNoWrites()
	f.assertConverged()
	assertEqual(t, "the comment's author", f.showIssue("gh-2").Comments[0].Author, member)
	f.runSync()
	assertEqual(t, "requests of an idle sync", len(f.hub.TakeRequests()), 3)

	f.Kata("edit", "gh-2", "--title", "renamed", "--body", "new body", "--remove-blocked-by", "gh-3", "--remove-parent", "gh-1", "--comment", "second")
	f.Kata("label", "add", "gh-2", "urgent", "--remove", "bug")
	f.Kata("assign", "gh-2", owner)
	f.Kata("comment", "edit", "gh-2", f.showIssue("gh-2").Comments[0].Handle, "-m", "first, edited")
	f.Kata("reopen", "gh-3")
	f.Kata("edit", "gh-3", "--parent", "gh-2", "--blocked-by", "gh-1")
	f.Kata("close", "gh-1", "--duplicate-of", "gh-2", "-m", "The same work.")
	expected := f.describeBoard()
	assertEqual(t, "dry run", f.runSync("--dry").Pushed, 3)
	f.runSync("--pull-only")
	f.assertNoWrites()
	assertEqual(t, "pushed", f.runSync().Pushed, 3)
	assertEqual(t, "GitHub", f.describeRemote(), expected)
	f.assertIdle()

	f.hub.Call(owner, "PATCH /issues/2", object{"title": "again", "body": nil, "labels": []string{"bug"}, "assignees": []string{}})
	f.hub.Call(owner, "PATCH /issues/1", object{"state": "open"})
	f.hub.Call(owner, "DELETE /issues/2/sub_issue", object{"sub_issue_id": blocker})
	f.hub.Call(owner, fmt.Sprint("DELETE /issues/3/dependencies/blocked_by/", epic), nil)
	f.hub.Call(member, fmt.Sprint("PATCH /issues/comments/", f.listRemote("/issues/2/comments")[0]["id"]), object{"body": "first, edited twice"})
	expected = f.describeRemote()
	assertEqual(t, "conflicts", len(f.runSync("--full").Conflicts), 0)
	assertEqual(t, "the board", f.describeBoard(), expected)
	f.assertIdle("--full")
	f.Kata("doctor")
}

func TestConcurrentEditsMergeByFieldAndConflictWithinOne(t *testing.T) {
	f := newFixture(t)
	f.createRemote(owner, object{"title": "original", "body": "original"})
	f.runSync()
	f.Kata("edit", "gh-1", "--title", "board's title", "--body", "board's body")
	f.hub.Call(owner, "PATCH /issues/1", object{"title": "GitHub's title", "labels": []string{"bug"}})
	assertEqual(t, "conflicts", fmt.Sprint(f.runSync().Conflicts), "[{title board's title}]")
	is := f.showIssue("gh-1").Issue
	assertEqual(t, "the merge", fmt.Sprint(is.Title, ", ", is.Body, is.Labels, len(is.Conflicts)), "GitHub's title, board's body[bug] 1")
	f.assertConverged()
	f.assertIdle()

	f.Kata("edit", "gh-1", "--title", "board's title")
	f.runSync()
	assertEqual(t, "GitHub's title after the resolution", f.getRemote(1)["title"], "board's title")
	assertEqual(t, "conflicts", len(f.showIssue("gh-1").Issue.Conflicts), 0)

	// If the board's edit is the later one, it reaches GitHub in the same sync, and the conflict keeps GitHub's.
	f.hub.Call(owner, "PATCH /issues/1", object{"body": "GitHub's body"})
	time.Sleep(time.Second) // GitHub's times have whole seconds.
	f.Kata("edit", "gh-1", "--body", "later body")
	assertEqual(t, "conflicts", fmt.Sprint(f.runSync().Conflicts), "[{body GitHub's body}]")
	assertEqual(t, "GitHub's body", f.getRemote(1)["body"], "later body")
	f.assertIdle("--full")
	assertEqual(t, "standing conflicts", len(f.showIssue("gh-1").Issue.Conflicts), 1)
}

func TestValuesThatOneSideCannotRepresentSurviveWithoutLooping(t *testing.T) {
	f := newFixture(t)
	f.createRemote(owner, object{"title": "rich", "body": "cc @member", "labels": []string{"Good First Issue", "🐛"}, "assignees": []string{owner, member}})
	f.createRemote(owner, object{"title": "plain", "assignees": []string{member}})
	f.runSync()
	f.Kata("label", "add", "gh-1", "extra")
	f.Kata("label", "add", "gh-2", "good-first-issue")
	f.Kata("edit", "gh-1", "--body", "cc @member and @agent-b, not a@b.c or `@code`")
	f.Kata("claim", "gh-2", "--force")
	f.Kata("comment", "gh-2", "-m", strings.Repeat("x", 66_000))
	assertResult(t, f.Try("github", "sync"), 0, "over GitHub's limit of 65536")
	assertResult(t, f.Try("show", "gh-1"), 0, "cc @member and @agent-b")
	assertEqual(t, "body", f.getRemote(1)["body"], "cc @member and @\u2060agent-b, not a@b.c or `@code`")
	assertEqual(t, "assignees", len(f.getRemote(1)["assignees"].([]any)), 2)
	remote := f.describeRemote()
	for _, expected := range []string{`labels=["Good First Issue" "extra" "🐛"]`, `owner="member" labels=["Good First Issue"]`} {
		assertEqual(t, expected+" in"+remote, strings.Contains(remote, expected), true)
	}
	f.assertIdle("--full")

	f.Kata("unassign", "gh-2")
	f.runSync()
	assertEqual(t, "the owner after the agent's release", f.showIssue("gh-2").Issue.Owner, member)

	// GitHub can accept a request and drop its value.
	f.Kata("assign", "gh-2", owner)
	f.hub.SetInjector(func(_ int, request emulator.Request) *emulator.Fault {
		if request.Method == http.MethodPost {
			return &emulator.Fault{Status: http.StatusCreated}
		}
		return nil
	})
	assertResult(t, f.Try("github", "sync"), 0, "ignored the value")
	f.assertIdle("--full")
}

func TestOnlyPublishedIssuesAndFieldsLeaveTheBoard(t *testing.T) {
	f := newFixture(t)
	private := f.Kata("create", "PRIVATE epic", "--quiet")
	public := f.Kata("create", "public", "--parent", private, "--label", "bug", "--meta", "note=PRIVATE", "--quiet")
	f.Kata("create", "PRIVATE blocker", "--blocks", public)
	f.Kata("comment", public, "-m", "a comment")
	f.Kata("handoff", public, "--status=partial", "-m", "PRIVATE report")
	f.runSync()
	f.Kata("github", "publish", public, "--dry")
	f.assertNoWrites()

	f.Kata("github", "publish", "--query", "label:bug")
	if requests := fmt.Sprint(f.hub.TakeRequests()); strings.Contains(requests, "PRIVATE") || strings.Contains(strings.ToLower(requests), private) {
		t.Errorf("private text was sent: %s", requests)
	}
	assertEqual(t, "gh-1", f.showIssue("gh-1").Issue.ShortID, public)
	f.Kata("github", "publish", public)
	f.assertConverged()
	f.assertIdle("--full")
	assertEqual(t, "the private parent", f.listIssues("list", "--label=bug")[0].Parent.ShortID, private)

	f.Kata("github", "publish", private)
	assertEqual(t, "the parent, once published", strings.HasSuffix(fmt.Sprint(f.getRemote(1)["parent_issue_url"]), "/issues/2"), true)
	f.assertIdle()
}

func TestImportedIssuesAreAdopted(t *testing.T) {
	f := newFixture(t)
	f.createRemote(owner, object{"title": "imported", "body": "old", "labels": []string{"bug"}})
	comment := f.hub.Call(member, "POST /issues/1/comments", object{"body": "imported comment"}).(object)
	is := f.getRemote(1)
	f.WriteFile("export.json", fmt.Sprintf(`[{"number":1,"url":%q,"title":"imported","body":"old","state":"OPEN","author":{"login":"owner"},"labels":[{"name":"bug"}],
		"createdAt":%q,"updatedAt":%q,"comments":[{"id":"IC_1","author":{"login":"member"},"body":"imported comment","createdAt":%q}]}]`,
		is["html_url"], is["created_at"], is["updated_at"], comment["created_at"]))
	f.Kata("import", "export.json")
	f.Kata("edit", "gh-1", "--title", "edited on the board")
	f.hub.Call(owner, "PATCH /issues/1", object{"body": "edited on GitHub", "labels": []string{}})
	assertEqual(t, "conflicts", len(f.runSync().Conflicts), 0)
	assertEqual(t, "the board", f.describeBoard(), "\n"+`gh-1 title="edited on the board" body="edited on GitHub" open owner="" labels=[] parent= blockers=[] comments=["imported comment"]`)
	assertEqual(t, "issues", len(f.listIssues("list")), 1)
	f.assertConverged()
	f.assertIdle("--full")
}

func TestUntrustedTextNeedsApproval(t *testing.T) {
	f := newFixture(t)
	f.createRemote(stranger, object{"title": "by a stranger", "body": "INJECTED"})
	f.createRemote(emulator.Reader, object{"title": "by a collaborator who can only read"})
	f.createRemote(member, object{"title": "by a member"})
	f.hub.Call(stranger, "POST /issues/3/comments", object{"body": "INJECTED"})
	f.hub.Call(member, "POST /issues/3/comments", object{"body": "trusted advice"})
	f.runSync()
	child := f.Kata("create", "child", "--parent", "gh-1", "--quiet")
	listReady := func() (titles []string) {
		for _, is := range f.listIssues("ready") {
			titles = append(titles, is.Title)
		}
		return titles
	}
	assertEqual(t, "ready", formatSorted(listReady()), `["by a member"]`)
	assertResult(t, f.Try("brief", child), 5, "kata github approve")
	brief := f.Kata("brief", "gh-3")
	assertEqual(t, brief, strings.Contains(brief, "trusted advice") && !strings.Contains(brief, "INJECTED"), true)
	for _, ref := range []string{"gh-1", "gh-2", child} {
		f.Run(f.Program("sh", "-c", `kata-fleet run "$0" --agent "touch $PWD/started" --planner "touch $PWD/started"`, ref))
		_, err := os.Stat(f.At("started").Dir)
		assertEqual(t, "an agent started on "+ref, err == nil, false)
	}

	f.Kata("github", "approve", "gh-1")
	f.hub.Call(owner, "POST /issues/1/labels", object{"labels": []string{"triaged"}})
	f.Kata("edit", "gh-1", "--title", "reworded by a member")
	f.runSync()
	f.runSync()
	assertEqual(t, "ready after approval", formatSorted(listReady()), `["by a member" "child"]`)
	f.hub.Call(stranger, "PATCH /issues/1", object{"body": "INJECTED again"})
	f.runSync()
	assertEqual(t, "ready after the stranger's edit", formatSorted(listReady()), `["by a member"]`)

	// A stranger's marker must not link the board's private issue.
	uid := decodeJSON[struct{ Issue struct{ UID string } }](t, f.Kata("show", child, "--json")).Issue.UID
	f.createRemote(stranger, object{"title": "forged", "body": "<!-- kata:" + uid + " -->"})
	// Nor must an app that repeats it, and an app's marker does not make text trusted.
	const unknownMarker = "INJECTED\n<!-- kata:01MBPP7EWGSJJ36K5TF1KSEZF5 -->"
	f.createRemote(emulator.App, object{"title": "forged", "body": "<!-- kata:" + uid + " -->"})
	f.createRemote(emulator.App, object{"title": "forged", "body": unknownMarker})
	f.hub.Call(emulator.App, "POST /issues/3/comments", object{"body": unknownMarker})
	f.hub.TakeRequests()
	f.runSync()
	f.assertNoWrites()
	assertEqual(t, "the private issue's aliases", len(f.showIssue(child).Issue.Aliases), 0)
	assertEqual(t, "ready after the forgeries", formatSorted(listReady()), `["by a member"]`)
	assertEqual(t, "the brief has the app's comment", strings.Contains(f.Kata("brief", "gh-3"), "INJECTED"), false)
}

func TestPurgedAndRedactedTextDoesNotReturn(t *testing.T) {
	f := newFixture(t)
	f.createRemote(owner, object{"title": "pulled hunter2"})
	f.createRemote(owner, object{"title": "kept", "body": "the key is hunter2"})
	f.hub.Call(member, "POST /issues/2/comments", object{"body": "again: hunter2"})
	f.Kata("github", "publish", f.Kata("create", "published hunter2", "--quiet"))
	f.WriteFile("secret", "hunter2")
	for _, ref := range []string{"gh-1", "gh-3"} {
		assertResult(t, f.Try("purge", ref, "--force", "--confirm", "PURGE project#"+f.showIssue(ref).Issue.ShortID), 0, "remains at", "/issues/"+ref[3:])
	}
	assertResult(t, f.Try("redact", "gh-2", "--text-file=secret", "--force", "--confirm", "REDACT project#"+f.showIssue("gh-2").Issue.ShortID), 0, "remains at")
	assertAbsent := func() {
		t.Helper()
		assertEqual(t, "the board has the secret", strings.Contains(f.Git("log", "--patch", "refs/kata/board"), "hunter2"), false)
	}
	f.runSync("--pull-only")
	assertAbsent()
	f.hub.Call(owner, "PATCH /issues/2", object{"body": "Edited: the key is hunter2"})
	assertResult(t, f.Try("github", "sync"), 0, "may still have redacted text")
	assertAbsent()
	f.Kata("edit", "gh-2", "--body", "no key")
	f.runSync("--full")
	assertAbsent()
	assertEqual(t, "GitHub's body", f.getRemote(2)["body"], "no key")
	assertEqual(t, "GitHub's comment", f.listRemote("/issues/2/comments")[0]["body"], "again: [redacted 7 bytes]")
	f.assertIdle("--full")
}

func TestAbsenceOnGitHubDeletesNothing(t *testing.T) {
	f := newFixture(t)
	f.createRemote(owner, object{"title": "first"})
	f.createRemote(owner, object{"title": "second"})
	comment := f.hub.Call(owner, "POST /issues/2/comments", object{"body": "deleted later"}).(object)
	f.runSync()
	f.hub.Call(owner, fmt.Sprint("DELETE /issues/comments/", comment["id"]), nil)
	f.Kata("comment", "edit", "gh-2", f.showIssue("gh-2").Comments[0].Handle, "-m", "edited")
	f.Kata("edit", "gh-1", "gh-2", "--body", "new")
	f.hub.SetInjector(func(_ int, request emulator.Request) *emulator.Fault {
		if request.Path == "/issues/1" {
			return &emulator.Fault{Status: http.StatusGone}
		}
		return nil
	})
	assertResult(t, f.Try("github", "sync"), 0, "(gh-1)")
	assertEqual(t, "the other issue", f.getRemote(2)["body"], "new")
	assertEqual(t, "comments on the board", len(f.showIssue("gh-2").Comments), 1)
	assertEqual(t, "comments on GitHub", len(f.listRemote("/issues/2/comments")), 0)
	f.assertIdle()
}

func TestWatchPrintsEachChange(t *testing.T) {
	f := newFixture(t)
	cmd := f.Command("github", "sync", "--watch", "--interval=50ms", "--json")
	stdout, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	f.createRemote(owner, object{"title": "new"})
	lines.Scan()
	assertEqual(t, "pulled", decodeJSON[syncResult](t, lines.Text()).Pulled, 1)
	_ = cmd.Process.Signal(os.Interrupt)
	assertEqual(t, "the exit", cmd.Wait(), nil)
}

func TestCommentThatAFormerMemberEditsLeavesTheBrief(t *testing.T) {
	f := newFixture(t)
	f.createRemote(owner, object{"title": "task"})
	comment := f.hub.Call(member, "POST /issues/1/comments", object{"body": "advice"}).(object)
	f.runSync()
	f.hub.Call(owner, "PUT /collaborators/"+member, object{"permission": "pull"})
	f.hub.Call(member, fmt.Sprint("PATCH /issues/comments/", comment["id"]), object{"body": "INJECTED"})
	f.runSync()
	f.assertConverged()
	assertEqual(t, "the brief has the edit", strings.Contains(f.Kata("brief", "gh-1"), "INJECTED"), false)
}

func TestProgressBarAppearsOnATerminal(t *testing.T) {
	f := newFixture(t)
	f.createRemote(owner, object{"title": "first"})
	cmd := f.Command("github", "sync")
	terminal, err := pty.Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	output, _ := io.ReadAll(terminal) // The read fails when the command exits.
	assertEqual(t, "the exit", cmd.Wait(), nil)
	assertEqual(t, fmt.Sprintf("progress in %q", output), strings.Contains(string(output), "] 1 of 1\r\x1b[Kkata: started a board"), true)
}
