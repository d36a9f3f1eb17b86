package progress_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/agentlog"
	"github.com/git-kata/kata/internal/fleet/progress"
)

func TestSummaryFitsTerminalAndIsErased(t *testing.T) {
	log := filepath.Join(t.TempDir(), "log")
	if err := os.WriteFile(log, []byte("first\n\x1b]0;title\a\x1b[1m10%\r90% 日本語 of a very long line indeed\r\n\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	s := &progress.Screen{Out: &out, Size: func() (int, int) { return 40, 6 }}
	sum := &progress.Summary{Title: "a\x1b[2Jb", Since: time.Now(), Parts: []progress.Part{{Label: "done", Count: 1}, {Label: "working", Count: 9}}}
	for range 9 {
		sum.Rows = append(sum.Rows, progress.Row{Name: "lexer", Since: time.Now(), Log: agentlog.Log{Path: log}})
	}
	s.Show(sum)
	shown := ansi.Strip(out.String())
	lines := strings.Split(strings.TrimSuffix(shown, "\n"), "\n")
	for _, line := range lines {
		if ansi.StringWidth(line) >= 40 {
			t.Errorf("%q would wrap", line)
		}
	}
	if len(lines) != 5 || !strings.Contains(shown, "1/10 done") || !strings.Contains(shown, "90% 日本語") || !strings.Contains(shown, "and 7 more") {
		t.Errorf("the summary is:\n%s", shown)
	}
	out.Reset()
	if s.Show(nil); out.String() != "\r"+ansi.CursorUp(5)+ansi.EraseScreenBelow {
		t.Errorf("it was erased with %q", out.String())
	}
}

func TestNonTerminalOutputIsPlainLines(t *testing.T) {
	var out strings.Builder
	s := &progress.Screen{Out: &out}
	s.Show(&progress.Summary{Title: "plan"})
	s.Animate()()
	s.Printf(progress.Bad, "asks: %s", "one\x1b[2J\nlexer: accepted")
	if expected := "asks: one\\x1b[2J\n    lexer: accepted\n"; out.String() != expected {
		t.Errorf("actual %q, expected %q", out.String(), expected)
	}
}
