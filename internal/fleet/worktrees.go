package fleet

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/failure"
)

// ensureWorktree is coderepo.Git.EnsureWorktree under the worktrees lock.
func (f *Fleet) ensureWorktree(ctx context.Context, w coderepo.Worktree, start string) (created bool, err error) {
	err = f.runExclusive(ctx, "worktrees", func() (err error) {
		created, err = f.git.EnsureWorktree(ctx, w, start)
		return err
	})
	return created, err
}

// createTemporaryWorktree creates a detached worktree at commit. The caller holds a lock that reserves name.
func (f *Fleet) createTemporaryWorktree(ctx context.Context, name, commit string) (git coderepo.Git, remove func(), err error) {
	// Clones may share the root.
	git = f.git.In(filepath.Join(f.worktreeRoot, name+"-"+f.machineID))
	remove = func() {
		ctx := context.WithoutCancel(ctx)
		_ = f.runExclusive(ctx, "worktrees", func() error {
			if _, err := os.Stat(git.Dir); err != nil || f.git.RemoveWorktree(ctx, git.Dir) == nil {
				return err
			}
			return os.RemoveAll(git.Dir)
		})
	}
	remove() // A process that was killed leaves one.
	_, err = f.ensureWorktree(ctx, coderepo.Worktree{Dir: git.Dir}, commit)
	return git, remove, err
}

// ensureWorktreeRoot creates the parent directory of the worktrees. By default it is beside the checkout: inside
// it, tools would find the outer project's files, and agents may not write inside a git directory.
func (f *Fleet) ensureWorktreeRoot(ctx context.Context) (string, error) {
	top := f.git.Dir
	dir, _ := f.git.Run(ctx, "config", "--type=path", "kata.worktrees")
	if dir = cmp.Or(dir, top+".fleet"); !filepath.IsAbs(dir) {
		dir = filepath.Join(top, dir)
	}
	_, err := os.Stat(dir)
	if errors.Is(err, fs.ErrNotExist) {
		// It may be in another checkout, such as a superproject's. The slash keeps the rule from the worktrees' own files.
		err = cmp.Or(os.MkdirAll(dir, 0o777), os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("/*\n"), 0o666))
	}
	if err != nil {
		return "", failure.Unavailable.New("cannot create the directory for worktrees (%w); choose another with: git config kata.worktrees DIRECTORY", err)
	}
	return filepath.EvalSymlinks(dir)
}

// removeEmptyWorktreeRoot removes the default worktree directory, if it has only its .gitignore.
func removeEmptyWorktreeRoot(directory string) {
	if entries, _ := os.ReadDir(directory); len(entries) == 1 && entries[0].Name() == ".gitignore" && filepath.Ext(directory) == ".fleet" {
		_ = os.Remove(filepath.Join(directory, ".gitignore"))
		_ = os.Remove(directory)
	}
}

// relocateJobs updates the job records and their worktrees if the repository was moved or copied,
// so that nothing refers to the original's directories or processes.
func (f *Fleet) relocateJobs(ctx context.Context) error {
	path := filepath.Join(f.stateDir, "location")
	location, _ := os.ReadFile(path)
	if string(location) == f.stateDir {
		return nil
	}
	jobs, err := f.readJobs()
	if err != nil {
		return err
	}
	for _, j := range jobs {
		if j.isAlive() {
			return nil // The repository has not moved, or its agents have moved with it. The next command tries again.
		}
	}
	for _, j := range jobs {
		directory, err := f.git.RelocateWorktree(ctx, j.Worktree, f.worktreeRoot)
		if err != nil {
			return err
		}
		if directory != j.Worktree {
			// A harness finds a conversation by its directory.
			j.Worktree, j.Group, j.Tag, j.Socket, j.Conversation.SessionID = directory, 0, 0, "", ""
			if err := j.saveRecord(); err != nil {
				return err
			}
		}
	}
	return os.WriteFile(path, []byte(f.stateDir), 0o600)
}
