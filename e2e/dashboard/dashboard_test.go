package dashboard_test

import (
	"encoding/json"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/git-kata/kata/internal/katatest"
)

func startDashboard(t *testing.T) (*katatest.Repo, tab) {
	t.Helper()
	r := katatest.NewRepo(t)
	_, home := startServer(t, r)
	return r, startBrowser(t, home)
}

func createIssue(t *testing.T, r *katatest.Repo, args ...string) string {
	t.Helper()
	var created struct {
		Issue struct {
			ShortID string `json:"short_id"`
		}
	}
	if err := json.Unmarshal([]byte(r.Kata(append([]string{"create", "--json"}, args...)...)), &created); err != nil {
		t.Fatal(err)
	}
	return created.Issue.ShortID
}

func expectContains(t *testing.T, actual string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(actual, text) {
			t.Errorf("no %q in:\n%s", text, actual)
		}
	}
}

func TestAnswerAndCloseByKeyboard(t *testing.T) {
	r, b := startDashboard(t)
	parser, schema := createIssue(t, r, "Port the parser"), createIssue(t, r, "Pick a schema")
	agent := r.Worktree("agent-a").With("KATA_AUTHOR=agent-a")
	b.openPage("")
	b.waitForText("#queue", "Nobody is waiting for you")
	b.waitUntil("window.neverReloaded = true")

	agent.Kata("meta", "set", parser, "work.attention", "stuck")
	b.waitForText("#queue .alert .chip", "stuck")
	agent.Kata("ask", schema, "-m", "One table, or **two**?")
	b.waitForText("#queue .alert strong", "two")
	b.waitUntil(`document.title.startsWith("(2)")`)

	b.pressKeys("jaTwo, please.")
	b.submitForm()
	b.waitUntil(`document.querySelectorAll("#queue .alert").length === 1 && window.neverReloaded`)
	expectContains(t, agent.Kata("ask", schema, "--wait", "--timeout", "10s"), "Two, please.")

	b.pressKeys("j\r")
	b.waitForPage("issues/" + parser)
	b.pressKeys("xPorted, and the old one is gone.")
	b.submitForm()
	b.waitForText(".closing .problem", "needs evidence")
	b.pressKeys("\tHEAD\r")
	b.waitForText("#closed", "Ported, and the old one is gone.")
	expectContains(t, r.Kata("show", parser), "Closed as done by reviewer", r.Git("rev-parse", "HEAD"))

	b.pressKeys("x")
	b.submitForm()
	b.waitForText(".timeline", "reopened")
	b.pressKeys("cMind the comments.")
	b.submitForm()
	b.waitForText(".said", "Mind the comments.")
	expectContains(t, r.Kata("show", parser), "[open]", "Mind the comments.")
}

func TestUpdatesPreserveInput(t *testing.T) {
	r, b := startDashboard(t)
	older, asking := createIssue(t, r, "Older"), createIssue(t, r, "Asking")
	agent := r.With("KATA_AUTHOR=agent-a")
	agent.Kata("ask", older, "-m", "First in the queue?")
	agent.Kata("ask", asking, "-m", "Which port?")
	b.openPage("")
	typed := func(text string) { b.waitUntil(fmt.Sprintf("document.activeElement.value === %q", text)) }

	b.pressKeys("jjaUse ")
	agent.Kata("comment", older, "-m", "This moves it down the queue.")
	b.waitForText("#queue .alert:first-of-type", "Which port?")
	b.pressKeys("8080")
	typed("Use 8080")

	b.openPage("")
	b.pressKeys("ja")
	typed("Use 8080")

	r.Kata("answer", asking, "-m", "Somebody was faster.")
	b.waitForText(".outdated", "changed on the board while you were typing")
	typed("Use 8080")
	b.runActions(chromedp.Click(chromedp.CSS(".outdated .stale [type=reset]")))
	b.waitUntil(`document.querySelectorAll("#queue .alert").length === 1`)
}

// typeOutdatedReply types a reply to an alarm, and then changes the alarm.
func typeOutdatedReply(t *testing.T, text string) (r *katatest.Repo, b tab, ref string) {
	r, b = startDashboard(t)
	ref = createIssue(t, r, "Upload")
	r.Kata("meta", "set", ref, "work.attention", "stuck")
	b.openPage("")
	b.pressKeys("ja" + text)
	r.Kata("meta", "set", ref, "work.attention_msg", "no disk")
	b.waitForText("#queue", "no disk")
	return r, b, ref
}

func TestReplyToChangedAlarmIsRefusedOnce(t *testing.T) {
	r, b, ref := typeOutdatedReply(t, "Freed some.")
	b.waitForText("#queue .changed", "changed after you began")
	b.submitForm()
	b.waitUntil(`document.querySelectorAll("#queue textarea").length === 1 && document.querySelector("#queue .problem").textContent.includes("changed while")`)
	b.waitUntil(`document.activeElement.value === "Freed some."`)
	b.submitForm()
	b.waitUntil(`document.querySelectorAll("#queue .alert").length === 0`)
	if shown := r.Kata("show", ref); !strings.Contains(shown, "Freed some.") {
		t.Error(shown)
	}
}

func TestCreateAndSearch(t *testing.T) {
	r, b := startDashboard(t)
	const title = "<img src=x onerror=alert(1)> Port it"
	b.openPage("")
	b.waitForText("main", "No issues yet")
	b.pressKeys("n")
	b.waitForPage("new")
	b.waitUntil(`document.activeElement.name === "title"`)
	b.pressKeys(title + "\t<script>alert(2)</script> ![shot](/shot.png) semicolons")
	b.submitForm()
	b.waitForText("h1", title)
	b.waitForText("#body", "<script>alert(2)</script>")
	b.waitUntil(`!document.querySelector("main img, main script")`)

	createIssue(t, r, "Another")
	b.openPage("issues")
	b.pressKeys("/semicolons")
	b.waitUntil(`location.search.includes("q=semicolons") && document.querySelectorAll("#found li").length === 1`)
	b.waitForText("#found", title)

	b.runActions(chromedp.EmulateViewport(360, 700))
	for _, path := range []string{"", "board", "issues", "issues/" + createIssue(t, r, strings.Repeat("Wide", 100)), "plans", "report", "trends", "new"} {
		b.openPage(path)
		b.waitUntil("document.documentElement.scrollWidth <= innerWidth")
	}
}

// A browser allows six connections to a server, which a stream for each tab would use up.
func TestManyTabsShareOneStream(t *testing.T) {
	r := katatest.NewRepo(t)
	id := createIssue(t, r, "Port the parser")
	server, home := startServer(t, r)
	first := startBrowser(t, home)
	first.openPage("")
	last := first
	for range 6 {
		last = first.openTab()
		last.openPage("")
	}
	first.runActions(chromedp.Navigate("about:blank"))
	r.Kata("meta", "set", id, "work.attention", "stuck")
	last.waitForText("#queue .alert", "stuck")

	if runtime.GOOS == "windows" {
		return // It cannot interrupt another process.
	}
	if err := server.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := server.Wait(); err != nil {
		t.Errorf("kata ui ended with %v", err)
	}
	last.waitForText(".offline", "does not answer")
}

func TestPortInUseError(t *testing.T) {
	r := katatest.NewRepo(t)
	_, home := startServer(t, r)
	port, _, _ := strings.Cut(strings.TrimPrefix(home, "http://127.0.0.1:"), "/")
	second := r.Try("ui", "--port", port)
	if expectContains(t, second.Stderr, port, "pick another --port"); second.Code == 0 {
		t.Error("the second kata ui succeeded")
	}
}
