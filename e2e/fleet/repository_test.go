//go:build !windows

package fleet_test

import (
	"os"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

func TestMergeRefusesBranchInUse(t *testing.T) {
	for operation, c := range map[string]struct{ start, abort string }{
		"rebase":        {"git rebase other", "git rebase --abort"},
		"rebase linked": {"git checkout -q --detach; git worktree add ../linked main; git -C ../linked rebase --apply other", "git -C ../linked rebase --abort"},
		"bisect":        {"git bisect start HEAD HEAD~2", "git bisect reset"},
		"revert":        {"git revert HEAD~1", "git revert --abort"},
	} {
		t.Run(operation, func(t *testing.T) {
			f := newFixture(t)
			f.Git("checkout", "-q", "-b", "other")
			f.commitFile("shared.txt", "other")
			f.Git("checkout", "-q", "main")
			f.commitFile("shared.txt", "first")
			f.commitFile("shared.txt", "second")
			f.applyPlan("", "parser")
			f.runPlan(0, `work`)
			f.Run(f.Program("sh", "-c", c.start))
			f.requireContains(f.runFleet(5, "merge", f.root, "--into", "main"), "unfinished git "+strings.Fields(operation)[0])
			f.requirePhase("parser", "accepted", 1)

			run := f.startRun(`work`, "--watch", "--merge-into", "main")
			run.waitForOutput("nothing can be merged for now")
			requireEqual(f, c.abort, f.Run(f.Program("sh", "-c", c.abort)).Code, 0)
			run.waitForOutput("parser: merged")
			f.requireContains(f.listFiles("main"), "parser.txt")
		})
	}
}

func TestMergeOfClosedTaskMergesItOrFails(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "clean", "conflicting")
	f.runPlan(0, `work`)
	f.commitFile("conflicting.txt", "by hand")
	for _, name := range []string{"clean", "conflicting"} {
		f.Kata("close", f.refs[name], "--done", "-m", "The "+name+" one looked right to me.", "--commit", f.readTasks()[name].Handoff.Commit)
	}
	f.requireContains(f.runFleet(1, "merge", f.root, "--into", "main"), "clean: was closed earlier; merged", "is not in main, since it conflicts")
	requireEqual(f, "main", f.listFiles("main"), "clean.txt conflicting.txt")
	f.requireContains(f.Kata("show", f.root, "--json"), `"status":"open"`)
}

func TestCloseDoesNotMergeUnreviewedWork(t *testing.T) {
	f := newFixture(t)
	f.createAgentIssues("parser")
	f.runBacklog(1, `work`, "--review", "--no-wait")
	f.commitFile("own.txt", "by hand")
	f.Kata("close", f.refs["parser"], "--done", "-m", "I wrote the parser myself.", "--commit", "HEAD")
	f.requireContains(f.runBacklog(0, `work`, "--review", "--merge-into", "main"), "was closed before its work was accepted")
	f.runFleet(1, "merge", "--query", "label:agent", "--into", "main")
	requireEqual(f, "main", f.listFiles("main"), "own.txt")
}

func TestDryMergePredictsAndWritesNothing(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "other", "first", "second", "third, dependsOn: [second]")
	f.runPlan(0, `case $KATA_TASK in first | second) commit shared.txt "$KATA_TASK" ;; esac; work`)
	readState := func() string {
		return f.Git("for-each-ref") + f.Git("count-objects", "-v") + f.Git("worktree", "list") + f.Git("status", "--porcelain")
	}
	before := readState()
	f.requireContains(f.runFleet(0, "merge", f.root, "--into", "main", "--dry", "--check", "false"),
		"first: would merge", "second: would be sent back, since it conflicts with main in shared.txt", "third: would be skipped", "2 to merge into main")
	requireEqual(f, "the repository", readState(), before)
}

