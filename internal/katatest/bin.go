package katatest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// module is found before any test can change the working directory.
var module, errNoModule = findModule()

var build = sync.OnceValue(buildBinaries)

// Bin is the directory of the real binaries, built from this source tree on the
// first call, with the race detector if the tests have it. The directory is
// .testbin in the module, which git ignores, so that test processes share one
// build and leave nothing in the temporary directory.
func Bin(t testing.TB) string {
	t.Helper()
	dir := binDir(t)
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return dir
}

func binDir(t testing.TB) string {
	t.Helper()
	if errNoModule != nil {
		t.Fatal(errNoModule)
	}
	return outputDir()
}

func outputDir() string {
	if raceEnabled() {
		return filepath.Join(module, ".testbin", "race")
	}
	return filepath.Join(module, ".testbin", "plain")
}

func raceEnabled() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func findModule() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.New("the tests must run inside kata's module")
}

// startEnv is the environment before any test changed it, which go needs to find its caches.
var startEnv = os.Environ()

func buildBinaries() error {
	dir := outputDir()
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if ignore := filepath.Join(dir, "..", ".gitignore"); !pathExists(ignore) {
		if err := os.WriteFile(ignore, []byte("*\n"), 0o644); err != nil {
			return err
		}
	}
	registerSourceDependencies()
	cmd := exec.Command("go", "build", "-buildvcs=false", fmt.Sprintf("-race=%t", raceEnabled()), "-o", dir+string(filepath.Separator), "./cmd/...")
	cmd.Dir, cmd.Env = module, startEnv
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("build the binaries: %w\n%s", err, out)
	}
	return nil
}

// registerSourceDependencies lists the source directories. "go test" sees that, and so does not
// reuse a cached result once the binaries would differ.
func registerSourceDependencies() {
	for _, name := range []string{"cmd", "internal", "go.mod"} {
		_ = filepath.WalkDir(filepath.Join(module, name), func(string, fs.DirEntry, error) error { return nil })
	}
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
