package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/view"
)

func newReadyOptions() listOptions {
	return listOptions{ListRequest: view.ListRequest{Filter: query.Filter{Ready: true}, Order: query.ByPriority, Limit: 1}}
}

func (a *app) newReadyCommand() *cobra.Command {
	o := newReadyOptions()
	cmd := &cobra.Command{
		Use:   "ready",
		Short: "List the issues that can be worked on now",
		Long: "List the open issues that can be started, by priority and then oldest first. A claim, an open child, or a blocker,\n" +
			"hold or later date on the issue or an ancestor keeps it out; kata show says which. With --unowned these are the\n" +
			"issues that claim --next picks from. With --owner they include what that owner has claimed.\n" +
			"With --json there is no limit unless --limit gives one.",
		Example: "  kata ready --unowned --label parser",
		Args:    expectArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.printList(cmd, &o, output.ListStyle{Ready: true, Ordered: true, Qualified: o.all})
		},
	}
	declareLimitFlag(cmd, &o.Limit, defaultLimit)
	a.declareFilters(cmd, &o)
	return cmd
}

func (a *app) newNextCommand() *cobra.Command {
	o := newReadyOptions()
	var full bool
	cmd := &cobra.Command{
		Use:     "next",
		Short:   "Print the first ready issue",
		Long:    "Print the first ready issue, without claiming it. kata claim --next picks and claims in one step.",
		Example: "  kata next --unowned --full",
		Args:    expectArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			page, err := a.readListPage(cmd.Context(), &o)
			if err != nil {
				return err
			}
			if !full || len(page.Rows) == 0 {
				return a.out.Print(output.NewNext(page, o.all))
			}
			req := view.ShowRequest{Ref: page.Rows[0].QualifiedID(), Budget: output.GetBudget(a.out.Format)}
			return a.runUseCase(cmd.Context(), req.Ref, nil, func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
				return showAs(ctx, b, "next", req)
			})
		},
	}
	cmd.Flags().BoolVar(&full, "full", false, "print the issue as show does")
	a.declareFilters(cmd, &o)
	return cmd
}
