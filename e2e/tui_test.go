package e2e_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/katatest"
)

// pane is an 80 by 24 terminal in a tmux server of the test's own.
type pane struct {
	t      *testing.T
	repo   *katatest.Repo
	socket string
}

func openPane(t *testing.T, r *katatest.Repo, command string) pane {
	if _, err := exec.LookPath("tmux"); err != nil {
		katatest.Skip(t, "tmux is not installed, so the terminal UI is not tested in a terminal")
	}
	katatest.Bin(t)
	p := pane{t, r, filepath.Join(katatest.TempDir(t), "s")}
	p.runTmux("-f", "/dev/null", "-u", "new-session", "-d", "-x", "80", "-y", "24", "sh", "-c", command+"; echo exit $?; cat")
	t.Cleanup(func() { _ = exec.Command("tmux", "-S", p.socket, "kill-server").Run() })
	return p
}

func (p pane) runTmux(args ...string) string {
	p.t.Helper()
	out, err := p.repo.Program("tmux", append([]string{"-S", p.socket}, args...)...).CombinedOutput()
	if err != nil {
		p.t.Fatalf("tmux %v: %v: %s", args, err, out)
	}
	return string(out)
}

func (p pane) pressKeys(keys ...string) { p.runTmux(append([]string{"send-keys"}, keys...)...) }

// waitForText waits until the screen shows all the texts.
func (p pane) waitForText(texts ...string) {
	p.t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(20 * time.Millisecond) {
		screen, all := p.runTmux("capture-pane", "-p"), true
		for _, text := range texts {
			all = all && strings.Contains(screen, text)
		}
		if all {
			return
		}
		if time.Now().After(deadline) {
			p.t.Fatalf("never saw %q on\n%s", texts, screen)
		}
	}
}

func TestTUIFollowsAgentsAndAnswersThem(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	ref := r.Kata("create", "-q", "Port the parser")
	agent := r.Worktree("agent").With("KATA_AUTHOR=agent-a")
	p := openPane(t, r, "kata tui --as reviewer")
	p.waitForText("Nothing needs you", "Port the parser")

	agent.Kata("meta", "set", ref, "work.attention", "stuck", "work.attention_msg", "no grammar \x1b[2J here")
	p.waitForText("Needs you", "stuck", `no grammar \x1b[2J here`, "Port the parser")

	agent.Kata("ask", ref, "-m", "Keep the old syntax?")
	p.waitForText("question", "Keep the old syntax?")
	p.pressKeys("a", "Yes, for a year.", "Enter")
	p.waitForText("answered " + ref)
	if actual := agent.Kata("ask", ref, "-m", "Keep the old syntax?", "--wait", "--timeout", "30s"); !strings.Contains(actual, "Yes, for a year.") {
		t.Fatalf("the agent received %q", actual)
	}

	p.pressKeys("x", "The new parser passes the suite.", "Tab", "HEAD", "Enter")
	p.waitForText("closed "+ref, "No open issues")
	if shown := r.Kata("show", ref); !strings.Contains(shown, "Closed as done by reviewer") || !strings.Contains(shown, r.Git("rev-parse", "HEAD")) {
		t.Fatalf("the issue is\n%s", shown)
	}
	p.pressKeys("q")
	p.waitForText("exit 0")
}

func TestTUIWithoutTerminalSuggestsAlternatives(t *testing.T) {
	t.Parallel()
	katatest.Bin(t)
	if actual := katatest.NewRepo(t).Try("tui"); actual.Code != 2 || !strings.Contains(actual.Stderr, "kata status") {
		t.Fatalf("%+v", actual)
	}
}

func TestTUISyncsAndShowsConflicts(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	other := r.Remote().Clone()
	ref := other.Kata("create", "-q", "Port the parser")
	other.Kata("sync")
	p := openPane(t, r, "kata tui --as reviewer")
	p.waitForText("no board yet")
	p.pressKeys("s")
	p.waitForText("received 1 event", "Port the parser")

	p.pressKeys("e", "C-u", "Port the old parser", "Enter")
	p.waitForText("edited "+ref, "1 unpushed")
	other.Kata("edit", ref, "--title", "Port the new parser")
	other.Kata("sync")
	p.pressKeys("s")
	p.waitForText("met 1 conflict", "Needs you", "Port the new parser", "lost a merge: Port the old")

	p.pressKeys("e", "Enter")
	p.waitForText("Nothing needs you")
}
