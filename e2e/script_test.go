// Package e2e_test runs the real programs against real git.
package e2e_test

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	jq "github.com/itchyny/gojq/cli"
	"github.com/rogpeppe/go-internal/testscript"

	// The import makes go test run the scripts again when the program changes.
	_ "github.com/git-kata/kata/internal/cli"
	"github.com/git-kata/kata/internal/katatest"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"jq": func() { os.Exit(jq.Run()) }})
}

// TestScripts runs testdata/scripts. Beside testscript's own commands, a script has:
//
//	kata ARGS...       run kata; "! kata" expects a failure
//	exits CODE ARGS... run kata, and expect this exit code
//	repo DIR           make a repository with one commit, and go there
//	clones DIR...      clone widgets.git, which is made if need be, to each directory
//	converge DIR...    sync these clones with each other, and check that their tips are equal
//	json FILTER        check that a jq filter is true of the last stdout; env.NAME is a variable
//	keep NAME [FILTER] put the last stdout, or what a jq filter makes of it, in a variable
func TestScripts(t *testing.T) {
	katatest.Bin(t)
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join("..", "testdata", "scripts"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, katatest.Env(t)...)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"kata": runKata, "exits": expectExitCode, "repo": makeRepo, "json": checkJSON, "keep": captureVariable,
			"clones": makeClones, "converge": convergeClones,
		},
	})
}

func runKata(ts *testscript.TestScript, neg bool, args []string) {
	if err := ts.Exec("kata", args...); (err != nil) != neg {
		ts.Fatalf("kata ended with %v", err)
	}
}

func expectExitCode(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("kata", args[1:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("kata exited with %d, expected %s", code, args[0])
	}
}

func makeRepo(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("git", "init", "-q", "-b", "main", args[0]))
	ts.Check(ts.Chdir(args[0]))
	ts.Check(ts.Exec("git", "commit", "-q", "--allow-empty", "-m", "start"))
}

func makeClones(ts *testscript.TestScript, _ bool, args []string) {
	if _, err := os.Stat(ts.MkAbs("widgets.git")); err != nil {
		makeRepo(ts, false, []string{"seed"})
		ts.Check(ts.Chdir(".."))
		ts.Check(ts.Exec("git", "clone", "-q", "--bare", "seed", "widgets.git"))
		ts.Check(ts.Exec("git", "-C", "widgets.git", "remote", "remove", "origin"))
	}
	for _, dir := range args {
		ts.Check(ts.Exec("git", "clone", "-q", "--no-local", "widgets.git", dir))
	}
}

func convergeClones(ts *testscript.TestScript, _ bool, args []string) {
	for _, dir := range args[:len(args)-1] {
		ts.Check(ts.Exec("kata", "-C", dir, "sync"))
	}
	tips := map[string]bool{}
	for _, dir := range slices.Backward(args) {
		ts.Check(ts.Exec("kata", "-C", dir, "sync"))
		ts.Check(ts.Exec("git", "-C", dir, "rev-parse", "refs/kata/board"))
		tips[ts.ReadFile("stdout")] = true
	}
	if len(tips) != 1 {
		ts.Fatalf("the clones are at %v", tips)
	}
}

// runJQ runs jq on the last stdout, and leaves that as it is for the next check.
func runJQ(ts *testscript.TestScript, program string) string {
	cmd := exec.Command("jq", "-r", "-c", program)
	cmd.Env = append(os.Environ(), "GORACE="+ts.Getenv("GORACE"))
	for _, name := range regexp.MustCompile(`\benv\.(\w+)`).FindAllStringSubmatch(program, -1) {
		cmd.Env = append(cmd.Env, name[1]+"="+ts.Getenv(name[1]))
	}
	cmd.Stdin = strings.NewReader(ts.ReadFile("stdout"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		ts.Fatalf("jq: %v: %s", err, out)
	}
	return strings.TrimSpace(string(out))
}

func checkJSON(ts *testscript.TestScript, neg bool, args []string) {
	if actual := runJQ(ts, strings.Join(args, "")); actual != strconv.FormatBool(!neg) {
		ts.Fatalf("the filter gives %q", actual)
	}
}

func captureVariable(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) == 1 {
		ts.Setenv(args[0], strings.TrimSpace(ts.ReadFile("stdout")))
	} else {
		ts.Setenv(args[0], runJQ(ts, args[1]))
	}
}
