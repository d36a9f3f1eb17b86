package katatest

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// Repo is a directory to run git and kata in, with their environment.
type Repo struct {
	Dir string
	Env []string
	t   testing.TB
}

// Result is how a command ended.
type Result struct {
	Stdout, Stderr string
	// Code is the exit status, or -1 if a signal ended the command.
	Code int
}

// NewRepo makes a repository named "project", with one empty commit on main and
// no board. The arguments are for "git init"; if git is too old for the ref
// format that they name, the test is skipped.
func NewRepo(t testing.TB, initArgs ...string) *Repo {
	t.Helper()
	r := NewDir(t).newDirectory("project")
	result := r.Run(r.Program("git", append([]string{"init", "--quiet", "--template="}, initArgs...)...))
	if result.Code != 0 && strings.Contains(result.Stderr, "unknown option `ref-format") {
		Skip(t, "this git is too old for reftable")
	}
	r.requireSuccess(result, "git init")
	r.Git("commit", "--quiet", "--allow-empty", "--message=Start")
	return r
}

// NewRemote makes an empty bare repository. The arguments are for "git init".
func NewRemote(t testing.TB, initArgs ...string) *Repo {
	t.Helper()
	r := NewDir(t).newDirectory("project.git")
	r.Git(append([]string{"init", "--quiet", "--bare", "--template="}, initArgs...)...)
	return r
}

// NewDir makes an empty directory that is not a repository.
func NewDir(t testing.TB) *Repo {
	t.Helper()
	return &Repo{Dir: TempDir(t), Env: Env(t), t: t}
}

func (r *Repo) newDirectory(name string) *Repo {
	r.t.Helper()
	dir := filepath.Join(TempDir(r.t), name)
	if err := os.Mkdir(dir, 0o777); err != nil {
		r.t.Fatal(err)
	}
	return r.At(dir)
}

// At is the same environment in another directory, which may be relative to Dir.
func (r *Repo) At(dir string) *Repo {
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(r.Dir, dir)
	}
	return &Repo{Dir: dir, Env: r.Env, t: r.t}
}

// With is the same directory with more variables, each "name=value".
func (r *Repo) With(env ...string) *Repo {
	return &Repo{Dir: r.Dir, Env: slices.Concat(r.Env, env), t: r.t}
}

// Worktree adds a linked worktree, in a directory and on a new branch of this name.
func (r *Repo) Worktree(name string) *Repo {
	r.t.Helper()
	w := r.newDirectory(name)
	r.Git("worktree", "add", "--quiet", "-b", name, w.Dir)
	return w
}

// Clone clones the repository, which becomes the clone's origin. The arguments
// are for "git clone".
func (r *Repo) Clone(args ...string) *Repo {
	r.t.Helper()
	clone := r.newDirectory("project")
	clone.Git(slices.Concat([]string{"clone", "--quiet", "--template="}, args, []string{r.Dir, "."})...)
	return clone
}

// Remote makes a bare copy of the repository's branches, and adds it as origin.
func (r *Repo) Remote() *Repo {
	r.t.Helper()
	remote := r.newDirectory("project.git")
	remote.Git("clone", "--quiet", "--template=", "--bare", r.Dir, ".")
	remote.Git("remote", "remove", "origin")
	r.Git("remote", "add", "origin", remote.Dir)
	return remote
}

// WriteFile writes a file below Dir, with any directories that it needs.
func (r *Repo) WriteFile(name, content string) {
	r.t.Helper()
	path := r.At(name).Dir
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
		r.t.Fatal(err)
	}
}

// WriteProgram writes an executable file below Dir, and returns its path. No process is started
// meanwhile, since it would hold the file open for writing, and so keep it from running.
func (r *Repo) WriteProgram(name, content string) string {
	r.t.Helper()
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	r.WriteFile(name, content)
	path := r.At(name).Dir
	if err := os.Chmod(path, 0o755); err != nil {
		r.t.Fatal(err)
	}
	return path
}

// Git runs git, which must succeed, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.requireSuccess(r.Run(r.Program("git", args...)), "git "+strings.Join(args, " "))
}

// Fsck has git check every object. It looks again after a failure, since kata's
// maintenance may have packed an object from under it, and real damage stays.
func (r *Repo) Fsck() {
	r.t.Helper()
	var result Result
	for range 3 {
		if result = r.Run(r.Program("git", "fsck", "--strict", "--full")); result.Code == 0 {
			break
		}
	}
	r.requireSuccess(result, "git fsck")
}

// Kata runs kata, which must succeed, and returns its trimmed output.
func (r *Repo) Kata(args ...string) string {
	r.t.Helper()
	return r.requireSuccess(r.Try(args...), "kata "+strings.Join(args, " "))
}

// Try runs kata, which may fail. Unlike Kata, it suits any goroutine once Bin has been called.
func (r *Repo) Try(args ...string) Result {
	r.t.Helper()
	return r.Run(r.Command(args...))
}

// Command prepares kata without starting it. It is killed when the test ends.
func (r *Repo) Command(args ...string) *exec.Cmd {
	r.t.Helper()
	return r.Program(filepath.Join(Bin(r.t), "kata"), args...)
}

// Program prepares any program to run here. It is killed when the test ends.
func (r *Repo) Program(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(r.t.Context(), name, args...)
	cmd.Dir, cmd.Env = r.Dir, slices.Clone(r.Env)
	return cmd
}

// Run runs a prepared command to its end.
func (r *Repo) Run(cmd *exec.Cmd) Result {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Result{Stderr: err.Error(), Code: -1}
	}
	return Result{Stdout: stdout.String(), Stderr: stderr.String(), Code: cmd.ProcessState.ExitCode()}
}

func (r *Repo) requireSuccess(result Result, what string) string {
	r.t.Helper()
	if result.Code != 0 {
		r.t.Fatalf("%s: exit %d\n%s%s", what, result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}
