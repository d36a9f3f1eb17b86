// Package shell runs the operator's commands, each as a group of processes that ends together.
package shell

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/git-kata/kata/internal/failure"
)

// Command is a line for sh. Nothing but the operator's flags may go into Line; data goes in Env.
type Command struct {
	Line   string
	Dir    string
	Env    []string
	Output io.Writer
	// Terminal, if set, is the input, and the command becomes its foreground job.
	Terminal *os.File
	// Witness, if set, is a file that stays locked for as long as the command runs,
	// even if this process dies. Windows cannot do that, and leaves it alone.
	LockFile string
	// Tag, if set, marks the command's descendants, so that the caller can kill those that leave its group.
	Tag Tag
	// KillOnExit kills the group if this process dies first. Windows cannot do that.
	KillOnExit bool
	// Started, if set, is called with the group as soon as there is one.
	Started func(Group)
}

// Group is a command's processes.
type Group int

// gracePeriod is how long a command has to end by itself once it is asked to.
const gracePeriod = 5 * time.Second

// Check returns what is missing if no command can be run here.
func Check() error {
	if _, err := exec.LookPath("sh"); err != nil {
		return failure.Unavailable.New("commands run in sh, which is not on PATH; on Windows, run kata-fleet from Git Bash")
	}
	return nil
}

// Run returns the command's exit status, or -1 if a signal ended it. The end of
// ctx stops it. Whatever it leaves running in its group is killed.
func (c Command) Run(ctx context.Context) (status int, err error) {
	cmd := exec.CommandContext(ctx, "sh", "-c", c.buildWrapper())
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, c.Output, c.Output
	cmd.Env = append(c.Env[:len(c.Env):len(c.Env)], "KATA_FLEET_COMMAND="+c.Line)
	cmd.Cancel = func() error { return Group(cmd.Process.Pid).requestTermination() }
	cmd.WaitDelay = gracePeriod
	if c.Terminal != nil {
		cmd.Stdin = c.Terminal
	}
	release, err := c.startProcess(cmd)
	if err != nil {
		return -1, err
	}
	defer release()
	group := Group(cmd.Process.Pid)
	defer group.killRemaining()
	if c.Started != nil {
		c.Started(group)
	}
	if err := cmd.Wait(); cmd.ProcessState == nil {
		return -1, err
	}
	return cmd.ProcessState.ExitCode(), nil
}

// IsNotFound reports whether a status is the shell's own, for a command that it could not start.
func IsNotFound(status int) bool { return status == 126 || status == 127 }

// Adopt is Run for a command that another process started. It returns when
// gone is closed, which the caller does once the lock file is released.
func (g Group) Adopt(ctx context.Context, gone <-chan struct{}) {
	defer g.killRemaining()
	select {
	case <-gone:
	case <-ctx.Done():
		_ = g.requestTermination()
		select {
		case <-gone:
		case <-time.After(gracePeriod):
		}
	}
}

// Detach starts a program that outlives this process and its terminal. The channel is closed when it ends.
func Detach(cmd *exec.Cmd) (<-chan struct{}, error) {
	cmd.SysProcAttr = newSessionAttributes()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	ended := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(ended)
	}()
	return ended, nil
}

var errNoGroup = errors.New("the command has no process group")

// CheckSyntax returns an error if sh cannot parse the value of flag.
func CheckSyntax(flag, line string) error {
	if line == "" {
		return nil
	}
	if err := Check(); err != nil {
		return err
	}
	if out, err := exec.Command("sh", "-n", "-c", line).CombinedOutput(); err != nil {
		return failure.Validation.New("%s is not a valid line for sh; check its quotes\n%s", flag, bytes.TrimSpace(out))
	}
	return nil
}

// IsCommand reports whether word is a program on PATH or a builtin of sh.
func IsCommand(word string) bool {
	return exec.Command("sh", "-c", `command -v -- "$1"`, "sh", word).Run() == nil
}
