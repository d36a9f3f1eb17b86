package dashboard_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/git-kata/kata/internal/katatest"
)

func raiseAlarm(r *katatest.Repo, ref, message string) {
	r.Kata("meta", "set", ref, "work.attention", "stuck", "work.attention_msg", message, "--as", "agent-a")
}

// createStuckIssues returns the ids of stuck issues, in the order of the queue.
func createStuckIssues(t *testing.T, r *katatest.Repo, titles ...string) (refs []string) {
	t.Helper()
	for _, title := range titles {
		refs = append(refs, createIssue(t, r, title))
		raiseAlarm(r, refs[len(refs)-1], title+" is stuck")
	}
	return refs
}

func (b tab) waitForValue(selector, value string) {
	b.t.Helper()
	b.waitUntil(fmt.Sprintf(`document.querySelector(%q)?.value === %q`, selector, value))
}

// dropNextResponse lets the next form reach the server, and then fails its request.
func (b tab) dropNextResponse() {
	b.t.Helper()
	b.waitUntil(`(original => window.fetch = async (url, options) => {
		const response = await original(url, options);
		if (options?.method !== "POST" || url.endsWith("/drafts")) return response;
		window.fetch = original;
		throw new TypeError("the connection was reset");
	})(window.fetch)`)
}

func expectCount(t *testing.T, actual, text string, expected int) {
	t.Helper()
	if count := strings.Count(actual, text); count != expected {
		t.Errorf("%d of %q, expected %d, in:\n%s", count, text, expected, actual)
	}
}

func TestFocusStaysInEmptyReplyBox(t *testing.T) {
	r, b := startDashboard(t)
	refs := createStuckIssues(t, r, "First", "Second")
	b.openPage("")
	b.pressKeys("jja")
	raiseAlarm(r, refs[1], "no database")
	b.waitForText("#queue", "no database")
	b.pressKeys("start postgres")
	b.submitForm()
	b.waitUntil(`document.querySelectorAll("#queue .alert").length === 1`)
	shown := r.Kata("show", refs[1])
	expectCount(t, shown, "start postgres", 1)
	expectCount(t, shown, "was set by", 0)
	expectContains(t, r.Kata("status"), "First is stuck")

	// The box also outlasts its alarm, and its text becomes a comment.
	b.pressKeys("ja")
	r.Kata("meta", "set", refs[0], "work.attention", "ok", "--as", "agent-a")
	b.waitForText(".outdated", "changed on the board")
	b.pressKeys("no need, then")
	b.submitForm()
	b.waitForText("#toast", "your text is a comment")
	b.waitUntil(`!document.querySelector("#queue .alert")`)
	expectCount(t, r.Kata("show", refs[0]), "no need, then", 1)
}

func TestRestoredReplyWarnsOfNewAlarm(t *testing.T) {
	r, b := startDashboard(t)
	ref := createStuckIssues(t, r, "Migrate")[0]
	b.openPage("")
	b.pressKeys("jayes go ahead")
	b.openPage("board")
	r.Kata("ask", ref, "-m", "Drop the table?", "--as", "agent-a")
	b.openPage("")
	b.waitForText("#queue .changed", "changed after you began")
	b.pressKeys("ja")
	b.submitForm()
	b.waitForText("#queue .problem", "changed while you wrote")
	expectCount(t, r.Kata("show", ref), "yes go ahead", 0)

	// Once nothing asks for it, the text is offered as a comment.
	b.openPage("board")
	r.Kata("close", ref, "--wontfix", "-m", "The migration is no longer needed.")
	b.openPage("")
	b.waitForText("#orphans", "yes go ahead")
	b.runActions(chromedp.Click(chromedp.CSS("#orphans [type=reset]")))
	b.waitUntil(`!document.querySelector("#orphans form")`)
}

