package fleet

import (
	"context"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// Clean removes the worktrees of finished tasks, and the branches and logs of those that are
// closed. It keeps anything that holds uncommitted or unmerged work, and prints why.
func (f *Fleet) Clean(ctx context.Context) error {
	jobs, err := f.readJobs()
	if err != nil {
		return err
	}
	if len(jobs) == 0 {
		f.screen.Printf(progress.Plain, "there is nothing to clean")
		return nil
	}
	if err := f.initializeState(ctx); err != nil {
		return err
	}
	if jobs, err = f.readJobs(); err != nil {
		return err
	}
	for _, j := range jobs {
		parent := filepath.Dir(j.Worktree)
		removed, kept, err := f.cleanJob(ctx, j, false)
		switch {
		case err != nil:
			return err
		case kept != "":
			f.screen.Printf(progress.Urgent, "%s: kept, since %s", j.formatLabel(), kept)
		default:
			f.screen.Printf(progress.Plain, "%s: removed its %s", j.formatLabel(), removed)
			removeEmptyWorktreeRoot(parent)
		}
	}
	removeEmptyWorktreeRoot(f.worktreeRoot)
	return nil
}

// cleanJob returns what it removed, or why it kept the job's worktree.
func (f *Fleet) cleanJob(ctx context.Context, j *job, keepsLogs bool) (removed, kept string, err error) {
	lock := flock.New(j.getSupervisorLock())
	defer lock.Close()
	if locked, err := lock.TryLock(); !locked || isLocked(j.getCommandLock()) {
		return "", "its agent is at work", err
	}
	it, err := view.Get(ctx, f.local, string(j.Issue))
	if err != nil && !failure.NotFound.Is(err) {
		return "", "", err
	} else if err == nil {
		j.label = formatLabel(it.Issue)
	}
	isOpen := err == nil && it.IsOpen()
	if isOpen && it.Phase != workflow.Accepted && it.Phase != workflow.Failed {
		return "", "it is not finished", nil
	}
	hadWorktree := j.Worktree != "" && coderepo.IsWorktree(j.Worktree)
	published := ""
	if err == nil && !isOpen && it.Text(pullKey) != "" {
		published = it.Text(pullHeadKey)
	}
	if kept, err = f.describeUnsavedWork(ctx, j, hadWorktree, published); kept != "" || err != nil {
		return "", kept, err
	}
	if err := f.removeCleanWorktree(ctx, j.Worktree); err != nil && hadWorktree {
		return "", err.Error(), nil
	}
	if isOpen && !hadWorktree {
		return "", "it is still open", nil
	} else if isOpen {
		return "worktree", "", nil
	}
	if err := f.runExclusive(ctx, "worktrees", func() error { return f.git.DeleteFleetBranch(ctx, j.Branch) }); err != nil {
		return "", err.Error(), nil
	}
	if keepsLogs {
		j.Worktree = ""
		return "worktree and branch", "", j.saveRecord()
	}
	if removed = "worktree, branch and logs"; j.Worktree == "" {
		removed = "logs"
	}
	_ = lock.Close() // Windows cannot remove a file that is open.
	return removed, "", os.RemoveAll(j.dir)
}

// removeCleanWorktree leaves git its own checks, such as for a lock. Git needs --force for any worktree with a submodule.
func (f *Fleet) removeCleanWorktree(ctx context.Context, directory string) error {
	if directory == "" {
		return nil
	}
	args := []string{"worktree", "remove", directory}
	if f.git.In(directory).HasSubmodules() {
		args = append(args, "--force")
	}
	return f.runExclusive(ctx, "worktrees", func() error {
		_, err := f.git.Run(ctx, args...)
		return err
	})
}

// describeUnsavedWork describes what would be lost with a job's worktree and branch, or returns "".
// published is a commit that a pull request keeps.
func (f *Fleet) describeUnsavedWork(ctx context.Context, j *job, hasWorktree bool, published string) (string, error) {
	tips := []string{f.git.GetBranchTip(j.Branch)}
	if git := f.git.In(j.Worktree); hasWorktree {
		if dirty, err := git.IsDirty(ctx); dirty || err != nil {
			return "there are uncommitted changes in " + j.Worktree, nil
		}
		if unsaved, err := git.SaveSubmoduleCommits(ctx); unsaved != "" || err != nil {
			return "a submodule has commits that are nowhere else: " + unsaved, err
		}
		if head := git.GetWorktreeHead(ctx); head != tips[0] {
			tips = append(tips, head)
		}
	}
	for _, tip := range tips {
		if tip == "" || tip == published {
			continue
		}
		if unmerged, err := f.git.HasUnmergedWork(ctx, tip); unmerged || err != nil {
			return "its commit " + tip[:7] + " is not merged into any branch of yours", err
		}
	}
	return "", nil
}
