package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// testbed is a scratch remote and two clones of it, each with two worktrees.
type testbed struct {
	options
	env       []string
	remote    string
	clones    []string
	worktrees []string
	// shared is the issue that every worker writes to.
	shared string
}

func newTestbed(ctx context.Context, o options) (*testbed, error) {
	s := &testbed{options: o, remote: filepath.Join(o.dir, "remote.git")}
	s.env = slices.DeleteFunc(os.Environ(), func(pair string) bool {
		return strings.HasPrefix(pair, "GIT_") || strings.HasPrefix(pair, "KATA_")
	})
	s.env = append(s.env, "HOME="+o.dir, "XDG_CONFIG_HOME="+o.dir, "GIT_CONFIG_NOSYSTEM=1", "KATA_AUTHOR=soak", "GORACE=atexit_sleep_ms=0")
	steps := [][]string{
		{"config", "--global", "user.name", "soak"},
		{"config", "--global", "user.email", "soak@example.com"},
		{"config", "--global", "gc.autoDetach", "false"},
		{"config", "--global", "maintenance.autoDetach", "false"},
		append([]string{"init", "--bare", s.remote}, o.initArgs...),
	}
	for _, name := range []string{"a", "b"} {
		clone := filepath.Join(o.dir, name)
		s.clones, s.worktrees = append(s.clones, clone), append(s.worktrees, clone, clone+"-linked")
		steps = append(steps,
			append([]string{"init", clone}, o.initArgs...),
			[]string{"-C", clone, "commit", "--allow-empty", "--message=Start"},
			[]string{"-C", clone, "remote", "add", "origin", s.remote},
			[]string{"-C", clone, "worktree", "add", clone + "-linked"})
	}
	for _, args := range steps {
		if _, err := s.runProgram(ctx, o.dir, "git", args...); err != nil {
			return nil, err
		}
	}
	var err error
	if s.shared, err = s.runProgram(ctx, s.clones[0], s.kata, "create", "shared", "--quiet"); err != nil {
		return nil, err
	}
	return s, s.syncAll(ctx)
}

// syncAll leaves both clones and the remote with one board.
func (s *testbed) syncAll(ctx context.Context) error {
	for _, clone := range []string{s.clones[0], s.clones[1], s.clones[0]} {
		if _, err := s.runProgram(ctx, clone, s.kata, "sync"); err != nil {
			return err
		}
	}
	return nil
}

// runProgram runs a program, and kills it without warning if ctx ends first.
func (s *testbed) runProgram(ctx context.Context, dir, program string, args ...string) (string, error) {
	var stdout, stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = dir, s.env, &stdout, &stderr
	killed := false
	cmd.Cancel = func() error {
		killed = true
		return cmd.Process.Kill()
	}
	err := cmd.Run()
	switch state := cmd.ProcessState; {
	case state != nil && state.Success():
		return strings.TrimSpace(stdout.String()), nil
	case state == nil && ctx.Err() != nil:
		return "", errNotStarted
	case killed && stderr.Len() == 0, killed && !state.Exited():
		return "", errKilled
	default:
		return "", fmt.Errorf("%s %s, in %s: %w\n%s%s", filepath.Base(program), strings.Join(args, " "), dir, err, &stdout, &stderr)
	}
}
