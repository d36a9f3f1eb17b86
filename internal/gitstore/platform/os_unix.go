//go:build unix

package platform

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"syscall"
)

// IsOwnedByUser reports whether the effective user owns all paths.
func IsOwnedByUser(paths ...string) bool {
	user := os.Geteuid()
	for _, path := range paths {
		var st syscall.Stat_t
		if syscall.Lstat(path, &st) != nil || int(st.Uid) != user {
			return false
		}
	}
	return true
}

// IsSameDevice reports whether a and b are on one file system.
func IsSameDevice(a, b string) bool {
	var sa, sb syscall.Stat_t
	return syscall.Stat(a, &sa) == nil && syscall.Stat(b, &sb) == nil && sa.Dev == sb.Dev
}

// FlushDirectories makes the names in these directories durable, where the file system
// can. A directory can be gone only because git has packed what was in it.
func FlushDirectories(paths ...string) error {
	slices.Sort(paths)
	var directories []*os.File
	for _, path := range slices.Compact(paths) {
		f, err := os.Open(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		defer f.Close()
		directories = append(directories, f)
	}
	if err := FlushFiles(directories); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// RenameFile atomically replaces to with from.
func RenameFile(from, to string) error { return os.Rename(from, to) }

// TerminateProcess sends SIGTERM, which lets git remove its lock files.
func TerminateProcess(p *os.Process) error { return p.Signal(syscall.SIGTERM) }

// ProcessExists reports whether pid is a live process.
func ProcessExists(pid int) bool { return !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) }

// IsDiskFull reports whether err is an exhausted disk, quota or file size limit.
func IsDiskFull(err error) bool {
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)
}

// SetProcessGroup makes cmd the leader of a new process group.
func SetProcessGroup(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// DetachFromTerminal runs cmd in a new session, and terminates its children, such as ssh, with it.
func DetachFromTerminal(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
}

// KillGroupOnExit blocks a shell on a pipe until ctx ends. If this process dies first the
// pipe closes, and the shell terminates the process group of leader.
func KillGroupOnExit(ctx context.Context, leader *os.Process) {
	shell := exec.CommandContext(ctx, "/bin/sh", "-c", `read -r line || kill -s TERM -- "-$0"`, strconv.Itoa(leader.Pid)) //nolint:gosec // a number
	SetProcessGroup(shell)
	if _, err := shell.StdinPipe(); err == nil {
		_ = shell.Run() // It is killed when ctx ends.
	}
}
