//go:build !windows

package fleet_test

import (
	"fmt"
	"strings"
	"testing"
)

// getMaxConcurrency replays the log's starts and ends, and fails if two tasks of one group overlap.
func (f *fixture) getMaxConcurrency(group func(name string) string) (maxCount int) {
	running := map[string]string{}
	for _, line := range f.readLog() {
		switch event, name, _ := strings.Cut(line, " "); event {
		case "start":
			requireEqual(f, "the task that runs beside "+name, running[group(name)], "")
			running[group(name)] = name
		case "end":
			delete(running, group(name))
		}
		maxCount = max(maxCount, len(running))
	}
	return maxCount
}

func TestRunEnforcesMaxParallelAndPathExclusion(t *testing.T) {
	f := newFixture(t)
	var tasks []string
	directories := map[string]string{}
	for i := range 12 {
		name := fmt.Sprint("task", i)
		directories[name] = fmt.Sprint("part", i*2/3)
		tasks = append(tasks, fmt.Sprintf("%s, pathsAllowed: [%s/]", name, directories[name]))
	}
	f.applyPlan("", tasks...)
	// The end is logged after the handoff, so a slot must last as long as its process.
	run := f.startRun(`gate go; succeed; note end "$KATA_TASK"`)
	f.waitUntil("five agents", func() bool { return len(f.readLog()) >= 5 })
	f.openGate("go")
	run.requireExit(0)
	requireEqual(f, "maximum concurrency", f.getMaxConcurrency(func(name string) string { return directories[name] }), 5)
	requireEqual(f, "starts and ends", len(f.readLog()), 24)
}

func TestParallelLowersTheLimit(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "a", "b", "c")
	f.runPlan(0, `succeed; note end "$KATA_TASK"`, "--parallel", "1")
	requireEqual(f, "maximum concurrency", f.getMaxConcurrency(func(name string) string { return name }), 1)
}

func TestCrashIsRetriedInSameWorktreeUntilMaxAttempts(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "crash", "after, dependsOn: [crash]")
	out := f.runPlan(1, `test -e scratch && note continued; touch scratch; echo 'out of memory'; exit 3`, "--setup", `echo setup >>"$SCRATCH/log"`)
	f.requireContains(out, "exited with status 3", "out of memory", "kata retry "+f.refs["crash"], "2 of 2 tasks are not done")
	requireEqual(f, "the log", strings.Join(f.readLog(), ", "), "setup, start crash, start crash, continued")
	f.requireContains(f.readScratch("brief-crash"), "exited with status 3")
	f.requirePhase("crash", "failed", 2)
	f.requirePhase("after", "pending", 0)
}

func TestWorkerCannotVerifyOwnHandoff(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "parser", "check, type: verifier, verifies: parser")
	f.runPlan(0, `
		if [ -n "${KATA_TARGET-}" ]; then
			test -e parser.txt
			kata verdict "$KATA_TARGET" pass -m 'it parses'
		else
			work
			kata verdict "$KATA_REF" pass -m 'trust me' || note refused $?
		fi`)
	requireEqual(f, "refusals", f.countLogLines("refused 5"), 1)
	if tasks := f.readTasks(); tasks["parser"].Handoff.Actor == tasks["check"].Handoff.Actor {
		t.Fatal("the worker and the verifier are one actor")
	}
}

func TestExceedingMaxCyclesHoldsThePlan(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "cycle1")
	run := f.startRun(`succeed`, "--planner", f.buildAgent(`
		n=$(($(count start root) + 1))
		[ $n -gt 6 ] || apply "{name: cycle$n, scopedGoal: Again.}"`))
	run.waitForOutput("kata hold " + f.root + " --clear")
	f.requirePhase("cycle5", "accepted", 1)
	f.requirePhase("cycle6", "pending", 0)
	f.Kata("hold", f.root, "--clear")
	run.requireExit(0)
	f.requirePhase("cycle6", "accepted", 1)
}

func TestConsecutiveFastFailuresStopRunAndRefundAttempts(t *testing.T) {
	for name, c := range map[string]struct {
		tasks  []string
		script string
		flags  []string
	}{
		"a rate limit":   {[]string{"a", "b", "c", "d"}, `echo 'rate limit'; exit 1`, nil},
		"one at a time":  {[]string{"a", "b"}, `exit 1`, []string{"--parallel", "1"}},
		"a typo":         {[]string{"a"}, `no-such-agent`, nil},
		"a failed setup": {[]string{"a", "b"}, `work`, []string{"--setup", "false"}},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.applyPlan("", c.tasks...)
			f.requireContains(f.runPlan(7, c.script, c.flags...), "in a row failed within seconds")
			for _, name := range c.tasks {
				f.requirePhase(name, "ready", 0)
			}
		})
	}
}

func TestTaskTimeoutKillsAgentAndDescendants(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("maxAttempts: 1", "slow")
	f.requireContains(f.runPlan(1, `(gate later; note survived) & gate never`, "--task-timeout", "1s"), "time limit of 1s")
	f.requirePhase("slow", "failed", 1)
	f.openGate("later")
	f.Kata("retry", f.refs["slow"])
	f.runPlan(0, `sleep 0.2; work`)
	requireEqual(f, "survivors", f.countLogLines("survived"), 0)
}
