//go:build !windows

package fleet_test

import (
	"strings"
	"testing"
)

func TestCoordinatorControlsAgentTerminal(t *testing.T) {
	f := newFixture(t).withTmux()
	f.applyPlan("", "parser")
	ref := f.refs["parser"]
	run := f.startRun(`
		test -t 0 && test -t 1
		printf 'ready> '
		read -r line
		echo "received: $line"
		answer=$(kata ask "$KATA_REF" -m 'Which dialect?' --wait)
		commit parser.txt "$answer"
		echo 'all finished'
		succeed
		read -r line`, "--tmux")
	screenShows := func(text string) {
		t.Helper()
		f.waitUntil(text, func() bool { return strings.Contains(f.runFleet(0, "snapshot", ref), text) })
	}
	run.waitForOutput("started a worker")
	screenShows("ready>")

	const typed = `-n $(touch gotcha) #{pane_id} "é" Enter;`
	f.runFleet(0, "send", ref, "--", typed)
	requireEqual(f, "the wait", f.runFleet(0, "wait", ref, "--until", "idle:200"), "idle\n")
	screenShows("ready> " + typed)
	f.requireAbsent(f.runFleet(0, "snapshot", ref), "received")
	f.runFleet(2, "send", ref, "text", "--key", "Enter")
	f.runFleet(3, "send", ref, "text\n")
	f.runFleet(3, "send", ref, "--key", "Submit")
	f.runFleet(8, "wait", ref, "--until", "idle:60000", "--timeout", "50ms")
	f.runFleet(0, "send", ref, "--key", "Enter")
	screenShows("received: " + typed)

	f.requireContains(f.Kata("wait", ref, "--until", "question,handoff", "--json"), `"reason":"question"`, "Which dialect?")
	run.waitForOutput("kata answer " + ref)
	f.Kata("answer", ref, "-m", "The strict one.")
	f.requireContains(f.Kata("wait", ref, "--until", "question,handoff", "--json"), `"reason":"handoff"`)

	// An interactive agent never exits by itself.
	run.requireExit(0)
	f.requireContains(f.Git("show", f.readTasks()["parser"].Handoff.Commit+":parser.txt"), "The strict one.")
	f.requireContains(f.runFleet(0, "snapshot", ref), "all finished")
	requireEqual(f, "the wait", f.runFleet(0, "wait", ref, "--until", "idle:60000"), "exited\n")
	f.requireContains(f.runFleet(5, "send", ref, "more"), "has ended")
}

func TestTerminalSurvivesRunAndReceivesInterrupt(t *testing.T) {
	f := newFixture(t).withTmux()
	f.applyPlan("maxAttempts: 1", "parser")
	first := f.startRun(`trap 'work; exit' INT; note listening; gate never`, "--tmux")
	f.waitForLog("listening")
	first.killRunning()
	second := f.startRun(`exit 1`, "--tmux")
	second.waitForOutput("adopted")
	f.runFleet(0, "send", f.refs["parser"], "--key", "C-c")
	second.requireExit(0)
}

func TestAnswerRestartsSuspendedAgent(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("maxAttempts: 1", "parser")
	const script = `if grep -q 'The strict one' "$KATA_BRIEF"; then work; else kata ask "$KATA_REF" -m 'Which dialect?'; fi`
	f.requireContains(f.runPlan(1, script, "--no-wait"), "asks: Which dialect?", "is awaiting")
	f.requireContains(f.runFleet(5, "send", f.refs["parser"], "text"), "--tmux")

	run := f.startRun(script)
	run.waitForOutput("asks: Which dialect?")
	f.Kata("answer", f.refs["parser"], "-m", "The strict one.")
	run.requireExit(0)
	requireEqual(f, "starts", f.countLogLines("start parser"), 2)
}

func TestRunReportsOtherOwnersAndQuestions(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "taken", "asker")
	f.Kata("claim", f.refs["taken"], "--as", "agent-a")
	f.Kata("claim", f.root, "--as", "reviewer")
	run := f.startRun(`kata ask "$KATA_REF" -m 'Which dialect?' --wait`, "--no-wait", "--planner", f.buildAgent(``))
	run.waitForOutput("taken: taken by agent-a")
	f.waitForLog("start root")
	f.Kata("handoff", f.refs["taken"], "--status", "success", "-m", "done by hand", "--as", "agent-a")
	f.requireContains(run.requireExit(1), "asked reviewer: Which dialect?", "1 agent is still at work")
}
