//go:build !windows

package fleet_test

import (
	"strings"
	"testing"
)

const checkNoBug = `! grep -r bug --include='*.txt' .`

func TestFailedCheckBlocksDependentsAndAppearsInNextBrief(t *testing.T) {
	f := newFixture(t)
	f.commitFile(".gitignore", "ignored.txt\ntools\n")
	f.applyPlan("", "lexer", "judge, verifies: lexer", "parser, dependsOn: [lexer]", "liar")
	// Neither an uncommitted fix nor an ignored file of the agent's reaches the check.
	out := f.runPlan(1, `
		echo bug >ignored.txt
		case $KATA_TASK-$(count start "$KATA_TASK") in
		lexer-1 | liar-*) commit "$KATA_TASK.txt" 'a bug'; succeed; echo fixed >"$KATA_TASK.txt" ;;
		judge-*) kata verdict "$KATA_TARGET" pass -m 'it works' ;;
		*) work ;;
		esac`, "--check", "test -e tools && "+checkNoBug, "--setup", "touch tools")
	f.requireContains(out, "lexer: the check exited with status 1", "liar is failed: no attempt is left, and the check failed")
	f.requireContains(f.readScratch("brief-lexer"), "Check failed on commit", "lexer.txt:a bug", checkNoBug)
	f.requirePhase("lexer", "accepted", 2)
	f.requirePhase("parser", "accepted", 1)
	requireEqual(f, "the starts of the verifier and the dependent", f.countLogLines("start judge")+f.countLogLines("start parser"), 2)
	f.requireContains(f.runFleet(0, "logs", f.refs["liar"], "--check"), "liar.txt:a bug")
	f.requireContains(f.Kata("show", f.refs["lexer"], "--json"), `"exit_code":0`, `"exit_code":1`)
	f.requireAbsent(f.Git("worktree", "list"), "check1")
	f.Kata("doctor")
}

func TestCheckAppliesToEarlierHandoffsAndSurvivesKilledRun(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("earlier")
	f.runBacklog(0, `work`)
	check := `test ! -e earlier.txt || { echo checking >>"$SCRATCH/log"; until test -e "$SCRATCH/go"; do sleep 0.05; done; echo checked >>"$SCRATCH/log"; }`
	run := f.startBacklog(`work`, "--check", check)
	f.waitForLog("checking")
	run.killRunning()
	f.requireIssuePhase("earlier", "handed-off", 1)
	f.requireContains(f.runBacklog(1, `work`), "it waits for its check; give the run --check")
	f.requireContains(f.runFleet(1, "merge", "--query", "label:agent", "--into", "main"), "skipped, since it is handed-off")

	f.openGate("go")
	f.runBacklog(0, `work`, "--check", check)
	f.requireIssuePhase("earlier", "accepted", 1)
	requireEqual(f, "the checks that finished", f.countLogLines("checked"), 1)
}

func TestCheckTimeoutFailsTheHandoff(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("hang")
	f.requireContains(f.runBacklog(1, `work`, "--max-attempts", "1", "--check", "test ! -e hang.txt || sleep 300", "--check-timeout", "2s"), "--check-timeout of 2s")
	f.requireIssuePhase("hang", "failed", 1)
}

func TestReviewNeedsVerdictOfPerson(t *testing.T) {
	f := newFixture(t)
	first := f.createIssue("first", "--label", "agent")
	f.createIssue("second", "--label", "agent", "--blocked-by", first)
	const script = `commit "$KATA_TASK.txt" "$(count start "$KATA_TASK")"; succeed; kata verdict "$KATA_REF" pass -m 'trust me' --as someone-else`
	f.requireContains(f.runBacklog(1, script, "--review", "--no-wait", "--merge-into", "main"), "first is handed-off: it waits for a person's verdict", "kata verdict "+first)
	requireEqual(f, "main", f.listFiles("main"), "")
	f.requireContains(f.Kata("status", "--json"), `"kind":"review"`)

	run := f.startBacklog(script, "--review", "--merge-into", "main")
	f.Kata("verdict", first, "fail", "-m", "name it better")
	f.waitUntil("the second handoff", func() bool { actual := f.readIssue("first"); return actual.Task.Spent == 2 })
	f.requireContains(f.readScratch("brief-first"), "name it better")
	f.Kata("verdict", first, "pass", "-m", "good")
	run.waitForOutput("second: handed off")
	f.Kata("verdict", f.refs["second"], "pass", "-m", "good")
	run.requireExit(0)
	requireEqual(f, "first.txt", f.Git("show", "main:first.txt"), "2")
}

