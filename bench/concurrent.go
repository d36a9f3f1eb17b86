package main

import (
	"bufio"
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// startupDelay is ample time for a command to start and reach its wait.
const startupDelay = 100 * time.Millisecond

// measureLatency starts a waiting command, runs the write that it waits for, and returns the time between their exits.
func (b *board) measureLatency(waiter []string, write ...string) sample {
	var ended time.Time
	var waiting sync.WaitGroup
	other := b.withOwnError()
	waiting.Go(func() {
		other.runKata(append(waiter, "--timeout", "30s", "--json")...)
		ended = time.Now()
	})
	time.Sleep(startupDelay)
	began := time.Now()
	b.runKata(write...)
	written := time.Now()
	waiting.Wait()
	if b.checkError(*other.err) && ended.Before(began) {
		b.checkError(fmt.Errorf("%v did not wait", waiter))
	}
	return max(ended.Sub(written), 0) // it can see the write before the writer has exited
}

func measureWakeLatency(b *board) result {
	id := b.ids[0]
	return b.byClock().sampleMedian(b.runs, func(run int) sample {
		defer b.runKata("meta", "set", id, "work.attention", "ok")
		return b.measureLatency([]string{"wait", id, "--until", "stuck"}, "meta", "set", id, "work.attention", "stuck", "work.attention_msg", fmt.Sprint("run ", run))
	})
}

// measureWatchLatency times from the exit of a write that raises an alarm to watch's line for it.
func measureWatchLatency(b *board) result {
	id := b.ids[0]
	watch := b.newCommand(b.kata, "watch", "--json")
	stdout, err := watch.StdoutPipe()
	if !b.checkError(err) || !b.checkError(watch.Start()) {
		return result{}
	}
	defer func() { _, _ = watch.Process.Kill(), watch.Wait() }()
	lines := bufio.NewScanner(stdout)
	return b.byClock().sampleMedian(b.runs, func(run int) sample {
		defer b.runKata("meta", "set", id, "work.attention", "ok")
		message := fmt.Sprintf("watch run %d.", run)
		time.Sleep(startupDelay)
		b.runKata("meta", "set", id, "work.attention", "stuck", "work.attention_msg", message)
		written := time.Now()
		for *b.err == nil && lines.Scan() {
			if strings.Contains(lines.Text(), message) {
				return time.Since(written)
			}
		}
		b.checkError(errors.New("watch ended without reporting the alarm"))
		return 0
	})
}

func measureIdleWait(b *board) result {
	const timedOut = 8
	return b.sampleMedian(1, func(int) sample {
		cmd := b.newCommand(b.kata, "wait", b.ids[0], "--timeout", "3s", "--json")
		if _, err := captureOutput(cmd); cmd.ProcessState.ExitCode() != timedOut {
			b.checkError(fmt.Errorf("wait did not time out: %w", err))
			return 0
		}
		return cpuTime(cmd)
	})
}

// measureConcurrentWriters has each worktree comment on an issue of its own for some seconds,
// and counts only the comments that are then on the board.
func measureConcurrentWriters(b *board, _ job) result {
	const span = 4 * time.Second
	marker := fmt.Sprint("parallel-", b.serial)
	var (
		writers       sync.WaitGroup
		done, refused atomic.Int64
		commands      []func() *exec.Cmd
	)
	for i, id := range b.ids[:reserved] {
		dir := b.siblingPath("worktree-" + strconv.Itoa(i))
		b.runGit("worktree", "add", "--quiet", "--detach", "--no-checkout", dir)
		argv := append([]string{b.tracker.program}, strings.Fields(strings.NewReplacer("{id}", id, "{text}", marker).Replace(b.tracker.commands[commentJob]))...)
		commands = append(commands, func() *exec.Cmd { return b.withDirectory(dir).newCommand(argv...) })
	}
	start := time.Now()
	for _, next := range commands {
		writers.Go(func() {
			for time.Since(start) < span {
				if next().Run() == nil {
					done.Add(1)
				} else {
					refused.Add(1)
				}
			}
		})
	}
	writers.Wait()
	elapsed := time.Since(start)
	kept := 0
	for _, id := range b.ids[:reserved] {
		kept += strings.Count(b.runJob(commentsJob, id), marker+`"`)
	}
	r := result{unit: perSecond, value: float64(min(kept, int(done.Load()))) / elapsed.Seconds()}
	if lost := max(int(done.Load())-kept, 0); lost > 0 || refused.Load() > 0 {
		r.fault = fmt.Sprintf("%d failed, %d lost", refused.Load(), lost)
	}
	return r
}

// measureSync compares a sync with a plain fetch and push of the same commits,
// which a third clone makes with a remote of its own.
func measureSync(b *board) result {
	const changes, ref = 10, "refs/kata/board"
	remote, spare := b.siblingPath("remote.git"), b.siblingPath("spare.git")
	other, plain := b.withDirectory(b.siblingPath("other")), b.withDirectory(b.siblingPath("plain"))
	b.runGit("clone", "--quiet", "--mirror", ".", remote)
	for _, dir := range []string{spare, other.dir, plain.dir} {
		b.runGit("clone", "--quiet", "--mirror", remote, dir)
	}
	other.runGit("remote", "remove", "origin") // kata refuses to write in a mirror
	for _, s := range []shell{b.shell, other} {
		s.runGit("remote", "add", "origin", remote)
		s.runKata("sync")
	}
	defer b.runGit("remote", "remove", "origin")
	fetch, push := []string{b.git, "fetch", "--quiet", remote, "+" + ref + ":" + ref}, []string{b.git, "push", "--quiet", spare, ref}
	var ours, gits []sample
	for range min(b.runs, 7) {
		other.runKata("sync")
		for range changes {
			other.runProgram(b.buildArgv(commentJob, b.anyID())...)
			b.runJob(commentJob, b.anyID())
		}
		other.runKata("sync")
		fetched := plain.timeCommand(fetch...)
		plain.runProgram(push...)
		ours = append(ours, b.timeCommand(b.kata, "sync", "--json"))
		plain.runProgram(fetch...)
		gits = append(gits, fetched+plain.timeCommand(push...))
	}
	return computeRatio(timesGit, ours, gits)
}
