//go:build unix

package e2e_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

// makeGitDirReadOnly makes the git directory read-only, and returns a way to run kata as a user who is bound by that.
func makeGitDirReadOnly(t *testing.T, r *katatest.Repo) func(args ...string) katatest.Result {
	t.Helper()
	setModes := func(change func(fs.FileMode) fs.FileMode) {
		err := filepath.Walk(filepath.Join(r.Dir, ".git"), func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			return os.Chmod(path, change(info.Mode()))
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	setModes(func(m fs.FileMode) fs.FileMode { return m &^ 0o222 })
	t.Cleanup(func() { setModes(func(m fs.FileMode) fs.FileMode { return m | 0o200 }) })
	if os.Getuid() != 0 {
		return r.Try
	}

	// File modes do not restrict root, so the test's directories and a copy of kata are assigned to another user.
	const nobody = 65534
	parentDirectory := filepath.Dir(katatest.TempDir(t))
	binary := filepath.Join(parentDirectory, "kata")
	for _, cmd := range []*exec.Cmd{r.Program("cp", r.Command().Path, binary), r.Program("chown", "-R", "65534", parentDirectory)} {
		if actual := r.Run(cmd); actual.Code != 0 {
			katatest.Skip(t, "cannot act as another user: "+actual.Stderr)
		}
	}
	return func(args ...string) katatest.Result {
		cmd := r.Program(binary, args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return r.Run(cmd)
	}
}

func TestReadOnlyGitDirectoryAllowsReadsAndExplainsWrites(t *testing.T) {
	r, ref := newRepoWithIssue(t)
	r.Kata("meta", "set", ref, "work.attention", "stuck", "work.attention_msg", "need a decision")
	setting := `sandbox_workspace_write.writable_roots = ["` + filepath.Join(r.Dir, ".git") + `"]`
	if actual := r.Try("init", "--with-codex-hooks"); !strings.Contains(actual.Stderr, setting) {
		t.Errorf("init does not give the setting: %+v", actual)
	}
	if err := os.RemoveAll(filepath.Join(r.Dir, ".git", "kata")); err != nil {
		t.Fatal(err)
	}
	kata := makeGitDirReadOnly(t, r)

	for _, read := range []string{"list", "ready", "show " + ref, "wait --until stuck " + ref} {
		if actual := kata(strings.Fields(read)...); actual.Code != 0 || !strings.Contains(actual.Stdout, ref) {
			t.Errorf("%s: %+v", read, actual)
		}
	}
	for _, write := range []string{"create another", "claim " + ref} {
		if actual := kata(strings.Fields(write)...); actual.Code != 7 || actual.Stdout != "" || !strings.Contains(actual.Stderr, setting) {
			t.Errorf("%s: %+v", write, actual)
		}
	}
	if actual := kata("attention-hook", "start"); actual != (katatest.Result{}) {
		t.Errorf("the hook: %+v", actual)
	}
	if actual := kata("meta", "get", ref, "work.attention"); actual.Stdout != "stuck\n" {
		t.Errorf("attention: %+v", actual)
	}
}
