package e2e_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/katatest"
)

// newNamedRepo makes a repository named api whose root commit has a file with this content, and a board with one issue.
func newNamedRepo(t *testing.T, parent *katatest.Repo, content string) *katatest.Repo {
	t.Helper()
	parent.WriteFile(content+"/api/README", content)
	r := parent.At(content + "/api")
	r.Git("init", "-q", "-b", "main")
	r.Git("add", ".")
	r.Git("commit", "-qm", "first")
	r.Kata("create", "issue of "+content)
	return r
}

// removeFromBoard adds a commit to the board that deletes a path, as an edit with plain git would.
func removeFromBoard(t *testing.T, r *katatest.Repo, ref, path string) {
	t.Helper()
	editor := r.With("GIT_INDEX_FILE=" + filepath.Join(katatest.TempDir(t), "index"))
	editor.Git("read-tree", ref)
	editor.Git("rm", "-rqf", "--cached", "--ignore-unmatch", path)
	r.Git("update-ref", ref, r.Git("commit-tree", "-p", ref, "-m", "edit by hand", editor.Git("write-tree")))
}

// forEachBoardAge runs a test on boards with an identity, and on boards without one, as earlier releases stored them.
func forEachBoardAge(t *testing.T, test func(t *testing.T, prepare func(*katatest.Repo))) {
	t.Run("current", func(t *testing.T) {
		t.Parallel()
		test(t, func(*katatest.Repo) {})
	})
	t.Run("without identity", func(t *testing.T) {
		t.Parallel()
		test(t, func(r *katatest.Repo) { removeFromBoard(t, r, gitstore.BoardRef, "identity") })
	})
}

func TestUnrelatedBoardsOfOneNameNeverMerge(t *testing.T) {
	t.Parallel()
	forEachBoardAge(t, func(t *testing.T, prepare func(*katatest.Repo)) {
		parent := katatest.NewDir(t)
		ours, theirs := newNamedRepo(t, parent, "ours"), newNamedRepo(t, parent, "theirs")
		prepare(ours)
		prepare(theirs)
		ourTip, theirTip := getBoardTip(ours), getBoardTip(theirs)
		bundle := filepath.Join(parent.Dir, "board.bundle")
		theirs.Git("bundle", "create", "-q", bundle, gitstore.BoardRef)

		assertExit(t, ours.Try("sync", theirs.Dir), 5, "--force")
		assertExit(t, ours.Try("sync", bundle), 5, "--force")
		ours.Git("remote", "add", "origin", theirs.Dir)
		assertExit(t, ours.Try("sync"), 5, "--force")
		assertExit(t, ours.Try("create", "another", "--sync"), 5, "--force")
		ours.Git("config", "--add", "remote.origin.fetch", "+refs/kata/*:refs/kata-remotes/origin/*")
		ours.Git("fetch", "-q")
		assertExit(t, ours.Try("list"), 0, "is not merged")
		if getBoardTip(ours) != ourTip || getBoardTip(theirs) != theirTip {
			t.Fatal("a board changed")
		}

		ours.Git("remote", "remove", "origin")
		theirs.Kata("init")
		assertContainsAll(t, ours.Kata("list", "--all"), "issue of ours", "issue of theirs")
		ours.Kata("sync", "--force", theirs.Dir)
		assertContainsAll(t, theirs.Kata("list"), "issue of ours", "issue of theirs")
	})
}

func TestRepositoriesWithEqualEmptyRootCommitsAreUnrelated(t *testing.T) {
	t.Parallel()
	parent := katatest.NewDir(t).With("GIT_AUTHOR_DATE=2020-01-01T00:00:00Z", "GIT_COMMITTER_DATE=2020-01-01T00:00:00Z")
	for _, directory := range []string{"a/api", "b/api"} {
		parent.Git("init", "-q", directory)
		parent.At(directory).Git("commit", "-q", "--allow-empty", "-m", "first")
		parent.At(directory).Kata("create", directory)
	}
	assertExit(t, parent.At("a/api").Try("sync", "../../b/api"), 5, "--force")
}

