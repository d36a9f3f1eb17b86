package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/move"
	"github.com/git-kata/kata/internal/output"
)

func (a *app) newMoveCommand() *cobra.Command {
	var req move.Request
	cmd := &cobra.Command{
		Use:   "move <ref> <project>",
		Short: "Move an issue and its descendants to another project",
		Long: "Move an issue and its descendants to a project that kata projects lists, with their ids and history.\n" +
			"The old ref then names the new one, and blockers keep blocking across the two projects.\n" +
			"It is safe to repeat: that completes an interrupted move, and copies later edits from other clones.",
		Example:           "  kata move k3x9m2 widgets --dry\n  kata move k3x9m2 widgets",
		SuggestFor:        []string{"mv"},
		Args:              expectArgs(2, 2),
		ValidArgsFunction: completePositional(a.completeRefs(issue.Open)),
		RunE: a.withIssueBoard(func(ctx context.Context, source *board.Board, args []string) (output.Result, error) {
			destination, err := board.OpenFor(ctx, a.getBoardOptions(), args[1], "")
			if err != nil {
				return nil, err
			}
			defer destination.Close()
			req.Ref = args[0]
			return renderResult(output.NewMove)(move.Move(ctx, source, destination, req))
		}),
	}
	cmd.Flags().BoolVar(&req.Single, "single", false, "leave the descendants here")
	cmd.Flags().BoolVar(&req.Dry, "dry", false, "report what would happen, and write nothing")
	cmd.Flags().StringVar(&req.Comment, "comment", "", "add this `text` as a comment on the moved issue")
	return cmd
}
