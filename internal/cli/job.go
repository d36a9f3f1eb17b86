package cli

import (
	"context"
	"os"
	"os/exec"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/output"
)

// newJobCommand returns the hidden command that startBackgroundJob runs.
func (a *app) newJobCommand() *cobra.Command {
	return &cobra.Command{
		Use: "job <name>", Short: "Run a background job", Hidden: true, Args: expectArgs(1, 1),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			return nil, b.RunJob(ctx, board.Job(args[0]))
		}),
	}
}

// startBackgroundJob runs job in a detached child process. If the child fails to start, the next write requests the job again.
func (a *app) startBackgroundJob(commonDir string, job board.Job) {
	self, err := os.Executable()
	if err != nil {
		return
	}
	cmd := exec.Command(self, "job", string(job))
	cmd.Dir, cmd.Env = commonDir, append(a.getBoardOptions().InDirectory(commonDir).Env, "GIT_DIR="+commonDir)
	start := startDetached
	if job == board.MaintenanceJob {
		start = startLowPriority
	}
	if start(cmd) == nil {
		go func() { _ = cmd.Wait() }()
	}
}
