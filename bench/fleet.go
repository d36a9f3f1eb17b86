package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"
)

// timesByHand is the time of git worktree add, git add and git commit for each task.
const timesByHand unit = "× by hand"

// instantWork is the commit of a task that takes no time.
const instantWork = `echo done >"$KATA_TASK.txt" && git add . && git commit -qm Work`

// listFleetRows need sh, and the idle rows /proc.
func listFleetRows() []row {
	if runtime.GOOS != "linux" {
		return nil
	}
	return []row{
		{"fleet-chain", "`kata-fleet run` of a chain of 40 instant tasks", timesByHand, 2.5, 2.5, onlyKata(measureFleetChain)},
		{"fleet-start", "From a write to a standing fleet's new worktree", inG, 20, 20, onlyKata(measureFleetStart)},
		{"fleet-idle-cpu", "CPU of a fleet with 50 idle agents", percentOfCore, 1, 1, onlyKata(measureIdleFleet(false))},
		{"fleet-idle-memory", "Memory for each of them, beyond the agent", megabytes, 15, 15, onlyKata(measureIdleFleet(true))},
	}
}

func (b *board) getFleetProgram() string { return filepath.Join(filepath.Dir(b.kata), "kata-fleet") }

// measureFleetChain compares a run with the same worktrees and commits made by a shell script.
func measureFleetChain(b *board) result {
	const length = 40
	agent := instantWork + ` && kata handoff "$KATA_REF" --status success -m 'Did what the task asks.'`
	var fleets, byHand []sample
	for range min(b.runs, 3) {
		b.serial++
		p := plan{Goal: "A chain.", RootSlug: fmt.Sprint("chain-", b.serial), MaxParallel: 5, Tasks: []task{{Name: taskName(0), Goal: "Work."}}}
		for i := 1; i < length; i++ {
			p.Tasks = append(p.Tasks, task{Name: taskName(i), Goal: "Work.", DependsOn: []string{taskName(i - 1)}})
		}
		b.checkError(writeJSONL(b.siblingPath("plan.json"), p))
		root := runKataJSON[applied](b.shell, "plan", "apply", b.siblingPath("plan.json")).Root
		b.runJob(listJob, "")
		fleets = append(fleets, b.byClock().timeCommand(b.getFleetProgram(), "run", root, "--agent", agent))
		script := fmt.Sprintf(`base=HEAD; for i in $(seq %d); do KATA_TASK=hand-%d-$i; git worktree add -q -b $KATA_TASK ../$KATA_TASK $base && (cd ../$KATA_TASK && %s) || exit; base=$KATA_TASK; done`,
			length, b.serial, instantWork)
		byHand = append(byHand, b.byClock().timeCommand("sh", "-c", script))
	}
	return computeRatio(timesByHand, fleets, byHand)
}

// startStandingFleet runs the issues with a new label, each with an agent that only sleeps. stop ends the run and the agents.
func (b *board) startStandingFleet() (label string, pid int, stop func()) {
	b.serial++
	label = fmt.Sprint("fleet-", b.serial)
	run := b.newCommand(b.getFleetProgram(), "run", "--query", "label:"+label, "--watch", "--parallel", "50", "--agent", "exec sleep 600")
	if !b.checkError(run.Start()) {
		return label, 0, func() {}
	}
	time.Sleep(3 * startupDelay)
	return label, run.Process.Pid, func() {
		b.withOwnError().runProgram(b.getFleetProgram(), "stop")
		_ = run.Wait() // A run that is stopped exits with 1.
	}
}

func (b *board) waitUntil(description string, interval time.Duration, condition func() bool) {
	for deadline := time.Now().Add(time.Minute); b.checkError(nil) && !condition(); time.Sleep(interval) {
		if time.Now().After(deadline) {
			b.checkError(errors.New("timed out waiting for " + description))
		}
	}
}

// measureFleetStart times from the exit of the write that selects an issue until its worktree exists.
func measureFleetStart(b *board) result {
	label, _, stop := b.startStandingFleet()
	defer stop()
	return b.byClock().sampleMedian(min(b.runs, 15), func(run int) sample {
		defer time.Sleep(3 * startupDelay) // The agent's start must not disturb the next sample.
		ref := b.runKata("create", fmt.Sprint(label, " ", run), "--label", label, "--quiet")
		start := time.Now()
		b.waitUntil("a worktree", 200*time.Microsecond, func() bool {
			_, err := os.Stat(filepath.Join(b.dir+".fleet", ref, ".git"))
			return err == nil
		})
		return time.Since(start)
	})
}

// measureIdleFleet measures the run, the supervisors and their shells: resident memory per agent, or else CPU.
func measureIdleFleet(measuresMemory bool) func(*board) result {
	const agentCount, span = 50, 10 * time.Second
	return func(b *board) result {
		label, runPID, stop := b.startStandingFleet()
		defer stop()
		for i := range agentCount {
			b.runKata("create", fmt.Sprint(label, " ", i), "--label", label)
		}
		var pids []int
		b.waitUntil("the agents", time.Second, func() bool {
			pids = append([]int{runPID}, listChildProcesses(runPID)...)
			for _, supervisor := range pids[1:] {
				pids = append(pids, listChildProcesses(supervisor)...)
			}
			return len(pids) == 1+2*agentCount
		})
		time.Sleep(2 * time.Second)
		if measuresMemory {
			// The proportional set size divides the shared program text among its users.
			return result{unit: megabytes, value: sumProcFields(pids, "smaps_rollup", "\nPss:") * 1024 / 1e6 / agentCount}
		}
		before := sumProcFields(pids, "task/*/schedstat", "")
		time.Sleep(span)
		return result{unit: percentOfCore, value: 100 * (sumProcFields(pids, "task/*/schedstat", "") - before) / float64(span)}
	}
}

func listChildProcesses(parent int) (pids []int) {
	paths, _ := filepath.Glob("/proc/[0-9]*/status")
	for _, path := range paths {
		if status, _ := os.ReadFile(path); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", parent)) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			pids = append(pids, pid)
		}
	}
	return pids
}

// sumProcFields adds the number after prefix in each file under /proc/PID that matches pattern.
func sumProcFields(pids []int, pattern, prefix string) (sum float64) {
	for _, pid := range pids {
		paths, _ := filepath.Glob(filepath.Join("/proc", strconv.Itoa(pid), pattern))
		for _, path := range paths {
			content, _ := os.ReadFile(path)
			_, rest, _ := strings.Cut(string(content), prefix)
			var value float64
			_, _ = fmt.Sscan(rest, &value) // A thread that has exited adds nothing.
			sum += value
		}
	}
	return sum
}
