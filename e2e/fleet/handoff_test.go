//go:build !windows

package fleet_test

import "testing"

func TestDependentOfRewrittenCommitIsRejected(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "lexer", "parser, dependsOn: [lexer]")
	f.runPlan(0, `work`)
	f.Kata("verdict", f.refs["lexer"], "fail", "-m", "lexer.txt holds a key")
	f.runPlan(0, `git mv lexer.txt clean.txt; git commit -q --amend -m Clean; succeed`)
	f.requireContains(f.runFleet(1, "merge", f.root, "--into", "main"), "lexer: merged", "parser: sent back, since it holds commit")
	requireEqual(f, "main", f.Git("ls-files"), "clean.txt")

	f.runPlan(0, `git reset -q --hard main; work`)
	f.requireAbsent(f.runFleet(0, "merge", f.root, "--into", "main"), "did not have")
	requireEqual(f, "main", f.Git("ls-files"), "clean.txt\nparser.txt")
}

func TestHandoffOfDependencyCommitWithdrawsNothing(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "lexer", "review, dependsOn: [lexer]")
	f.runPlan(0, `if [ "$KATA_TASK" = lexer ]; then work; else kata handoff "$KATA_REF" --status success --commit HEAD -m read; fi`)
	f.Kata("verdict", f.refs["review"], "fail", "-m", "look again")
	f.runPlan(0, `succeed`)
	f.runFleet(0, "merge", f.root, "--into", "main")
}

func TestDivergedHeadRequiresExplicitCommit(t *testing.T) {
	f := newFixture(t)
	f.Git("branch", "old")
	f.Git("commit", "--allow-empty", "--message=Newer")
	f.applyPlan("baseBranch: old", "parser")
	f.runPlan(0, `commit parser.txt x; git checkout -q --detach main; succeed 2>"$SCRATCH/refusal" || { git checkout -q -; succeed; }`)
	f.requireContains(f.readScratch("refusal"), "say which is the work")
	f.runFleet(0, "merge", f.root, "--into", "main")
	requireEqual(f, "main", f.Git("ls-files"), "parser.txt")
}

func TestCommitsOffTheTasksBranchAreHandedOff(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "detached", "branched", "looking", "late")
	out := f.runPlan(0, `
		case $KATA_TASK in
		detached) git checkout -q --detach; work ;;
		branched) git checkout -q -b feature; work ;;
		looking) commit looking.txt x; git checkout -q HEAD~1; succeed ;;
		late) work; commit more.txt more ;;
		esac`)
	f.requireContains(out, "late: has commits that are no part of its handoff")
	f.requireAbsent(out, "detached: has commits")
	f.requireContains(f.runFleet(0, "merge", f.root, "--into", "main"), "late: has commits that are no part of its handoff")
	requireEqual(f, "main", f.Git("ls-files"), "branched.txt\ndetached.txt\nlate.txt\nlooking.txt")
}

func TestStuckMessageAppearsInNextBrief(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "parser")
	out := f.runPlan(1, `kata meta set "$KATA_REF" work.attention stuck work.attention_msg 'no grammar'`)
	const said = "it was stuck: no grammar"
	f.requireContains(out, "without a handoff; "+said, "was lost; "+said)
	f.requireContains(f.readScratch("brief-parser"), said)
}

func TestVerifierWorktreeIsResetBetweenVerdicts(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "parser", "check, verifies: parser")
	verifier := f.buildAgent(`test -e tools; if [ -e missing.h ]; then found=pass; else found=fail; fi
		touch missing.h; note $found; kata verdict "$KATA_TARGET" $found -m judged`)
	f.runPlan(1, `commit parser.txt $$; succeed`, "--verifier", verifier, "--setup", "touch tools")
	requireEqual(f, "failed verdicts", f.countLogLines("fail"), 2)
}

func TestAMissingBaseBranchSpendsNoAttempt(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("baseBranch: trunk", "parser")
	f.requireContains(f.runPlan(1, `work`), "parser was not started", `starts from "trunk"`)
	f.Git("branch", "trunk")
	f.runPlan(0, `work`)
	f.requirePhase("parser", "accepted", 1)
}

func TestMergeReportsExtraCommitsAndOpenChildren(t *testing.T) {
	f := newFixture(t)
	f.Git("branch", "release")
	f.Git("commit", "--allow-empty", "--message=Unrelated")
	f.applyPlan("", "parser")
	f.runPlan(0, `kata create 'follow up' --parent "$KATA_REF"; work`)
	out := f.runFleet(1, "merge", f.root, "--into", "release")
	f.requireContains(out, "which release did not have", "--remove-parent")
	f.requireAbsent(out, "kata-fleet run")
}

func TestHandoffOnOlderBaseReportsNoExtraCommits(t *testing.T) {
	f := newFixture(t)
	f.Git("branch", "old")
	f.Git("commit", "--allow-empty", "--message=Newer")
	f.applyPlan("", "parser")
	f.requireAbsent(f.runPlan(0, `git checkout -q -b mine old; work`), "no part of its handoff")
}

func TestDivergedHeadRequiresExplicitCommitForPartialHandoff(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "parser")
	f.runPlan(0, `commit a.txt a; git checkout -q --detach; git commit -q --amend -m Afixed
		kata handoff "$KATA_REF" --status partial -m half 2>"$SCRATCH/refusal" || kata handoff "$KATA_REF" --status success -m all --commit HEAD`)
	f.requireContains(f.readScratch("refusal"), "say which is the work")
}
