//go:build !windows

package cli

import (
	"context"
	"os/exec"
	"syscall"
)

// startDetached starts a process that outlives this one and has no controlling terminal.
func startDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	return cmd.Start()
}

// startLowPriority starts a process that outlives this one, at nice 15. It stays in this session, because Linux's
// autogroup scheduler compares nice values only within one.
func startLowPriority(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	err := cmd.Start()
	if err == nil {
		_ = syscall.Setpriority(syscall.PRIO_PGRP, cmd.Process.Pid, 15)
	}
	return err
}

const defaultEditor = "vi"

// buildEditorCommand runs the user's editor as git does: it is a shell command, and the path is an argument.
func buildEditorCommand(ctx context.Context, editor, path string) *exec.Cmd {
	return exec.CommandContext(ctx, "sh", "-c", editor+` "$@"`, editor, path)
}
