package mcp

import (
	"context"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
)

type undo struct {
	Commit string `json:"commit,omitempty" jsonschema:"a commit of the board; your last change by default"`
	DryRun bool   `json:"dry_run,omitempty"`
	actorArgument
}

func (r undo) runTool(ctx context.Context, c *call) (output.Result, error) {
	operation := &ops.Undo{Commit: r.Commit}
	return output.Render(func(result board.Result) *output.Bulk {
		return output.NewUndo(operation.Result, result).Truncate(maxBulkRows)
	})(c.WithDryRun(r.DryRun).Apply(ctx, operation))
}
