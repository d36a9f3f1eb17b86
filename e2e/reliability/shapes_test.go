package reliability

import (
	"os"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/katatest"
)

// repositoryLayout makes a kind of repository out of a remote, and returns directories that must share one board.
type repositoryLayout struct {
	name string
	// init holds the arguments that the remote's history is started with.
	init  []string
	build func(t *testing.T, remote *katatest.Repo) []*katatest.Repo
}

type repositories = []*katatest.Repo

func withWorktree(r *katatest.Repo) repositories { return repositories{r, r.Worktree("agent")} }

func cloneWith(args ...string) func(*testing.T, *katatest.Repo) repositories {
	return func(_ *testing.T, remote *katatest.Repo) repositories { return withWorktree(remote.Clone(args...)) }
}

// cloneAndRun is a clone in which git has then run.
func cloneAndRun(args ...string) func(*testing.T, *katatest.Repo) repositories {
	return func(_ *testing.T, remote *katatest.Repo) repositories {
		r := remote.Clone()
		r.Git(args...)
		return withWorktree(r)
	}
}

func listLayouts() []repositoryLayout {
	return []repositoryLayout{
		{name: "plain", build: cloneWith()},
		{name: "shallow", build: cloneWith("--no-local", "--depth=1")},
		{name: "partial", build: cloneWith("--no-local", "--filter=blob:none")},
		{name: "treeless", build: cloneWith("--no-local", "--filter=tree:0")},
		{name: "alternates", build: cloneWith("--shared")},
		{name: "shared", build: cloneWith("--config=core.sharedRepository=group")},
		{name: "sparse", build: cloneAndRun("sparse-checkout", "set", "docs")},
		{name: "worktree config", build: cloneAndRun("config", "extensions.worktreeConfig", "true")},
		{name: "sha256", init: []string{"--object-format=sha256"}, build: cloneWith()},
		{name: "reftable", init: []string{"--ref-format=reftable"}, build: cloneWith("--ref-format=reftable")},
		{name: "reftable and sha256", init: []string{"--ref-format=reftable", "--object-format=sha256"}, build: cloneWith("--ref-format=reftable")},
		{name: "unknown extension", build: cloneAndRun("config", "extensions.unheardOf", "true")},
		{name: "relative worktrees", build: buildRelativeWorktrees},
		{name: "bare with worktrees", build: buildBareWithWorktrees},
		{name: "submodule", build: buildSubmodule},
		{name: "nested", build: buildNested},
		{name: "maintained", build: buildMaintained},
		{name: "no commits", build: buildWithoutCommits},
		{name: "spaces and accents", build: buildNonASCIIPath},
		{name: "GIT_DIR", build: func(t *testing.T, remote *katatest.Repo) repositories {
			r := remote.Clone()
			return repositories{katatest.NewDir(t).With("GIT_DIR=" + r.At(".git").Dir), r}
		}},
	}
}

func buildRelativeWorktrees(t *testing.T, remote *katatest.Repo) repositories {
	r := remote.Clone()
	if r.Run(r.Program("git", "worktree", "add", "--relative-paths", "../agent")).Code != 0 {
		katatest.Skip(t, "this git is too old for relative worktrees")
	}
	return repositories{r, r.At("../agent")}
}

func buildBareWithWorktrees(t *testing.T, remote *katatest.Repo) repositories {
	r := katatest.NewDir(t)
	r.Git("clone", "--quiet", "--bare", remote.Dir, ".bare")
	r.WriteFile(".git", "gitdir: ./.bare\n")
	r.Git("worktree", "add", "--quiet", "one")
	r.Git("worktree", "add", "--quiet", "two")
	return repositories{r.At("one"), r.At("two"), r.At(".bare"), r}
}

func buildSubmodule(t *testing.T, remote *katatest.Repo) repositories {
	outer := newOuterRepository(t)
	outer.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", remote.Dir, "module")
	return withWorktree(outer.At("module"))
}

func buildNested(t *testing.T, remote *katatest.Repo) repositories {
	outer := newOuterRepository(t)
	outer.Git("clone", "--quiet", remote.Dir, "inner")
	return repositories{outer.At("inner"), outer.At("inner/docs")}
}

// newOuterRepository is a repository with a board of its own, which must stay as it is.
func newOuterRepository(t *testing.T) *katatest.Repo {
	r := katatest.NewRepo(t)
	createIssue(r, "another project's issue")
	path := r.At(".git/" + gitstore.BoardRef).Dir
	before := getBoardTip(r)
	t.Cleanup(func() {
		after, err := os.ReadFile(path)
		requireNoError(t, err)
		assertEqual(t, "the outer board", strings.TrimSpace(string(after)), before)
	})
	return r
}

func buildMaintained(_ *testing.T, remote *katatest.Repo) repositories {
	r := remote.Clone()
	r.Kata("close", createIssue(r, "earlier work"), "--done", "--message=Finished before maintenance ran.", "--commit=HEAD")
	for range 2 {
		r.Git("maintenance", "run", "--quiet", "--task=loose-objects")
		r.Git("maintenance", "run", "--quiet", "--task=incremental-repack", "--task=commit-graph", "--task=pack-refs")
	}
	return withWorktree(r)
}

