package shell

import (
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

func newSessionAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

func (Command) buildWrapper() string { return `sh -c "$KATA_FLEET_COMMAND"; exit $?` }

func (Command) startProcess(cmd *exec.Cmd) (release func(), err error) {
	cmd.SysProcAttr = newSessionAttributes()
	return func() {}, cmd.Start()
}

// requestTermination kills the tree at once, since a process without a window cannot be signalled.
func (g Group) requestTermination() error {
	if g <= 0 {
		return errNoGroup
	}
	return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(int(g))).Run()
}

// killRemaining does nothing: once the shell has ended, its id may be another process's.
func (Group) killRemaining() {}
