package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A workspace is a scratch directory with its own home, so that the machine's settings change nothing.
type workspace struct {
	options
	root string
	git  string
	env  []string
}

func newWorkspace(o options) (*workspace, error) {
	l := &workspace{options: o}
	var err error
	if l.git, err = exec.LookPath("git"); err != nil {
		return nil, err
	}
	if l.root = o.keep; o.keep == "" {
		l.root, err = os.MkdirTemp("", "kata-bench-")
	} else {
		err = os.Mkdir(o.keep, 0o750)
	}
	for _, path := range []*string{&l.root, &l.kata, &l.repo} {
		if err == nil && *path != "" {
			*path, err = filepath.Abs(*path)
		}
	}
	if err == nil {
		err = l.makeHome()
	}
	if err == nil && l.kata == "" {
		err = l.buildKata()
	}
	return l, err
}

func (l *workspace) makeHome() error {
	home := filepath.Join(l.root, "home")
	l.env = append(quietEnv(), "GIT_CONFIG_NOSYSTEM=1", "HOME="+home, "USERPROFILE="+home, "LOCALAPPDATA="+filepath.Join(home, ".cache"),
		"USER=agent-a", "KATA_AUTHOR=agent-a", "TERM=xterm-256color", "PATH="+os.Getenv("PATH"), "SYSTEMROOT="+os.Getenv("SYSTEMROOT"),
		"GORACE=atexit_sleep_ms=0") // In a test under the race detector, each process would sleep for a second.
	files := quietFiles()
	files[".gitconfig"] = "[user]\nname = agent-a\nemail = agent-a@example.com\n[init]\ndefaultBranch = main\n"
	for name, content := range files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return err
		}
	}
	return nil
}

// buildKata builds kata as a release is built.
func (l *workspace) buildKata() error {
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", l.root+string(filepath.Separator), "github.com/git-kata/kata/cmd/...")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err := captureOutput(cmd)
	if err == nil {
		l.kata, err = exec.LookPath(filepath.Join(l.root, "kata"))
	}
	return err
}

// removeDirectory removes a directory of the workspace, in which detached maintenance may still be writing.
func (l *workspace) removeDirectory(dir string) {
	for try := 0; l.keep == "" && try < 50 && os.RemoveAll(dir) != nil; try++ {
		time.Sleep(200 * time.Millisecond)
	}
}

// A shell runs programs in one directory. After a failure it does nothing, and keeps
// the error, so that a sequence of steps needs one check at its end.
type shell struct {
	*workspace
	dir string
	err *error
}

// withDirectory returns a shell for another directory, which fails together with this one.
func (s shell) withDirectory(dir string) shell { return shell{s.workspace, dir, s.err} }

// withVariable returns a shell with another variable, given as "name=value".
func (s shell) withVariable(variable string) shell {
	l := *s.workspace
	l.env = append(slices.Clone(l.env), variable)
	return shell{&l, s.dir, s.err}
}

// withOwnError returns a shell that fails by itself, for another goroutine.
func (s shell) withOwnError() shell { return shell{s.workspace, s.dir, new(error)} }

// checkError records err, and reports whether all has gone well so far.
func (s shell) checkError(err error) bool {
	if *s.err == nil {
		*s.err = err
	}
	return *s.err == nil
}

func (s shell) newCommand(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Dir, cmd.Env = s.dir, s.env
	return cmd
}

func (s shell) runProgram(argv ...string) (stdout string) {
	if s.checkError(nil) {
		var err error
		stdout, err = captureOutput(s.newCommand(argv...))
		s.checkError(err)
	}
	return stdout
}

func (s shell) runGit(args ...string) string {
	return s.runProgram(append([]string{s.git}, args...)...)
}
func (s shell) runKata(args ...string) string {
	return s.runProgram(append([]string{s.kata}, args...)...)
}

// runKataJSON decodes a command's JSON.
func runKataJSON[T any](s shell, args ...string) (response T) {
	s.checkError(json.Unmarshal([]byte(s.runKata(append(args, "--json")...)), &response))
	return response
}

func captureOutput(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%.200s: %w: %.1000s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), err
}
