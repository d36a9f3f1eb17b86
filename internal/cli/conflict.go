package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
)

func (a *app) newConflictCommand() *cobra.Command {
	var req ops.ResolveConflict
	var keep bool
	cmd := &cobra.Command{
		Use:   "conflict <ref> [field] --keep | --take",
		Short: "Resolve the values that lost a merge",
		Long: "Resolve an issue's conflicts, or those of one field as kata show names it. " +
			"Setting the field again, even to its present value, resolves them too.",
		Example:           "  kata conflict k3x9m2 --keep\n  kata conflict k3x9m2 priority --take",
		Args:              expectArgs(1, 2),
		ValidArgsFunction: completePositional(a.completeRefs("")),
	}
	cmd.Flags().BoolVar(&keep, "keep", false, "keep the present value")
	cmd.Flags().BoolVar(&req.Take, "take", false, "restore the value that lost")
	cmd.Flags().StringVar((*string)(&req.Loser), "loser", "", "select the value from the `event` whose uid ends like this")
	markExclusive(cmd, "keep", "take")
	return a.bindIssueWrite(cmd, func(ctx context.Context, b *board.Board, target ops.Target, args []string) (output.Result, error) {
		if req.Target = target; !keep && !req.Take {
			return nil, failure.Usage.New("add --keep for the present value, or --take for the one that lost; kata show lists both")
		}
		if len(args) > 0 {
			req.Field = events.Field(args[0])
		}
		return renderResult(output.NewConflictResolution)(b.ApplyOne(ctx, &req))
	})
}
