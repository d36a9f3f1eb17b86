package gitstore

import (
	"cmp"
	"context"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/gitstore/gitconfig"
)

// Config is the value of a key such as "user.email", or "" if it is not set.
// A key written without a value gives "true". The configuration is read once,
// when first needed.
func (s *Store) Config(key string) string { return s.config().Get(gitconfig.CanonicalizeKey(key)) }

// ConfigBool reads a key as a git boolean, which is false if the key is not set.
func (s *Store) ConfigBool(key string) bool { return gitconfig.IsTrue(s.Config(key)) }

// ConfigAll is every value of a key, in git's order.
func (s *Store) ConfigAll(key string) []string {
	key = gitconfig.CanonicalizeKey(key)
	var values []string
	for _, c := range s.config() {
		if c.Key == key {
			values = append(values, c.Value)
		}
	}
	return values
}

// ConfigSections lists a section's subsections, such as the names of the remotes.
func (s *Store) ConfigSections(section string) []string {
	var names []string
	for _, c := range s.config() {
		rest, ok := strings.CutPrefix(c.Key, strings.ToLower(section)+".")
		if dot := strings.LastIndexByte(rest, '.'); ok && dot >= 0 && !slices.Contains(names, rest[:dot]) {
			names = append(names, rest[:dot])
		}
	}
	return names
}

// Committer is the identity that the user has given git. A part that is not set is "".
func (s *Store) Committer() (name, email string) {
	name = cmp.Or(s.env.getVariable("GIT_COMMITTER_NAME"), s.Config("committer.name"), s.Config("user.name"))
	email = cmp.Or(s.env.getVariable("GIT_COMMITTER_EMAIL"), s.Config("committer.email"), s.Config("user.email"), s.env.getVariable("EMAIL"))
	return name, email
}

// loadConfig reads plain files itself, and leaves includes, overrides in the
// environment and unusual syntax to git.
func (s *Store) loadConfig(local gitconfig.Config) gitconfig.Config {
	var all gitconfig.Config
	plain := s.env.getVariable("GIT_CONFIG_PARAMETERS") == "" && s.env.getVariable("GIT_CONFIG_COUNT") == "" && runtime.GOOS != "windows"
	add := func(path string) {
		c, ok := gitconfig.ReadFile(path)
		all, plain = append(all, c...), plain && ok
	}
	for _, path := range s.listGlobalConfigFiles() {
		add(path)
	}
	all = append(all, local...)
	if gitconfig.IsTrue(local.Get("extensions.worktreeconfig")) {
		add(filepath.Join(s.gitDir, "config.worktree"))
	}
	if plain && !all.HasIncludes() {
		return all
	}
	if listed, err := s.listConfig(); err == nil {
		return listed
	}
	return all
}

// listGlobalConfigFiles lists the system's and the user's files, weakest first.
func (s *Store) listGlobalConfigFiles() []string {
	var paths []string
	if !gitconfig.IsTrue(s.env.getVariable("GIT_CONFIG_NOSYSTEM")) {
		path, set := s.env.lookupVariable("GIT_CONFIG_SYSTEM")
		if !set {
			path = getSystemConfigPath()
		}
		paths = append(paths, path)
	}
	if path, set := s.env.lookupVariable("GIT_CONFIG_GLOBAL"); set {
		return append(paths, path)
	}
	home := s.env.getVariable("HOME")
	if xdg := s.env.getVariable("XDG_CONFIG_HOME"); xdg != "" {
		paths = append(paths, filepath.Join(xdg, "git", "config"))
	} else if home != "" {
		paths = append(paths, filepath.Join(home, ".config", "git", "config"))
	}
	if home != "" {
		paths = append(paths, filepath.Join(home, ".gitconfig"))
	}
	return paths
}

// getSystemConfigPath lies under the prefix that git is installed in, or in /etc for /usr.
func getSystemConfigPath() string {
	git, _ := exec.LookPath("git")
	prefix := filepath.Dir(filepath.Dir(git))
	if git == "" || prefix == "/usr" {
		prefix = "/"
	}
	return filepath.Join(prefix, "etc", "gitconfig")
}

// readLocalConfig reads the repository's own file, without its includes.
func (s *Store) readLocalConfig() (gitconfig.Config, error) {
	path := filepath.Join(s.commonDir, "config")
	if local, ok := gitconfig.ReadFile(path); ok {
		return local, nil
	}
	return s.listConfig("--file", path)
}

func (s *Store) listConfig(args ...string) (gitconfig.Config, error) {
	out, err := captureOutput(s.newCommand(context.Background(), append([]string{"config", "--null", "--list"}, args...)...))
	var c gitconfig.Config
	for item := range strings.SplitSeq(out, "\x00") {
		key, value, valued := strings.Cut(item, "\n")
		if !valued {
			value = "true"
		}
		if key != "" {
			c = append(c, gitconfig.Setting{Key: key, Value: value})
		}
	}
	return c, err
}
