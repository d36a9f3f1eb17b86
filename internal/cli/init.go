package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
)

func (a *app) newInitCommand() *cobra.Command {
	var req ops.NameProject
	var agents agentFlags
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Start a board in this repository, and set up coding agents for it",
		Long: "Start a board in this repository, and record the repository for --project and --all.\n" +
			"The project is named by --project, else after the remote, else after the directory. It is safe to repeat.\n" +
			"The --with flags add to files in the working tree, and preserve their other content.",
		Example: "  kata init\n  kata init --project widgets\n  kata init --with-agent-hooks claude,codex --with-agents",
		Args:    expectArgs(0, 0),
	}
	cmd.Flags().BoolVar(&req.Replace, "replace", false, "let --project rename an existing board")
	agents.declareFlags(cmd)
	declareIgnoredFlags(cmd, "reassign")
	run := a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
		setup, err := agents.prepareSetup(b)
		if err != nil {
			return nil, err
		}
		// --remove-hooks does not create a board.
		result, root := board.Result{}, b.WorkTree()
		if !agents.RemoveHooks || b.Exists(ctx) {
			root = b.Session().RootDirectory()
			if result, err = b.Initialize(ctx, &req); err != nil {
				return nil, err
			}
		}
		if err := setup.Apply(); err != nil {
			return nil, err
		}
		return output.NewInit(result, root).With(setup), nil
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		req.Project, a.project = a.project, ""
		return run(cmd, args)
	}
	return cmd
}
