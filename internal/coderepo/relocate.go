package coderepo

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
)

// listLinkedGitDirs returns the git directories of the linked worktrees.
func (g Git) listLinkedGitDirs() (gitDirs []string) {
	parent := filepath.Join(g.Store.CommonDir(), "worktrees")
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		gitDirs = append(gitDirs, filepath.Join(parent, entry.Name()))
	}
	return gitDirs
}

// readLink returns the path in a worktree's .git file or in a git directory's gitdir file, or "".
func readLink(directory, name string) string {
	data, _ := os.ReadFile(filepath.Join(directory, name))
	path := filepath.FromSlash(strings.TrimSpace(strings.TrimPrefix(string(data), "gitdir:")))
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(directory, path)
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// RelocateWorktree repairs the worktree that was created at previous, after the repository was moved or
// copied. It returns the worktree's directory, which is under root if it had to be repaired. If the directory
// is missing or belongs to another repository, it is left untouched and unregistered here, and the result is "".
//
// "git worktree repair" cannot do this: in a copy, it takes the original's worktrees.
func (g Git) RelocateWorktree(ctx context.Context, previous, root string) (string, error) {
	target := filepath.Join(root, filepath.Base(previous))
	for _, gitDir := range g.listLinkedGitDirs() {
		if registered := filepath.Dir(readLink(gitDir, "gitdir")); registered != previous && registered != target {
			continue
		}
		for _, directory := range []string{previous, target} {
			switch owner := readLink(directory, ".git"); {
			case isSameFile(owner, gitDir) && isSameFile(readLink(gitDir, "gitdir"), filepath.Join(directory, ".git")):
				return directory, nil
			case filepath.Base(owner) != filepath.Base(gitDir), isSameFile(readLink(owner, "gitdir"), filepath.Join(directory, ".git")):
				continue
			case os.Rename(directory, target) == nil:
				directory = target
			}
			return directory, g.In(directory).linkWorktree(ctx, gitDir)
		}
		return "", os.RemoveAll(gitDir)
	}
	return "", nil
}

// linkWorktree makes the worktree and gitDir name each other, and likewise for its submodules.
func (g Git) linkWorktree(ctx context.Context, gitDir string) error {
	writeGitFile := func(directory, gitDir string) error {
		return os.WriteFile(filepath.Join(directory, ".git"), []byte("gitdir: "+filepath.ToSlash(gitDir)+"\n"), 0o666)
	}
	return cmp.Or(
		writeGitFile(g.Dir, gitDir),
		os.WriteFile(filepath.Join(gitDir, "gitdir"), []byte(filepath.ToSlash(filepath.Join(g.Dir, ".git"))+"\n"), 0o666),
		g.visitSubmodules(ctx, gitDir, func(git Git, gitDir string) error {
			_, err := g.Run(ctx, "config", "--file", filepath.Join(gitDir, "config"), "core.worktree", git.Dir)
			return cmp.Or(err, writeGitFile(git.Dir, gitDir))
		}))
}
