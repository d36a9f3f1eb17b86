package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/view"
)

func (a *app) newShowCommand() *cobra.Command {
	var req view.ShowRequest
	var full bool
	cmd := &cobra.Command{
		Use:               "show <ref>",
		Short:             "Show an issue, with its comments and links",
		Long:              "Show an issue. A very long one is truncated to its latest comments, and the output says so.",
		Example:           "  kata show k3x9m2\n  kata show k3x9m2 --at refs/kata/board~5",
		Args:              expectArgs(1, 1),
		ValidArgsFunction: completePositional(a.completeRefs("")),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			if req.Ref, req.Budget = args[0], output.GetBudget(a.out.Format); full {
				req.Budget = view.Unbounded()
			}
			return showAs(ctx, b, "show", req)
		}),
	}
	cmd.Flags().BoolVar(&full, "full", false, "disable truncation")
	cmd.Flags().BoolVar(&req.Deleted, "include-deleted", false, "show the issue even if it is deleted")
	cmd.Flags().BoolVar(&req.Commits, "commits", false, "list the commits of the code that name the issue, or that it cites")
	declareCommentSelectorFlags(cmd, &req.Comments)
	declareAtFlag(cmd, &req.At)
	declareIgnoredFlags(cmd, "render", "planning-dates")
	return cmd
}

func showAs(ctx context.Context, b *board.Board, command string, req view.ShowRequest) (output.Result, error) {
	return renderResult(func(d view.Detail) *output.Show { return output.NewShow(command, d, req.Budget) })(view.Show(ctx, b, req))
}

func declareAtFlag(cmd *cobra.Command, at *string) {
	cmd.Flags().StringVar(at, "at", "", "read the board as of this git `revision`")
	markNonBlank(cmd, "at")
}
