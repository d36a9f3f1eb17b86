//go:build !windows

package e2e_test

import (
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/rivo/uniseg"

	"github.com/git-kata/kata/internal/katatest"
)

// runInTerminal runs kata in a 60-column terminal, with typed as pending input.
func runInTerminal(t *testing.T, r *katatest.Repo, typed string, args ...string) string {
	t.Helper()
	cmd := r.With("TERM=xterm").Command(args...)
	tty, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 60, Rows: 24})
	if err != nil {
		t.Fatal(err)
	}
	defer tty.Close()
	if _, err := tty.WriteString(typed); err != nil {
		t.Fatal(err)
	}
	screen, _ := io.ReadAll(tty) // The read fails once the command has ended.
	if err := cmd.Wait(); err != nil {
		t.Fatalf("%v: %s", err, screen)
	}
	return strings.ReplaceAll(string(screen), "\r\n", "\n")
}

func TestTerminalOutputHasColorAndFitsWidth(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	r.Kata("create", strings.Repeat("世界", 40)+"\u009b", "--owner", "agent-a", "--label", "a-rather-long-label", "--meta", "work.attention=stuck")
	if screen := runInTerminal(t, r, "", "list"); !strings.Contains(screen, "\x1b[1;31mstuck\x1b[0m") {
		t.Errorf("no colour in %q", screen)
	}
	screen := runInTerminal(t, r.With("NO_COLOR=1"), "", "list")
	if strings.Contains(screen, "\x1b") || uniseg.StringWidth(screen) > 60 || !strings.Contains(screen, "…") {
		t.Errorf("actual %q", screen)
	}
	// JSON means the same there, with its control characters escaped.
	if screen, pipe := runInTerminal(t, r, "", "list", "--json"), r.Kata("list", "--json"); screen != strings.ReplaceAll(pipe, "\u009b", `\u009b`)+"\n" {
		t.Errorf("a terminal received %q, and a pipe %q", screen, pipe)
	}
}

func TestTerminalPromptsForMissingInput(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	ref := r.Kata("create", "work", "-q")
	runInTerminal(t, r, "\nok\nThe parser is ported.\nHEAD\n", "close", ref)
	if actual := r.Kata("show", ref); !strings.Contains(actual, "The parser is ported.\n  commit "+r.Git("rev-parse", "HEAD")) {
		t.Error(actual)
	}
	runInTerminal(t, r, "DELETE project#"+ref+"\n", "delete", ref, "--force")
	if actual := r.Try("show", ref); actual.Code != 4 {
		t.Errorf("the issue is still there: %+v", actual)
	}
}
