//go:build !windows

package fleet_test

import (
	"encoding/json"
	"strings"
	"testing"
)

// createIssue creates an ordinary issue whose title is its name.
func (f *fixture) createIssue(name string, flags ...string) string {
	f.refs[name] = strings.TrimSpace(f.Kata(append([]string{"create", name, "-q"}, flags...)...))
	return f.refs[name]
}

// createAgentIssues creates issues that startBacklog selects.
func (f *fixture) createAgentIssues(names ...string) {
	for _, name := range names {
		f.createIssue(name, "--label", "agent")
	}
}

func (f *fixture) startBacklog(script string, flags ...string) *process {
	return f.startFleet(append([]string{"run", "--query", "label:agent", "--agent", f.buildAgent(script)}, flags...)...)
}

func (f *fixture) runBacklog(code int, script string, flags ...string) string {
	f.t.Helper()
	return f.startBacklog(script, flags...).requireExit(code)
}

func (f *fixture) readIssue(name string) task {
	var shown struct{ Issue task }
	f.requireNoError(json.Unmarshal([]byte(f.Kata("show", f.refs[name], "--json")), &shown))
	return shown.Issue
}

func (f *fixture) requireIssuePhase(name, expected string, spent int) {
	f.t.Helper()
	actual := f.readIssue(name)
	requireEqual(f, "the phase of "+name, actual.Phase, expected)
	requireEqual(f, "the attempts spent on "+name, actual.Task.Spent, spent)
}

func (f *fixture) listFiles(revision string) string {
	return strings.Join(strings.Fields(f.Git("ls-tree", "-r", "--name-only", revision)), " ")
}

func (f *fixture) commitFile(name, content string) {
	f.WriteFile(name, content)
	f.Git("add", name)
	f.Git("commit", "-q", "-m", "Write "+name)
}

func (f *fixture) formatLog() string { return strings.Join(f.readLog(), ", ") }

func TestQueryRunsOrdinaryIssuesAsTasksAndLeavesOthersUntouched(t *testing.T) {
	f := newFixture(t)
	lexer := f.createIssue("lexer", "--label", "agent")
	f.createIssue("parser", "--label", "agent", "--blocked-by", lexer, "--priority", "0")
	f.createIssue("urgent", "--label", "agent", "--priority", "1")
	f.createIssue("assigned", "--label", "agent", "--owner", "reviewer")
	f.createIssue("unlabelled")
	before := f.Kata("history", f.refs["assigned"], "--json") + f.Kata("history", f.refs["unlabelled"], "--json")

	out := f.runBacklog(0, `note "$KATA_TASK has" $(ls); work`, "--parallel", "1")
	f.requireContains(out, "assigned: taken by reviewer", "kata-fleet merge --query label:agent --into main")
	requireEqual(f, "the log", f.formatLog(), "start urgent, urgent has, start lexer, lexer has, start parser, parser has lexer.txt")
	f.requireContains(f.readScratch("brief-parser"), "report of lexer")
	f.requireIssuePhase("parser", "accepted", 1)
	f.requireContains(f.Kata("show", lexer, "--json"), `"duration_seconds":`)
	f.requireContains(f.runFleet(0, "ls"), "urgent")

	f.runFleet(0, "merge", "--query", "label:agent", "--into", "main")
	requireEqual(f, "main", f.listFiles("main"), "lexer.txt parser.txt urgent.txt")
	f.requireIssuePhase("parser", "closed", 1)
	requireEqual(f, "the other issues", f.Kata("history", f.refs["assigned"], "--json")+f.Kata("history", f.refs["unlabelled"], "--json"), before)
	f.requireAbsent(f.runFleet(0, "clean"), "kept")
	f.Kata("doctor")
}

func TestEpicRunsItsLeavesAndMergeClosesItsContainers(t *testing.T) {
	f := newFixture(t)
	epic := f.createIssue("epic", "--body", "The goal of the epic.")
	part := f.createIssue("part", "--parent", epic)
	f.createIssue("leaf", "--parent", part)
	f.createIssue("after", "--parent", epic, "--blocked-by", part)
	f.runFleet(0, "run", epic, "--merge-into", "main", "--agent", f.buildAgent(`note "$KATA_TASK has" $(ls); work`))
	requireEqual(f, "the log", f.formatLog(), "start leaf, leaf has, start after, after has leaf.txt")
	f.requireContains(f.readScratch("brief-leaf"), "The goal of the epic.")
	requireEqual(f, "open issues", f.Kata("list", "-q"), "")

	// An issue without children is its own task.
	f.runFleet(0, "run", f.createIssue("single"), "--agent", f.buildAgent(`work`))
	f.runFleet(0, "merge", f.refs["single"], "--into", "main")
	requireEqual(f, "main", f.listFiles("main"), "after.txt leaf.txt single.txt")
}

func TestClaimDoesNotRemoveIssueFromQueryOfStateTerms(t *testing.T) {
	for _, query := range []string{"owner:bot", "is:ready label:agent -owner:reviewer owner:bot"} {
		t.Run(query, func(t *testing.T) {
			f := newFixture(t)
			f.createIssue("mine", "--owner", "bot", "--label", "agent")
			f.createIssue("theirs", "--owner", "reviewer", "--label", "agent")
			f.runFleet(0, "run", "--query", query, "--merge-into", "main", "--agent", f.buildAgent(`sleep 0.7; work`))
			requireEqual(f, "the log", f.formatLog(), "start mine")
			f.requireIssuePhase("mine", "closed", 1)
		})
	}
}