func TestRepositoryHooksRun(t *testing.T) {
	f := newFixture(t)
	f.WriteProgram(".git/hooks/post-checkout", "#!/bin/sh\necho secret >.env\n")
	f.WriteProgram(".git/hooks/pre-merge-commit", "#!/bin/sh\ntest ! -e refused.txt || { echo 'no refused.txt' >&2; exit 1; }\n")
	f.WriteProgram(".git/hooks/commit-msg", "#!/bin/sh\necho 'Hooked: yes' >>\"$1\"\n")
	f.applyPlan("", "a", "b", "refused", "judge, verifies: a")
	f.runPlan(0, `test -e .env; echo x >"$KATA_TASK.txt"; git add "$KATA_TASK.txt"; git commit -qm Write; succeed`,
		"--check", "test -e .env", "--verifier", `test -e .env && kata verdict "$KATA_TARGET" pass -m 'it is there'`)
	f.requireContains(f.runFleet(1, "merge", f.root, "--into", "main", "--check", "test -e .env"), "refused: skipped", "no refused.txt")
	requireEqual(f, "main", f.listFiles("main"), "a.txt b.txt")
	f.requireContains(f.Git("log", "-1", "main"), "into main", "Hooked: yes")

	// A hook that fails is no task's fault.
	f.WriteProgram(".git/hooks/post-checkout", "#!/bin/sh\necho 'no vault' >&2; exit 1\n")
	f.createAgentIssues("later")
	f.requireContains(f.runBacklog(7, `work`), "no vault")
	f.requireIssuePhase("later", "ready", 0)
}

// addSubmodule adds lib, with the file lib/lib.txt and the nested submodule lib/inner. Their origins are then deleted.
func (f *fixture) addSubmodule() {
	inner, lib := f.withRepo(katatest.NewRepo(f.t)), f.withRepo(katatest.NewRepo(f.t))
	inner.commitFile("inner.txt", "inner")
	lib.Git("-c", "protocol.file.allow=always", "submodule", "add", inner.Dir, "inner")
	lib.commitFile("lib.txt", "old")
	f.Git("-c", "protocol.file.allow=always", "submodule", "add", lib.Dir, "lib")
	f.Git("-c", "protocol.file.allow=always", "submodule", "update", "--init", "--recursive")
	f.Git("commit", "-q", "-m", "Add lib")
	f.requireNoError(os.RemoveAll(lib.Dir))
	f.requireNoError(os.RemoveAll(inner.Dir))
}

func TestSubmodulesWorkInAgentsChecksMergesAndClean(t *testing.T) {
	f := newFixture(t)
	f.addSubmodule()
	f.applyPlan("", "bump", "other", "user, dependsOn: [other, bump]")
	const check = "test -e lib/lib.txt -a -e lib/inner/inner.txt"
	f.runPlan(0, check+`
		case $KATA_TASK in
		bump) (cd lib && commit lib.txt new) ;;
		user) grep -q new lib/lib.txt ;;
		esac
		work`, "--check", check)
	f.runFleet(0, "merge", f.root, "--into", "main", "--check", check+" && grep -q new lib/lib.txt")
	f.requireAbsent(f.runFleet(0, "clean"), "kept")
	requireEqual(f, "the checkout", f.Git("status", "--porcelain"), "")
	requireEqual(f, "the submodule", f.Git("-C", "lib", "show", "HEAD:lib.txt"), "new")
}

func TestCopiedOrMovedRepositoryUsesItsOwnWorktrees(t *testing.T) {
	for name, script := range map[string]string{
		"copy":                `cp -r "$1" "$2"`,
		"copy with worktrees": `cp -r "$1" "$2" && cp -r "$1.fleet" "$2.fleet"`,
		"move":                `mv "$1" "$2"`,
		"move with worktrees": `mv "$1" "$2" && mv "$1.fleet" "$2.fleet"`,
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.addSubmodule()
			f.applyPlan("maxAttempts: 1", "parser")
			f.runPlan(1, `commit half.txt half; echo draft >draft.txt; kata ask "$KATA_REF" -m 'Which dialect?'`, "--no-wait")
			f.waitUntil("the agent's exit", func() bool { return !f.readAgents()["parser"].Running })
			f.Kata("answer", f.refs["parser"], "-m", "The strict one.")
			refs, original := f.Git("for-each-ref"), f.readAgents()["parser"].Worktree
			other := f.withRepo(f.At("../other"))
			requireEqual(f, script, f.Run(f.Program("sh", "-c", script, "sh", f.Dir, other.Dir)).Code, 0)

			other.runPlan(0, `test -e lib/inner/inner.txt; work`, "--merge-into", "main")
			other.requireContains(other.listFiles("main"), "half.txt", "parser.txt")
			requireEqual(f, "the uncommitted file is kept", strings.Contains(other.listFiles("main"), "draft.txt"), name != "copy")
			other.runFleet(0, "clean")
			if strings.HasPrefix(name, "copy") {
				requireEqual(f, "the original's refs", f.Git("for-each-ref"), refs)
				requireEqual(f, "the original's worktree", f.Git("-C", original, "status", "--porcelain"), "?? draft.txt")
				f.runPlan(0, `work`)
			}
		})
	}
}
