package mcp

import (
	"context"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
)

// bulkTarget is part of a request that writes to one issue, to several, or to those of a query.
type bulkTarget struct {
	Ref     string   `json:"ref,omitempty" jsonschema:"the issue's short id"`
	Refs    []string `json:"refs,omitempty" jsonschema:"instead of ref: several, in one commit"`
	Query   string   `json:"query,omitempty" jsonschema:"instead of ref: every issue that this selects, as in list"`
	IfMatch *int     `json:"if_match,omitempty" jsonschema:"write only if the issue is at this revision"`
	DryRun  bool     `json:"dry_run,omitempty"`
	actorArgument
}

// maxBulkRows is the number of issues that the result of a bulk write lists.
const maxBulkRows = 50

// applyWrite applies operation to the issues that t names. render makes the result for Ref alone.
func applyWrite[R interface {
	output.Result
	MarkDryRun()
}](ctx context.Context, c *call, t bulkTarget, operation ops.TargetOperation, render func(storage.Outcome) R) (output.Result, error) {
	operation.RequireRevision(t.IfMatch)
	bulk := &ops.Bulk{Refs: t.Refs, Operation: operation}
	if t.Ref != "" {
		bulk.Refs = append([]string{t.Ref}, t.Refs...)
	}
	if t.Query != "" {
		bulk.Query = &t.Query
	} else if len(bulk.Refs) == 0 {
		return nil, failure.Usage.New("the argument ref is missing; add it, or refs or query")
	}
	result, err := c.WithDryRun(t.DryRun).Apply(ctx, bulk)
	if err != nil {
		return nil, err
	}
	if t.Ref == "" || len(t.Refs) > 0 {
		return output.NewBulk("", result).Truncate(maxBulkRows), nil
	}
	single := render(result.Outcomes[0])
	if t.DryRun {
		single.MarkDryRun()
	}
	return single, nil
}
