package notify

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os/exec"
	"runtime"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/sanitize"
)

// commandTimeout limits one run of a command.
const commandTimeout = time.Minute

// NewCommand returns a sink that runs a shell command with the message's JSON on its standard input. Its output goes to output.
func NewCommand(commandLine string, env []string, output io.Writer) Sink {
	args := []string{"sh", "-c", commandLine}
	if runtime.GOOS == "windows" {
		args = []string{"cmd", "/c", commandLine}
	}
	return Sink{Name: "the --exec command", Send: func(ctx context.Context, message Message) error {
		return runCommand(ctx, args, env, append(slices.Clip(message.JSON), '\n'), output)
	}}
}

// windowsToastScript shows a balloon with the text of two environment variables.
const windowsToastScript = `Add-Type -AssemblyName System.Windows.Forms, System.Drawing
$icon = New-Object System.Windows.Forms.NotifyIcon -Property @{Icon = [System.Drawing.SystemIcons]::Information; Visible = $true}
$icon.ShowBalloonTip(5000, $env:KATA_TITLE, $env:KATA_BODY, 'Info'); Start-Sleep 5; $icon.Dispose()`

// maxDesktopText keeps a notification short, and within the limit on one argument.
const maxDesktopText = 500

// NewDesktop returns a sink that shows a notification through the operating system's own program.
func NewDesktop(env []string, output io.Writer) (Sink, error) {
	buildArgs := func(title, body string) []string {
		switch runtime.GOOS {
		case "darwin":
			return []string{"osascript", "-e", "on run argv", "-e", "display notification (item 2 of argv) with title (item 1 of argv)", "-e", "end run", "--", title, body}
		case "windows":
			return []string{"powershell", "-NoProfile", "-Command", windowsToastScript}
		default:
			return []string{"notify-send", "--app-name=kata", "--", title, escapeMarkup(body)}
		}
	}
	program := buildArgs("", "")[0]
	if _, err := exec.LookPath(program); err != nil {
		return Sink{}, failure.Unavailable.New("--desktop needs %s on PATH; install it (on Debian, the package libnotify-bin), or use --exec", program)
	}
	return Sink{Name: program, Send: func(ctx context.Context, message Message) error {
		title, body := sanitize.Line(message.Title), sanitize.Line(sanitize.Cut(message.Body, maxDesktopText))
		return runCommand(ctx, buildArgs(title, body), append(slices.Clip(env), "KATA_TITLE="+title, "KATA_BODY="+body), nil, output)
	}}, nil
}

func runCommand(ctx context.Context, args, env []string, input []byte, output io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = env, bytes.NewReader(input), output, output, time.Second
	if err := cmd.Run(); !errors.Is(err, exec.ErrWaitDelay) {
		return err
	}
	return nil // The command succeeded, and left a background process with its output open.
}
