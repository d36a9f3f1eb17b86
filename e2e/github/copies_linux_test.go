package github_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/e2e/github/emulator"
)

func TestRedactionReachesTextThatACloneHasPulledOnItsOwn(t *testing.T) {
	for name, laterBody := range map[string]string{"same revision": "", "later revision": "Edited: the key is hunter2\nand more"} {
		t.Run(name, func(t *testing.T) {
			a := newFixture(t)
			b := a.addClone()
			a.createRemote(owner, object{"title": "clean", "body": "clean"})
			a.runSync()
			exchangeBoards(a, b)
			a.hub.Call(owner, "PATCH /issues/1", object{"body": "the key is hunter2"})
			a.runSync()
			if laterBody != "" {
				a.hub.Call(owner, "PATCH /issues/1", object{"body": laterBody})
			}
			b.runSync()
			a.WriteFile("secret", "hunter2")
			a.Kata("redact", "gh-1", "--text-file=secret", "--force", "--confirm", "REDACT project#"+a.showIssue("gh-1").Issue.ShortID)
			for range 2 {
				exchangeBoards(a, b)
				for _, f := range []fixture{a, b} {
					assertEqual(t, "the board has the secret", strings.Contains(f.Git("log", "--patch", "refs/kata/board"), "hunter2"), false)
					f.runSync()
				}
			}
			assertEqual(t, "GitHub's body", strings.Contains(a.getRemote(1)["body"].(string), "the key is [redacted 7 bytes]"), true)
		})
	}
}

// writeExport writes the repository's issues to export.json, as gh issue list does.
func (f fixture) writeExport() {
	var issues []object
	for _, is := range f.listRemote("/issues?state=all") {
		comments := []object{}
		for _, comment := range f.listRemote(fmt.Sprint("/issues/", is["number"], "/comments")) {
			comments = append(comments, object{"id": fmt.Sprint("IC_", comment["id"]), "author": comment["user"], "body": comment["body"], "createdAt": comment["created_at"]})
		}
		issues = append(issues, object{
			"number": is["number"], "url": is["html_url"], "title": is["title"], "body": is["body"], "state": "OPEN", "author": is["user"],
			"createdAt": is["created_at"], "updatedAt": is["updated_at"], "comments": comments,
		})
	}
	data, _ := json.Marshal(issues)
	f.WriteFile("export.json", string(data))
}

func TestImportAfterLinkingAddsNoCopies(t *testing.T) {
	f := newFixture(t)
	f.createRemote(owner, object{"title": "imported"})
	f.hub.Call(stranger, "POST /issues/1/comments", object{"body": "INJECTED"})
	f.writeExport()
	f.Kata("import", "export.json")
	f.Kata("comment", "gh-1", "-m", "from the board")
	f.Kata("github", "publish", f.Kata("create", "published", "--quiet"))
	assertEqual(t, "the brief has a stranger's imported comment", strings.Contains(f.Kata("brief", "gh-1"), "INJECTED"), false)
	f.writeExport()
	tip := f.getTip()
	assertResult(t, f.Try("import", "export.json"), 0, "run kata github sync")
	assertEqual(t, "the board's tip", f.getTip(), tip)
	f.assertConverged()
	f.assertIdle("--full")
}

func TestCommentThatOneCloneImportsAndAnotherPullsExistsOnce(t *testing.T) {
	a := newFixture(t)
	b := a.addClone()
	a.createRemote(owner, object{"title": "imported"})
	a.hub.Call(member, "POST /issues/1/comments", object{"body": "once"})
	a.writeExport()
	a.Kata("import", "export.json")
	b.runSync()
	convergeAll(a, b)
}

func TestRemovedMarkerLeavesOneComment(t *testing.T) {
	for name, isShared := range map[string]bool{"the clone lacks the comment": false, "the clone lacks only its push": true} {
		t.Run(name, func(t *testing.T) {
			a := newFixture(t)
			b := a.addClone()
			a.createRemote(owner, object{"title": "linked"})
			a.runSync()
			exchangeBoards(a, b)
			a.Kata("comment", "gh-1", "-m", "from a")
			expected := "rewritten"
			if isShared {
				exchangeBoards(a, b)
				expected = "from a"
			}
			a.runSync()
			time.Sleep(time.Second) // GitHub's times have whole seconds.
			a.hub.Call(owner, fmt.Sprint("PATCH /issues/comments/", a.listRemote("/issues/1/comments")[0]["id"]), object{"body": expected})
			b.runSync()
			exchangeBoards(a, b)
			a.runSync() // Both clones remove the copy.
			b.runSync()
			convergeAll(a, b)
			comments := a.showIssue("gh-1").Comments
			assertEqual(t, "comments", fmt.Sprint(len(comments), comments[0].Author, comments[0].Body), "1agent-a"+expected)
			assertEqual(t, "the brief has the comment", strings.Count(a.Kata("brief", "gh-1"), expected), 1)
		})
	}
}

func TestCommentsThatTheRepositoryListOmitsArePulled(t *testing.T) {
	f := newFixture(t)
	f.createRemote(owner, object{"title": "transferred"})
	f.hub.Call(member, "POST /issues/1/comments", object{"body": "old"})
	f.hub.SetInjector(func(_ int, request emulator.Request) *emulator.Fault {
		return map[string]*emulator.Fault{"/issues/comments": {Status: http.StatusNotModified}}[request.Path]
	})
	f.runSync()
	f.assertConverged()
}

func TestDeadlockingLinkIsRelaxedUntilTheDeadlockIsGone(t *testing.T) {
	f := newFixture(t)
	parent, child := f.createRemote(owner, object{"title": "parent"}), f.createRemote(owner, object{"title": "child"})
	f.hub.Call(owner, "POST /issues/1/sub_issues", object{"sub_issue_id": child})
	f.hub.Call(owner, "POST /issues/2/dependencies/blocked_by", object{"issue_id": parent})
	assertResult(t, f.Try("github", "sync"), 0, "linked as related")
	f.assertNoWrites()
	assertResult(t, f.Try("ready"), 0, "child")
	assertResult(t, f.Try("show", "gh-2"), 0, "related")
	assertEqual(t, "doctor reports a deadlock", strings.Contains(f.Kata("doctor"), "deadlock"), false)
	f.assertIdle("--full")

	f.hub.Call(owner, "DELETE /issues/1/sub_issue", object{"sub_issue_id": child})
	f.runSync("--full")
	f.assertConverged()
	assertEqual(t, "the related link remains", strings.Contains(f.Kata("show", "gh-2"), "related"), false)
	f.assertIdle("--full")
}
