// Package katatest gives tests the real binaries, and scratch repositories that
// nothing of the machine's own configuration reaches.
package katatest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const gitConfig = `[user]
	name = Tester
	email = tester@example.com
[init]
	defaultBranch = main
[gc]
	autoDetach = false
[maintenance]
	autoDetach = false
`

// Env is an environment with a new home directory, a git identity, and only those
// of the machine's variables that programs need to run. Its PATH starts with
// the directory that Bin fills: call Bin before anything looks kata up there.
func Env(t testing.TB) []string {
	t.Helper()
	home := TempDir(t)
	if err := os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(gitConfig), 0o644); err != nil {
		t.Fatal(err)
	}
	env := []string{
		"HOME=" + home,
		"USERPROFILE=" + home,
		"XDG_CONFIG_HOME=" + filepath.Join(home, ".config"),
		"GIT_CONFIG_NOSYSTEM=1",
		"USER=tester",
		"PATH=" + binDir(t) + string(os.PathListSeparator) + os.Getenv("PATH"),
		// The race detector otherwise sleeps for a second as each process exits.
		"GORACE=atexit_sleep_ms=0",
	}
	inherited := []string{"TMPDIR", "TMP", "TEMP", "SYSTEMROOT", "COMSPEC", "PATHEXT", "GOCOVERDIR"}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); slices.Contains(inherited, strings.ToUpper(name)) {
			env = append(env, pair)
		}
	}
	return env
}

// TempDir is like t.TempDir, but its path has no symlinks, and its removal
// outlasts a detached process that is still writing there.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		for attempt := 0; attempt < 100 && os.RemoveAll(dir) != nil; attempt++ {
			time.Sleep(50 * time.Millisecond)
		}
	})
	return dir
}

// Skip skips a test that this machine cannot run, or fails it where
// KATA_TEST_NO_SKIP says that the machine should be able to.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("KATA_TEST_NO_SKIP") != "" {
		t.Fatalf("KATA_TEST_NO_SKIP is set, but %s", reason)
	}
	t.Skip(reason)
}
