package katatest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/gofrs/flock"
)

// releasedCommit is the source of the first release.
const releasedCommit = "bd3dff4dec542c09a4f8cd8fc4bc4f605cced7e2"

// ReleasedKata returns the path of the first release's kata, which it builds once from
// this repository's history. It skips the test in a checkout without that commit.
func ReleasedKata(t testing.TB) string {
	t.Helper()
	dir := filepath.Join(filepath.Dir(binDir(t)), "released-"+releasedCommit[:7])
	if exec.Command("git", "-C", module, "cat-file", "-e", releasedCommit+"^{commit}").Run() != nil {
		Skip(t, "the repository's history lacks the released commit "+releasedCommit)
	}
	Bin(t) // It makes the parent of dir, and has git ignore it.
	if err := buildRelease(dir, t.TempDir()); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "kata")
}

func buildRelease(outputDirectory, sourceDirectory string) error {
	lock := flock.New(outputDirectory + ".lock")
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if pathExists(outputDirectory) {
		return nil
	}
	staging := outputDirectory + ".partial"
	for _, args := range [][]string{
		{"git", "clone", "--quiet", "--shared", "--no-checkout", module, "."},
		{"git", "checkout", "--quiet", "--detach", releasedCommit},
		{"go", "build", "-buildvcs=false", "-o", staging + string(filepath.Separator), "./cmd/kata"},
	} {
		cmd := exec.Command(args[0], args[1:]...)
		cmd.Dir, cmd.Env = sourceDirectory, startEnv
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("build the released kata: %s: %w\n%s", args, err, out)
		}
	}
	return os.Rename(staging, outputDirectory)
}
