package gitstore

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore/gitconfig"
	"github.com/git-kata/kata/internal/gitstore/platform"
)

// location is where a repository is. Its paths are absolute and free of symlinks.
type location struct{ gitDir, commonDir, workTree string }

// discoverRepository sets the store's location and returns the repository's own config.
// It resolves the common case itself, and asks git about every other.
func (s *Store) discoverRepository() (gitconfig.Config, error) {
	var plain bool
	if s.location, plain = s.findDotGit(); plain {
		local, err := s.readLocalConfig()
		if err == nil && s.applyWorkTreeConfig(local) {
			return local, nil
		}
	}
	if err := s.discoverWithGit(); err != nil {
		return nil, err
	}
	return s.readLocalConfig()
}

// findDotGit walks up to a ".git" that the user owns, on the same file system
// and below any ceiling.
func (s *Store) findDotGit() (location, bool) {
	for _, name := range []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR"} {
		if _, set := s.env.lookupVariable(name); set {
			return location{}, false
		}
	}
	var ceilings []string
	for _, dir := range filepath.SplitList(s.env.getVariable("GIT_CEILING_DIRECTORIES")) {
		if filepath.IsAbs(dir) {
			dir, _ = resolveSymlinks(dir)
			ceilings = append(ceilings, dir)
		}
	}
	for dir := s.dir; ; {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return resolveDotGit(dir)
		}
		parent := filepath.Dir(dir)
		if parent == dir || isGitDir(dir) || slices.Contains(ceilings, parent) || !platform.IsSameDevice(dir, parent) {
			return location{}, false
		}
		dir = parent
	}
}

// resolveDotGit follows the ".git" directory or pointer file at the top of a worktree.
func resolveDotGit(top string) (location, bool) {
	dotGit := filepath.Join(top, ".git")
	gitDir := dotGit
	if target, ok := strings.CutPrefix(readLine(dotGit), "gitdir: "); ok {
		gitDir = resolvePath(top, target)
	}
	gitDir, err := resolveSymlinks(gitDir)
	if err != nil {
		return location{}, false
	}
	found := location{gitDir: gitDir, commonDir: gitDir, workTree: top}
	if target := readLine(filepath.Join(gitDir, "commondir")); target != "" {
		if found.commonDir, err = resolveSymlinks(resolvePath(gitDir, target)); err != nil {
			return location{}, false
		}
	}
	return found, pathExists(filepath.Join(gitDir, "HEAD")) && isGitDir(found.commonDir) && platform.IsOwnedByUser(top, dotGit, gitDir)
}

// applyWorkTreeConfig applies the settings that move or remove the working tree, and
// reports whether they were simple enough for that.
func (s *Store) applyWorkTreeConfig(local gitconfig.Config) bool {
	if gitconfig.IsTrue(local.Get("extensions.worktreeconfig")) {
		own, ok := gitconfig.ReadFile(filepath.Join(s.gitDir, "config.worktree"))
		if !ok {
			return false
		}
		local = slices.Concat(local, own)
	} else if s.gitDir != s.commonDir {
		return true
	}
	if gitconfig.IsTrue(local.Get("core.bare")) {
		return false
	}
	moved := local.Get("core.worktree")
	return moved == "" || resolvePath(s.gitDir, moved) == s.workTree
}

func (s *Store) discoverWithGit() error {
	cmd := s.newCommand(context.Background(), "rev-parse", "--absolute-git-dir", "--git-common-dir", "--show-cdup")
	cmd.Env = append(cmd.Env, "LC_ALL=C")
	out, err := captureOutput(cmd)
	if gitErr, ok := errors.AsType[*GitError](err); ok {
		// Git has one exit code for every refusal.
		if strings.Contains(gitErr.Stderr, "not a git repository") {
			return newNotRepositoryError(s.dir)
		}
		return failure.Unavailable.New("git will not open this repository: %s", gitErr.Stderr).WithCode("repository_refused")
	}
	if err != nil {
		return err
	}
	var paths [3]string
	for i, line := range strings.SplitN(strings.TrimSuffix(out, "\n"), "\n", len(paths)) {
		if paths[i], err = resolveSymlinks(resolvePath(s.dir, line)); err != nil {
			return err
		}
	}
	s.location = location{gitDir: paths[0], commonDir: paths[1], workTree: paths[2]}
	return nil
}

func newNotRepositoryError(dir string) error {
	return failure.NotFound.New("%s is not in a git repository; go to one, or run `git init` and then `kata init`", dir).
		WithCode("project_not_initialized")
}

func isGitDir(dir string) bool {
	return pathExists(filepath.Join(dir, "HEAD")) && pathExists(filepath.Join(dir, "objects")) && pathExists(filepath.Join(dir, "refs"))
}

func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readLine is the content of a one-line file, or "" if it cannot be read.
func readLine(path string) string {
	data, _ := os.ReadFile(path)
	return strings.TrimRight(string(data), "\r\n")
}

// resolvePath makes path absolute, taking it as relative to base.
func resolvePath(base, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

// resolveSymlinks makes path absolute and free of symlinks. On an error it returns path as it was.
func resolveSymlinks(path string) (string, error) {
	abs, err := filepath.Abs(path)
	if err == nil {
		abs, err = filepath.EvalSymlinks(abs)
	}
	if err != nil {
		return path, err
	}
	return abs, nil
}
