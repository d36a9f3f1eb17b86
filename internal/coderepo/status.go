package coderepo

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/gitstore"
)

// GetCurrentBranch returns the branch that is checked out, or "".
func GetCurrentBranch(ctx context.Context, store *gitstore.Store) string {
	branch, _ := store.Git(ctx, "branch", "--show-current")
	return branch
}

// FileChange is an uncommitted change. Path is relative to the top of the worktree.
type FileChange struct {
	Path      string
	IsTracked bool
	// ModifiedAt is set for an untracked file.
	ModifiedAt time.Time
}

// ListUncommittedFiles returns the worktree's modified and untracked files. A bare repository has none.
func ListUncommittedFiles(ctx context.Context, store *gitstore.Store) (changes []FileChange) {
	out, _ := store.Git(ctx, "--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
	for entry := range strings.SplitSeq(out, "\x00") {
		status, path, ok := strings.Cut(strings.TrimLeft(entry, " "), " ")
		if !ok {
			continue
		}
		change := FileChange{Path: strings.TrimLeft(path, " "), IsTracked: status != "??"}
		if info, err := os.Lstat(filepath.Join(store.WorkTree(), change.Path)); err == nil && !change.IsTracked {
			change.ModifiedAt = info.ModTime()
		}
		changes = append(changes, change)
	}
	return changes
}
