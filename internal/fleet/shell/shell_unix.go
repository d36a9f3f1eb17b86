//go:build !windows

package shell

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
)

func newSessionAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// buildWrapper returns the script that runs Line. It holds the lock file as descriptor 3, and survives the signals
// that the command may survive. Descriptor 4 is a pipe that gets a line once the tag is set, and ends with this process.
func (c Command) buildWrapper() string {
	script := `read -r _ <&4 || exit 1; trap : HUP INT QUIT TERM; `
	if c.KillOnExit {
		script += `{ read -r _ <&4; kill -s KILL 0; } 3<&- & `
	}
	return script + `sh -c "$KATA_FLEET_COMMAND" 3<&- 4<&-; exit $?`
}

// startProcess starts the wrapper. The caller calls release after it has exited.
func (c Command) startProcess(cmd *exec.Cmd) (release func(), err error) {
	cmd.SysProcAttr = newSessionAttributes()
	if c.Terminal != nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{Foreground: true, Ctty: int(c.Terminal.Fd())}
	}
	var lockFile *os.File
	if c.LockFile != "" {
		// The lock belongs to the open file, so it lasts until the wrapper's copy is closed too.
		if lockFile, err = os.OpenFile(c.LockFile, os.O_CREATE|os.O_RDWR, 0o600); err != nil {
			return nil, err
		}
		defer lockFile.Close()
		if err := syscall.Flock(int(lockFile.Fd()), syscall.LOCK_EX); err != nil {
			return nil, err
		}
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	cmd.ExtraFiles = []*os.File{lockFile, reader}
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, writer.Close())
	}
	c.Tag.applyTo(cmd.Process.Pid)
	_, _ = writer.WriteString("\n") // A wrapper that has died shows in its exit status.
	return func() { _ = writer.Close() }, nil
}

func (g Group) sendSignal(s syscall.Signal) error {
	if g <= 1 {
		return errNoGroup // Kill would take it for this process's group, or for every process.
	}
	return syscall.Kill(-int(g), s)
}

func (g Group) requestTermination() error { return g.sendSignal(syscall.SIGTERM) }

func (g Group) killRemaining() { _ = g.sendSignal(syscall.SIGKILL) }
