package gitstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/git-kata/kata/internal/gitstore/platform"
)

const (
	// progressDelay is when a transfer starts to show its progress.
	progressDelay = time.Second
	// maxTimeoutMultiple bounds, in multiples of the timeout, a transfer that never stops reporting progress.
	maxTimeoutMultiple = 60
)

// runTransfer runs a fetch or a push, and stops it once it has been silent for too long.
func (l *Link) runTransfer(ctx context.Context, args []string) (stdout, stderr string, err error) {
	running, stop := context.WithTimeout(ctx, maxTimeoutMultiple*l.Timeout)
	defer stop()
	cmd := l.store.newCommand(running, args...)
	if dir, name := filepath.Split(cmd.Dir); name == ".git" && filepath.IsAbs(l.store.env.getVariable("GIT_DIR")) {
		cmd.Dir = dir // A remote's relative path starts from the working tree.
	}
	if !l.Prompt {
		cmd.Env = append(cmd.Env, "GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never")
		platform.DetachFromTerminal(cmd)
	}
	var out strings.Builder
	tail := &stderrTail{lastWrite: time.Now()}
	cmd.Stdout, cmd.Stderr = &out, tail
	var watcher sync.WaitGroup
	watcher.Go(func() { l.monitorProgress(running, tail, stop) })
	if err = cmd.Start(); err == nil {
		if !l.Prompt {
			watcher.Go(func() { guardIfSlow(running, cmd.Process) })
		}
		err = cmd.Wait()
	}
	stalled := running.Err() != nil
	stop()
	watcher.Wait()
	stderr, _ = tail.getTail()
	_, failed := errors.AsType[*exec.ExitError](err)
	switch {
	case err == nil || errors.Is(err, exec.ErrWaitDelay):
		err = nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case stalled:
		err = &LinkError{Stalled: true, Reason: fmt.Sprintf("git made no progress for %s (git config kata.timeout allows longer)", l.Timeout)}
	case failed:
		err = &LinkError{Reason: cmp.Or(summarizeStderr(stderr), "git "+err.Error())}
	default:
		err = explainMissingGit(err)
	}
	return out.String(), stderr, err
}

// guardIfSlow terminates a slow git if kata is killed before ctx does, since
// nothing else would stop one that has stalled. A quick one avoids the cost.
func guardIfSlow(ctx context.Context, git *os.Process) {
	select {
	case <-ctx.Done():
	case <-time.After(progressDelay):
		platform.KillGroupOnExit(ctx, git)
	}
}

// monitorProgress reports a slow transfer's progress until ctx ends, and calls stop if there is none.
func (l *Link) monitorProgress(ctx context.Context, tail *stderrTail, stop func()) {
	start, ticks := time.Now(), time.Tick(min(l.Timeout/4, 250*time.Millisecond))
	shown := false
	for {
		select {
		case <-ctx.Done():
			if shown {
				l.Progress("")
			}
			return
		case <-ticks:
		}
		text, at := tail.getTail()
		if time.Since(at) > l.Timeout {
			stop()
		} else if l.Progress != nil && time.Since(start) > progressDelay {
			text, shown = strings.TrimSpace(text), true
			l.Progress(l.Name + ": " + stripCredentials(cmp.Or(text[strings.LastIndexAny(text, "\r\n")+1:], "waiting for an answer")))
		}
	}
}

// stderrTail keeps the end of what git writes to its error stream, and when it last did.
type stderrTail struct {
	mu        sync.Mutex
	text      []byte
	lastWrite time.Time
}

func (c *stderrTail) Write(p []byte) (int, error) {
	const kept = 16 << 10
	c.mu.Lock()
	defer c.mu.Unlock()
	c.text, c.lastWrite = append(c.text[max(len(c.text)-kept, 0):], p...), time.Now()
	return len(p), nil
}

func (c *stderrTail) getTail() (string, time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.text), c.lastWrite
}

// summarizeStderr is git's error stream as one line, without progress, advice and credentials.
func summarizeStderr(stderr string) string {
	const maxLines = 6
	var lines []string
	for line := range strings.FieldsFuncSeq(stderr, func(r rune) bool { return r == '\r' || r == '\n' }) {
		line = strings.TrimSpace(line)
		noise := line == "" || line == "remote:"
		for _, mark := range []string{
			"% (", "objects: ", "(delta ", "Delta compression", "hint:", "failed to push some refs", "Please make sure", "and the repository exists",
		} {
			noise = noise || strings.Contains(line, mark)
		}
		if !noise {
			lines = append(lines, strings.TrimRight(strings.TrimPrefix(line, "fatal: "), ".:"))
		}
	}
	return stripCredentials(strings.Join(lines[:min(len(lines), maxLines)], "; "))
}
