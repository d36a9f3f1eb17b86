package e2e_test

import (
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

// startWait starts a wait for ref and returns after its first poll, detected by also waiting for an issue that is already closed.
func startWait(t *testing.T, r *katatest.Repo, ref string, flags ...string) runningCommand {
	t.Helper()
	closed := r.Kata("create", "closed already", "-q")
	r.Kata("close", closed, "--wontfix", "-m", "It marks the first look.")
	w := startCommand(t, r.Command(append([]string{"wait", closed, ref, "--timeout", "2m"}, flags...)...))
	if line := w.readLine(); line != closed+" closed" {
		t.Fatalf("the first line is %q", line)
	}
	return w
}

func assertWaitResult(t *testing.T, w runningCommand, expectedOutput string, expectedCode int) {
	t.Helper()
	if out, code := w.waitForExit(); out != expectedOutput || code != expectedCode {
		t.Fatalf("wait printed %q and exited with %d, expected %q and %d", out, code, expectedOutput, expectedCode)
	}
}

func TestWaitWakesWithAndWithoutNotifications(t *testing.T) {
	t.Parallel()
	// With an hour between polls, only a notification can wake the first.
	for env, poll := range map[string]string{"KATA_NO_WATCH=": "1h", "KATA_NO_WATCH=1": "20ms"} {
		r := katatest.NewRepo(t).With(env)
		agent := r.Worktree("agent")
		ref := r.Kata("create", "work", "-q")
		w := startWait(t, r, ref, "--until", "stuck", "--poll-interval", poll)
		agent.Kata("show", ref)
		agent.Kata("meta", "set", ref, "work.attention", "needs-human")
		agent.Git("pack-refs", "--all", "--prune")
		agent.Kata("meta", "set", ref, "work.attention", "stuck", "work.attention_msg", "help")
		assertWaitResult(t, w, ref+" attention: stuck — help", 0)
	}
}

func TestWaitSeesAWriteDuringItsStartUp(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	for range 20 {
		ref := r.Kata("create", "work", "-q")
		w := startCommand(t, r.Command("wait", ref, "--poll-interval", "1h", "--timeout", "2m"))
		r.Kata("close", ref, "--wontfix", "-m", "It races the waiter.")
		assertWaitResult(t, w, ref+" closed", 0)
	}
}

func TestWaitSeesTransientStateBetweenPolls(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	ref := r.Kata("create", "work", "-q")
	w := startWait(t, r, ref, "--until", "attention")

	// The steps are made in a copy, and arrive here in one move of the ref.
	elsewhere := r.Clone()
	elsewhere.Git("fetch", "origin", "refs/kata/board:refs/kata/board")
	for _, pair := range [][]string{{"work.attention", "stuck"}, {"work.attention_msg", "briefly"}, {"work.attention", "ok"}, {"work.attention_msg", "fine again"}} {
		elsewhere.Kata("meta", "set", ref, pair[0], pair[1])
	}
	elsewhere.Git("push", "origin", "refs/kata/board")
	assertWaitResult(t, w, ref+" attention: stuck — briefly", 0)
}

func TestWaitEndsOnADeletionOrAReply(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	ref := r.Kata("create", "work", "-q")
	w := startWait(t, r, ref, "--until", "reply", "--as", "lead")
	r.Kata("notify", ref, "--to", "someone-else", "-m", "not this")
	r.Kata("notify", ref, "--to", "lead", "-m", "this")
	assertWaitResult(t, w, ref+" reply", 0)

	w = startWait(t, r, ref)
	r.Kata("delete", ref, "--force", "--confirm", "DELETE project#"+ref)
	if out, code := w.waitForExit(); code != 4 || strings.Contains(out, "closed") {
		t.Fatalf("wait printed %q and exited with %d", out, code)
	}
}
