// Package reliability tests the promises of docs/reliability.md, with real
// processes in real repositories.
package reliability

import (
	"encoding/json"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/katatest"
)

// jsonOutput holds the parts of kata's JSON that these tests look at.
type jsonOutput struct {
	Issue    issue
	Issues   []issue
	Comments []struct{ Body string }
	Changed  bool
	Results  []struct{ Reason string }
	Error    struct{ Code, Message string }
}

type issue struct {
	ShortID  string `json:"short_id"`
	Owner    string
	Revision int
	Metadata map[string]string
}

func decodeOutput(t *testing.T, text string) jsonOutput {
	t.Helper()
	var r jsonOutput
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		t.Errorf("%v in %q", err, text)
	}
	return r
}

// runJSON runs kata for its JSON. It reports a failure without ending the test, so any goroutine may call it.
func runJSON(t *testing.T, r *katatest.Repo, args ...string) jsonOutput {
	t.Helper()
	result := r.Try(append(args, "--json")...)
	if result.Code != 0 {
		t.Errorf("kata %s: exit %d: %s", strings.Join(args, " "), result.Code, result.Stderr)
		return jsonOutput{}
	}
	return decodeOutput(t, result.Stdout)
}

func createIssue(r *katatest.Repo, title string, args ...string) string {
	return r.Kata(append([]string{"create", title, "--quiet"}, args...)...)
}

func assertEqual[T comparable](t *testing.T, what string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s: actual %v, expected %v", what, actual, expected)
	}
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// assertUnavailable checks that a command run with --json was refused as unavailable, with a message that mentions something.
func assertUnavailable(t *testing.T, result katatest.Result, code, mention string) {
	t.Helper()
	assertEqual(t, "exit code", result.Code, 7)
	assertEqual(t, "output", result.Stdout, "")
	if e := decodeOutput(t, result.Stderr).Error; e.Code != code || !strings.Contains(e.Message, mention) {
		t.Errorf("actual %+v, expected the code %s and a mention of %s", e, code, mention)
	}
}

// assertIntegrity checks the repository with git, and the board with kata.
func assertIntegrity(r *katatest.Repo) {
	r.Fsck()
	r.Kata("doctor")
}

func getBoardTip(r *katatest.Repo) string { return r.Git("rev-parse", gitstore.BoardRef) }

// runConcurrently calls do for each i below n, all at once.
func runConcurrently(n int, do func(i int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { do(i) })
	}
	group.Wait()
}

// startCommand starts a command, and returns a function that waits for its end.
func startCommand(r *katatest.Repo, cmd *exec.Cmd) func() katatest.Result {
	done := make(chan katatest.Result, 1)
	go func() { done <- r.Run(cmd) }()
	return func() katatest.Result { return <-done }
}

// startLoop calls do again and again, until the function that it returns is called.
func startLoop(do func()) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for {
			do()
			select {
			case <-stopping:
				return
			default:
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

// assertWaitReason checks how a wait run with --json ended.
func assertWaitReason(t *testing.T, result katatest.Result, reason string) {
	t.Helper()
	if result.Code != 0 {
		t.Fatalf("wait: exit %d: %s", result.Code, result.Stderr)
	}
	if results := decodeOutput(t, result.Stdout).Results; len(results) != 1 || results[0].Reason != reason {
		t.Errorf("wait gave %v, expected the reason %s", results, reason)
	}
}

// startWait starts a wait that never polls, so that only a notification can wake it.
func startWait(r *katatest.Repo, ref string) func() katatest.Result {
	return startCommand(r, r.Command("wait", ref, "--until=attention", "--poll-interval=1h", "--timeout=5m", "--json"))
}

// runOnEveryRefFormat runs a test with git's two ways of storing refs.
func runOnEveryRefFormat(t *testing.T, test func(*testing.T, *katatest.Repo)) {
	t.Run("files", func(t *testing.T) { test(t, katatest.NewRepo(t)) })
	t.Run("reftable", func(t *testing.T) { test(t, katatest.NewRepo(t, "--ref-format=reftable")) })
}
