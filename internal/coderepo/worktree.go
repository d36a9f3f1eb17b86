package coderepo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// BranchPrefix starts the name of every branch that a fleet makes.
const BranchPrefix = "kata-fleet/"

// Worktree is one entry of git's list.
type Worktree struct {
	Dir, Branch string
	// initializing marks one whose "git worktree add" was killed.
	initializing bool
}

func (g Git) listWorktrees(ctx context.Context) (list []Worktree, err error) {
	out, err := g.Run(ctx, "worktree", "list", "--porcelain")
	for line := range strings.SplitSeq(out, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "worktree":
			list = append(list, Worktree{Dir: filepath.FromSlash(value)})
		case "branch":
			list[len(list)-1].Branch = strings.TrimPrefix(value, "refs/heads/")
		case "locked":
			list[len(list)-1].initializing = value == "initializing"
		}
	}
	return list, err
}

// FindCheckout returns the directory that has a branch checked out, or "".
func (g Git) FindCheckout(ctx context.Context, branch string) (string, error) {
	list, err := g.listWorktrees(ctx)
	if i := slices.IndexFunc(list, func(w Worktree) bool { return w.Branch == branch && IsWorktree(w.Dir) }); i >= 0 {
		return list[i].Dir, err
	}
	return "", err
}

// IsWorktree reports whether dir is the top of a worktree.
func IsWorktree(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil
}

// EnsureWorktree creates the worktree unless it exists, and reports whether it did. A branch that
// does not exist begins at start; no branch means a detached HEAD. The directory's
// parent must exist. Concurrent git worktree commands fail, so callers hold a lock.
func (g Git) EnsureWorktree(ctx context.Context, w Worktree, start string) (created bool, err error) {
	isRetry := false
	err = retryTransient(ctx, func() error {
		added, err := g.tryEnsureWorktree(ctx, w, start, isRetry)
		created, isRetry = created || added, true
		return err
	})
	return created, err
}

func (g Git) tryEnsureWorktree(ctx context.Context, w Worktree, start string, isRetry bool) (created bool, err error) {
	_, statErr := os.Stat(w.Dir)
	// The list costs a process and grows with the repository, and a first try in a new directory does not need it.
	if statErr == nil || isRetry {
		list, err := g.listWorktrees(ctx)
		if err != nil {
			return false, err
		}
		if i := slices.IndexFunc(list, func(other Worktree) bool { return other.Dir == w.Dir }); i >= 0 {
			if IsWorktree(w.Dir) && !list[i].initializing {
				return false, nil
			}
			if err := g.RemoveWorktree(ctx, w.Dir); err != nil {
				return false, err
			}
		}
	}
	hadWorktree := IsWorktree(w.Dir)
	args := []string{"--no-track", "-b", w.Branch, w.Dir, start}
	if w.Branch == "" {
		args = []string{"--detach", w.Dir, start}
	} else if g.GetBranchTip(w.Branch) != "" {
		args = []string{w.Dir, w.Branch}
	}
	// In English, the lock that git holds meanwhile has a reason that can be recognised.
	g.Env = append(slices.Clone(g.Env), "LANGUAGE=en")
	_, err = g.Run(ctx, append([]string{"worktree", "add", "--quiet"}, args...)...)
	if err == nil {
		err = g.In(w.Dir).UpdateSubmodules(ctx, "")
	}
	if err != nil && !hadWorktree && IsWorktree(w.Dir) {
		// A failed post-checkout hook or submodule leaves a worktree that the next call would take as complete.
		_ = g.RemoveWorktree(context.WithoutCancel(ctx), w.Dir)
	}
	return true, err
}

// RemoveWorktree removes a worktree, whatever it holds.
func (g Git) RemoveWorktree(ctx context.Context, dir string) error {
	_, err := g.Run(ctx, "worktree", "remove", "--force", "--force", dir)
	return err
}
