//go:build !windows

// Package fleet_test runs kata-fleet with scripted agents, real worktrees and real tmux.
package fleet_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/katatest"
)

// fixture is a repository, and a scratch directory that its agents write to.
type fixture struct {
	*katatest.Repo
	t       *testing.T
	scratch *katatest.Repo
	// root and refs are those of the plan that was applied. createIssue adds to refs.
	root string
	refs map[string]string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	katatest.Bin(t)
	scratch := katatest.NewDir(t)
	scratch.WriteFile("log", "")
	f := &fixture{t: t, scratch: scratch, refs: map[string]string{}}
	return f.withRepo(katatest.NewRepo(t).With("SCRATCH=" + scratch.Dir))
}

// withRepo returns the fixture for another repository, whose agents are stopped when the test ends.
func (f *fixture) withRepo(r *katatest.Repo) *fixture {
	other := *f
	other.Repo = r
	f.t.Cleanup(func() {
		stop := exec.Command(filepath.Join(katatest.Bin(f.t), "kata-fleet"), "stop")
		stop.Dir, stop.Env = r.Dir, r.Env
		_ = stop.Run()
	})
	return &other
}

// withTmux keeps tmux's sockets in a temporary directory, with a path short enough for a socket.
func (f *fixture) withTmux() *fixture {
	if _, err := exec.LookPath("tmux"); err != nil {
		katatest.Skip(f.t, "tmux is not installed")
	}
	dir, err := os.MkdirTemp("/tmp", "tmux")
	f.requireNoError(err)
	f.t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return f.withRepo(f.With("TMUX_TMPDIR=" + dir))
}

func (f *fixture) requireNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

// writePlan saves a plan of these tasks, each a YAML mapping without its braces and goal.
func (f *fixture) writePlan(settings string, tasks ...string) string {
	text := "goal: Build it.\nrootSlug: build\n" + settings + "\ntasks:\n"
	for _, task := range tasks {
		text += "  - {scopedGoal: Do it., name: " + task + "}\n"
	}
	f.scratch.WriteFile("plan.yaml", text)
	return f.scratch.At("plan.yaml").Dir
}

func (f *fixture) applyPlanFile(file string) {
	var applied struct {
		Root  string
		Tasks map[string]string
	}
	f.requireNoError(json.Unmarshal([]byte(f.Kata("plan", "apply", file, "--json")), &applied))
	f.root, f.refs = applied.Root, applied.Tasks
}

func (f *fixture) applyPlan(settings string, tasks ...string) {
	f.applyPlanFile(f.writePlan(settings, tasks...))
}

// buildAgent returns a scripted agent's command. Its script may use the functions of testdata/agent.sh.
func (f *fixture) buildAgent(script string) string {
	shared, err := os.ReadFile(filepath.Join("testdata", "agent.sh"))
	f.requireNoError(err)
	return string(shared) + script
}

func (f *fixture) buildCommand(args ...string) *exec.Cmd {
	return f.Program(filepath.Join(katatest.Bin(f.t), "kata-fleet"), args...)
}

// runFleet runs kata-fleet, which must exit with this code, and returns all that it printed.
func (f *fixture) runFleet(code int, args ...string) string {
	f.t.Helper()
	return f.startFleet(args...).requireExit(code)
}

// runPlan runs the plan that was applied with a scripted agent.
func (f *fixture) runPlan(code int, script string, flags ...string) string {
	f.t.Helper()
	return f.startRun(script, flags...).requireExit(code)
}

func (f *fixture) startRun(script string, flags ...string) *process {
	return f.startFleet(append([]string{"run", f.root, "--agent", f.buildAgent(script)}, flags...)...)
}

// process is kata-fleet in the background.
type process struct {
	*exec.Cmd
	f          *fixture
	outputPath string
	done       chan struct{}
}