func TestSuccessWithoutChangeIsNotAccepted(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("nothing", "empty")
	out := f.runBacklog(1, `[ "$KATA_TASK" = nothing ] || git commit -q --allow-empty -m Done
		kata handoff "$KATA_REF" --status success --commit HEAD -m 'all done'`, "--check", "true", "--merge-into", "main")
	f.requireContains(out, "nothing is handed-off: it reports success and changes no file", "empty is handed-off")
	f.Kata("verdict", f.refs["nothing"], "pass", "-m", "it was fixed already")
	f.runBacklog(1, `exit 1`, "--merge-into", "main")
	f.requireIssuePhase("nothing", "closed", 1)
}

func TestWorkOutsidePathsNeedsVerdict(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "route, pathsAllowed: ['app/[id]/**']", "other", "stray, pathsAllowed: [docs/]", "hidden, dependsOn: [route, other], pathsAllowed: [lib/]")
	out := f.runPlan(1, `
		case $KATA_TASK in
		route) commit 'app/[id]/page.tsx' page; succeed ;;
		hidden) git checkout -q -b side; commit lib/a.txt a; git checkout -q -; git merge -q --no-ff --no-commit side; commit hidden.txt x; succeed ;;
		*) work ;;
		esac`, "--check", "true", "--merge-into", "main")
	f.requireContains(out, "stray is handed-off: it changes files outside its paths", "hidden is handed-off: it changes files outside")
	requireEqual(f, "main", f.listFiles("main"), "app/[id]/page.tsx other.txt")

	// A planner may give that verdict.
	f.runPlan(0, `exit 1`, "--check", "true", "--merge-into", "main", "--planner",
		"kata verdict "+f.refs["stray"]+" pass -m needed; kata verdict "+f.refs["hidden"]+" pass -m needed; true")
	f.requireContains(f.listFiles("main"), "hidden.txt", "stray.txt")
}

func TestHandoffWithConflictMarkersIsRefused(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "left", "right", "join, dependsOn: [left, right]", "manual")
	f.runPlan(0, `
		case $KATA_TASK in
		join) git add -A; git commit -qm Merge; succeed 2>"$SCRATCH/refusal" || { commit 'shared file.txt' both; succeed; } ;;
		manual) commit .gitattributes 'example.md conflict-marker-size=32'; commit example.md '<<<<<<< ours'; commit title.rst "$(printf 'Heading\n=======')"; succeed ;;
		*) commit 'shared file.txt' "$KATA_TASK"; succeed ;;
		esac`)
	f.requireContains(f.readScratch("refusal"), "has conflict markers in shared file.txt;")
	f.runFleet(0, "merge", f.root, "--into", "main")
	requireEqual(f, "the shared file", f.Git("show", "main:shared file.txt"), "both")
}

func TestMergeIntoChecksEachMergeAndRetriesConflicts(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("a", "b", "c", "d")
	// Each passes alone. a and b conflict, and c and d together fail the check.
	check := checkNoBug + ` && ! test -e c.txt -a -e d.txt`
	f.runBacklog(0, `
		have_all_started() { test "$(grep -c '^start' "$SCRATCH/log")" -ge 4; }
		wait_until have_all_started
		case $KATA_TASK-$(count start "$KATA_TASK") in
		[ab]-1) commit shared.txt bug; commit shared.txt "$KATA_TASK" ;;
		[ab]-*) commit shared.txt both ;;
		[cd]-1) commit "$KATA_TASK.txt" x ;;
		*) git mv "$KATA_TASK.txt" renamed.txt; git commit -qm Rename ;;
		esac
		succeed`, "--check", check, "--merge-into", "main")
	requireEqual(f, "the shared file", f.Git("show", "main:shared.txt"), "both")
	requireEqual(f, "the starts", len(f.readLog()), 6)
	f.requireContains(f.Kata("events", "--json"), `"actor":"kata-fleet@`)
	f.requireAbsent(f.Kata("brief", f.refs["a"])+f.Kata("brief", f.refs["b"]), "by tester")
	for commit := range strings.FieldsSeq(f.Git("rev-list", "--first-parent", "main")) {
		f.Git("checkout", "-q", commit)
		requireEqual(f, "the check on "+commit, f.Run(f.Program("sh", "-c", check)).Code, 0)
	}
}

