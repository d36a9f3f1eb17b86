package e2e_test

import (
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

// commitWithGit commits a change to the board's files with plain git.
func commitWithGit(t *testing.T, r *katatest.Repo, change func(files *katatest.Repo)) {
	t.Helper()
	dir := katatest.TempDir(t)
	r.Git("worktree", "add", "--detach", dir, "refs/kata/board")
	files := r.At(dir)
	change(files)
	files.Git("add", "-A")
	files.Git("commit", "-m", "edit by hand")
	files.Git("update-ref", "refs/kata/board", "HEAD")
}

func TestDoctorFindsAndRepairsDamage(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	gone := r.Kata("create", "gone", "-q")
	linked := r.Kata("create", "linked", "--blocked-by", gone, "-q")
	broken, lying := r.Kata("create", "broken", "-q"), r.Kata("create", "honest", "-q")
	if actual := r.Kata("doctor"); actual != "No faults in 4 issues and 4 events." {
		t.Fatal(actual)
	}
	commitWithGit(t, r, func(files *katatest.Repo) {
		snapshot := func(ref string) string { return files.Git("ls-files", "*"+ref+"/issue.yaml") }
		files.WriteFile(snapshot(broken), "title: [unclosed")
		files.WriteFile(snapshot(lying), strings.Replace(files.Git("show", "HEAD:"+snapshot(lying)), "honest", "lying", 1))
		files.Git("rm", "-r", "*"+gone+"/*")
	})

	if actual := r.Try("list"); actual.Code != 0 || !strings.Contains(actual.Stdout, "linked") || !strings.Contains(actual.Stderr, broken+"/issue.yaml") {
		t.Errorf("list gave %+v", actual)
	}
	actual := r.Try("doctor")
	for _, expected := range []string{"snapshots: " + broken, "snapshots: " + lying, "links: " + linked} {
		if actual.Code != 1 || !strings.Contains(actual.Stdout, expected) {
			t.Errorf("expected exit 1 and %q, actual %+v", expected, actual)
		}
	}
	r.Kata("doctor", "--fix")
	if actual := r.Kata("doctor"); actual != "No faults in 3 issues and 4 events." {
		t.Error(actual)
	}
	if actual := r.Kata("list"); !strings.Contains(actual, "broken") || !strings.Contains(actual, "honest") {
		t.Error(actual)
	}
}
