package coderepo

import (
	"context"
	"slices"

	"github.com/git-kata/kata/internal/gitstore"
)

// ResolveCommit resolves a git revision to a commit that this clone has.
func ResolveCommit(ctx context.Context, store *gitstore.Store, revision string) (gitstore.ID, bool) {
	if id, ok := gitstore.ParseID(revision); ok {
		if _, err := store.Commit(id); err == nil {
			return id, true
		}
	}
	out, err := store.Git(ctx, "rev-parse", "--quiet", "--verify", "--end-of-options", revision+"^{commit}")
	id, ok := gitstore.ParseID(out)
	return id, ok && err == nil
}

// BranchExists reports whether branch is a local branch or a remote-tracking one.
func BranchExists(store *gitstore.Store, branch string) bool {
	existsUnder := func(prefix string) bool {
		id, err := store.Ref(prefix + branch)
		return err == nil && id != ""
	}
	return existsUnder("refs/heads/") || existsUnder("refs/remotes/") ||
		slices.ContainsFunc(store.ConfigSections("remote"), func(remote string) bool { return existsUnder("refs/remotes/" + remote + "/") })
}
