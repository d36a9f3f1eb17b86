package dashboard_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func (b tab) waitForTitles(titles string) {
	b.t.Helper()
	b.waitUntil(fmt.Sprintf(`[...document.querySelectorAll("#found .title")].map(e => e.textContent).join() === %q`, titles))
}

func TestSearchKeepsOrderAndFindsClosedIssues(t *testing.T) {
	r, b := startDashboard(t)
	createIssue(t, r, "Urgent parser", "--priority", "0", "--label", "bug")
	createIssue(t, r, "Minor parser", "--priority", "3", "--label", "bug")
	closed := createIssue(t, r, "Lexer", "--label", "legacy")
	r.Kata("close", closed, "--wontfix", "-m", "The lexer stays as it is.")
	b.openPage("issues")
	b.waitForTitles("Minor parser,Urgent parser")
	b.focusElement("[name=sort]")
	b.pressKeys("P")
	b.waitForTitles("Urgent parser,Minor parser")
	b.focusElement("#query")
	b.pressKeys("lexer")
	b.waitForTitles("Lexer")
	b.waitForText("#bulk", "only closed ones match")
	b.runActions(chromedp.KeyEvent(strings.Repeat(kb.Backspace, 5)))
	b.waitForTitles("Urgent parser,Minor parser")
	b.waitForValue("[name=sort]", "priority")

	b.pressKeys("label:b")
	b.waitForText("#suggestions", "2 open")
	b.runActions(chromedp.KeyEvent(kb.ArrowDown))
	b.pressKeys("\r")
	b.pressKeys(" -priority:0")
	b.waitForValue("#query", "label:bug -priority:0")
	b.waitForTitles("Minor parser")
	b.waitForText(".switch", "1 open")
	b.pressKeys(" lable:x")
	b.waitForText(".problem", "did you mean")

	b.openPage("issues/" + closed)
	b.runActions(chromedp.Click(chromedp.CSS("aside .tag")))
	b.waitForTitles("Lexer")
}

func TestBulkEditAndUndoByKeyboard(t *testing.T) {
	r, b := startDashboard(t)
	var lines strings.Builder
	for i := range 60 {
		fmt.Fprintf(&lines, `{"id":"old-%d","title":"Chore %[1]d","status":"open","created_at":"2024-01-01T00:00:00Z"}`+"\n", i)
	}
	r.WriteFile("../old.jsonl", lines.String())
	r.Kata("import", "../old.jsonl")
	countMatches := func(query string) int {
		return strings.Count(r.Kata("list", "--query", query, "--limit", "0", "--agent"), "\n- ")
	}
	b.openPage("issues?q=chore")
	b.pressKeys("jxjx")
	other := createIssue(t, r, "Unrelated")
	b.waitForText("#selected-count", "2 selected")
	b.pressKeys("b\ttriaged\r")
	b.waitForText("#toast", "Changed 2 issues")
	if actual := countMatches("label:triaged"); actual != 2 {
		t.Errorf("%d issues have the label, expected 2", actual)
	}

	b.pressKeys("*")
	b.focusElement("[name=all]")
	b.pressKeys(" ")
	b.waitForText("#selected-count", "60 selected")
	b.pressKeys("bSet the pr\t1\r")
	b.waitForText("#toast", "Changed 60 issues")
	expectCount(t, r.Kata("show", other), "P1", 0)
	b.pressKeys("u")
	b.waitForText("#toast", "Undid")
	if actual := countMatches("priority:1"); actual != 0 || countMatches("label:triaged") != 2 {
		t.Errorf("after the undo %d issues have the priority, and %d the label", actual, countMatches("label:triaged"))
	}
}

func TestBoardOnPhoneShowsCards(t *testing.T) {
	r, b := startDashboard(t)
	createIssue(t, r, "Port the parser")
	b.runActions(chromedp.EmulateViewport(360, 700))
	b.openPage("board")
	b.waitUntil(`(box => box.left >= 0 && box.right <= innerWidth && box.bottom <= innerHeight)(document.querySelector(".note").getBoundingClientRect())`)
}
