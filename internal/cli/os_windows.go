package cli

import (
	"context"
	"os/exec"
	"syscall"

	"golang.org/x/sys/windows"
)

const detached = windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW

// startDetached starts a process that outlives this one and has no controlling terminal.
func startDetached(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: detached}
	return cmd.Start()
}

// startLowPriority is startDetached with a below-normal priority class.
func startLowPriority(cmd *exec.Cmd) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: detached | windows.BELOW_NORMAL_PRIORITY_CLASS}
	return cmd.Start()
}

const defaultEditor = "notepad"

// buildEditorCommand runs the user's editor, which may come with arguments.
func buildEditorCommand(ctx context.Context, editor, path string) *exec.Cmd {
	words, _ := windows.DecomposeCommandLine(editor + " " + windows.EscapeArg(path)) // Only a NUL fails, and a variable holds none.
	return exec.CommandContext(ctx, words[0], words[1:]...)
}
