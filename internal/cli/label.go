package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

func (a *app) newLabelCommand() *cobra.Command {
	var removedLabels []string
	add := &cobra.Command{
		Use: "add <ref>... <label>...", Short: "Add labels",
		Example:           "  kata label add k3x9m2 in-review --remove in-progress\n  kata label add --query \"no:label parser\" parser",
		ValidArgsFunction: completePositional(a.completeRefs(issue.Open), a.completeLabels()),
	}
	add.Flags().StringSliceVar(&removedLabels, "remove", nil, "remove this `label` in the same commit")
	remove := &cobra.Command{
		Use: "rm <ref>... <label>...", Aliases: []string{"remove"}, Short: "Remove labels", Example: "  kata label rm k3x9m2 in-review",
		ValidArgsFunction: add.ValidArgsFunction,
	}
	bindLabelWrite := func(cmd *cobra.Command, isAdd bool) *cobra.Command {
		return a.bindBulkWrite(cmd, bulkWrite{operandCount: 1, isVariadic: true, build: func(_ context.Context, _ *board.Board, r bulkRequest) (ops.TargetOperation, renderFunc, error) {
			labels := strings.Split(strings.Join(r.operands, ","), ",")
			operation := &ops.Label{Target: r.Target, Remove: labels}
			if isAdd {
				operation.Add, operation.Remove = labels, removedLabels
			}
			return operation, func(o storage.Outcome) singleResult { return output.NewLabel(o, labels, isAdd) }, nil
		}})
	}
	return newCommandGroup("label", "Add, remove or rename labels", bindLabelWrite(add, true), bindLabelWrite(remove, false), a.newLabelRenameCommand())
}

func (a *app) newLabelsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "labels", Short: "List the labels in use, with how many issues have each", Args: expectArgs(0, 0),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
			return renderResult(output.NewLabels)(view.Labels(ctx, b))
		}),
	}
}
