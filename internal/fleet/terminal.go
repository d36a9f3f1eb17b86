package fleet

import (
	"context"
	"os"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/tmux"
	"github.com/git-kata/kata/internal/sanitize"
)

func (f *Fleet) getTerminal(j *job) tmux.Terminal {
	return tmux.Terminal{Socket: j.Socket, Env: f.git.Env}
}

// findLiveTerminal is the terminal of an issue's agent, which must be running.
func (f *Fleet) findLiveTerminal(ctx context.Context, ref string) (tmux.Terminal, error) {
	j, err := f.findJob(ctx, ref)
	switch {
	case err != nil:
		return tmux.Terminal{}, err
	case j.Socket == "":
		err = failure.Conflict.New("the agent of %s has no terminal; give the run --tmux, or answer its questions with kata answer", j.formatLabel())
	case j.Result != nil || !j.isAlive():
		err = failure.Conflict.New("the agent of %s has ended; read its last screen with kata-fleet snapshot %s", j.formatLabel(), j.Ref)
	}
	return f.getTerminal(j), err
}

// maxTypedBytes is the longest text that Type takes. Terminals drop what overflows a line's buffer, which may be this small.
const maxTypedBytes = 1000

// Type enters text in an agent's terminal, without submitting it.
func (f *Fleet) Type(ctx context.Context, ref, text string) error {
	switch {
	case text == "":
		return failure.Validation.New("the text is empty; give some, or press a key with --key")
	case len(text) > maxTypedBytes || sanitize.Line(text) != text:
		return failure.Validation.New("text is one line of at most %d bytes, with no key in it; press keys with --key, and put more in a file for the agent to read", maxTypedBytes)
	}
	t, err := f.findLiveTerminal(ctx, ref)
	if err != nil {
		return err
	}
	return t.Type(ctx, text)
}

// Press presses a key in an agent's terminal.
func (f *Fleet) Press(ctx context.Context, ref, key string) error {
	if err := tmux.CheckKey(key); err != nil {
		return err
	}
	t, err := f.findLiveTerminal(ctx, ref)
	if err != nil {
		return err
	}
	return t.Press(ctx, key)
}

// Attach shows an agent's terminal in the user's own.
func (f *Fleet) Attach(ctx context.Context, ref string, own *os.File) error {
	t, err := f.findLiveTerminal(ctx, ref)
	if err != nil {
		return err
	}
	return t.Attach(ctx, own)
}

// Snapshot is what an agent's terminal shows, or last showed. For an agent without one it is the end of its log.
func (f *Fleet) Snapshot(ctx context.Context, ref string) (string, error) {
	j, err := f.findJob(ctx, ref)
	if err != nil {
		return "", err
	}
	if j.Socket != "" && j.Result == nil {
		if screen, err := f.getTerminal(j).Screen(ctx); err == nil {
			return sanitize.Block(strings.TrimRight(screen, " \n")), nil
		}
	}
	if screen, err := os.ReadFile(j.getScreenPath()); err == nil {
		return sanitize.Block(strings.TrimRight(string(screen), " \n")), nil
	}
	return j.getLog().ReadTail(50), nil
}

// Quiet is how a wait for quiet ended.
type Quiet string

// The ways.
const (
	Idle   Quiet = "idle"
	Exited Quiet = "exited"
)

// AwaitQuiet returns once an agent has written nothing for a time, counted from the call at the earliest, or has ended.
// A timeout of zero is none.
func (f *Fleet) AwaitQuiet(ctx context.Context, ref string, idle, timeout time.Duration) (Quiet, error) {
	start := time.Now()
	j, err := f.findJob(ctx, ref)
	if err != nil {
		return "", err
	}
	size, since := int64(-1), time.Now()
	for j.isAlive() {
		if info, err := os.Stat(j.getLog().Path); err == nil && info.Size() != size {
			size, since = info.Size(), time.Now()
		}
		switch {
		case time.Since(since) >= idle:
			return Idle, nil
		case timeout > 0 && time.Since(start) >= timeout:
			return "", failure.Timeout.New("timed out after %s, and the agent of %s has not been quiet for %s; run the command again to go on waiting", timeout, j.formatLabel(), idle)
		case !sleepContext(ctx, min(max(idle/10, 5*time.Millisecond), 200*time.Millisecond)):
			return "", ctx.Err()
		}
	}
	return Exited, nil
}
