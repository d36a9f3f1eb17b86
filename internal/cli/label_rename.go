package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
)

func (a *app) newLabelRenameCommand() *cobra.Command {
	return &cobra.Command{
		Use: "rename <old> <new>", Short: "Rename a label on every issue, in one commit", Example: "  kata label rename defect bug",
		Args: expectArgs(2, 2), ValidArgsFunction: completePositional(a.completeLabels(), a.completeLabels()),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			operation := &ops.RenameLabel{Old: args[0], New: args[1]}
			return renderResult(func(o storage.Outcome) *output.LabelRename {
				return output.NewLabelRename(operation.Old, operation.New, o)
			})(b.ApplyOne(ctx, operation))
		}),
	}
}
