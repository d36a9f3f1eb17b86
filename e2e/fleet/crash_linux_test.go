package fleet_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

func TestForkedChildOfKilledRunDoesNotHoldRunLock(t *testing.T) {
	f := newFixture(t)
	if f.Run(f.Program("strace", "true")).Code != 0 {
		katatest.Skip(t, "strace is not installed, or not allowed")
	}
	f.applyPlan("maxAttempts: 1", "a")
	// The supervisor is the first child to call setsid, and strace holds it there, short of its exec.
	first := f.Program("strace", "-f", "-o", f.scratch.At("trace").Dir, "-e", "trace=setsid", "-e", "inject=setsid:delay_enter=600000000",
		"sh", "-c", `echo $$ >"$SCRATCH/run"; exec "$@"`, "sh", filepath.Join(katatest.Bin(t), "kata-fleet"), "run", f.root, "--agent", "exit 1")
	first.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	f.requireNoError(first.Start())
	defer func() {
		_ = syscall.Kill(-first.Process.Pid, syscall.SIGKILL)
		_ = first.Wait()
	}()
	f.waitUntil("the supervisor's fork", func() bool { return strings.Contains(f.readScratch("trace"), "setsid(") })
	pid, err := strconv.Atoi(strings.TrimSpace(f.readScratch("run")))
	f.requireNoError(err)
	f.requireNoError(syscall.Kill(pid, syscall.SIGKILL))
	f.waitUntil("the run's end", func() bool { return !pathExists("/proc/" + strconv.Itoa(pid)) })

	f.runPlan(0, `work`)
	requireEqual(f, "the starts", f.countLogLines("start a"), 1)
}

// isProcessRunning reports whether the process whose pid is in a scratch file exists, and is no zombie.
func (f *fixture) isProcessRunning(pidFile string) bool {
	pid, err := strconv.Atoi(strings.TrimSpace(f.readScratch(pidFile)))
	f.requireNoError(err)
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return err == nil && !strings.Contains(string(stat), ") Z")
}

func TestOrphansAreKilledWithTheirAttempt(t *testing.T) {
	f := newFixture(t)
	startOrphan := func(name string) string {
		return `(setsid env -i sh -c 'echo $$ >"$0"; exec sleep 300' "$SCRATCH/` + name + `" &); until test -s "$SCRATCH/` + name + `"; do sleep 0.02; done; `
	}
	f.applyPlan("", "normal", "recovered")
	run := f.startRun(startOrphan("$KATA_TASK")+`
		if [ "$KATA_TASK" = recovered ]; then`+recordSupervisor+`gate go; fi
		work`, "--check", startOrphan("check")+"true")
	f.waitUntil("the record of its process group", func() bool { return f.readAgents()["recovered"].Group > 1 })
	f.killSupervisor("recovered")
	run.waitForOutput("normal: accepted")
	requireEqual(f, "the other agent's process is running", f.isProcessRunning("recovered"), true)
	f.openGate("go")
	run.requireExit(0)
	for _, name := range []string{"normal", "recovered", "check"} {
		requireEqual(f, "the orphan of "+name+" is running", f.isProcessRunning(name), false)
	}
}
