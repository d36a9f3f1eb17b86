package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
)

func (a *app) newUndoCommand() *cobra.Command {
	var isDryRun bool
	cmd := &cobra.Command{
		Use:   "undo [<commit>]",
		Short: "Revert your last change, or one commit of the board",
		Long: "Revert your last change, to one issue or many, by adding a commit. Run it again to go further back. If a\n" +
			"field has changed since, nothing is reverted and the error names it. kata history shows an issue's commits.",
		Example:           "  kata undo --dry\n  kata undo\n  kata undo 3f9c2ab",
		SuggestFor:        []string{"revert", "rollback"},
		Args:              expectArgs(0, 1),
		ValidArgsFunction: completePositional(),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			operation := &ops.Undo{Commit: strings.TrimSpace(cmp.Or(args...))}
			if len(args) > 0 && operation.Commit == "" {
				return nil, failure.Validation.New("the commit is blank; give one, or leave it out to undo your last change")
			}
			return renderResult(func(result board.Result) *output.Bulk {
				return output.NewUndo(operation.Result, result)
			})(b.WithDryRun(isDryRun).Apply(ctx, operation))
		}),
	}
	cmd.Flags().BoolVar(&isDryRun, "dry", false, "show what would change, and write nothing")
	return cmd
}
