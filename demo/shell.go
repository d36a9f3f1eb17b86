package main

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// session is a scratch directory with kata's programs, where commands are run and shown.
type session struct {
	out io.Writer
	dir string
	// err is the first failure. After it, nothing more is run.
	err error
}

// actor runs commands as one actor, in one of the session's directories.
type actor struct {
	*session
	name, directory string
}

func (s *session) printHeading(text string) {
	if s.err == nil {
		fmt.Fprintf(s.out, "\n# %s\n", text)
	}
}

func (s *session) printIndented(text string) {
	for line := range strings.Lines(text) {
		fmt.Fprint(s.out, "    ", line)
	}
}

// newCommand keeps the user's own git settings and projects out of the demo.
func (p actor) newCommand(program string, args ...string) *exec.Cmd {
	bin := filepath.Join(p.dir, "bin")
	if program != "git" {
		program = filepath.Join(bin, program)
	}
	cmd := exec.Command(program, args...)
	cmd.Dir = filepath.Join(p.dir, p.directory)
	cmd.Env = append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"), "CI=", "DEMO="+p.dir, "KATA_AUTHOR="+p.name,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL="+filepath.Join(p.dir, "gitconfig"))
	return cmd
}

// runSilently runs a command that is not shown.
func (p actor) runSilently(program string, args ...string) {
	if p.err != nil {
		return
	}
	if out, err := p.newCommand(program, args...).CombinedOutput(); err != nil {
		p.err = fmt.Errorf("%s %s: %w: %s", program, args[0], err, out)
	}
}

// startCommand shows a command and starts it. The result waits for it, and shows and returns its output.
func (p actor) startCommand(program string, args ...string) func() string {
	if p.err != nil {
		return func() string { return "" }
	}
	words := []string{program}
	for _, arg := range args {
		if strings.ContainsAny(arg, " %$") {
			arg = "'" + arg + "'"
		}
		words = append(words, arg)
	}
	fmt.Fprintf(p.out, "%s$ %s\n", p.name, strings.Join(words, " "))
	var stdout, stderr bytes.Buffer
	cmd := p.newCommand(program, args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	p.err = cmd.Start()
	return func() string {
		if p.err != nil {
			return ""
		}
		if err := cmd.Wait(); err != nil {
			p.err = fmt.Errorf("%s: %w", strings.Join(words, " "), err)
		}
		p.printIndented(stderr.String() + stdout.String())
		return strings.TrimSpace(stdout.String())
	}
}

func (p actor) runCommand(program string, args ...string) string {
	return p.startCommand(program, args...)()
}

func (p actor) writeFile(name, content string) {
	if p.err == nil {
		p.err = os.WriteFile(filepath.Join(p.dir, p.directory, name), []byte(content), 0o644)
	}
}