func buildWithoutCommits(t *testing.T, remote *katatest.Repo) repositories {
	r := katatest.NewDir(t)
	r.Git("init", "--quiet")
	r.Git("remote", "add", "origin", remote.Dir)
	return repositories{r, r.At(".git")}
}

func buildNonASCIIPath(t *testing.T, remote *katatest.Repo) repositories {
	dir := katatest.NewDir(t)
	dir.Git("clone", "--quiet", remote.Dir, "mon café 日本")
	r := dir.At("mon café 日本")
	if os.Symlink(r.At("docs").Dir, dir.At("link").Dir) != nil {
		return withWorktree(r)
	}
	return append(withWorktree(r), dir.At("link"))
}

func newRemote(t *testing.T, init ...string) *katatest.Repo {
	source := katatest.NewRepo(t, init...)
	source.WriteFile("docs/guide.md", "Text\n")
	source.Git("add", ".")
	source.Git("commit", "--quiet", "--message=Add a guide")
	remote := source.Remote()
	remote.Git("config", "uploadpack.allowFilter", "true")
	return remote
}

func TestWorkflowRunsInEveryRepositoryLayout(t *testing.T) {
	for _, layout := range listLayouts() {
		t.Run(layout.name, func(t *testing.T) {
			t.Parallel()
			remote := newRemote(t, layout.init...)
			runWorkflow(t, remote, layout.build(t, remote))
		})
	}
}

// runWorkflow launches, signals, waits and closes, and then trades the board with another clone.
func runWorkflow(t *testing.T, remote *katatest.Repo, repos repositories) {
	coordinator, agent := repos[0], repos[1]
	status := func() string { return coordinator.Git("status", "--porcelain=v2", "--branch", "--ignored") }
	before := status()
	ref := createIssue(coordinator, "implement widget export", "--meta=work.branch=agent", "--idempotency-key=launch")
	wait := startWait(coordinator, ref)
	agent.Kata("meta", "set", ref, "work.attention", "ok")
	agent.Kata("meta", "set", ref, "work.attention", "stuck", "work.attention_msg", "need a decision")
	assertWaitReason(t, wait(), "attention")
	for _, repo := range repos {
		assertEqual(t, "stuck, seen from "+repo.Dir, len(runJSON(t, repo, "list", "--meta=work.attention=stuck").Issues), 1)
		common := repo.Git("rev-parse", "--path-format=absolute", "--git-common-dir")
		assertEqual(t, "the board that git sees", getBoardTip(remote.At(common)), getBoardTip(coordinator))
	}
	coordinator.Kata("close", ref, "--done", "--message=Merged widget export; its tests pass.", "--test=go test ./...")
	assertWaitReason(t, startWait(agent, ref)(), "closed")
	coordinator.Kata("job", "upkeep")

	coordinator.Kata("sync")
	other := remote.Clone()
	other.Kata("sync")
	for i, repo := range repos {
		other.Kata("comment", ref, "--body=from the other clone")
		other.Kata("sync")
		repo.Kata("comment", ref, "--body=from here")
		repo.Kata("sync")
		assertEqual(t, "comments after a sync from "+repo.Dir, len(runJSON(t, repo, "show", ref).Comments), 2*(i+1))
	}
	assertEqual(t, "the remote's board", getBoardTip(remote), getBoardTip(coordinator))
	assertEqual(t, "git status", status(), before)
	assertIntegrity(coordinator)
	remote.Fsck()
}

func TestWorkflowRunsInsideGitHooks(t *testing.T) {
	t.Parallel()
	const script = `#!/bin/sh -e
ref=$(kata create "from $(basename "$0") in $(basename "$PWD")" --quiet)
kata meta set "$ref" work.attention stuck work.attention_msg look
kata wait "$ref" --until attention
kata list --meta work.attention=stuck | grep "$ref"
kata close "$ref" --done --message "Closed from inside a hook." --test true
`
	katatest.Bin(t)
	remote := newRemote(t)
	r := remote.Clone()
	r.WriteProgram(".git/hooks/pre-commit", script+"kata sync\n")
	for _, repo := range withWorktree(r) {
		repo.WriteFile("docs/guide.md", "Changed in "+repo.Dir)
		repo.Git("commit", "--quiet", "--all", "--message=Change the guide")
		assertEqual(t, "committed", repo.Git("show", "--format=", "--name-only"), "docs/guide.md")
	}
	// Before a push is accepted, git keeps new objects in a directory that it may throw away.
	remote.WriteProgram("hooks/pre-receive", script+"exit 1\n")
	assertEqual(t, "the refused push's exit code", r.Run(r.Program("git", "push", "--quiet")).Code, 1)
	assertEqual(t, "closed issues on the remote", len(runJSON(t, remote, "list", "--status=closed").Issues), 3)
	remote.Fsck()
}