func TestDraftsSurviveReloadRestartAndClose(t *testing.T) {
	r := katatest.NewRepo(t)
	ref := createIssue(t, r, "Port the parser")
	server, home := startServer(t, r)
	b := startBrowser(t, home)
	b.openPage("new")
	b.waitUntil(`document.activeElement.name === "title"`)
	b.pressKeys("Half\t\tP1")
	b.openPage("issues/" + ref)
	b.pressKeys("cA thought")
	b.focusElement("#closing summary")
	b.pressKeys("xNobody needs it now.")
	b.runActions(chromedp.Click(chromedp.CSS(".closing label:has([value=wontfix])")))
	b.waitUntil(`sessionStorage.getItem("kata-pending-drafts") === "[]"`)

	_ = server.Process.Kill()
	_, b.home = startServer(t, r)
	b.openPage("new")
	b.waitForValue("[name=title]", "Half")
	b.waitForValue("[name=priority]", "1")
	b.openPage("issues/" + ref)
	b.waitForValue("[data-key=c]", "A thought")
	b.waitForValue(".closing [name=reason]:checked", "wontfix")

	r.Kata("close", ref, "--wontfix", "-m", "Somebody else was faster.", "--as", "agent-a")
	b.waitForText(".outdated", "Add my text as a comment")
	b.openPage("issues/" + ref)
	b.waitForText("#orphans", "Nobody needs it now.")
	b.runActions(chromedp.Click(chromedp.CSS("#orphans button:not([type])")))
	b.waitForText(".said", "Nobody needs it now.")
	b.pressKeys("c")
	b.submitForm()
	b.waitForText(".said", "A thought")
	for deadline := time.Now().Add(timeout); ; time.Sleep(20 * time.Millisecond) {
		if entries, _ := os.ReadDir(filepath.Join(r.Dir, ".git", "kata-drafts")); len(entries) == 1 {
			break
		} else if time.Now().After(deadline) {
			t.Fatalf("drafts of %v remain, expected only the new issue's", entries)
		}
	}
}

func TestSendingTwiceHasOneEffect(t *testing.T) {
	r, b := startDashboard(t)
	ref := createIssue(t, r, "Port the parser")
	r.Kata("ask", ref, "-m", "Which dialect?", "--as", "agent-a")
	b.openPage("issues/" + ref)
	for key, text := range map[string]string{"c": "Mind the comments.", "a": "The newer one."} {
		b.dropNextResponse()
		b.pressKeys(key + text)
		b.submitForm()
		b.waitForText(".problem", "may not have been saved")
		b.waitForText(".said", text)
		b.submitForm()
		b.waitUntil(`document.activeElement === document.body`)
		expectCount(t, r.Kata("show", ref), text, 1)
	}

	task := applyPlan(t, r)
	r.Kata("claim", task, "--as", "agent-a")
	r.Kata("handoff", task, "--status", "blocked", "-m", "No __init__.py here.", "--as", "agent-a")
	b.openPage("")
	b.waitForText("#queue .alert", "No __init__.py here.")
	b.pressKeys("jaIt is there now.")
	r.Kata("retry", task, "--as", "lead")
	b.waitForText(".outdated", "changed on the board")
	b.submitForm()
	b.waitUntil(`!document.querySelector("#queue .alert")`)
	history := r.Kata("history", task)
	expectCount(t, history, "grant another attempt", 1)
	expectCount(t, history, "It is there now.", 1)
}

func TestAnswerKeyActsOnFocusedRow(t *testing.T) {
	r, b := startDashboard(t)
	calm := createIssue(t, r, "Calm")
	refs := createStuckIssues(t, r, "First", "Second")
	b.openPage("")
	focusRow := func(ref string) { b.focusElement(fmt.Sprintf(`[id^=recent-] a[href$="%s"]`, ref)) }
	focusRow(refs[1])
	b.pressKeys("a")
	b.waitUntil(`document.activeElement.closest(".alert")?.innerText.includes("Second is stuck")`)
	focusRow(calm)
	b.pressKeys("a")
	b.waitForPage("issues/" + calm)
	b.waitUntil(`document.activeElement.dataset.key === "c"`)
}

func TestEditMergesWithConcurrentEdits(t *testing.T) {
	r, b := startDashboard(t)
	blocker, ref := createIssue(t, r, "Lexer"), createIssue(t, r, "Parser", "--label", "core")
	b.openPage("issues/" + ref)
	b.pressKeys("e")
	b.waitForPage("issues/" + ref + "/edit")
	b.waitUntil(`document.activeElement.name === "title"`)
	b.pressKeys("New \t\tP0\t\tbug\t\t" + blocker)
	r.Kata("edit", ref, "--title", "Their title", "--body", "Their body", "--as", "agent-a")
	r.Kata("label", "add", ref, "theirs", "--as", "agent-a")
	b.waitForValue("[name=body]", "Their body")
	b.submitForm()
	b.waitForText(".problem", `is now "Their title"`)
	b.submitForm()
	b.waitForPage("issues/" + ref)
	expectContains(t, r.Kata("show", ref, "--agent"), "New Parser", "Their body", "Priority: 0", "type=blocked-by issue="+blocker)
	expectContains(t, r.Kata("show", ref, "--agent"), "Labels: bug,theirs\n")
}
