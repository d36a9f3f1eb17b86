//go:build !windows

package fleet_test

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestInvalidPlanOrArgumentsWriteNothing(t *testing.T) {
	f := newFixture(t)
	f.requireContains(f.runFleet(3, "run", f.writePlan("", "a, dependsOn: [missing]"), "--agent", "true"), "tasks[0]", "missing")
	good := f.writePlan("", "a")
	f.requireContains(f.runFleet(2, "run", good), "--agent")
	f.requireContains(f.runFleet(2, "run", good, "--agent", "my", "agent"), "quotes")
	f.runFleet(2, "run", good, "--agent", "true", "--task-timeout", "soon")
	f.runFleet(3, "run", good, "--agent", "true", "--parallel", "-1")
	f.runFleet(2, "rnu")
	f.runFleet(2, "wait", "k3x9m2", "--until", "handoff")
	requireEqual(f, "the refs", f.Git("for-each-ref", "--format=%(refname)"), "refs/heads/main")
	requireEqual(f, "a directory was created", pathExists(f.Dir+".fleet") || pathExists(f.At(".git/kata-fleet").Dir), false)
}

func TestPlanWithCRLFBOMAndCommentsRuns(t *testing.T) {
	f := newFixture(t)
	f.scratch.WriteFile("plan.json", "\ufeff{\r\n// why\r\n\"goal\": \"g\", \"rootSlug\": \"r\",\r\n\"tasks\": [{\"name\": \"a\", \"scopedGoal\": \"g\"},]\r\n}\r\n")
	f.requireContains(f.runFleet(0, "run", f.scratch.At("plan.json").Dir, "--agent", f.buildAgent(`work`)), "a: accepted")
}

// withFakeHarness installs a program that records its arguments, a line each, and then works.
func (f *fixture) withFakeHarness(name string) *fixture {
	return f.withProgram(name, f.buildAgent(`printf '%s\n' "$@" >"$SCRATCH/args-`+name+`"
		if [ -n "${KATA_TARGET-}" ]; then kata verdict "$KATA_TARGET" pass -m 'it works'; else work; fi`))
}

// withProgram puts a shell script first on PATH.
func (f *fixture) withProgram(name, script string) *fixture {
	path := f.scratch.WriteProgram("bin/"+name, "#!/bin/sh\n"+script)
	for _, entry := range f.Env {
		if strings.HasPrefix(entry, "PATH=") {
			path = filepath.Dir(path) + ":" + entry[len("PATH="):]
		}
	}
	return f.withRepo(f.With("PATH=" + path))
}

// beforeGit runs a script ahead of every git command. The script has the real program in $git.
func (f *fixture) beforeGit(script string) *fixture {
	git, err := exec.LookPath("git")
	f.requireNoError(err)
	return f.withProgram("git", "git='"+git+"'\n"+script+"\n"+`exec "$git" "$@"`)
}

func TestShellSyntaxInTaskIsNotExecuted(t *testing.T) {
	for name, terminal := range map[string]bool{"headless": false, "in a terminal": true} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t).withFakeHarness("claude").withFakeHarness("codex")
			args := []string{"--agent", "claude", "--verifier", "codex", "--claude-flags", `--allowedTools 'Bash(make test:*)'`}
			if terminal {
				f, args = f.withTmux(), append(args, "--tmux")
			}
			const text = "$(touch $SCRATCH/ran) `touch $SCRATCH/ran`; touch $SCRATCH/ran '\" #(touch $SCRATCH/ran) --yolo"
			quoted, _ := json.Marshal(text + "\x1b[2J")
			f.scratch.WriteFile("plan.json", strings.NewReplacer("LOUD", string(quoted), "TEXT", strings.Replace(string(quoted), `\u001b[2J`, "", 1)).Replace(`{
				"goal": LOUD, "rootSlug": "r", "model": TEXT, "tasks": [
				{"name": "a", "scopedGoal": LOUD, "verify": LOUD, "acceptance": [LOUD]},
				{"name": "v", "type": "verifier", "verifies": "a", "scopedGoal": LOUD}]}`))
			f.applyPlanFile(f.scratch.At("plan.json").Dir)
			out := f.runFleet(0, append([]string{"run", f.root}, args...)...) + f.runFleet(0, "merge", f.root, "--into", "main")
			requireEqual(f, "the text ran", pathExists(f.scratch.At("ran").Dir), false)
			f.requireAbsent(out, "\x1b")
			f.requireContains(f.readScratch("brief-a"), text)

			claude, codex := "\n"+f.readScratch("args-claude"), "\n"+f.readScratch("args-codex")
			f.requireContains(claude, "\n--model="+text+"\n", "\nacceptEdits\n", "\nBash(kata:*)\n", "\nBash(git commit:*)\n", "\nBash(make test:*)\n", "brief.md")
			f.requireContains(codex, "\n--model="+text+"\n", "\nworkspace-write\n", "--add-dir\n"+f.Dir+"/.git\n", "--add-dir\n"+f.Dir+"/.git/worktrees/")
			f.requireAbsent(claude+codex, "dangerously")
			requireEqual(f, "claude is headless", strings.HasPrefix(claude, "\n--print\n"), !terminal)
			requireEqual(f, "codex is headless", strings.HasPrefix(codex, "\nexec\n"), !terminal)
		})
	}
}

func TestTasksStartFromBaseBranchOrStartingRef(t *testing.T) {
	f := newFixture(t)
	f.Git("checkout", "-q", "-b", "next")
	f.WriteFile("next.txt", "next")
	f.Git("add", ".")
	f.Git("commit", "-q", "-m", "Add next")
	f.Git("checkout", "-q", "main")
	f.Git("config", "kata.worktrees", f.scratch.At("two words").Dir)
	f.applyPlan("baseBranch: next\nmaxAttempts: 1", "a", "b, startingRef: main", "c, startingRef: gone")
	f.requireContains(f.runPlan(1, `note "$KATA_TASK has" $(ls); work`), `starts from "gone", which is no commit`)
	requireEqual(f, "the starting points", f.countLogLines("a has next.txt")+f.countLogLines("b has"), 2)
	f.requireContains(f.readAgents()["a"].Worktree, "two words")
}
