package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
)

// issueWriteFunc executes a write to the issue named by the first argument. args holds the remaining arguments.
type issueWriteFunc func(ctx context.Context, b *board.Board, target ops.Target, args []string) (output.Result, error)

// bindIssueWrite sets cmd to run handler, and adds --if-match, --comment and ref completion.
func (a *app) bindIssueWrite(cmd *cobra.Command, handler issueWriteFunc) *cobra.Command {
	declareTargetFlags(cmd)
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = completePositional(a.completeRefs(issue.Open))
	}
	cmd.RunE = a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
		target, err := parseTargetFlags(cmd, args[0])
		if err != nil {
			return nil, err
		}
		return handler(ctx, b, target, args[1:])
	})
	return cmd
}