func TestUnresolvedMergeConflictFailsInTheEnd(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("stubborn")
	run := f.startBacklog(`gate go; git merge --abort 2>/dev/null || true; commit shared.txt "$(count start stubborn)"; succeed`, "--merge-into", "main", "--max-attempts", "1")
	f.waitForLog("start stubborn")
	f.commitFile("shared.txt", "by hand")
	f.openGate("go")
	f.requireContains(run.requireExit(1), "stubborn is failed")
	f.requireIssuePhase("stubborn", "failed", 5)
}

func TestBrokenBasePausesStandingFleet(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("first")
	run := f.startBacklog(`work`, "--watch", "--check", checkNoBug, "--merge-into", "main")
	run.waitForOutput("first: merged")
	f.commitFile("human.txt", "bug")
	f.createAgentIssues("second")
	run.waitForOutput("without any agent's work; nothing starts from it")
	requireEqual(f, "the starts", f.countLogLines("start second"), 0)
	f.commitFile("human.txt", "fixed")
	run.waitForOutput("second: merged")
	f.requireIssuePhase("second", "closed", 1)
}

func TestHoldDuringCheckPreventsMerge(t *testing.T) {
	f := newFixture(t)
	f.commitFile("base.txt", "base")
	f.createAgentIssues("sk-secret")
	ref := f.refs["sk-secret"]
	// The check pauses on the handoff, and again on its merge with human.txt.
	check := `test -e sk-secret.txt || exit 0; stage=$(test -e human.txt && echo merge || echo handoff)
		echo $stage >>"$SCRATCH/log"; until test -e "$SCRATCH/$stage"; do sleep 0.05; done`
	for _, stage := range []string{"handoff", "merge"} {
		run := f.startBacklog(`work`, "--check", check, "--merge-into", "main", "--no-wait")
		f.waitForLog(stage)
		f.Kata("hold", ref, "-m", "wait for the release")
		f.openGate(stage)
		f.requireContains(run.requireExit(1), "is accepted, and on hold")
		f.requireContains(f.runFleet(1, "merge", "--query", "label:agent", "--into", "main"), "is on hold")
		f.requireAbsent(f.listFiles("main"), "sk-secret.txt")
		if stage == "handoff" {
			f.commitFile("human.txt", "by hand")
			f.Kata("hold", ref, "--clear")
		}
	}
	run := f.startBacklog(`work`, "--check", check, "--merge-into", "main")
	run.waitForOutput("on hold")
	f.Kata("hold", ref, "--clear")
	run.requireExit(0)
	// A title can be redacted from the board, and not from the branch.
	requireEqual(f, "the merge's message", f.Git("log", "-1", "--format=%B", "main"), "Merge "+ref+" into main")
}

func TestWorkerCannotChangeLauncherKeys(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("parser")
	f.runBacklog(1, `
		kata meta unset "$KATA_REF" fleet.require --as someone-else || note refused
		kata meta set "$KATA_REF" fleet.onto "$(git rev-parse HEAD)" || note refused
		kata undo || note refused
		work`, "--review", "--no-wait")
	requireEqual(f, "the refusals", f.countLogLines("refused"), 3)
	requireEqual(f, "the worker's unset", f.Try("meta", "unset", f.refs["parser"], "fleet.require", "--as", f.readIssue("parser").Handoff.Actor).Code, 5)
	f.runFleet(1, "merge", "--query", "label:agent", "--into", "main")
	f.Kata("meta", "unset", f.refs["parser"], "fleet.require")
	f.runFleet(0, "merge", "--query", "label:agent", "--into", "main")
}
