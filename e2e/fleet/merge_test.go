//go:build !windows

package fleet_test

import (
	"strings"
	"testing"
)

func TestMergeConflictIsRetriedFromMergedTip(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("maxAttempts: 1", "first", "second", "third, dependsOn: [second]")
	f.runPlan(0, `[ "$KATA_TASK" = third ] || commit shared.txt "$KATA_TASK"; work`)
	out := f.runFleet(1, "merge", f.root, "--into", "main")
	f.requireContains(out, "first: merged", "second: sent back, since it conflicts with main in shared.txt", "third: skipped")
	requireEqual(f, "main", f.Git("ls-files"), "first.txt\nshared.txt")
	f.requirePhase("second", "ready", 1)

	f.runPlan(0, `grep -q '^<<<<<<<' shared.txt; test -e first.txt; commit shared.txt both; succeed`)
	f.requireContains(f.readScratch("brief-second"), "conflicts with main", "stopped at conflicts in shared.txt")
	f.runFleet(0, "merge", f.root, "--into", "main")
	requireEqual(f, "the shared file", f.Git("show", "main:shared.txt"), "both")
	requireEqual(f, "the third's starts", f.countLogLines("start third"), 1)
}

func TestFailedMergeCheckRejectsOnlyTheFailingTask(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "good", "bad", "check, type: verifier, verifies: bad", "also")
	f.runPlan(0, `work`, "--verifier", `kata verdict "$KATA_TARGET" pass -m 'it looks right'`)
	f.Git("branch", "next")
	f.requireContains(f.runFleet(3, "merge", f.root, "--into", "next", "--check", "no-such-check"), "could not start --check")
	f.requirePhase("bad", "accepted", 1)

	f.runFleet(1, "merge", f.root, "--into", "next", "--check", "touch also.txt; ! test -e bad.txt || { echo 'bad is bad'; false; }")
	requireEqual(f, "the branch", f.Git("ls-tree", "--name-only", "next"), "also.txt\ngood.txt")
	requireEqual(f, "the checkout", f.Git("ls-files"), "")
	f.requireContains(f.Kata("brief", f.refs["bad"]), "bad is bad")
	f.requirePhase("check", "accepted", 1)
	f.requirePhase("also", "closed", 1)
}

func TestMergePreservesUncommittedFiles(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "parser")
	f.runPlan(0, `work`)
	f.requireContains(f.runFleet(4, "merge", f.root, "--into", "mian"), "no branch")
	f.WriteFile("parser.txt", "mine")
	before := f.Git("rev-parse", "main")
	f.requireContains(f.runFleet(5, "merge", f.root, "--into", "main"), "parser.txt")
	requireEqual(f, "main", f.Git("rev-parse", "main"), before)
	f.requirePhase("parser", "accepted", 1)

	f.requireNoError(f.Program("mv", "parser.txt", "notes.txt").Run())
	f.runFleet(0, "merge", f.root, "--into", "main")
	requireEqual(f, "the checkout", f.Git("status", "--porcelain"), "?? notes.txt")
	f.runFleet(0, "merge", f.root, "--into", "main")
}

func TestDependenciesThatConflictAreLeftForTheAgentToMerge(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "left", "right", "join, dependsOn: [left, right]")
	f.runPlan(0, `[ "$KATA_TASK" != join ] || git rev-parse MERGE_HEAD; echo "$KATA_TASK" >shared.txt; git add .; git commit -qm Write; succeed`)
	f.requireContains(f.readScratch("brief-join"), "(right) stopped at conflicts in shared.txt")

	// Its resolution, though only a merge commit, is its work, and spares the other two a second attempt.
	f.runFleet(0, "merge", f.root, "--into", "main")
	requireEqual(f, "the shared file", f.Git("show", "main:shared.txt"), "join")
}

func TestCleanKeepsUncommittedAndUnmergedWork(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "merged", "untidy", "ahead", "dropped", "busy")
	f.startRun(`
		case $KATA_TASK in
		untidy) work; echo draft >draft.txt ;;
		ahead) work; commit more.txt more ;;
		busy) gate never ;;
		*) work ;;
		esac`)
	f.waitUntil("four to end", func() bool {
		ended := 0
		for name, a := range f.readAgents() {
			if !a.Running && f.countLogLines("start "+name) > 0 {
				ended++
			}
		}
		return ended == 4 && f.countLogLines("start busy") > 0
	})
	f.Kata("close", f.refs["dropped"], "--wontfix", "-m", "it is not needed after all")
	f.runFleet(1, "merge", f.root, "--into", "main")
	before := f.readAgents()
	out := f.runFleet(0, "clean")
	f.requireContains(out, "merged: removed", "untidy: kept, since there are uncommitted", "ahead: kept, since its commit", "dropped: kept", "busy: kept")
	for name, a := range before {
		requireEqual(f, name+" has its worktree", pathExists(a.Worktree), name != "merged")
		requireEqual(f, name+" has its branch", strings.Contains(f.Git("branch"), a.Branch), name != "merged")
	}
}

func TestMergeWarnsOfOutOfScopeUncommittedAndClosedWork(t *testing.T) {
	f := newFixture(t)
	f.Git("branch", "-m", "trunk")
	f.applyPlan("", "stray, pathsAllowed: [docs/]", "forgetful", "early")
	f.runPlan(1, `if [ "$KATA_TASK" = forgetful ]; then succeed; echo draft >draft.txt; else work; fi`)
	f.requirePhase("stray", "handed-off", 1)
	f.Kata("verdict", f.refs["stray"], "pass", "-m", "the file belongs there")
	requireEqual(f, "the commit of a task that made none", f.readTasks()["forgetful"].Handoff.Commit, "")
	f.Kata("close", f.refs["early"], "--done", "-m", "it looked right to me", "--commit", f.readTasks()["early"].Handoff.Commit)
	f.requireContains(f.runFleet(0, "merge", f.root, "--into", "trunk"),
		"stray: changes files outside its paths: stray.txt", "forgetful: has uncommitted changes", "early: was closed earlier; merged")
	requireEqual(f, "trunk", f.Git("ls-files"), "early.txt\nstray.txt")
}

func TestCheckFailingOnBaseRejectsNoTask(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "parser")
	f.runPlan(0, `work`)
	f.requireContains(f.runFleet(1, "merge", f.root, "--into", "main", "--check", "echo 'no modules'; false"), "also on main alone", "no modules")
	f.requirePhase("parser", "accepted", 1)
	f.runFleet(0, "merge", f.root, "--into", "main", "--check", "test -e parser.txt")
}

func TestHandoffWithOnlyUncommittedChangesIsRefused(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "parser")
	f.runPlan(0, `echo ported >parser.txt
		kata handoff "$KATA_REF" --status success --commit HEAD -m ported 2>"$SCRATCH/refusal" || succeed || { commit parser.txt ported; succeed; }`)
	f.requireContains(f.readScratch("refusal"), "no commit of its own")
	f.runFleet(0, "merge", f.root, "--into", "main")
	requireEqual(f, "main", f.Git("ls-files"), "parser.txt")
}

func TestMergeWarnsOfWontfixCommitInDependent(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "lexer", "parser, dependsOn: [lexer]")
	f.runPlan(0, `work`)
	f.Kata("close", f.refs["lexer"], "--wontfix", "-m", "it is not needed after all")
	f.requireContains(f.runFleet(0, "merge", f.root, "--into", "main"), "lexer: was closed as wontfix, and yet its commit")
}
