package mcp

import (
	"context"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
)

func listConversationTools() []tool {
	return []tool{
		newTool[attach]("attach", readWrite, "Attach a screenshot or a log of up to 10 MiB to an issue."),
		newTool[attachment]("attachment", readOnly, "Read an attachment: text in pages, or an image."),
		newTool[clearMentions]("clear_mentions", readWrite, "Remove the mentions and replies that you have read from your inbox."),
		newTool[conflict]("conflict", readWrite, "Resolve the conflicts that show lists: keep the present values, or take those that lost a merge."),
	}
}

type clearMentions struct{ actorArgument }

func (r clearMentions) runTool(ctx context.Context, c *call) (output.Result, error) {
	return output.Render(output.NewMentionsCleared)(ops.Run(ctx, c.Board, &ops.ClearMentions{Address: r.As}))
}

type conflict struct {
	target
	Take  bool         `json:"take"`
	Field events.Field `json:"field,omitempty" jsonschema:"every field by default"`
	Loser events.UID   `json:"losing_event_uid,omitempty"`
}

func (r conflict) runTool(ctx context.Context, c *call) (output.Result, error) {
	return output.Render(output.NewConflictResolution)(c.ApplyOne(ctx, &ops.ResolveConflict{Target: r.toTarget(), Field: r.Field, Loser: r.Loser, Take: r.Take}))
}
