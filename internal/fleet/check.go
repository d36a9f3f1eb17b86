package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/git-kata/kata/internal/agentlog"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/fleet/shell"
)

// CheckOptions are the operator's commands for a new worktree, each a line for sh or "".
type CheckOptions struct {
	// Setup runs once in each worktree, before its first agent or its check.
	Setup string
	// Check must exit with 0 on a commit for the commit to be accepted or merged.
	Check string
	// CheckTimeout is zero for none.
	CheckTimeout time.Duration
}

// DefaultCheckTimeout keeps a check that hangs from holding a slot for the rest of the run.
const DefaultCheckTimeout = 30 * time.Minute

// checker runs the check on commits. It is safe for concurrent use.
type checker struct {
	*Fleet
	CheckOptions
	// passedTrees has the id of each tree that the check has passed on.
	passedTrees sync.Map
}

func (f *Fleet) newChecker(options CheckOptions) *checker {
	return &checker{Fleet: f, CheckOptions: options}
}

// checkResult is the outcome of one check.
type checkResult struct {
	events.Check
	// summary completes a sentence, as in "the check exited with status 1". output is the end of the log.
	summary, output string
	// isUnstarted means that the worktree, the setup command or the shell failed, and not the check itself.
	isUnstarted bool
}

func (c checkResult) hasPassed() bool { return c.ExitCode == 0 }

// maxCheckOutputLines is the length of the output that the board keeps of a failed check.
const maxCheckOutputLines = 60

// hasPassed reports whether the check has passed on a commit with the same tree, or there is no check.
func (c *checker) hasPassed(commit string) bool {
	_, ok := c.passedTrees.Load(c.git.GetTree(commit))
	return ok || c.Check == ""
}

func (c *checker) markPassed(commit string) {
	if tree := c.git.GetTree(commit); tree != "" {
		c.passedTrees.Store(tree, true)
	}
}

// verifyCommit is runCheck, unless the check has passed on the same tree.
func (c *checker) verifyCommit(ctx context.Context, commit, logPath string) (checkResult, error) {
	if c.hasPassed(commit) {
		return checkResult{}, nil
	}
	return c.runCheck(ctx, commit, logPath)
}

// runCheck runs the setup command and the check in a new worktree at commit, and writes their output to logPath.
func (c *checker) runCheck(ctx context.Context, commit, logPath string) (checkResult, error) {
	slot, tag, err := c.acquireSlot()
	if err != nil {
		return checkResult{}, err
	}
	defer slot.Close()
	if err := os.MkdirAll(filepath.Dir(logPath), 0o700); err != nil {
		return checkResult{}, err
	}
	_ = os.Remove(logPath) // A check of a killed run may still write to it.
	log, err := os.OpenFile(logPath, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return checkResult{}, err
	}
	defer log.Close()
	start := time.Now()
	res := checkResult{Check: events.Check{Commit: commit, ExitCode: -1}, isUnstarted: true}
	worktree, remove, err := c.createTemporaryWorktree(ctx, filepath.Base(slot.Path()), commit)
	defer remove()
	if err != nil {
		res.summary = "the check's worktree could not be created: " + err.Error()
		return res, ctx.Err()
	}
	defer tag.KillProcesses()
	command := shell.Command{Dir: worktree.Dir, Env: c.buildBaseEnvironment(worktree.Dir), Output: log, Tag: tag, KillOnExit: true}
	if c.Setup == "" || c.runStep(ctx, command, "the setup command", c.Setup, &res) {
		c.runStep(ctx, command, "the check", c.Check, &res)
		res.isUnstarted = shell.IsNotFound(res.ExitCode)
	}
	res.DurationMS, res.output = time.Since(start).Milliseconds(), agentlog.Log{Path: logPath}.ReadTail(maxCheckOutputLines)
	if res.hasPassed() {
		c.markPassed(commit)
	}
	return res, ctx.Err()
}

// runStep runs one command line, stores its status in res, and reports whether that is 0.
func (c *checker) runStep(ctx context.Context, command shell.Command, name, line string, res *checkResult) bool {
	if c.CheckTimeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.CheckTimeout)
		defer cancel()
	}
	command.Line = line
	status, err := command.Run(ctx)
	if res.ExitCode, res.summary = status, describeExit(name, status, err); errors.Is(ctx.Err(), context.DeadlineExceeded) {
		res.ExitCode, res.summary = -1, fmt.Sprintf("%s was stopped at its --check-timeout of %s", name, c.CheckTimeout)
	}
	return res.hasPassed()
}

// acquireSlot locks the first free slot, whose name is that of its worktree. A constant path lets
// build caches work. Any processes that a killed run left in the slot are killed.
func (c *checker) acquireSlot() (*flock.Flock, shell.Tag, error) {
	directory := filepath.Join(c.stateDir, "checks")
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return nil, 0, err
	}
	for number := 1; ; number++ {
		slot := flock.New(filepath.Join(directory, "check"+strconv.Itoa(number)))
		locked, err := slot.TryLock()
		if err != nil {
			return nil, 0, err
		} else if locked {
			tag := shell.DeriveTag(c.machineID + slot.Path())
			tag.KillProcesses()
			return slot, tag, nil
		}
	}
}

// formatFailure is the summary and the output, for an error or a verdict.
func (c checkResult) formatFailure() string {
	return c.summary + "\n" + cmp.Or(c.output, "It printed nothing.")
}

func formatCheckDuration(check events.Check) string {
	return (time.Duration(check.DurationMS) * time.Millisecond).Round(100 * time.Millisecond).String()
}
