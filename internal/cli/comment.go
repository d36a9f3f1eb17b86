package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
)

func (a *app) newCommentCommand() *cobra.Command {
	var text textFlags
	var req ops.Comment
	cmd := &cobra.Command{
		Use:               "comment <ref> -m <text>",
		Short:             "Comment on an issue",
		Example:           "  kata comment k3x9m2 -m \"the lexer is ported\"\n  go test ./... | kata comment k3x9m2 --body-stdin",
		Args:              expectArgs(1, 1),
		ValidArgsFunction: completePositional(a.completeRefs(issue.Open)),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (_ output.Result, err error) {
			req.Ref = args[0]
			if req.Body, err = text.readValue(a.Stdin); err != nil {
				return nil, err
			}
			return renderResult(func(c ops.Commented) *output.Mutation { return output.NewComment(c, false) })(ops.Run(ctx, b, &req))
		}),
	}
	text.declareMessage(cmd, "comment")
	cmd.Flags().StringVar(&req.Key, "idempotency-key", "", "make a retry with this `key` add no second comment")
	markNonBlank(cmd, "idempotency-key")
	declareReplyFlags(cmd, &req)
	cmd.AddCommand(a.newCommentEditCommand())
	return cmd
}

func (a *app) newCommentEditCommand() *cobra.Command {
	var req ops.EditComment
	var ifMatch *string
	var text textFlags
	cmd := &cobra.Command{
		Use:               "edit <ref> <comment> -m <text>",
		Short:             "Replace a comment's text",
		Long:              "Replace the text of a comment, named by the handle that show prints. The old text stays in the history.",
		Example:           "  kata comment edit k3x9m2 c:7d2k9q -m \"the lexer is ported, with tests\"",
		Args:              expectArgs(2, 2),
		ValidArgsFunction: completePositional(a.completeRefs("")),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			body, err := text.readValue(a.Stdin)
			if err != nil {
				return nil, err
			}
			req.Ref, req.Handle, req.Body = args[0], args[1], body
			if ifMatch != nil {
				req.IfMatch = new(int)
				if *req.IfMatch, err = ops.ParseRevision(*ifMatch); err != nil {
					return nil, err
				}
			}
			return renderResult(func(c ops.Commented) *output.Mutation { return output.NewComment(c, true) })(ops.Run(ctx, b, &req))
		}),
	}
	declareOptionalString(cmd.Flags(), &ifMatch, "if-match", "write only if the issue is at this `revision`")
	text.declareMessage(cmd, "comment")
	return cmd
}
