package dashboard_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/git-kata/kata/internal/katatest"
)

// applyPlan returns the id of the only task of a new plan, which has one attempt.
func applyPlan(t *testing.T, r *katatest.Repo) string {
	t.Helper()
	r.WriteFile("../plan.yaml", "goal: Port it\nrootSlug: port\ntasks:\n- {name: port, scopedGoal: Port the parser, maxAttempts: 1}\n")
	var applied struct{ Tasks map[string]string }
	if err := json.Unmarshal([]byte(r.Kata("plan", "apply", "../plan.yaml", "--json")), &applied); err != nil {
		t.Fatal(err)
	}
	return applied.Tasks["port"]
}

// handOffFiles commits files in the agent's worktree, and hands the commit off.
func handOffFiles(agent *katatest.Repo, task, report string, files map[string]string) {
	agent.Kata("claim", task)
	for name, content := range files {
		agent.WriteFile(name, content)
	}
	agent.Git("add", "--all")
	agent.Git("commit", "--quiet", "--message", report)
	agent.Kata("handoff", task, "--status", "success", "--commit", "HEAD", "-m", report)
}

func (b tab) waitForReview(report string) {
	b.t.Helper()
	b.waitUntil(`location.search.includes("handoff=") && document.documentElement.dataset.live === "on"`)
	b.waitForText("#evidence", report)
}

func TestReviewByKeyboardWithSync(t *testing.T) {
	r := katatest.NewRepo(t)
	remote := r.Remote()
	task, agent := applyPlan(t, r), r.Worktree("agent-a").With("KATA_AUTHOR=agent-a")
	handOffFiles(agent, task, "Ported it.", map[string]string{
		"a.go": "package a\nconst limit = 1 // <img src=x onerror=alert(1)>\n", "b.png": "\x00\x01", "large.txt": strings.Repeat("line\n", 5001),
	})
	r.Kata("sync")
	_, home := startServer(t, r, "--sync")
	b := startBrowser(t, home)
	b.openPage("issues/" + task)
	b.pressKeys("v")
	b.waitForReview("Ported it.")
	b.waitForText(".code .keyword", "const")
	b.waitForText(".code .comment", "<img src=x")
	b.waitForText(`[data-path="b.png"]`, "binary")
	b.waitForText(`[data-path="large.txt"]`, "Show this file")

	b.pressKeys("jjcUse ")
	r.Kata("comment", task, "-m", "An update arrives during the review.")
	b.waitUntil(`document.getElementById("page").dataset.version > 1`)
	b.pressKeys("3.")
	b.runActions(chromedp.Reload())
	b.waitForValue(".file .line-comment textarea", "Use 3.")
	b.waitForReview("Ported it.")
	b.pressKeys("vNearly.")
	b.submitForm()
	b.pressKeys("\r")
	b.waitForPage("")
	clone := remote.Clone()
	clone.Kata("sync")
	expectContains(t, clone.Kata("brief", task), "Nearly.", "`a.go:2`", "const limit = 1", "Use 3.")
	b.openPage("board")
	b.waitForText("#ready .note", "reviewer sent it back: Nearly.")

	// A verdict is refused once the commit that was shown has been replaced.
	handOffFiles(agent, task, "Raised the limit.", map[string]string{"a.go": "package a\nconst limit = 3\n"})
	b.runActions(chromedp.EmulateViewport(360, 700), chromedp.Navigate(b.home+"issues/"+task+"/review"))
	b.waitForReview("Raised the limit.")
	b.waitForText(`[data-path="a.go"]`, "changed since the verdict")
	b.waitUntil("document.documentElement.scrollWidth <= innerWidth")
	b.pressKeys("vFine.")
	r.Kata("verdict", task, "fail", "-m", "Another reviewer disagrees.", "--as", "lead")
	r.Kata("retry", task)
	handOffFiles(agent, task, "Changed it again.", map[string]string{"a.go": "package a\nconst limit = 4\n"})
	b.waitForText("#replaced", "newer handoff")
	b.waitForText(".diff", "limit = 3")
	b.focusElement("[value=accept]")
	b.pressKeys("\r")
	b.waitForText(".verdict .problem", "handed off again")

	b.runActions(chromedp.Navigate(b.home + "issues/" + task + "/review"))
	b.waitForReview("Changed it again.")
	b.focusElement("[value=accept]")
	b.pressKeys("\r")
	b.waitForPage("")
	expectContains(t, r.Kata("show", task), "accepted", "Verdict pass by reviewer")
}
