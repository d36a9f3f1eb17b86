package e2e_test

import (
	"bufio"
	"encoding/json"
	"io"
	"os/exec"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

// showJSON is the part of show's JSON that tests read.
type showJSON struct {
	Issue struct {
		UID, Title, Body string
		Metadata         map[string]json.RawMessage
	}
	Comments          []struct{ Body string }
	CommentsTruncated bool `json:"comments_truncated"`
}

func decodeJSON[T any](t *testing.T, text string) (v T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in %q", err, text)
	}
	return v
}

// runWithStdin runs kata with this standard input.
func runWithStdin(r *katatest.Repo, input string, args ...string) katatest.Result {
	cmd := r.Command(args...)
	cmd.Stdin = strings.NewReader(input)
	return r.Run(cmd)
}

// runningCommand is a command whose output is read line by line.
type runningCommand struct {
	*exec.Cmd
	t   *testing.T
	out *bufio.Reader
}

func startCommand(t *testing.T, cmd *exec.Cmd) runningCommand {
	t.Helper()
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	return runningCommand{cmd, t, bufio.NewReader(out)}
}

func (r runningCommand) readLine() string {
	r.t.Helper()
	line, err := r.out.ReadString('\n')
	if err != nil {
		r.t.Fatalf("the output ended after %q: %v", line, err)
	}
	return strings.TrimSpace(line)
}

// waitForExit waits for the command to end, and returns what else it printed, and its exit code.
func (r runningCommand) waitForExit() (string, int) {
	out, _ := io.ReadAll(r.out)
	_ = r.Wait()
	return strings.TrimSpace(string(out)), r.ProcessState.ExitCode()
}
