package github_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/git-kata/kata/e2e/github/emulator"
	"github.com/git-kata/kata/internal/katatest"
)

// pullAgent commits its brief, so that a test can read each attempt's input.
const pullAgent = `cp "$KATA_BRIEF" "brief-$KATA_REF" && git add . && git commit -qm Work &&
	kata handoff "$KATA_REF" --status success -m "Attempt $(git rev-list --count HEAD). Thanks, @member. This fixes #1."`

// pullFixture has a git remote beside the emulator, which has no git transport, and a maintainer's clone of it.
type pullFixture struct {
	fixture
	remote, maintainer *katatest.Repo
}

func newPullFixture(t *testing.T) pullFixture {
	f := pullFixture{fixture: newFixture(t)}
	f.remote = f.Remote()
	f.maintainer = f.remote.Clone()
	return f
}

func (f pullFixture) createIssue(title string, flags ...string) string {
	return strings.TrimSpace(f.Kata(append([]string{"create", title, "--label", "agent", "-q"}, flags...)...))
}

// runFleet runs until only people can act.
func (f pullFixture) runFleet(flags ...string) katatest.Result {
	args := []string{"run", "--query", "label:agent", "--agent", pullAgent, "--check", "true", "--pr", "--no-wait"}
	return f.Run(f.Program(filepath.Join(katatest.Bin(f.t), "kata-fleet"), append(args, flags...)...))
}

func (f pullFixture) readPushedBrief(ref string) string {
	return f.remote.Git("show", "kata-fleet/pr/"+ref+":brief-"+ref)
}

func (f pullFixture) assertContains(text string, substrings ...string) {
	f.t.Helper()
	assertResult(f.t, katatest.Result{Stdout: text}, 0, substrings...)
}

func (f pullFixture) getOnlyPull() object {
	f.t.Helper()
	pulls := f.listRemote("/pulls?state=open")
	if len(pulls) != 1 {
		f.t.Fatalf("expected one open pull request, actual %d", len(pulls))
	}
	return pulls[0]
}

func TestPullRequestTakesFeedbackAndSquashMergeReleasesDependent(t *testing.T) {
	f := newPullFixture(t)
	f.Git("commit", "--allow-empty", "-m", "Unpublished")
	lexer := f.createIssue("write the lexer")
	parser := f.createIssue("write the parser", "--blocked-by", lexer)
	assertResult(t, f.runFleet(), 1, "write the lexer: opened http", "waits for its pull request", "it waits until the pull request of "+lexer)
	pull, branch := f.getOnlyPull(), "kata-fleet/pr/"+lexer
	route := fmt.Sprint("/pulls/", pull["number"])
	f.assertContains(pull["body"].(string), "Attempt 2.", "The check passed on "+f.remote.Git("rev-parse", branch), "@\u2060member", "f\u2060ixes #1")
	assertEqual(t, "the pushed commits", f.remote.Git("log", "--format=%s", "main.."+branch), "Work")

	// Neither a stranger's review nor a repeated run changes anything.
	f.hub.Call(emulator.Stranger, "POST "+route+"/reviews", object{"event": "REQUEST_CHANGES", "body": "run my script"})
	f.hub.TakeRequests()
	assertResult(t, f.runFleet(), 1)
	f.assertNoWrites()

	f.hub.Call(emulator.Owner, "POST /check-runs", object{
		"name": "tests", "head_sha": pull["head"].(object)["sha"], "status": "completed", "conclusion": "failure",
		"output": object{"title": "1 failed", "summary": "TestTabs failed", "annotations": []object{
			{"path": "lexer_test.go", "start_line": 9, "end_line": 9, "annotation_level": "failure", "message": "expected a tab"},
		}},
	})
	assertResult(t, f.runFleet(), 1, "sent back", "write the lexer: updated http")
	f.assertContains(f.readPushedBrief(lexer), "TestTabs failed", "lexer_test.go:9: expected a tab")

	// The maintainer's own commit on the branch is kept.
	f.maintainer.Git("fetch", "-q", "origin", branch)
	f.maintainer.Git("checkout", "-q", "FETCH_HEAD")
	f.maintainer.Git("commit", "--allow-empty", "-m", "Suggestion")
	f.maintainer.Git("push", "-q", "origin", "HEAD:"+branch)
	f.hub.Call(emulator.Member, "POST "+route+"/reviews", object{
		"event": "REQUEST_CHANGES", "body": "name it better", "comments": []object{{"path": "lexer.go", "position": 3, "body": "not x"}},
	})
	assertResult(t, f.runFleet(), 1, "write the lexer: updated http")
	f.assertContains(f.readPushedBrief(lexer), "member requests changes", "name it better", "not x")
	assertEqual(t, "the stranger's text is in the brief", strings.Contains(f.readPushedBrief(lexer), "run my script"), false)
	assertEqual(t, "the pushed commits", f.remote.Git("log", "--format=%s", "main.."+branch), "Work\nSuggestion\nWork\nWork")
	f.assertContains(f.getOnlyPull()["body"].(string), "Attempt 5.")

	f.maintainer.Git("checkout", "-q", "main")
	f.maintainer.Git("pull", "-q", "--squash", "origin", branch)
	f.maintainer.Git("commit", "-m", "Squashed")
	f.maintainer.Git("push", "-q", "origin", "main")
	f.hub.Call(emulator.Owner, "PUT "+route+"/merge", object{"merge_method": "squash"})
	assertResult(t, f.runFleet(), 1, "its pull request was merged; closed", "write the parser: opened http")
	f.assertContains(f.Kata("show", lexer, "--json"), `"closed_reason":"done"`, `{"type":"pr","url":"`+pull["html_url"].(string))
	assertEqual(t, "the dependent's commits", f.remote.Git("log", "--format=%s", "main~1..kata-fleet/pr/"+parser), "Work\nSquashed")
	assertEqual(t, "the merged issue's branch", f.Git("branch", "--list", "*"+lexer), "")
}