func TestBoardsStartedInClonesOfOneRepositoryMerge(t *testing.T) {
	t.Parallel()
	forEachBoardAge(t, func(t *testing.T, prepare func(*katatest.Repo)) {
		parent := katatest.NewDir(t)
		first := newNamedRepo(t, parent, "first")
		first.Git("commit", "-q", "--allow-empty", "-m", "second")
		parent.Git("clone", "-q", "--bare", first.Dir, "upstream/api.git")
		parent.Git("clone", "-q", "--bare", first.Dir, "fork/api.git")
		first.Git("remote", "add", "origin", filepath.Join(parent.Dir, "upstream/api.git"))
		parent.Git("clone", "-q", "--depth=1", "file://"+filepath.Join(parent.Dir, "upstream/api.git"), "shallow")
		parent.Git("clone", "-q", "fork/api.git", "forked")
		shallow, forked := parent.At("shallow"), parent.At("forked")
		assertExit(t, shallow.Try("create", "issue of shallow"), 0, "kata sync fetches it")
		forked.Kata("create", "issue of forked")
		for _, r := range []*katatest.Repo{first, shallow, forked} {
			prepare(r)
		}
		first.Kata("init")
		forked.Kata("init")
		if list := first.Kata("list", "--all"); strings.Contains(list, "issue of forked") {
			t.Errorf("--all lists two clones of one project:\n%s", list)
		}
		first.Kata("sync")
		shallow.Kata("sync")
		forked.Kata("sync", "../upstream/api.git")
		assertContainsAll(t, forked.Kata("list"), "issue of first", "issue of shallow", "issue of forked")
	})
}

func TestFirstSyncGoesWhereGitPushWould(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"remote.pushDefault", "branch.main.pushRemote", "branch.main.remote"} {
		r := katatest.NewRepo(t)
		upstream, fork := r.Remote(), katatest.NewRemote(t)
		r.Git("remote", "add", "fork", fork.Dir)
		r.Kata("init")
		r.Git("config", key, "fork")
		r.Kata("create", "private")
		assertExit(t, r.Try("sync"), 0, "the board is now on fork", fork.Dir)
		// The clone keeps its remote, under any name and whatever git push would do later.
		r.Git("config", key, "origin")
		r.Git("remote", "rename", "fork", "mine")
		r.Kata("create", "also private", "--sync")
		if refs := upstream.Git("for-each-ref", "refs/kata"); refs != "" || getBoardTip(fork) != getBoardTip(r) {
			t.Errorf("with %s, upstream has %q, or the fork is behind", key, refs)
		}
	}
}

func TestSyncedCloneKeepsItsRemote(t *testing.T) {
	t.Parallel()
	remote, a, b, _ := newSyncedClones(t)
	// An earlier release kept only the tracking refs.
	for _, note := range []string{"home", "tracking"} {
		b.WriteFile(".git/kata/"+note, "")
	}
	for _, r := range []*katatest.Repo{a, b} {
		r.Git("remote", "add", "fork", katatest.NewRemote(t).Dir)
		r.Git("config", "remote.pushDefault", "fork")
		for range 2 {
			r.Kata("create", "work", "--force-new", "--sync")
			if getBoardTip(remote) != getBoardTip(r) {
				t.Error("the write did not go to origin")
			}
		}
	}
}

func TestSyncStateBelongsToTheURL(t *testing.T) {
	t.Parallel()
	remote, a, _, _ := newSyncedClones(t)
	a.Git("remote", "rename", "origin", "upstream")
	assertContainsAll(t, a.Kata("status", "--json"), `"remote":"upstream"`, `"published":true`, `"unpushed":0`, `"fetched_at":"2`)
	assertContainsAll(t, a.Kata("status", "--format", "human"), "Everything is pushed to upstream", "Last fetched")
	a.Git("remote", "set-url", "upstream", katatest.NewRemote(t).Dir)
	status := a.Kata("status", "--json")
	if assertContainsAll(t, status, `"published":false`, `"unpushed":1`); strings.Contains(status, "fetched_at") {
		t.Errorf("a URL that was never fetched has a fetch time: %s", status)
	}
	assertExit(t, a.Try("sync"), 0, "the board is now on upstream")
	a.Git("remote", "set-url", "upstream", remote.Dir)
	a.Kata("sync")
	assertContainsAll(t, a.Kata("status", "--json"), `"published":true`, `"unpushed":0`)
}

func TestSyncRestoresDeletedRemoteManifest(t *testing.T) {
	t.Parallel()
	for ref, flags := range map[string][]string{gitstore.BoardRef: nil, gitstore.BoardBranch: {"--branch"}} {
		a := katatest.NewRepo(t)
		remote := a.Remote()
		a.Kata("create", "first")
		a.Kata(append([]string{"sync"}, flags...)...)
		editor := remote.Clone()
		editor.Git("fetch", "-q", "origin", ref+":refs/edited")
		removeFromBoard(t, editor, "refs/edited", "board.yaml")
		editor.Git("push", "-q", "origin", "refs/edited:"+ref)
		a.Kata("create", "second")
		assertExit(t, a.Try("sync"), 0, "this clone's replaces it")
		assertContainsAll(t, remote.Clone().Kata("list", "--sync"), "first", "second")
	}
}
