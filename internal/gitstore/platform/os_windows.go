package platform

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/windows"
)

// IsOwnedByUser leaves the question to git, whose rules here involve groups and tokens.
func IsOwnedByUser(...string) bool { return false }

// IsSameDevice is always true: discovery is left to git on Windows.
func IsSameDevice(_, _ string) bool { return true }

// FlushDirectories has nothing to do: NTFS logs changes of name in order, and the
// RenameFile of the ref writes through.
func FlushDirectories(...string) error { return nil }

// RenameFile retries with backoff, because Windows will not replace a file that
// a reader has open.
func RenameFile(from, to string) error {
	source, err := windows.UTF16PtrFromString(from)
	if err != nil {
		return err
	}
	target, err := windows.UTF16PtrFromString(to)
	if err != nil {
		return err
	}
	for delay := time.Millisecond; ; delay *= 2 {
		err := windows.MoveFileEx(source, target, windows.MOVEFILE_REPLACE_EXISTING|windows.MOVEFILE_WRITE_THROUGH)
		if err == nil {
			return nil
		}
		busy := errors.Is(err, windows.ERROR_ACCESS_DENIED) || errors.Is(err, windows.ERROR_SHARING_VIOLATION)
		if !busy || delay > time.Second/2 {
			return &os.LinkError{Op: "rename", Old: from, New: to, Err: err}
		}
		time.Sleep(delay)
	}
}

// TerminateProcess kills p.
func TerminateProcess(p *os.Process) error { return p.Kill() }

// ProcessExists reports whether pid is a live process.
func ProcessExists(pid int) bool {
	p, err := os.FindProcess(pid)
	if err == nil {
		_ = p.Release()
	}
	return err == nil
}

// IsDiskFull reports whether err is an exhausted disk.
func IsDiskFull(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL)
}

// SetProcessGroup makes cmd the leader of a new process group.
func SetProcessGroup(cmd *exec.Cmd) {
	cmd.SysProcAttr = &windows.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP}
}

// DetachFromTerminal keeps a command and its children, such as ssh, from the console.
func DetachFromTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &windows.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW}
}

// KillGroupOnExit does nothing: here a git outlives a kata that is killed.
func KillGroupOnExit(context.Context, *os.Process) {}
