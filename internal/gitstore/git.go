package gitstore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore/platform"
)

// GitError is the failure of a git command.
type GitError struct {
	// Command is git's subcommand. Its arguments are left out, since a URL may hold a secret.
	Command  string
	ExitCode int
	Stderr   string
}

func (e *GitError) Error() string {
	if e.Stderr == "" {
		return fmt.Sprintf("git %s ended with status %d", e.Command, e.ExitCode)
	}
	return fmt.Sprintf("git %s: %s", e.Command, e.Stderr)
}

// Git runs the user's git in this worktree, without their hooks, and returns
// its trimmed output, even on failure. If git fails the error is a *GitError,
// and if ctx ended first it wraps ctx's error as well.
func (s *Store) Git(ctx context.Context, args ...string) (string, error) {
	out, err := captureOutput(s.newCommand(ctx, args...))
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return strings.TrimSpace(out), err
}

// newCommand prepares a git command that runs no hook.
func (s *Store) newCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-c", "core.hooksPath=" + os.DevNull}, args...)...)
	cmd.Dir = s.dir
	cmd.Env = append([]string{}, s.env...)
	cmd.Cancel = func() error { return platform.TerminateProcess(cmd.Process) }
	cmd.WaitDelay = time.Second
	return cmd
}

// captureOutput runs a command made by Store.command and returns all that it printed.
func captureOutput(cmd *exec.Cmd) (string, error) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = &GitError{Command: findSubcommand(cmd.Args[1:]), ExitCode: exit.ExitCode(), Stderr: strings.TrimSpace(stderr.String())}
	} else if errors.Is(err, exec.ErrWaitDelay) {
		// Git succeeded, and something that it started, such as ssh's master, lives on.
		err = nil
	}
	return stdout.String(), explainMissingGit(err)
}

func explainMissingGit(err error) error {
	if errors.Is(err, exec.ErrNotFound) {
		return failure.Unavailable.New("this needs git, so install it or add it to PATH: %w", err).WithCode("git_missing")
	}
	return err
}

func findSubcommand(args []string) string {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || args[i-1] != "-c" && args[i-1] != "-C") {
			return arg
		}
	}
	return ""
}

// environment is a list of "name=value", in which the last of a name counts.
type environment []string

func (e environment) lookupVariable(name string) (string, bool) {
	for _, pair := range slices.Backward(e) {
		key, value, _ := strings.Cut(pair, "=")
		if key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value, true
		}
	}
	return "", false
}

func (e environment) getVariable(name string) string {
	value, _ := e.lookupVariable(name)
	return value
}
