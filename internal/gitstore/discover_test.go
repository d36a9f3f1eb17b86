package gitstore

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/katatest"
)

func TestOpenFindsWhatGitFinds(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	r.WriteFile("deep/er/file", "")
	r.Git("init", "--quiet", "nested")
	r.Git("-c", "protocol.file.allow=always", "submodule", "--quiet", "add", katatest.NewRepo(t).Dir, "module")
	linked, sparse := r.Worktree("linked"), katatest.NewRepo(t)
	sparse.Git("sparse-checkout", "set", "docs")
	bare, outside := r.Clone("--bare"), katatest.NewDir(t)
	outside.WriteFile("pointer/.git", "gitdir: "+bare.Dir+"\r\n")
	repos := map[string]*katatest.Repo{
		"top":                   r,
		"subdirectory":          r.At("deep/er"),
		"inside .git":           r.At(".git/refs"),
		"nested":                r.At("nested"),
		"submodule":             r.At("module"),
		"submodule's worktree":  r.At("module").Worktree("other"),
		"linked":                linked,
		"sparse":                sparse,
		"sparse's worktree":     sparse.Worktree("other"),
		"bare":                  bare,
		"bare's worktree":       bare.Worktree("other"),
		"pointer to bare":       outside.At("pointer"),
		"GIT_DIR":               outside.With("GIT_DIR=" + filepath.Join(r.Dir, ".git", "worktrees", "linked")),
		"relative GIT_DIR":      r.At("deep").With("GIT_DIR=../.git", "GIT_WORK_TREE=.."),
		"outside GIT_WORK_TREE": outside.With("GIT_DIR="+bare.Dir, "GIT_WORK_TREE="+linked.Dir),
		"at a ceiling":          r.With("GIT_CEILING_DIRECTORIES=" + r.Dir),
	}
	if os.Symlink(r.At("deep").Dir, outside.At("link").Dir) == nil {
		repos["symlink"] = outside.At("link/er")
	}
	for name, repo := range repos {
		f := openRepo(t, repo)
		ask := func(flag string) string {
			return filepath.FromSlash(strings.TrimSpace(f.Run(f.Program("git", "rev-parse", "--path-format=absolute", flag)).Stdout))
		}
		assertEqual(t, name+": common dir", f.CommonDir(), ask("--git-common-dir"))
		assertEqual(t, name+": git dir", f.GitDir(), ask("--git-dir"))
		assertEqual(t, name+": work tree", f.WorkTree(), ask("--show-toplevel"))
	}
}

func TestOpenRefusesWhereGitDoes(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	r.WriteFile("deep/file", "")
	for name, repo := range map[string]*katatest.Repo{
		"outside":         katatest.NewDir(t),
		"under a ceiling": r.At("deep").With("GIT_CEILING_DIRECTORIES=" + r.Dir),
		"bad GIT_DIR":     r.With("GIT_DIR=deep"),
	} {
		_, err := Open(repo.Dir, repo.Env)
		assertEqual(t, name, err != nil && failure.Of(err).Code == "project_not_initialized", true)
	}
}

func TestOpenHonoursSafeDirectory(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	if os.Chown(r.Dir, os.Getuid()+1, -1) != nil {
		t.Skip("only root can change a directory's owner")
	}
	if _, err := Open(r.Dir, r.Env); err == nil || !strings.Contains(err.Error(), "safe.directory") {
		t.Errorf("actual %v, expected an error that names safe.directory", err)
	}
	r.Git("config", "--global", "safe.directory", r.Dir)
	assertEqual(t, "work tree", openRepo(t, r).WorkTree(), r.Dir)
}

func TestCommonCaseStartsNoGitProcess(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("git is always asked on Windows")
	}
	r := katatest.NewRepo(t).Worktree("linked")
	t.Setenv("PATH", "")
	f := openRepo(t, r)
	f.commitFiles("a", "text")
	assertEqual(t, "content", f.readFile("a"), "text")
	assertEqual(t, "committer", fmt.Sprint(f.Committer()), "Testertester@example.com")
}

