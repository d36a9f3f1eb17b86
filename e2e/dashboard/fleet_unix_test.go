//go:build unix

package dashboard_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/git-kata/kata/internal/katatest"
)

// The agent prints a line, waits for a file, and then hands off work that fails the check on its first attempt.
const agentScript = `printf 'compiling <b>now</b> \033[2J\n'
until [ -e "$GATE" ]; do [ -d "${GATE%/*}" ] || exit 1; sleep 0.05; done
if [ -e broken ]; then git rm -q broken; else touch broken; fi
echo done >> work.txt; git add -A; git commit -qm work
kata handoff "$KATA_REF" --status success -m 'It is ported.'`

func TestFleetIsSteeredFromTheDashboard(t *testing.T) {
	r, b := startDashboard(t)
	task, gate := applyPlan(t, r), filepath.Join(katatest.TempDir(t), "gate")
	fleet := r.With("GATE="+gate).Program(filepath.Join(katatest.Bin(t), "kata-fleet"), "run", "../plan.yaml", "--agent", agentScript, "--review", "--watch", "--merge-into", "main",
		"--check", "if [ -e broken ]; then echo 'FAIL: TestCommas'; exit 1; fi")
	if err := fleet.Start(); err != nil {
		t.Fatal(err)
	}
	b.openPage("")
	b.waitForText("#at-work .output", "compiling <b>now</b>")
	if err := os.WriteFile(gate, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	b.waitForText("#queue .alert", "the check exited with status 1: FAIL: TestCommas")
	b.pressKeys("jaRemove the file.")
	b.submitForm()
	b.waitForText("#queue .alert", "Review the change")
	b.pressKeys("jv")
	b.waitForReview("It is ported.")
	b.waitForText("aside", "passed in")
	b.runActions(chromedp.Click(chromedp.CSS("[value=accept]")))
	b.waitForPage("")
	b.pressKeys("gr")
	b.waitForText("#merged", task)
	b.waitForText("#failed", "FAIL: TestCommas")
}

func TestThreadsAndAttachments(t *testing.T) {
	r, b := startDashboard(t)
	ref := createIssue(t, r, "Crash")
	r.Kata("comment", ref, "-m", "It needs one connection.", "--as", "agent-a")
	b.openPage("issues/" + ref)
	b.focusElement(".replying summary")
	b.pressKeys("\r\tTwo as ")
	r.Kata("comment", ref, "-m", "Another subject.", "--as", "agent-b")
	b.waitForText(".said", "Another subject.")
	b.pressKeys("well.")
	b.submitForm()
	b.waitForText(".threaded", "Two as well.")
	expectContains(t, r.Kata("inbox", "--as", "agent-a"), "Two as well.")

	b.waitUntil(`(async () => {
		const image = await new OffscreenCanvas(3, 2).getContext("2d").canvas.convertToBlob();
		const transfer = new DataTransfer(), field = document.querySelector("[type=file]");
		transfer.items.add(new File([image], "shot.png"));
		field.files = transfer.files;
		field.form.requestSubmit();
	})()`)
	b.waitForText("#attachments", "shot.png")
	b.waitUntil(`document.querySelector("#attachments img").naturalWidth === 3`)
}
