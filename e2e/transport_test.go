//go:build unix

package e2e_test

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/katatest"
)

// writeScript writes an executable shell script below the repository, and returns its path.
func writeScript(r *katatest.Repo, name, body string) string {
	return r.WriteProgram(name, "#!/bin/sh\n"+body+"\n")
}

// serveHTTP offers a remote over HTTP on loopback, behind a handler of the test's, and returns its URL.
func serveHTTP(t *testing.T, remote *katatest.Repo, handle func(w http.ResponseWriter, r *http.Request, git http.Handler)) string {
	t.Helper()
	path, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	env := append([]string{"GIT_PROJECT_ROOT=" + filepath.Dir(remote.Dir), "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=agent-a"}, remote.Env...)
	git := &cgi.Handler{Path: path, Args: []string{"http-backend"}, Env: env}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { handle(w, r, git) }))
	t.Cleanup(server.Close)
	return server.URL + "/" + filepath.Base(remote.Dir)
}

func TestSyncOverHTTPUsesGitsHelpersAndRewrites(t *testing.T) {
	t.Parallel()
	remote, a, b, ref := newSyncedClones(t)
	url := serveHTTP(t, remote, func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if _, password, _ := r.BasicAuth(); password != "right-secret" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		git.ServeHTTP(w, r)
	})
	a.Git("config", "--global", "url."+url+".insteadOf", "short:")
	a.Git("config", "remote.origin.url", "short:")
	a.Kata("comment", ref, "-m", "over http")
	assertExit(t, a.Try("sync"), 7, "terminal prompts disabled", "2 events not yet pushed") // This URL is not known to have any.
	for _, user := range []string{"agent-a:wrong-secret@", "wrong-secret@"} {
		actual := a.Try("sync", strings.Replace(url, "://", "://"+user, 1))
		if assertExit(t, actual, 7, url); strings.Contains(actual.Stdout+actual.Stderr, "secret") {
			t.Errorf("the credential is printed: %s", actual.Stderr)
		}
	}
	for _, password := range []string{"un/escaped-secret", "spaced secret"} {
		actual := a.Try("sync", strings.Replace(url, "://", "://:"+password+"@", 1))
		if assertExit(t, actual, 7, url); strings.Contains(actual.Stderr, "secret") {
			t.Errorf("the credential is printed: %s", actual.Stderr)
		}
	}
	a.Git("config", "credential.helper", writeScript(a, "helper", "echo username=agent-a; echo password=right-secret"))
	a.Kata("sync")
	assertContainsAll(t, b.Kata("show", ref, "--sync"), "over http")

	for i, setting := range []func(to string){
		func(to string) { a.Git("config", "--global", "url."+to+".pushInsteadOf", "short:") },
		func(to string) { a.Git("config", "remote.origin.pushurl", to) },
	} {
		elsewhere := katatest.NewRemote(t)
		setting(elsewhere.Dir)
		a.Kata("comment", ref, "-m", fmt.Sprint("elsewhere ", i))
		a.Kata("sync")
		if actual := a.Try("sync"); getBoardTip(elsewhere) != getBoardTip(a) || getBoardTip(remote) == getBoardTip(a) || actual.Code != 0 || actual.Stderr != "" {
			t.Errorf("setting %d: the push did not go where git would send it, or a second sync complains: %s", i, actual.Stderr)
		}
	}
}

func TestInitAdoptsBoardFromAuthenticatedRemote(t *testing.T) {
	t.Parallel()
	remote, a, _, _ := newSyncedClones(t)
	a.Kata("init", "--project", "renamed", "--replace", "--sync")
	url := serveHTTP(t, remote, func(w http.ResponseWriter, r *http.Request, git http.Handler) { git.ServeHTTP(w, r) })
	apart := remote.Clone()
	apart.Kata("create", "begun apart")
	apart.Git("config", "kata.remote", strings.Replace(url, "://", "://agent-a:secret@", 1))
	assertExit(t, apart.Try("sync"), 0, "now named renamed")
}

func TestSyncOverSSHUsesGitsCommand(t *testing.T) {
	t.Parallel()
	remote, a, b, ref := newSyncedClones(t)
	calls := a.At("calls").Dir
	a.Git("config", "ssh.variant", "simple")
	a.Git("config", "core.sshCommand", writeScript(a, "ssh-stub", fmt.Sprintf(`echo "$*" >>'%s'; exec sh -c "git ${2#git-}"`, calls)))
	a.Git("config", "remote.origin.url", "work-alias:"+remote.Dir)
	a.Kata("comment", ref, "-m", "over ssh")
	a.Kata("sync")
	assertContainsAll(t, b.Kata("show", ref, "--sync"), "over ssh")
	log, _ := os.ReadFile(calls)
	assertContainsAll(t, string(log), "work-alias git-upload-pack", "work-alias git-receive-pack")
}

