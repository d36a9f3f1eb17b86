package coderepo

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// submodule is one entry of a worktree's .gitmodules.
type submodule struct {
	name, path string
	// git runs in the submodule's directory.
	git Git
}

// HasSubmodules reports whether the worktree has a .gitmodules file.
func (g Git) HasSubmodules() bool {
	_, err := os.Stat(filepath.Join(g.Dir, ".gitmodules"))
	return err == nil
}

func (g Git) listSubmodules(ctx context.Context) (list []submodule) {
	if !g.HasSubmodules() {
		return nil
	}
	out, _ := g.Run(ctx, "config", "-z", "--file", ".gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	for entry := range strings.SplitSeq(out, "\x00") {
		key, path, _ := strings.Cut(entry, "\n")
		name := strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".path")
		if filepath.IsLocal(name) && filepath.IsLocal(path) {
			list = append(list, submodule{name, path, Git{Dir: filepath.Join(g.Dir, path), Env: g.Env}})
		}
	}
	return list
}

func (s submodule) joinGitDir(superprojectGitDir string) string {
	return filepath.Join(superprojectGitDir, "modules", s.name)
}

// runInGitDir runs git on a submodule's repository. Its configured worktree may not exist, so another is named.
func (g Git) runInGitDir(ctx context.Context, gitDir string, args ...string) (string, error) {
	return g.runWithOptions(ctx, []string{"--git-dir", gitDir, "--work-tree", g.Dir, "-c", "protocol.file.allow=always"}, args)
}

func (g Git) hasCommitIn(ctx context.Context, gitDir, commit string) bool {
	if _, err := os.Stat(gitDir); err != nil {
		return false
	}
	_, err := g.runInGitDir(ctx, gitDir, "cat-file", "-e", commit+"^{commit}")
	return err == nil
}

// UpdateSubmodules checks out the submodules at the commits that the index records, recursively.
// It skips those that are checked out and have the same commit in previousHead, which may be "".
// A submodule is cloned from this repository's own copies where one has the commit, so it needs no network.
func (g Git) UpdateSubmodules(ctx context.Context, previousHead string) error {
	if !g.HasSubmodules() {
		return nil
	}
	return g.disablePrompts().updateSubmodulesFrom(ctx, append([]string{g.Store.CommonDir()}, g.listLinkedGitDirs()...), previousHead)
}

// updateSubmodulesFrom takes the git directories of the superproject's checkouts, the user's own first.
func (g Git) updateSubmodulesFrom(ctx context.Context, gitDirs []string, previousHead string) error {
	for _, s := range g.listSubmodules(ctx) {
		commit, err := g.Run(ctx, "rev-parse", "--quiet", "--verify", ":0:"+s.path)
		if err != nil {
			continue // The path is unmerged, or is not in the index.
		}
		if previousHead != "" && IsWorktree(s.git.Dir) {
			if previous, _ := g.Run(ctx, "rev-parse", "--quiet", "--verify", previousHead+":"+s.path); previous == commit {
				continue
			}
		}
		var copies []string
		for _, gitDir := range gitDirs {
			copies = append(copies, s.joinGitDir(gitDir))
		}
		if err := g.checkOutSubmodule(ctx, s, commit, copies); err != nil {
			// The user works without a submodule that their own checkout lacks, and may have no access to it.
			if _, statErr := os.Stat(copies[0]); statErr == nil {
				return err
			}
		} else if err := s.git.updateSubmodulesFrom(ctx, copies, ""); err != nil {
			return err
		}
	}
	return nil
}

func (g Git) checkOutSubmodule(ctx context.Context, s submodule, commit string, copies []string) error {
	update := []string{"--literal-pathspecs", "submodule", "--quiet", "update"}
	i := slices.IndexFunc(copies, func(gitDir string) bool { return g.hasCommitIn(ctx, gitDir, commit) })
	if i < 0 {
		_, err := g.Run(ctx, append(update, "--init", "--", s.path)...)
		return err
	}
	if IsWorktree(s.git.Dir) {
		_, err := s.git.runWithOptions(ctx, []string{"-c", "protocol.file.allow=always"}, []string{"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", copies[i], commit})
		if err == nil {
			_, err = s.git.Run(ctx, "checkout", "--quiet", "--detach", commit)
		}
		return err
	}
	key := "submodule." + s.name
	options := []string{"-c", key + ".url=" + copies[i], "-c", key + ".active=true", "-c", "protocol.file.allow=always"}
	if _, err := g.runWithOptions(ctx, options, append(update, "--", s.path)); err != nil || !IsWorktree(s.git.Dir) {
		return err
	}
	url, _ := g.runInGitDir(ctx, copies[i], "config", "remote.origin.url")
	_, err := s.git.Run(ctx, "config", "remote.origin.url", cmp.Or(url, copies[i]))
	return err
}

// visitSubmodules calls visit for each submodule that is checked out, recursively, with its git directory under gitDir.
func (g Git) visitSubmodules(ctx context.Context, gitDir string, visit func(git Git, gitDir string) error) error {
	for _, s := range g.listSubmodules(ctx) {
		if !IsWorktree(s.git.Dir) {
			continue
		}
		if err := cmp.Or(visit(s.git, s.joinGitDir(gitDir)), s.git.visitSubmodules(ctx, s.joinGitDir(gitDir), visit)); err != nil {
			return err
		}
	}
	return nil
}

// SaveSubmoduleCommits copies the commits made in a worktree's submodules to the repository's
// own copies, so that they outlive the worktree. unsaved names a submodule that has no such copy.
func (g Git) SaveSubmoduleCommits(ctx context.Context) (unsaved string, err error) {
	err = g.visitSubmodules(ctx, g.Store.CommonDir(), func(git Git, gitDir string) error {
		head := git.ResolveCommit(ctx, "HEAD")
		if _, err := os.Stat(gitDir); err != nil {
			if unpushed, _ := git.Run(ctx, "rev-list", "--max-count=1", "HEAD", "--not", "--remotes", "--"); unpushed != "" {
				unsaved = git.Dir
			}
			return nil
		}
		if g.hasCommitIn(ctx, gitDir, head) {
			return nil
		}
		_, err := g.runInGitDir(ctx, gitDir, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", git.Dir, "+HEAD:refs/kata-fleet/"+head)
		return err
	})
	return unsaved, err
}
