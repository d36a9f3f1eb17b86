package harnesses_test

import (
	"encoding/json"
	"maps"
	"net"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/e2e/harnesses/mockmodel"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/storage"
)

// fixture is a repository with one issue, and a home directory in which one CLI is set up for a mock model.
type fixture struct {
	*katatest.Repo
	t     *testing.T
	cli   agentCLI
	model *mockmodel.Model
	home  string
	ref   string
}

// forEachCLI runs test in parallel for the named CLIs, or for all.
func forEachCLI(t *testing.T, test func(*fixture), names ...string) {
	t.Parallel()
	if os.Getenv(programsVariable) == "" {
		katatest.Skip(t, programsVariable+" is not set; see CONTRIBUTING.md")
	}
	interfaces, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 }) {
		t.Fatalf("the network is not limited to loopback: %v, %v", interfaces, err)
	}
	for _, cli := range listCLIs() {
		if len(names) == 0 || slices.Contains(names, cli.name) {
			t.Run(cli.name, func(t *testing.T) {
				t.Parallel()
				test(newFixture(t, cli))
			})
		}
	}
}

func newFixture(t *testing.T, cli agentCLI) *fixture {
	f := &fixture{Repo: katatest.NewRepo(t), t: t, cli: cli, model: new(mockmodel.Model)}
	server := httptest.NewServer(f.model)
	t.Cleanup(server.Close)
	f.home = storage.Env(f.Env).Get("HOME")
	placeholders := strings.NewReplacer("=URL", "="+server.URL, `"URL`, `"`+server.URL, "REPO", f.Dir)
	for name, content := range cli.files {
		f.At(f.home).WriteFile(name, placeholders.Replace(content))
	}
	f.Repo = f.With("PATH="+katatest.Bin(t)+":"+os.Getenv(programsVariable)+":"+os.Getenv("PATH"), "LANG=C.UTF-8", "TMPDIR="+katatest.TempDir(t))
	for _, variable := range cli.env {
		f.Repo = f.With(placeholders.Replace(variable))
	}
	f.WriteFile("check.sh", "! grep -rq broken --include=*.txt .\n")
	f.WriteFile("notes.txt", "original\n")
	f.commitAll()
	f.ref = f.Kata("create", "write the result", "--label", "agent", "--quiet")
	t.Cleanup(func() {
		if t.Failed() {
			// Repo.Program would use the test's context, which has ended.
			cmd := exec.Command(filepath.Join(katatest.Bin(t), "kata-fleet"), "snapshot", f.ref)
			cmd.Dir, cmd.Env = f.Dir, f.Env
			output, _ := cmd.CombinedOutput()
			t.Logf("the agent's last output:\n%s", output)
		}
	})
	return f
}

func (f *fixture) commitAll() {
	f.Git("add", ".")
	f.Git("commit", "--quiet", "--message=Add files")
}

func (f *fixture) listRunArguments(flags ...string) []string {
	return append([]string{"run", "--query", "label:agent", "--agent", f.cli.name, "--check", "sh check.sh", "--merge-into", "main", "--task-timeout", "5m"}, flags...)
}

// runFleet runs kata-fleet, checks its exit code, and returns its output.
func (f *fixture) runFleet(expectedCode int, args ...string) string {
	f.t.Helper()
	result := f.Run(f.Program(filepath.Join(katatest.Bin(f.t), "kata-fleet"), args...))
	if result.Code != expectedCode {
		f.t.Fatalf("kata-fleet %s: expected exit %d, actual %+v", args[0], expectedCode, result)
	}
	return result.Stdout + result.Stderr
}

// startFleet starts a run. The returned function waits for it, checks its exit code, and returns its output.
func (f *fixture) startFleet(flags ...string) func(expectedCode int) string {
	done := make(chan katatest.Result, 1)
	cmd := f.Program(filepath.Join(katatest.Bin(f.t), "kata-fleet"), f.listRunArguments(flags...)...)
	go func() { done <- f.Run(cmd) }()
	return func(expectedCode int) string {
		f.t.Helper()
		result := <-done
		if result.Code != expectedCode {
			f.t.Fatalf("kata-fleet run: expected exit %d, actual %+v", expectedCode, result)
		}
		return result.Stdout + result.Stderr
	}
}

func (f *fixture) waitUntil(description string, condition func() bool) {
	f.t.Helper()
	for deadline := time.Now().Add(4 * time.Minute); !condition(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			f.t.Fatalf("timed out waiting for %s:\n%s", description, f.Kata("show", f.ref))
		}
	}
}

func (f *fixture) assertContains(text string, substrings ...string) {
	f.t.Helper()
	for _, substring := range substrings {
		if !strings.Contains(text, substring) {
			f.t.Errorf("expected %q in:\n%s", substring, text[max(len(text)-3000, 0):])
		}
	}
}

func (f *fixture) getLastRequest() string {
	requests := f.model.ListRequests()
	return requests[len(requests)-1]
}