func TestStalledRemoteTimesOutWithoutBlockingOtherCommands(t *testing.T) {
	t.Parallel()
	remote, a, _, ref := newSyncedClones(t)
	var asked atomic.Bool
	a.Git("config", "remote.origin.url", serveHTTP(t, remote, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		asked.Store(true)
		<-r.Context().Done()
	}))
	a.Git("config", "kata.timeout", "1h")
	stalled := a.Command("wait", ref, "--sync", "--timeout=3s")
	ended := make(chan katatest.Result, 1)
	go func() { ended <- a.Run(stalled) }()
	waitUntil(t, "git asks, or is too late to", func() bool { return asked.Load() || len(ended) > 0 })
	a.Kata("comment", ref, "-m", "meanwhile")
	a.With("KATA_REF="+ref).Kata("attention-hook", "start", "--sync")
	assertContainsAll(t, a.Kata("show", ref), "meanwhile", "work.attention")
	assertExit(t, <-ended, 8, "timed out")

	a.Git("config", "kata.timeout", "0.5")
	assertExit(t, a.Try("sync"), 7, "no progress for 500ms", "3 events not yet pushed")
	assertExit(t, a.Try("claim", ref, "--sync"), 7, "the change was not made")
	assertExit(t, a.Try("show", ref, "--sync"), 7, "cannot fetch")
	a.Git("config", "kata.timeout", "soon")
	assertExit(t, a.Try("sync"), 3, "kata.timeout")
}

func TestKillingSyncTerminatesItsGitProcess(t *testing.T) {
	t.Parallel()
	remote, a, _, _ := newSyncedClones(t)
	var asked, hungUp atomic.Bool
	a.Git("config", "remote.origin.url", serveHTTP(t, remote, func(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
		asked.Store(true)
		select {
		case <-r.Context().Done():
			hungUp.Store(true)
		case <-t.Context().Done():
		}
	}))
	a.Git("config", "kata.timeout", "1h")
	sync := a.Command("sync")
	if err := sync.Start(); err != nil {
		t.Fatal(err)
	}
	waitUntil(t, "git asks", asked.Load)
	time.Sleep(3 * time.Second) // Only a git that is slow is guarded.
	_ = sync.Process.Kill()
	_ = sync.Wait()
	waitUntil(t, "git hangs up", hungUp.Load)
}

func TestASlowSyncShowsProgressAtATerminal(t *testing.T) {
	t.Parallel()
	_, a, _, _ := newSyncedClones(t)
	a.Git("config", "remote.origin.uploadpack", "sleep 2; git upload-pack")
	assertContainsAll(t, runInTerminal(t, a, "", "sync"), "origin: waiting for an answer", "\r\x1b[Knothing new")
}

func TestPushWithLostResponseIsVerified(t *testing.T) {
	t.Parallel()
	remote, a, b, ref := newSyncedClones(t)
	other := a.Kata("create", "other", "-q", "--sync")
	var dieAfterPush, dead atomic.Bool
	a.Git("config", "remote.origin.url", serveHTTP(t, remote, func(w http.ResponseWriter, r *http.Request, git http.Handler) {
		if !dead.Load() && !strings.HasSuffix(r.URL.Path, "git-receive-pack") {
			git.ServeHTTP(w, r)
			return
		}
		if !dead.Swap(dieAfterPush.Load()) {
			git.ServeHTTP(httptest.NewRecorder(), r)
		}
		dead.Store(dieAfterPush.Load())
		w.WriteHeader(http.StatusBadGateway)
	}))
	assertContainsAll(t, a.Kata("claim", ref, "--sync", "--as=agent-a", "--json"), `"changed":true`)
	if getBoardTip(a) != getBoardTip(remote) {
		t.Error("the claim is not on both boards")
	}

	dieAfterPush.Store(true)
	before := getBoardTip(a)
	assertExit(t, a.Try("claim", other, "--sync", "--as=agent-a", "--json"), 7, "outcome_unknown", "Nothing was written here")
	if getBoardTip(a) != before {
		t.Error("a claim in doubt was written")
	}
	assertExit(t, b.Try("claim", other, "--sync", "--as=agent-b"), 5, "claimed by agent-a")
}

func TestFailedFetchesLeaveNoTemporaryFiles(t *testing.T) {
	t.Parallel()
	remote, a, b, _ := newSyncedClones(t)
	var beads strings.Builder
	for i := range 600 {
		fmt.Fprintf(&beads, `{"id": "bd-%d", "title": %q, "status": "open", "created_at": "2020-01-01T00:00:00Z"}`+"\n", i, rand.Text())
	}
	assertExit(t, runWithStdin(a, beads.String(), "import", "-", "--sync"), 0)
	// The first failure comes in the middle of a pack, and the rest at the start.
	b.Git("config", "remote.origin.uploadpack", writeScript(b, "cut", `git upload-pack "$@" | dd bs=1 count=140000 2>/dev/null`))
	b.Git("config", "kata.timeout", "10s")
	before := b.Git("count-objects", "-v")
	for range 50 {
		assertExit(t, b.Try("sync"), 7)
		b.Git("config", "remote.origin.url", remote.Dir+"-gone")
	}
	if after := b.Git("count-objects", "-v"); after != before {
		t.Errorf("the objects went from\n%s\nto\n%s", before, after)
	}
}

func TestStaleFetchLockIsRemovedAutomatically(t *testing.T) {
	t.Parallel()
	remote, a, b, ref := newSyncedClones(t)
	// Git's error contains the lock's path, which must not be mistaken for that of an incomplete worktree.
	b.Git("clone", "--quiet", remote.Dir, "worktrees/clone")
	b = b.At("worktrees/clone")
	b.Kata("sync")
	a.Kata("comment", ref, "-m", "new comment", "--sync")
	b.WriteFile(".git/refs/kata-remotes/origin/board.lock", "")
	b.Kata("sync")
	if getBoardTip(b) != getBoardTip(a) {
		t.Error("the clones differ")
	}
}
