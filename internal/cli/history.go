package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/view"
)

func (a *app) newHistoryCommand() *cobra.Command {
	req := view.HistoryRequest{Commits: true}
	cmd := &cobra.Command{
		Use: "history <ref>", Short: "List an issue's events, with their commits", Example: "  kata history k3x9m2",
		Long:       "List an issue's latest events in the order that they are applied, each with its commit. It works on a deleted issue too.",
		SuggestFor: []string{"log"}, Args: expectArgs(1, 1), ValidArgsFunction: completePositional(a.completeRefs("")),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			req.Ref = args[0]
			return renderResult(output.NewHistory)(view.History(ctx, b, req))
		}),
	}
	declareLimitFlag(cmd, &req.Limit, defaultLimit)
	return cmd
}
