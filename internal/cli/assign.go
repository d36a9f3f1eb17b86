package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
)

func (a *app) newAssignCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "assign <ref>... <owner>", Short: "Set the owner of issues",
		Example: "  kata assign k3x9m2 agent-a\n  kata assign --query \"label:parser no:owner\" @me",
	}
	return a.bindBulkWrite(cmd, bulkWrite{operandCount: 1, build: func(_ context.Context, _ *board.Board, r bulkRequest) (ops.TargetOperation, renderFunc, error) {
		return &ops.Assign{Target: r.Target, Owner: r.operands[0]}, renderAssign, nil
	}})
}

func renderAssign(o storage.Outcome) singleResult { return output.NewAssign(o) }

func (a *app) newUnassignCommand() *cobra.Command {
	var expectedOwner string
	cmd := &cobra.Command{Use: "unassign <ref>...", Short: "Remove the owner of issues", Example: "  kata unassign k3x9m2 --expect-owner agent-a"}
	cmd.Flags().StringVar(&expectedOwner, "expect-owner", "", "fail unless the owner has this `name`")
	markNonBlank(cmd, "expect-owner")
	return a.bindBulkWrite(cmd, bulkWrite{build: func(_ context.Context, _ *board.Board, r bulkRequest) (ops.TargetOperation, renderFunc, error) {
		return &ops.Unassign{Target: r.Target, ExpectedOwner: expectedOwner}, renderAssign, nil
	}})
}