func TestPersonTakesOverFailedIssueAsOrdinary(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("hard")
	f.requireContains(f.runBacklog(1, `exit 0`, "--max-attempts", "3"), "hard is failed", "kata retry "+f.refs["hard"])
	f.requireIssuePhase("hard", "failed", 3)
	f.requireAbsent(f.Kata("claim", f.refs["hard"], "--json"), `"task"`)
	f.commitFile("hard.txt", "by hand")
	f.Kata("close", f.refs["hard"], "--done", "--commit", "HEAD", "-m", "I wrote the hard part by hand.")
	f.Kata("doctor")
}

func TestWatchRunsNewAndReopenedIssuesAndStopsDeselectedOnes(t *testing.T) {
	f := newFixture(t)
	f.createIssue("unlabelled")
	run := f.startBacklog(`
		case $KATA_TASK in dropped | closed) gate never ;; esac
		note "$KATA_TASK has" $(ls)
		commit "$KATA_TASK.txt" "$(count start "$KATA_TASK")"; succeed`, "--watch", "--merge-into", "main")
	run.waitForOutput("running --query label:agent (0 issues)")
	f.createAgentIssues("first", "dropped", "closed")
	run.waitForOutput("first: merged")
	f.waitForLog("start dropped", "start closed")
	f.Kata("label", "rm", f.refs["dropped"], "agent")
	f.Kata("close", f.refs["closed"], "--wontfix", "-m", "it is not needed after all")
	run.waitForOutput("dropped: it was stopped, since its issue is no longer selected")
	run.waitForOutput("closed: it was stopped")
	f.requireIssuePhase("dropped", "ready", 0)

	f.commitFile("human.txt", "by hand")
	f.Kata("reopen", f.refs["first"])
	f.waitForLog("first has first.txt human.txt")
	f.waitUntil("the second merge", func() bool { return f.Git("show", "main:first.txt") == "2" })
	f.waitUntil("the removal of its worktree", func() bool { return !strings.Contains(f.Git("branch"), f.refs["first"]) })
	f.requireContains(f.runFleet(0, "logs", f.refs["first"], "--all"), "end of agent 1 of 2")

	f.Kata("label", "add", f.refs["dropped"], "agent")
	f.waitUntil("a running agent", func() bool { return f.countLogLines("start dropped") == 2 })
	f.requireContains(f.runFleet(0, "stop"), "a run was ended", "stopped")
	f.requireContains(run.requireExit(1), "ended by kata-fleet stop")
	f.requireIssuePhase("dropped", "ready", 0)
	requireEqual(f, "the starts", f.countLogLines("start dropped"), 2)
}

func TestStopOfOneAgentIsNotUndoneByTheRun(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("slow")
	run := f.startBacklog(`gate never`)
	f.waitForLog("start slow")
	f.runFleet(0, "stop", f.refs["slow"])
	f.requireContains(run.requireExit(1), "slow was not started, and has spent no attempt: it was stopped with kata-fleet stop")
	requireEqual(f, "the log", f.formatLog(), "start slow")
}

func TestInvalidInputStopsRunBeforeAnyClaim(t *testing.T) {
	f := newFixture(t).withFakeHarness("codex")
	f.createAgentIssues("waiting")
	board := f.Git("rev-parse", "refs/kata/board")
	for _, c := range []struct {
		code     int
		expected string
		flags    []string
	}{
		{3, "lable", []string{"--query", "lable:agent"}},
		{4, "zzzzzz", []string{"--query", "parent:zzzzzz"}},
		{2, "no issues are selected", []string{"--query", " "}},
		{2, "not both", []string{"priority:0"}},
		{7, "did you mean claude?", []string{"--agent", "cluade"}},
		{7, "npm install", []string{"--verifier", "qwen"}},
		{3, "--agent is not a valid line", []string{"--agent", "echo 'unclosed"}},
		{1, "fails on main, without any agent's work", []string{"--check", "echo broken; false"}},
		{3, "--check cannot be started", []string{"--check", "no-such-check"}},
		{3, "the setup command exited", []string{"--check", "true", "--setup", "false"}},
		{3, "--check is blank", []string{"--check", ""}},
		{4, `no branch "mian"`, []string{"--merge-into", "mian"}},
		{3, "use --token-budget", []string{"--agent", "codex", "--budget", "5"}},
		{3, "reports no usage", []string{"--token-budget", "5"}},
		{3, "greater than 0", []string{"--budget", "0"}},
		{2, "give one of them", []string{"--watch", "--no-wait"}},
	} {
		f.requireContains(f.runBacklog(c.code, `work`, c.flags...), c.expected)
	}
	requireEqual(f, "the board", f.Git("rev-parse", "refs/kata/board"), board)
}

func TestCursorPlanStartsFromSiblingBranchAndMayHaveNoTasks(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "second, startingRef: orch/build/first", "first", "third, startingRef: orch/build/second")
	f.runPlan(0, `note "$KATA_TASK has" $(ls); work`)
	requireEqual(f, "the third's files", f.countLogLines("third has first.txt second.txt"), 1)

	f.scratch.WriteFile("empty.json", `{"goal": "Port it.", "rootSlug": "empty"}`)
	file := f.scratch.At("empty.json").Dir
	f.requireContains(f.runFleet(3, "run", file, "--agent", "true"), "--planner")
	f.requireContains(f.runFleet(0, "run", file, "--agent", f.buildAgent(`work`), "--planner", f.buildAgent(`apply '{name: planned, scopedGoal: Do it.}'`)), "planned: accepted")
}
