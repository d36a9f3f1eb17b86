package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/view"
)

func (a *app) newProjectsCommand() *cobra.Command {
	list := func(cmd *cobra.Command, _ []string) error {
		all, err := view.Projects(cmd.Context(), a.getBoardOptions())
		if err != nil {
			return err
		}
		return a.out.Print(output.NewProjects(all))
	}
	return newCommandGroup("projects", "See the boards of your other repositories", &cobra.Command{
		Use: "list", Short: "List the repositories that kata init has recorded", Args: expectArgs(0, 0),
		Long: "List the repositories that kata init has recorded. Reach one with --project, or with a ref such as widgets#k3x9m2.",
		RunE: list,
	}, &cobra.Command{
		Use: "prune", Short: "Unregister the repositories that no longer exist, and list the rest", Args: expectArgs(0, 0),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := board.PruneProjects(a.getBoardOptions()); err != nil {
				return err
			}
			return list(cmd, args)
		},
	})
}

// declareAllProjectsFlag declares --all.
func declareAllProjectsFlag(cmd *cobra.Command, all *bool) {
	cmd.Flags().BoolVar(all, "all", false, "cover every project that kata init has recorded")
}

// forEachBoard calls visit with the selected board or, if all is true, with each registered project's board.
func (a *app) forEachBoard(ctx context.Context, all bool, visit func(*board.Board) error) error {
	if !all {
		return a.runUseCase(ctx, "", nil, func(_ context.Context, b *board.Board, _ []string) (output.Result, error) { return nil, visit(b) })
	}
	if a.project != "" || a.workspace != "" {
		return failure.Usage.New("--all covers every project, so it excludes --project and --workspace")
	}
	return board.VisitAllProjects(ctx, a.getBoardOptions(), visit)
}