type shownIssue struct {
	Status string
	Usage  struct {
		InputTokens     int64    `json:"input_tokens"`
		OutputTokens    int64    `json:"output_tokens"`
		CostUSD         *float64 `json:"cost_usd"`
		DurationSeconds float64  `json:"duration_seconds"`
	}
	Metadata map[string]string
}

func (f *fixture) readIssue() shownIssue {
	f.t.Helper()
	var shown struct{ Issue shownIssue }
	if err := json.Unmarshal([]byte(f.Kata("show", f.ref, "--json")), &shown); err != nil {
		f.t.Fatal(err)
	}
	return shown.Issue
}

// assertMerged checks that the work of listWorkSteps is on main, and that the issue is closed.
func (f *fixture) assertMerged() {
	f.t.Helper()
	if content, status := f.Git("show", "main:result.txt"), f.readIssue().Status; content != "done" || status != "closed" {
		f.t.Errorf("result.txt on main is %q, and the issue is %s", content, status)
	}
}

func (f *fixture) assertUsageEqualsModelCount() {
	f.t.Helper()
	input, output := f.model.CountTokens()
	actual, hasCost := f.readIssue().Usage, f.cli.name == "claude" || f.cli.name == "opencode"
	if actual.InputTokens != input || actual.OutputTokens != output || actual.DurationSeconds <= 0 || (actual.CostUSD != nil) != hasCost || hasCost && *actual.CostUSD <= 0 {
		f.t.Errorf("expected %d input and %d output tokens, actual %+v", input, output, actual)
	}
}

// newToolCall returns a call of tool, a name and argument names. Arguments beyond values get a placeholder.
func newToolCall(tool string, values ...string) mockmodel.Reply {
	words := strings.Fields(tool)
	reply := mockmodel.Reply{Tool: words[0], Arguments: map[string]string{}}
	for i, name := range words[1:] {
		reply.Arguments[name] = append(values, "run a command")[i]
	}
	return reply
}

func newStep(reply mockmodel.Reply) mockmodel.Step {
	return func(string) mockmodel.Reply { return reply }
}

func (f *fixture) newShellStep(command string) mockmodel.Step {
	return newStep(newToolCall(f.cli.shellTool, command))
}

// newRestrictedStep runs a command that no rule allows. It creates the returned file, outside the worktree.
func (f *fixture) newRestrictedStep(isInteractive bool) (mockmodel.Step, string) {
	path := filepath.Join(f.home, "approved")
	reply := newToolCall(f.cli.shellTool, "cp notes.txt "+path)
	if isInteractive {
		maps.Copy(reply.Arguments, f.cli.restrictedArguments)
	}
	return newStep(reply), path
}

// findLastMatch returns the first group of the last match of pattern in a request.
func (f *fixture) findLastMatch(pattern, request string) string {
	matches := regexp.MustCompile(pattern).FindAllStringSubmatch(request, -1)
	if matches == nil {
		f.t.Errorf("no match of %s in:\n%s", pattern, request[max(len(request)-1000, 0):])
		return "missing"
	}
	return matches[len(matches)-1][1]
}

// readBrief is the step that reads the file that the prompt names.
func (f *fixture) readBrief(request string) mockmodel.Reply {
	path := f.findLastMatch(`Your brief is the file (\S+brief\.md)`, request)
	if f.cli.readTool == "" {
		return newToolCall(f.cli.shellTool, "cat "+path)
	}
	return newToolCall(f.cli.readTool, path)
}

// writeResult is the step that creates result.txt in the agent's worktree.
func (f *fixture) writeResult(string) mockmodel.Reply {
	if f.cli.writeTool == "" {
		return newToolCall(f.cli.shellTool, "echo done > result.txt")
	}
	worktrees := regexp.MustCompile(`(?m)^worktree (.*)\n.*\nbranch .*` + f.ref).FindStringSubmatch(f.Run(f.Program("git", "worktree", "list", "--porcelain")).Stdout)
	return newToolCall(f.cli.writeTool, filepath.Join(worktrees[1], "result.txt"), "done\n")
}

// handOff is the step that runs the brief's own handoff command, with a report in Markdown.
func (f *fixture) handOff(request string) mockmodel.Reply {
	command := f.findLastMatch(`(kata handoff \w+ --status success --commit HEAD -m )`, request)
	return newToolCall(f.cli.shellTool, command+"\"Wrote the result.\n\n# Checks\nsh check.sh passes.\"")
}

// listWorkSteps returns the steps from reading the brief to the handoff, with extra before the commit.
func (f *fixture) listWorkSteps(extra ...mockmodel.Step) []mockmodel.Step {
	return slices.Concat([]mockmodel.Step{f.readBrief, f.writeResult}, extra,
		[]mockmodel.Step{f.newShellStep(`git add result.txt && git commit -m "Write the result"`), f.handOff})
}