func TestConfigAgreesWithGit(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"[a]\nb = one\n[A]\nB = two ; comment\n",
		"[a]\r\n\tb = \" quoted # text \" and  more \r\n",
		"\uFEFF[a]\nb = marked\n",
		"[a] b = inline\n",
		"[a]\nb = con\\\ntinued \\\"\\t\n",
		"[a]\nb = tab\tinside\n",
		"[a]\nb =\n",
		"[a]\nb = é\n[a \"Sub.x\"]\nb = sub\n",
		"[a.OLD]\nb = sub\n[a]\nb = one\n",
		"[a \"\"]\nb = empty\n[a]\nb = one\n",
		"[a]\nb = before\n[include]\npath = more\n[a]\nb = after\n",
		"[includeIf \"gitdir:project/\"]\npath = more\n[includeIf \"onbranch:other\"]\npath = more\n",
	} {
		r := katatest.NewRepo(t)
		r.WriteFile("own/config", text)
		r.WriteFile("own/more", "[a]\nb = included\n")
		r.Git("config", "a.b", "local")
		r = r.With("GIT_CONFIG_GLOBAL=" + r.At("own/config").Dir)
		actual := strings.Join(openRepo(t, r).ConfigAll("A.b"), "\x00") + "\x00"
		assertEqual(t, text, actual, r.Run(r.Program("git", "config", "--null", "--get-all", "a.b")).Stdout)
	}
}

func TestConfigSourcesAndSections(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	r.Git("remote", "add", "Up.stream", "one")
	r.Git("remote", "add", "origin", "two")
	r.Git("config", "remote.pushDefault", "origin")
	r.Git("config", "extensions.worktreeConfig", "true")
	r.Git("config", "--worktree", "committer.name", "agent-a")
	f := openRepo(t, r)
	assertEqual(t, "remotes", fmt.Sprint(f.ConfigSections("remote")), "[Up.stream origin]")
	assertEqual(t, "url", f.Config("REMOTE.Up.stream.URL"), "one")
	name, _ := f.Committer()
	assertEqual(t, "name", name, "agent-a")
	name, email := openRepo(t, r.With("GIT_COMMITTER_NAME=agent-b", "GIT_CONFIG_PARAMETERS='user.email=b@example.com'")).Committer()
	assertEqual(t, "from the environment", name+" "+email, "agent-b b@example.com")
}

func TestGitRunsNoHookAndReportsFailure(t *testing.T) {
	t.Parallel()
	f := openRepo(t, katatest.NewRepo(t))
	f.WriteProgram(".git/hooks/reference-transaction", "#!/bin/sh\nexit 1\n")
	_, err := f.Store.Git(t.Context(), "update-ref", BoardRef, "HEAD")
	requireNoError(t, err)
	_, err = f.Store.Git(t.Context(), "-c", "a.b=c", "cat-file", "-t", "nothing")
	if failed, ok := errors.AsType[*GitError](err); !ok || failed.Command != "cat-file" || failed.ExitCode != 128 || failed.Stderr == "" {
		t.Errorf("actual %#v", err)
	}
}

func TestNewFilesAreSharedAsGitsAre(t *testing.T) {
	t.Parallel()
	for _, shared := range []string{"group", "all", "0640"} {
		f := openRepo(t, katatest.NewRepo(t, "--shared="+shared))
		mode := func(path string) fs.FileMode {
			info, err := os.Stat(path)
			requireNoError(t, err)
			return info.Mode()
		}
		directory, ref := mode(f.At(".git/refs").Dir), mode(f.At(".git/refs/heads/main").Dir)
		object := mode(loosePath(f.objectDir(), f.getRef("HEAD")))
		f.commitFiles(generateFiles("bulk", minPackObjects)...)
		f.commitFiles("a", "text")
		requireNoError(t, f.WriteCache("file", func(io.Writer) error { return nil }))
		for top, file := range map[string]fs.FileMode{"objects": object, "refs": ref, "kata": ref, "kata-store": ref} {
			requireNoError(t, filepath.WalkDir(filepath.Join(f.CommonDir(), top), func(path string, d fs.DirEntry, err error) error {
				assertEqual(t, shared+": "+path, mode(path), map[bool]fs.FileMode{true: directory, false: file}[d.IsDir()])
				return err
			}))
		}
	}
}

func TestWriteCacheIsAllOrNothing(t *testing.T) {
	t.Parallel()
	f := openRepo(t, katatest.NewRepo(t))
	stale := filepath.Join(f.CacheDir(), "tmp_stale")
	f.WriteFile(stale, "")
	requireNoError(t, os.Chtimes(stale, time.Time{}, time.Now().Add(-2*time.Hour)))
	for text, outcome := range map[string]error{"whole": nil, "half": io.ErrUnexpectedEOF} {
		assertErrorIs(t, text, f.WriteCache("file", func(w io.Writer) error {
			_, _ = io.WriteString(w, text)
			return outcome
		}), outcome)
	}
	assertEqual(t, "content", readLine(filepath.Join(f.CacheDir(), "file")), "whole")
	files, err := os.ReadDir(f.CacheDir())
	requireNoError(t, err)
	assertEqual(t, "files", len(files), 1)
}
