//go:build !windows

package fleet_test

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestKilledRunResumesWithoutLostOrRepeatedTasks(t *testing.T) {
	f := newFixture(t)
	names := []string{"a", "b", "c", "d", "e", "f"}
	f.applyPlan("maxParallel: 3\nmaxAttempts: 1", "a", "b", "c, dependsOn: [a]", "d", "e, dependsOn: [c]", "f")
	const script = `[ "$KATA_TASK" != b ] || gate go; work`
	for delay := time.Duration(0); delay < 160*time.Millisecond; delay += 16 * time.Millisecond {
		run := f.startRun(script)
		run.waitForOutput("running")
		time.Sleep(delay)
		run.killRunning()
	}
	run := f.startRun(script)
	f.waitForLog("start b")
	run.killRunning()
	run = f.startRun(script)
	run.waitForOutput("b: adopted its agent")
	f.requireContains(f.runPlan(5, script), "another kata-fleet")
	f.openGate("go")
	run.requireExit(0)
	for _, name := range names {
		requireEqual(f, "the starts of "+name, f.countLogLines("start "+name), 1)
	}
}

// recordSupervisor makes an agent record its supervisor's pid: the parent of the shell that leads its group.
const recordSupervisor = `
	supervisor() { if [ -r /proc/$1/stat ]; then cut -d' ' -f4 /proc/$1/stat; else ps -o ppid= -p $1; fi; }
	supervisor $PPID >"$SCRATCH/supervisor-$KATA_TASK"
	note up "$KATA_TASK"
`

func (f *fixture) killSupervisor(name string) {
	f.waitForLog("up " + name)
	pid, err := strconv.Atoi(strings.TrimSpace(f.readScratch("supervisor-" + name)))
	f.requireNoError(err)
	if pid <= 1 || pid == os.Getpid() {
		f.t.Fatalf("%d is no supervisor", pid)
	}
	f.requireNoError(syscall.Kill(pid, syscall.SIGKILL))
}

func TestAgentIsAdoptedAfterSupervisorIsKilled(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("maxAttempts: 1", "alive", "dead")
	first := f.startRun(recordSupervisor + `gate go; work`)
	f.waitForLog("up alive", "up dead")
	f.waitUntil("the records of their process groups", func() bool { a := f.readAgents(); return a["alive"].Group > 1 && a["dead"].Group > 1 })
	first.killRunning()
	f.killSupervisor("alive")
	f.killSupervisor("dead")
	f.killAgent("dead")
	f.waitUntil("its end", func() bool { return !f.readAgents()["dead"].Running })

	second := f.startRun(`work`)
	second.waitForOutput("alive: adopted its agent")
	second.waitForOutput("dead: accepted")
	f.openGate("go")
	second.requireExit(0)
	requireEqual(f, "the living one's starts", f.countLogLines("start alive"), 1)
}

func TestLeaseIsRenewedOnlyWhileAgentIsAlive(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "alive", "dead")
	run := f.startRun(`gate go; work`, "--ttl", "3s")
	f.waitForLog("start alive", "start dead")
	run.killRunning()
	dead := f.readTasks()["dead"]
	f.killAgent("dead")
	f.waitUntil("the loss", func() bool { return f.readTasks()["dead"].Phase == "ready" })
	f.waitUntil("a lease's worth of renewals", func() bool { return strings.Count(f.Kata("history", f.refs["alive"]), "renew") >= 3 })

	run = f.startRun(`note again; gate go; work`)
	f.waitForLog("again")
	old := f.With("KATA_AUTHOR="+dead.Attempt.Actor, "KATA_REF="+dead.ShortID, "KATA_ATTEMPT="+dead.Attempt.UID)
	requireEqual(f, "the old worker's close", old.Try("close", dead.ShortID, "--done", "-m", "I did it all", "--commit", "HEAD").Code, 5)
	f.openGate("go")
	run.requireExit(0)
	f.requirePhase("alive", "accepted", 1)
	f.requirePhase("dead", "accepted", 2)
}

func TestClosingTaskStopsItsAgent(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "parser")
	run := f.startRun(`gate never`)
	f.waitForLog("start parser")
	f.Kata("close", f.refs["parser"], "--wontfix", "-m", "it is not needed after all")
	f.requireContains(run.requireExit(0), "ended by someone else")
}

func TestInterruptLeavesAgentsRunningUntilStop(t *testing.T) {
	f := newFixture(t)
	f.applyPlan("", "parser")
	run := f.startRun(`gate never`)
	f.waitForLog("start parser")
	f.requireNoError(run.Process.Signal(os.Interrupt))
	f.requireContains(run.requireExit(1), "1 agent is still at work")
	f.requireContains(f.runFleet(0, "ls"), "working  running")
	f.runFleet(0, "stop")
	f.requirePhase("parser", "ready", 0)

	// A worktree that was deleted by hand is made again.
	f.requireNoError(os.RemoveAll(f.readAgents()["parser"].Worktree))
	f.runPlan(0, `work`)
}

func TestWorktreePrunedDuringCreationSpendsNoAttempt(t *testing.T) {
	// The first "worktree add" ends as a pruned one does: with its branch made, and nothing else.
	f := newFixture(t).beforeGit(`
		if [ "$1 $2" = 'worktree add' ] && mkdir "$SCRATCH/pruned"; then
			"$git" branch "$6" "$8" && echo pruned >>"$SCRATCH/log"
			exit 128
		fi`)
	f.applyPlan("maxAttempts: 1", "parser")
	f.runPlan(0, `work`)
	requireEqual(f, "the log", strings.Join(f.readLog(), ", "), "pruned, start parser")
}
