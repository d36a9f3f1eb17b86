//go:build !windows

package fleet_test

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestPlannerTreeCompletesAndMerges(t *testing.T) {
	f := newFixture(t)
	file, err := filepath.Abs(filepath.Join("testdata", "plan.json"))
	f.requireNoError(err)
	f.runFleet(0, "run", file, "--agent", f.buildAgent(`
		note "$KATA_TASK has" $(ls) "$KATA_MODEL"
		if grep -q 'it drops tabs' "$KATA_BRIEF"; then commit lexer.txt fixed; succeed 'tabs are kept now'; else work; fi`,
	), "--verifier", f.buildAgent(`
		if grep -q fixed lexer.txt; then kata verdict "$KATA_TARGET" pass -m 'tabs survive'; else kata verdict "$KATA_TARGET" fail -m 'it drops tabs'; fi`,
	), "--planner", f.buildAgent(`
		[ "$KATA_TASK" = backend ] || exit 0
		if grep -q 'report of linker' "$KATA_BRIEF"; then succeed 'the back end is ported'
		else apply '{name: emitter, scopedGoal: Emit.}, {name: linker, scopedGoal: Link.}'; fi`))
	f.applyPlanFile(file)

	// A dependent has its upstream's commits and handoff, and nothing of its siblings.
	for _, line := range []string{
		"lexer has small", "lexer has lexer.txt small", "parser has lexer.txt ", "emitter has lexer.txt parser.txt ",
		"release has emitter.txt lexer.txt linker.txt parser.txt ",
	} {
		requireEqual(f, line, f.countLogLines(line), 1)
	}
	f.requireContains(f.readScratch("brief-parser"), "tabs are kept now")
	f.requireAbsent(f.readScratch("brief-parser"), "manual")
	f.requireContains(f.readScratch("brief-root"), "report of release", "the back end is ported")
	requireEqual(f, "the root planner's starts", f.countLogLines("start root"), 1)
	requireEqual(f, "the lexer's branch", f.readTasks()["lexer"].Metadata["work.branch"], any(f.readAgents()["lexer"].Branch))
	requireEqual(f, "the operator's checkout", f.Git("status", "--porcelain")+f.Git("ls-files"), "")

	f.runFleet(0, "merge", f.root, "--into", "main", "--check", "test -e manual.txt && grep -q fixed lexer.txt")
	requireEqual(f, "main", strings.Join(strings.Fields(f.Git("ls-files")), " "), "emitter.txt lexer.txt linker.txt manual.txt parser.txt release.txt")
	for name, task := range f.readTasks() {
		requireEqual(f, name, task.Phase, "closed")
		if shown := f.Kata("show", task.ShortID, "--json"); task.Handoff.Commit != "" {
			f.Git("merge-base", "--is-ancestor", task.Handoff.Commit, "main")
			f.requireContains(shown, `{"type":"commit","sha":"`+task.Handoff.Commit)
		} else {
			f.requireContains(shown, `"evidence":[{"type":"external"`, "no commit to merge")
		}
	}
	f.requireContains(f.Kata("show", f.root, "--json"), `"status":"closed"`, f.Git("rev-parse", "main"))

	f.requireAbsent(f.runFleet(0, "clean"), "kept")
	requireEqual(f, "the branches", f.Git("branch", "--format=%(refname:short)"), "main")
	requireEqual(f, "agents", len(f.readAgents()), 0)
	requireEqual(f, "the worktree directory exists", pathExists(f.Dir+".fleet"), false)
	f.Kata("doctor")
}

func TestBlockedHandoffReleasesNoDependent(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "lexer", "parser, dependsOn: [lexer]")
	out := f.runPlan(1, `commit half.txt half; kata handoff "$KATA_REF" --status blocked -m 'there is no grammar'`)
	f.requireContains(out, "handed off as blocked", "parser is pending: it waits for")
	requireEqual(f, "the log", f.readScratch("log"), "start lexer\n")
	f.requireContains(f.runFleet(1, "merge", f.root, "--into", "main"), "lexer: skipped")
	requireEqual(f, "main", f.Git("ls-files"), "")
}

func TestLateHandoffStartsPlanner(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("maxAttempts: 1", "lost", "slow")
	run := f.startRun(`case $KATA_TASK in lost) exit 1 ;; slow) gate go ;; esac; work`, "--planner", f.buildAgent(`
		grep -q 'found after all' "$KATA_BRIEF" || exit 0
		kata close "$(cat "$SCRATCH/lost")" --wontfix -m 'another task takes it up'
		apply '{name: salvage, scopedGoal: Use what was found.}'`))
	run.waitForOutput("lost: failed")
	lost := f.readTasks()["lost"]
	f.scratch.WriteFile("lost", lost.ShortID)
	f.With("KATA_AUTHOR="+lost.Attempt.Actor, "KATA_REF="+lost.ShortID, "KATA_ATTEMPT="+lost.Attempt.UID).
		Kata("handoff", lost.ShortID, "--status", "success", "-m", "found after all")
	run.waitForOutput("started the planner (a late handoff")
	run.waitForOutput("salvage: accepted")
	f.openGate("go")
	run.requireExit(0)
	requireEqual(f, "the planner's starts", f.countLogLines("start root"), 2)

	// The planner's processed events are stored on the board.
	f.runPlan(0, `work`, "--planner", f.buildAgent(``))
	requireEqual(f, "the planner's starts", f.countLogLines("start root"), 2)
}

func TestQuestionStartsPlannerAtMaxParallel(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("maxParallel: 1", "top", "sub, type: subplanner")
	f.runPlan(0, `
		echo "$KATA_REF" >"$SCRATCH/asker"
		note "$KATA_TASK received" "$(kata ask "$KATA_REF" -m 'Which dialect?' --wait | grep -o 'from [a-z]*$')"
		succeed`,
		"--planner", f.buildAgent(`
		if grep -q 'is awaiting$' "$KATA_BRIEF"; then kata answer "$(cat "$SCRATCH/asker")" -m "the word from $KATA_TASK"
		elif [ "$KATA_TASK" = root ]; then :
		elif grep -q 'report of part' "$KATA_BRIEF"; then succeed
		else apply '{name: part, scopedGoal: A part.}'; fi`))
	requireEqual(f, "answers", f.countLogLines("top received from root")+f.countLogLines("part received from sub"), 2)
}

func TestPlannerRetryLoopHoldsThePlan(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("maxCycles: 1", "stuck")
	out := f.runPlan(1, `kata handoff "$KATA_REF" --status blocked -m 'no grammar'`, "--no-wait", "--planner", "kata retry "+f.refs["stuck"])
	f.requireContains(out, "keeps setting the same tasks going")
}
