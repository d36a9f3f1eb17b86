//go:build unix

package reliability

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

func TestFullDiskIsReportedAndCorruptsNothing(t *testing.T) {
	t.Parallel()
	runOnEveryRefFormat(t, func(t *testing.T, r *katatest.Repo) {
		ref := createIssue(r, "shared")
		before := getBoardTip(r)
		// A limit on the size of files fails a write part-way, as a full disk does.
		limited := func(blocks int, args ...string) katatest.Result {
			script := fmt.Sprintf(`ulimit -f %d && exec kata --json "$@"`, blocks)
			return r.Run(r.Program("sh", append([]string{"-c", script, "sh"}, args...)...))
		}
		// The body is noise, so that it passes the limit whether or not it is compressed.
		noise := make([]byte, 8<<10)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		for blocks := range 3 {
			assertUnavailable(t, limited(blocks, "comment", ref, "--body", hex.EncodeToString(noise)), "disk_full", "free some space")
		}
		requireNoError(t, os.RemoveAll(r.At(".git/kata").Dir))
		assertEqual(t, "issues listed with no room for a cache", len(decodeOutput(t, limited(0, "list").Stdout).Issues), 1)
		assertEqual(t, "the board", getBoardTip(r), before)
		leftovers, err := filepath.Glob(r.At(".git/*/tmp_*").Dir)
		requireNoError(t, err)
		assertEqual(t, "leftovers", fmt.Sprint(leftovers), "[]")
		r.Kata("comment", ref, "--body=with room again")
		assertIntegrity(r)
	})
}

func TestAClosedPipeEndsACommandQuietly(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	ref := createIssue(r, "shared")
	for _, args := range [][]string{{"list"}, {"show", ref, "--json"}, {"events", "--tail"}, {"comment", ref, "--body=unheard"}} {
		syscall.ForkLock.RLock() // Another test's fork would keep the reader open.
		reader, writer, err := os.Pipe()
		err = errors.Join(err, reader.Close())
		syscall.ForkLock.RUnlock()
		requireNoError(t, err)
		var stderr strings.Builder
		cmd := r.Command(args...)
		cmd.Stdout, cmd.Stderr = writer, &stderr
		requireNoError(t, cmd.Start())
		requireNoError(t, writer.Close())
		_ = cmd.Wait()
		assertEqual(t, args[0]+": stderr", stderr.String(), "")
		if status := cmd.ProcessState.Sys().(syscall.WaitStatus); status.ExitStatus() != 0 && status.Signal() != syscall.SIGPIPE {
			t.Errorf("%s ended with %v", args[0], cmd.ProcessState)
		}
	}
	assertEqual(t, "comments", len(runJSON(t, r, "show", ref).Comments), 1)
	assertIntegrity(r)
}

// user runs kata without root's right to write everywhere.
type user struct {
	repo *katatest.Repo
	kata string
	// id is nil when the tests are not run by root.
	id *syscall.Credential
}

// newUnprivilegedUser is the one who runs the tests or, instead of root, one with this
// uid, who is given access to the repository and to a copy of kata.
func newUnprivilegedUser(t *testing.T, r *katatest.Repo, uid uint32) user {
	u := user{repo: r, kata: filepath.Join(katatest.Bin(t), "kata")}
	if os.Geteuid() != 0 {
		return u
	}
	home := katatest.TempDir(t)
	program, err := os.ReadFile(u.kata)
	requireNoError(t, err)
	u = user{repo: r.With("HOME="+home, "XDG_CONFIG_HOME="+home), kata: filepath.Join(home, "kata"), id: &syscall.Credential{Uid: uid, Gid: sharedGroup}}
	r.WriteProgram(u.kata, string(program))
	requireNoError(t, os.Chmod(filepath.Dir(home), 0o755))
	u.repo.Git("config", "--global", "safe.directory", r.Dir)
	return u
}

const sharedGroup = 60000

func (u user) newCommand(args ...string) *exec.Cmd {
	cmd := u.repo.Program(u.kata, append(args, "--json")...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: u.id}
	return cmd
}

func (u user) runKata(args ...string) katatest.Result { return u.repo.Run(u.newCommand(args...)) }

// setWritable gives or takes the owner's right to write, throughout a directory.
func setWritable(t *testing.T, dir string, writable bool) {
	requireNoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if writable {
			return os.Chmod(path, info.Mode()|0o200)
		}
		return os.Chmod(path, info.Mode()&^0o222)
	}))
}

func TestAReadOnlyRepositoryCanBeReadAndRefusesWrites(t *testing.T) {
	t.Parallel()
	runOnEveryRefFormat(t, func(t *testing.T, r *katatest.Repo) {
		ref := createIssue(r, "shared")
		before, gitDir, u := getBoardTip(r), r.At(".git").Dir, newUnprivilegedUser(t, r, 60001)
		requireNoError(t, os.RemoveAll(filepath.Join(gitDir, "kata")))
		setWritable(t, gitDir, false)
		defer setWritable(t, gitDir, true)

		assertEqual(t, "issues", len(decodeOutput(t, u.runKata("list").Stdout).Issues), 1)
		assertEqual(t, "shown", decodeOutput(t, u.runKata("show", ref).Stdout).Issue.ShortID, ref)
		assertEqual(t, "a wait's exit code", u.runKata("wait", ref, "--timeout=10ms").Code, 8)
		assertUnavailable(t, u.runKata("create", "another"), "read_only", "writable_roots")
		assertUnavailable(t, u.runKata("claim", ref), "read_only", gitDir)
		assertEqual(t, "the board", getBoardTip(r), before)

		wait := startCommand(r, u.newCommand("wait", ref, "--until=stuck", "--timeout=5m"))
		setWritable(t, gitDir, true)
		r.Kata("meta", "set", ref, "work.attention", "stuck", "work.attention_msg", "look")
		assertWaitReason(t, wait(), "attention")
	})
}

func TestTwoUsersWriteToASharedRepository(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can act as two users")
	}
	r := katatest.NewRepo(t, "--shared=group")
	assertEqual(t, "chgrp", r.Run(r.Program("chgrp", "-R", fmt.Sprint(sharedGroup), ".git")).Code, 0)
	users := []user{newUnprivilegedUser(t, r, 60001), newUnprivilegedUser(t, r, 60002)}
	for i := range 8 {
		for _, args := range [][]string{{"create", fmt.Sprint("issue ", i)}, {"list"}, {"job", "upkeep"}}[:2+i/6] {
			result := users[i%2].runKata(args...)
			assertEqual(t, args[0]+": "+result.Stderr, result.Code, 0)
		}
	}
	assertEqual(t, "issues", len(runJSON(t, r, "list").Issues), 8)
	assertIntegrity(r)
}
