package mcp

import (
	"context"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/view"
)

// maxDiffLines is lower than the CLI's limit, because every line consumes model context.
const maxDiffLines = 1500

type diff struct {
	Ref          string   `json:"ref" jsonschema:"the issue's short id"`
	Paths        []string `json:"paths,omitempty" jsonschema:"only these files, such as those with patch_omitted"`
	SinceVerdict bool     `json:"since_verdict,omitempty" jsonschema:"only what changed since the last verdict"`
}

func (r diff) runTool(ctx context.Context, c *call) (output.Result, error) {
	req := view.ReviewRequest{Ref: r.Ref, SinceVerdict: r.SinceVerdict, DiffOptions: coderepo.DiffOptions{Paths: r.Paths, MaxLines: maxDiffLines}}
	review, err := view.Review(ctx, c.Board, req)
	if err != nil {
		return nil, err
	}
	return output.NewDiff(review, req)
}
