// Package coderepo runs git on the user's own commits, diffs and worktrees. It knows no issues.
package coderepo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
)

// Git runs git in one directory. The repository's hooks run as they do for the user.
type Git struct {
	Dir string
	Env []string
	// Store reads the repository's branches and commits without starting a process. It is nil in a submodule.
	Store *gitstore.Store
}

// In returns a copy that runs in another worktree of the same repository.
func (g Git) In(dir string) Git {
	g.Dir = dir
	return g
}

// Run returns git's trimmed output.
func (g Git) Run(ctx context.Context, args ...string) (string, error) {
	return g.runWithOptions(ctx, nil, args)
}

func (g Git) runWithOptions(ctx context.Context, options, args []string) (string, error) {
	out, err := g.runUntrimmed(ctx, options, args)
	return strings.TrimSpace(out), err
}

func (g Git) runUntrimmed(ctx context.Context, options, args []string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, "git", append(options, args...)...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = g.Dir, g.Env, &stdout, &stderr
	// An interrupted git removes its lock files. One that cannot be interrupted is killed after the delay.
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	out := stdout.String()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return out, nil
	}
	subcommand := args[slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })]
	return out, failure.Unavailable.New("git %s: %s", subcommand, cmp.Or(strings.TrimSpace(stderr.String()), strings.TrimSpace(out), err.Error()))
}

// retryTransient calls do up to three times. A partially created worktree makes a fetch fail, and
// git's maintenance after an agent's commit, which takes no lock, can prune a worktree during its creation.
func retryTransient(ctx context.Context, do func() error) error {
	for try := 1; ; try++ {
		if err := do(); err == nil || try == 3 || ctx.Err() != nil {
			return err
		}
		time.Sleep(time.Duration(try) * 100 * time.Millisecond)
	}
}

// ResolveCommit is the id of the commit that a revision names, or "" if this clone has none.
func (g Git) ResolveCommit(ctx context.Context, revision string) string {
	if g.Store != nil && strings.HasPrefix(revision, "refs/") && !strings.ContainsAny(revision, "~^@:") {
		id, _ := g.Store.Ref(revision)
		if revision = string(id); id == "" {
			return ""
		}
	}
	if _, ok := g.readCommit(revision); ok {
		return revision
	}
	id, err := g.Run(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	if err != nil || !IsID(id) {
		return ""
	}
	return id
}

// IsID reports whether s is a full object id, and so can be nothing else on a command line.
func IsID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

// readCommit reads a commit by its full id, without starting a process.
func (g Git) readCommit(id string) (gitstore.Commit, bool) {
	if g.Store == nil || !IsID(id) {
		return gitstore.Commit{}, false
	}
	commit, err := g.Store.Commit(gitstore.ID(id))
	return commit, err == nil
}

// GetTree returns the id of a commit's tree, or "".
func (g Git) GetTree(commit string) string {
	c, _ := g.readCommit(commit)
	return string(c.Tree)
}

// GetBranchTip returns the commit of a local branch, or "" if there is none.
func (g Git) GetBranchTip(branch string) string {
	id, _ := g.Store.Ref("refs/heads/" + branch)
	return string(id)
}

// GetHead is the ref of the branch that is checked out, or else the commit. It is "" before the first commit.
func (g Git) GetHead(ctx context.Context) string {
	id := g.ResolveCommit(ctx, "HEAD")
	if ref, err := g.Run(ctx, "symbolic-ref", "--quiet", "HEAD"); err == nil && id != "" {
		return ref
	}
	return id
}

// Contains reports whether commit is tip or one of its ancestors.
func (g Git) Contains(ctx context.Context, tip, commit string) bool {
	if isAncestor, isKnown := walkAncestors(g.Store, gitstore.ID(commit), gitstore.ID(tip)); isKnown {
		return isAncestor
	}
	_, err := g.Run(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, tip)
	return err == nil
}

// IsDirty reports whether the worktree has changed or new files, ignored ones aside.
func (g Git) IsDirty(ctx context.Context) (bool, error) {
	out, err := g.Run(ctx, "--no-optional-locks", "status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
	return out != "", err
}

// ErrNotCommitted marks a merge without conflicts that git did not commit, as when a hook refuses it.
var ErrNotCommitted = errors.New("git did not commit the merge")

// Merge merges a commit into HEAD. On a conflict it returns the files. It then leaves the merge in progress, as after ErrNotCommitted.
func (g Git) Merge(ctx context.Context, commit, message string, mayFastForward bool) (conflicts []string, err error) {
	mode := "--no-ff"
	if mayFastForward {
		mode = "--ff"
	}
	if _, err = g.Run(ctx, "merge", "--quiet", mode, "--commit", "--no-squash", "--no-autostash", "--no-edit", "-m", message, commit); err == nil {
		return nil, nil
	}
	if out, _ := g.Run(ctx, "diff", "--name-only", "-z", "--diff-filter=U"); out != "" {
		return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00"), nil
	}
	if g.IsMerging() && ctx.Err() == nil {
		err = fmt.Errorf("%w: %w", ErrNotCommitted, err)
	}
	return nil, err
}

// IsMerging reports whether a merge is in progress in a linked worktree.
func (g Git) IsMerging() bool {
	_, err := os.Stat(filepath.Join(readLink(g.Dir, ".git"), "MERGE_HEAD"))
	return err == nil
}

// GetWorktreeHead returns the commit that a linked worktree has checked out, or "". It usually starts no process.
func (g Git) GetWorktreeHead(ctx context.Context) string {
	content, _ := os.ReadFile(filepath.Join(readLink(g.Dir, ".git"), "HEAD"))
	// With the reftable format, the file is only a placeholder.
	if head := strings.TrimPrefix(strings.TrimSpace(string(content)), "ref: "); head != "" && head != "refs/heads/.invalid" {
		return g.ResolveCommit(ctx, head)
	}
	return g.ResolveCommit(ctx, "HEAD")
}

// GetParents returns the parents of a commit.
func (g Git) GetParents(commit string) (parents []string) {
	c, _ := g.readCommit(commit)
	for _, parent := range c.Parents {
		parents = append(parents, string(parent))
	}
	return parents
}

// Reset puts the worktree at exactly a commit, ignored files aside, and reports whether it removed untracked ones.
// It ends with a checkout, so that a post-checkout hook can restore the files that it generates.
func (g Git) Reset(ctx context.Context, commit string) (removed bool, err error) {
	if _, err := g.Run(ctx, "reset", "--quiet", "--hard", commit, "--"); err != nil {
		return false, err
	}
	out, err := g.Run(ctx, "clean", "-fd")
	if err == nil && g.HasSubmodules() {
		_, err = g.Run(ctx, "submodule", "--quiet", "foreach", "--recursive", "git reset --quiet --hard && git clean --quiet -fd")
	}
	if err == nil {
		_, err = g.Run(ctx, "checkout", "--quiet")
	}
	return out != "", cmp.Or(err, g.UpdateSubmodules(ctx, ""))
}

// HasUnmergedWork reports whether a commit holds work that no branch has, those of the fleet aside.
// A merge is work only if someone had to resolve it.
func (g Git) HasUnmergedWork(ctx context.Context, commit string) (bool, error) {
	own := []string{commit, "--not", "--exclude=" + BranchPrefix + "*", "--branches", "--"}
	out, err := g.Run(ctx, append([]string{"rev-list", "--max-count=1", "--no-merges"}, own...)...)
	if out == "" && err == nil {
		out, err = g.Run(ctx, append([]string{"log", "--cc", "--patch", "--format=", "--no-show-signature"}, own...)...)
	}
	return out != "", err
}
