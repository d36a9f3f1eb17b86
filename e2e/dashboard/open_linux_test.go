package dashboard_test

import (
	"bufio"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/git-kata/kata/internal/katatest"
)

func TestOpenKeepsTheTokenOffTheCommandLine(t *testing.T) {
	r := katatest.NewRepo(t)
	tools := filepath.Dir(r.WriteProgram("tools/xdg-open", "#!/bin/sh\necho \"$@\"\n"))
	cmd := r.With("PATH="+tools+":"+os.Getenv("PATH")).Command("ui", "--open", "--quiet")
	output, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err != nil || cmd.Start() != nil {
		t.Fatal("kata ui did not start:", err)
	}
	lines := bufio.NewScanner(output)
	next := func() string {
		lines.Scan()
		return lines.Text()
	}
	home, opened := next(), strings.TrimPrefix(next(), "file://")
	if info, err := os.Stat(opened); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(opened, filepath.Base(home)) {
		t.Fatalf("the browser was given %q: %v, %v", opened, info, err)
	}
	b := startBrowser(t, home)
	b.runActions(chromedp.Navigate("file://" + opened))
	b.waitForPage("")

	_ = cmd.Process.Signal(os.Interrupt)
	_ = cmd.Wait()
	if _, err := os.Stat(opened); err == nil {
		t.Error("the file with the token is still there")
	}
}
