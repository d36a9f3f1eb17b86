// Package tmux gives a program a terminal that others can type into and read.
//
// Each terminal is a tmux server on a socket of its own, started without the user's
// configuration. So it has exactly its starter's environment, which never appears
// on a command line, and it is gone when its program is.
package tmux

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
)

// Terminal is one server, with one pane.
type Terminal struct {
	// Socket is a name in tmux's socket directory.
	Socket string
	Env    []string
}

// Check returns what is missing if there can be no terminals here.
func Check() error {
	if _, err := exec.LookPath("tmux"); err != nil {
		return failure.Unavailable.New("--tmux needs tmux, which is not on PATH; install it, or leave the flag out")
	}
	return nil
}

func (t Terminal) buildCommand(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "tmux", append([]string{"-u", "-f", os.DevNull, "-L", t.Socket}, args...)...)
	// With TMUX set, tmux would refuse to be nested in the operator's own.
	cmd.Env = slices.DeleteFunc(slices.Clone(t.Env), func(entry string) bool { return strings.HasPrefix(entry, "TMUX=") })
	return cmd
}

func (t Terminal) runCommand(ctx context.Context, input string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := t.buildCommand(ctx, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); err != nil {
		return "", failure.Unavailable.New("tmux %s: %s", args[0], cmp.Or(strings.TrimSpace(stderr.String()), err.Error()))
	}
	return stdout.String(), nil
}

// Start runs a program, with at least one argument and without a shell, in a new terminal.
func (t Terminal) Start(ctx context.Context, log string, program ...string) error {
	t.Env = append(slices.Clone(t.Env), "KATA_FLEET_LOG="+log)
	_, err := t.runCommand(ctx, "", append([]string{"new-session", "-d", "-s", "agent", "-x", "160", "-y", "50", "--"}, program...)...)
	return err
}

// Record appends all that the terminal shows from now on to the log that Start was given.
func (t Terminal) Record(ctx context.Context) error {
	_, err := t.runCommand(ctx, "", "pipe-pane", `exec cat >>"$KATA_FLEET_LOG"`)
	return err
}

// Type enters text as it is. It goes through a buffer, since tmux gives arguments a meaning.
func (t Terminal) Type(ctx context.Context, text string) error {
	_, err := t.runCommand(ctx, text, "load-buffer", "-b", "typed", "-", ";", "paste-buffer", "-d", "-b", "typed")
	return err
}

// Press presses one key, such as Enter, Up or C-c.
func (t Terminal) Press(ctx context.Context, key string) error {
	if name, found := strings.CutSuffix(key, ";"); found {
		key = name + `\;`
	}
	_, err := t.runCommand(ctx, "", "send-keys", "--", key)
	return err
}

// CheckKey refuses a name that tmux would type out as text.
func CheckKey(key string) error {
	const named = `Enter|Escape|Tab|BTab|Space|BSpace|Up|Down|Left|Right|Home|End|PageUp|PageDown|Insert|Delete`
	if !regexp.MustCompile(`(?i)^([CMS]-)*([!-~]|F[1-9]|F1[012]|` + named + `)$`).MatchString(key) {
		return failure.Validation.New("%q is not a key; use one character, F1 to F12 or one of %s, after C- for Control or M- for Alt",
			key, strings.ReplaceAll(named, "|", ", "))
	}
	return nil
}

// Screen is the text that the terminal shows, with wrapped lines joined.
func (t Terminal) Screen(ctx context.Context) (string, error) {
	return t.runCommand(ctx, "", "capture-pane", "-p", "-J")
}

// Attach shows the terminal in the user's own, until they detach.
func (t Terminal) Attach(ctx context.Context, own *os.File) error {
	var stderr strings.Builder
	cmd := t.buildCommand(ctx, "attach-session")
	cmd.Stdin, cmd.Stdout, cmd.Stderr = own, own, &stderr
	if cmd.Run() != nil && stderr.Len() > 0 {
		return failure.Unavailable.New("tmux attach-session: %s", strings.TrimSpace(stderr.String()))
	}
	return nil
}

// Unlink removes the socket, which tmux would leave behind. The server ends with its program.
func (t Terminal) Unlink(ctx context.Context) {
	if path, err := t.runCommand(ctx, "", "display-message", "-p", "#{socket_path}"); err == nil {
		_ = os.Remove(strings.TrimSuffix(path, "\n"))
	}
}
