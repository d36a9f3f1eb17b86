package github_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/git-kata/kata/e2e/github/emulator"
	"github.com/git-kata/kata/internal/katatest"
)

// prepareEveryRequest leaves a change of each kind on both sides, and returns an issue to publish.
func (f fixture) prepareEveryRequest() (unpublished string) {
	f.createRemote(member, object{"title": "linked", "labels": []string{"old"}, "assignees": []string{member}})
	f.hub.Call(member, "POST /issues/1/comments", object{"body": "pulled earlier"})
	f.runSync()
	f.createRemote(member, object{"title": "new on GitHub"})
	f.hub.Call(member, "POST /issues/2/comments", object{"body": "new on GitHub"})
	f.Kata("comment", "edit", "gh-1", f.showIssue("gh-1").Comments[0].Handle, "-m", "edited")
	f.Kata("edit", "gh-1", "--title", "retitled", "--owner", owner, "--remove-label", "old", "--comment", "new on the board")
	unpublished = f.Kata("create", "published", "--label", "bug", "--parent", "gh-1", "--blocks", "gh-1", "--quiet")
	f.Kata("close", unpublished, "--wontfix", "-m", "Not needed after all.", "--comment", "published too")
	f.hub.TakeRequests()
	return unpublished
}

func TestSyncCompletesAfterAFaultAtAnyRequest(t *testing.T) {
	reference := newFixture(t)
	reference.Kata("github", "publish", reference.prepareEveryRequest())
	requests, expected := reference.hub.TakeRequests(), reference.describeRemote()
	reference.assertConverged()
	for faultIndex, request := range requests {
		for _, kind := range []string{"kill", "lost response", "500", "rate limit"} {
			t.Run(fmt.Sprint(kind, " at ", faultIndex, " ", request.Method, strings.ReplaceAll(request.Path, "/", " ")), func(t *testing.T) {
				f := newFixture(t)
				unpublished := f.prepareEveryRequest()
				cmd, started := f.Command("github", "publish", unpublished), make(chan *os.Process, 1)
				fault := map[string]*emulator.Fault{
					"kill":          {AfterApply: func() { _ = (<-started).Kill() }},
					"lost response": {AfterApply: func() {}},
					"500":           {Status: http.StatusInternalServerError},
					"rate limit":    {Status: http.StatusForbidden, Message: "secondary rate limit", Header: http.Header{"Retry-After": {"3600"}}},
				}[kind]
				f.hub.SetInjector(func(index int, _ emulator.Request) *emulator.Fault {
					return map[int]*emulator.Fault{faultIndex: fault}[index]
				})
				if err := cmd.Start(); err != nil {
					t.Fatal(err)
				}
				started <- cmd.Process
				_ = cmd.Wait() // A read is retried, so the command may succeed.
				f.hub.SetInjector(nil)
				args := []string{"github", "sync", "--json"}
				if faultIndex == 0 { // The request to publish is stored once the repository has answered.
					args = []string{"github", "publish", unpublished, "--json"}
				}
				assertEqual(t, "conflicts", len(decodeJSON[syncResult](t, f.Kata(args...)).Conflicts), 0)
				assertEqual(t, "GitHub", f.describeRemote(), expected)
				assertEqual(t, "the board", f.describeBoard(), expected)
				f.assertIdle()
			})
		}
	}
}

func TestEditAfterALostResponseIsNoConflict(t *testing.T) {
	f := newFixture(t)
	f.createRemote(owner, object{"title": "first"})
	f.runSync()
	f.Kata("edit", "gh-1", "--title", "second")
	f.hub.SetInjector(func(_ int, request emulator.Request) *emulator.Fault {
		return map[string]*emulator.Fault{http.MethodPatch: {AfterApply: func() {}}}[request.Method]
	})
	assertResult(t, f.Try("github", "sync"), 7, "Nothing is lost")
	f.hub.SetInjector(nil)
	f.Kata("edit", "gh-1", "--title", "third")
	assertEqual(t, "conflicts", len(f.runSync().Conflicts), 0)
	assertEqual(t, "title", f.getRemote(1)["title"], "third")
}

func TestErrorsNameTheCauseAndTheRemedy(t *testing.T) {
	f := newFixture(t)
	ref := f.Kata("create", "local", "--quiet")
	result := f.With("GH_TOKEN=expired-secret").Try("github", "sync")
	assertResult(t, result, 7, "rejected the token from $GH_TOKEN", "replace it")
	assertEqual(t, "the token is printed", strings.Contains(result.Stderr, "expired-secret"), false)
	assertResult(t, f.Try("github", "link", "owner/missing", "--api-url", f.hub.APIURL), 4, "no repository owner/missing", "repo scope")
	assertResult(t, f.With("GH_TOKEN="+emulator.Reader).Try("github", "publish", ref), 7, "no write access")
	assertResult(t, f.With("GH_TOKEN="+emulator.Reader).Try("github", "sync"), 0, "not sent", "--pull-only")

	// Without a variable, the token comes from gh.
	bin := katatest.NewDir(t)
	bin.WriteProgram("gh", "#!/bin/sh\n[ \"$1 $2\" = 'auth token' ] && echo \"$STORED\"\n")
	withGH := f.With("GH_TOKEN=", "PATH="+bin.Dir+":"+os.Getenv("PATH"))
	assertResult(t, withGH.Try("github", "sync"), 7, "set GH_TOKEN, or run gh auth login")
	assertResult(t, withGH.With("STORED="+member).Try("github", "sync"), 0)
	assertEqual(t, "grep for the token in .git", f.Run(f.Program("grep", "-r", member, ".git")).Code, 1)

	injectOnce := func(method string, fault emulator.Fault) {
		isInjected := false
		f.hub.SetInjector(func(_ int, request emulator.Request) *emulator.Fault {
			if request.Method != method || isInjected {
				return nil
			}
			isInjected = true
			return &fault
		})
	}
	injectOnce(http.MethodGet, emulator.Fault{Status: http.StatusMovedPermanently, Header: http.Header{"Location": {f.hub.APIURL + "/repositories/1"}}})
	f.Git("config", "kata.github.repository", "owner/old-name")
	assertResult(t, f.Try("github", "sync"), 5, "owner/old-name was renamed", "kata github link "+f.hub.Name)
	f.Git("config", "kata.github.repository", f.hub.Name)
	injectOnce(http.MethodPost, emulator.Fault{Status: http.StatusForbidden, Message: "Resource not accessible", Header: http.Header{"X-Accepted-Github-Permissions": {"issues=write"}}})
	assertResult(t, f.Try("github", "publish", ref), 7, "needs issues=write")
	injectOnce(http.MethodPost, emulator.Fault{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}})
	assertResult(t, f.Try("github", "sync"), 0, "waiting 1s for GitHub's rate limit")
	assertEqual(t, "issues on GitHub", len(f.listRemote("/issues")), 1)

	f.Kata("github", "unlink")
	assertResult(t, f.Try("github", "sync"), 2, "kata github link OWNER/REPO")
}
