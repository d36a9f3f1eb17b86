package coderepo

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// CheckBranchMovable returns an error if an unfinished git operation in any worktree uses the branch.
// Git refuses to move such a branch, and aborting the operation would undo the move.
func (g Git) CheckBranchMovable(branch string) error {
	for _, gitDir := range append([]string{g.Store.CommonDir()}, g.listLinkedGitDirs()...) {
		namesBranch := func(file, prefix string) bool {
			data, _ := os.ReadFile(filepath.Join(gitDir, file))
			return slices.Contains(strings.Split(string(data), "\n"), prefix+branch)
		}
		isCheckedOutWith := func(file string) bool {
			_, err := os.Stat(filepath.Join(gitDir, file))
			return err == nil && namesBranch("HEAD", "ref: refs/heads/")
		}
		var operation string
		switch {
		case namesBranch("rebase-merge/head-name", "refs/heads/"), namesBranch("rebase-apply/head-name", "refs/heads/"),
			namesBranch("rebase-merge/update-refs", "refs/heads/"):
			operation = "rebase"
		case namesBranch("BISECT_START", ""):
			operation = "bisect"
		case isCheckedOutWith("MERGE_HEAD"):
			operation = "merge"
		case isCheckedOutWith("REVERT_HEAD"):
			operation = "revert"
		case isCheckedOutWith("CHERRY_PICK_HEAD"), isCheckedOutWith("sequencer"):
			operation = "cherry-pick"
		case isCheckedOutWith("rebase-apply"):
			operation = "am"
		default:
			continue
		}
		location := "the main worktree"
		if link := readLink(gitDir, "gitdir"); link != "" {
			location = filepath.Dir(link)
		}
		return fmt.Errorf("%s is in use by an unfinished git %s in %s; finish or abort that first", branch, operation, location)
	}
	return nil
}

// FastForward moves a branch from one commit to a descendant, with its checkout if it has one.
// It fails if the branch is in use, or if the checkout has changes that would be overwritten.
func (g Git) FastForward(ctx context.Context, branch, from, to string) error {
	if err := g.CheckBranchMovable(branch); err != nil {
		return err
	}
	list, err := g.listWorktrees(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(list, func(w Worktree) bool { return w.Branch == branch })
	if i < 0 {
		_, err = g.Run(ctx, "update-ref", "-m", "kata-fleet merge", "refs/heads/"+branch, to, from)
		return err
	}
	checkout := g.In(list[i].Dir)
	// The first entry is the main worktree.
	if i > 0 && !isSameFile(filepath.Dir(filepath.Dir(readLink(checkout.Dir, ".git"))), g.Store.CommonDir()) {
		return fmt.Errorf("%s is checked out in %s, which is missing or belongs to another repository; see git worktree list", branch, checkout.Dir)
	}
	_, err = checkout.Run(ctx, "merge", "--quiet", "--ff-only", "--no-squash", "--no-autostash", "--no-overwrite-ignore", to)
	if err == nil && checkout.HasSubmodules() {
		// A stale submodule would show as a change that reverts the merge. One that has changes stays as it is.
		err = checkout.advanceSubmodules(ctx, from)
	}
	return err
}

// advanceSubmodules updates the submodules that are checked out at the commit that previousHead records.
func (g Git) advanceSubmodules(ctx context.Context, previousHead string) error {
	for _, s := range g.listSubmodules(ctx) {
		previous, _ := g.Run(ctx, "rev-parse", "--quiet", "--verify", previousHead+":"+s.path)
		if IsWorktree(s.git.Dir) && previous == s.git.ResolveCommit(ctx, "HEAD") {
			_, _ = g.disablePrompts().Run(ctx, "--literal-pathspecs", "submodule", "--quiet", "update", "--recursive", "--", s.path)
		}
	}
	return ctx.Err()
}