func (f *fixture) startFleet(args ...string) *process {
	out, err := os.CreateTemp(f.scratch.Dir, "out")
	f.requireNoError(err)
	defer out.Close()
	p := &process{Cmd: f.buildCommand(args...), f: f, outputPath: out.Name(), done: make(chan struct{})}
	p.Stdout, p.Stderr = out, out
	f.requireNoError(p.Start())
	go func() {
		_ = p.Wait()
		close(p.done)
	}()
	return p
}

func (p *process) readOutput() string {
	text, _ := os.ReadFile(p.outputPath)
	return string(text)
}

// testTimeout expires only in a failing test.
const testTimeout = 90 * time.Second

func (p *process) requireExit(code int) string {
	p.f.t.Helper()
	select {
	case <-p.done:
	case <-time.After(testTimeout):
		p.f.t.Fatalf("kata-fleet %s has not ended:\n%s\nagents:\n%s", p.Args[1], p.readOutput(), p.f.readScratch("log"))
	}
	if actual := p.ProcessState.ExitCode(); actual != code {
		p.f.t.Fatalf("kata-fleet %s exited with %d, expected %d:\n%s\nagents:\n%s", p.Args[1], actual, code, p.readOutput(), p.f.readScratch("log"))
	}
	return p.readOutput()
}

// killRunning ends a process that must still be running.
func (p *process) killRunning() {
	p.f.t.Helper()
	_ = p.Process.Kill()
	<-p.done
	if p.ProcessState.Exited() {
		p.f.t.Fatalf("kata-fleet %s exited with %d before it was killed:\n%s", p.Args[1], p.ProcessState.ExitCode(), p.readOutput())
	}
}

func (p *process) hasExited() bool {
	select {
	case <-p.done:
		return true
	default:
		return false
	}
}

// waitForOutput waits for the process to print something.
func (p *process) waitForOutput(text string) {
	p.f.t.Helper()
	pollUntil(func() bool { return p.hasExited() || strings.Contains(p.readOutput(), text) })
	if !strings.Contains(p.readOutput(), text) {
		p.f.t.Fatalf("kata-fleet did not print %q:\n%s", text, p.readOutput())
	}
}

func pollUntil(condition func() bool) bool {
	for deadline := time.Now().Add(testTimeout); time.Now().Before(deadline); time.Sleep(40 * time.Millisecond) {
		if condition() {
			return true
		}
	}
	return false
}

func (f *fixture) waitUntil(what string, condition func() bool) {
	f.t.Helper()
	if !pollUntil(condition) {
		f.t.Fatalf("timed out waiting for %s; agents:\n%s", what, f.readScratch("log"))
	}
}

func (f *fixture) readScratch(name string) string {
	text, _ := os.ReadFile(f.scratch.At(name).Dir)
	return string(text)
}

func (f *fixture) readLog() []string {
	return strings.Split(strings.TrimSpace(f.readScratch("log")), "\n")
}

// countLogLines counts a line's occurrences in the agents' log.
func (f *fixture) countLogLines(line string) int {
	return len(slices.DeleteFunc(f.readLog(), func(other string) bool { return other != line }))
}

func (f *fixture) waitForLog(lines ...string) {
	f.t.Helper()
	for _, line := range lines {
		f.waitUntil(line, func() bool { return f.countLogLines(line) > 0 })
	}
}

func (f *fixture) openGate(gate string) { f.scratch.WriteFile(gate, "") }

func requireEqual[T comparable](f *fixture, what string, actual, expected T) {
	f.t.Helper()
	if actual != expected {
		f.t.Fatalf("%s: actual %v, expected %v; agents:\n%s", what, actual, expected, f.readScratch("log"))
	}
}

func (f *fixture) requireContains(text string, parts ...string) {
	f.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			f.t.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

func (f *fixture) requireAbsent(text string, part string) {
	f.t.Helper()
	if strings.Contains(text, part) {
		f.t.Fatalf("%q should not be in:\n%s", part, text)
	}
}

func pathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
