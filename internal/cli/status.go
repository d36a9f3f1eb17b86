package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/view"
)

func (a *app) newStatusCommand() *cobra.Command {
	var limit int
	cmd := &cobra.Command{
		Use:   "status [<ref>]",
		Short: "Show who needs attention, or who holds one issue",
		Long: "Without a ref: the board's counts, the issues that need someone, and what is not yet pushed.\n" +
			"With one: who holds that issue, and whether it is you.",
		Example: "  kata status\n  kata status k3x9m2", Args: expectArgs(0, 1), ValidArgsFunction: completePositional(a.completeRefs(issue.Open)),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			if len(args) == 1 {
				return renderResult(output.NewIssueStatus)(view.Holding(ctx, b, args[0]))
			}
			overview, err := view.Overview(ctx, b, limit)
			if err != nil {
				return nil, err
			}
			return renderResult(func(s replication.State) *output.Overview { return output.NewOverview(overview, s) })(b.Replica().GetState())
		}),
	}
	declareLimitFlag(cmd, &limit, 50)
	return cmd
}