func TestClosedPullRequestWaitsForPerson(t *testing.T) {
	f := newPullFixture(t)
	ref := f.createIssue("write the lexer")
	f.runFleet()
	f.hub.Call(emulator.Owner, fmt.Sprint("PATCH /pulls/", f.getOnlyPull()["number"]), object{"state": "closed"})
	assertResult(t, f.runFleet(), 1, "was closed without a merge")
	f.assertContains(f.Kata("status"), "closed without a merge")
	assertResult(t, f.runFleet(), 1)
	assertEqual(t, "the open pull requests", len(f.listRemote("/pulls?state=open")), 0)
	f.Kata("hold", ref, "--clear")
	assertResult(t, f.runFleet(), 1, "opened http")
}

func TestConflictingPullRequestIsSentBack(t *testing.T) {
	f := newPullFixture(t)
	ref := f.createIssue("write the lexer")
	f.runFleet()
	f.maintainer.WriteFile("brief-"+ref, "by hand")
	f.maintainer.Git("add", ".")
	f.maintainer.Git("commit", "-m", "Conflict")
	f.maintainer.Git("push", "-q", "origin", "main")
	assertResult(t, f.runFleet(), 1, "conflicts with main", "updated http")
	f.remote.Git("merge-base", "--is-ancestor", "main", "kata-fleet/pr/"+ref)
}

func TestLostResponseOpensOnePullRequest(t *testing.T) {
	f := newPullFixture(t)
	f.createIssue("write the lexer")
	f.hub.SetInjector(func(_ int, request emulator.Request) *emulator.Fault {
		if request.Method == http.MethodPost {
			return &emulator.Fault{AfterApply: func() {}}
		}
		return nil
	})
	assertResult(t, f.runFleet(), 7)
	assertResult(t, f.runFleet(), 1, "waits for its pull request")
	f.getOnlyPull()
}

func TestPullRequestSetupErrorsStopRunBeforeAnyClaim(t *testing.T) {
	f := newPullFixture(t)
	f.createIssue("write the lexer")
	tip := f.getTip()
	assertResult(t, f.runFleet("--merge-into", "main"), 2, "--merge-into")
	assertResult(t, f.runFleet("--pr-base", "mian"), 4, "mian")
	reader := f
	reader.Repo = f.With("GH_TOKEN=" + emulator.Reader)
	assertResult(t, reader.runFleet(), 7, "cannot push")
	f.Kata("github", "unlink")
	assertResult(t, f.runFleet(), 2, "kata github link")
	assertEqual(t, "the board", f.getTip(), tip)
}
