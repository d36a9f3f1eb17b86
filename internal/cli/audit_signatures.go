package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/view"
)

func (a *app) newAuditSignaturesCommand() *cobra.Command {
	var req view.SignaturesRequest
	var limit int
	cmd := &cobra.Command{
		Use:   "signatures [<ref>]",
		Short: "Check that every event came in a commit with a good signature",
		Long: "List each event with the signature of the commit that added it, as your git verifies it.\n" +
			"It exits with 1 if an event has no good signature. To sign your own commits, run git config kata.sign true.",
		Example: "  kata audit signatures\n  kata audit signatures k3x9m2\n  kata audit signatures --since 4f2a91c",
		Args:    expectArgs(0, 1), ValidArgsFunction: completePositional(a.completeRefs("")),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			req.Ref = cmp.Or(args...)
			audit, err := view.AuditSignatures(ctx, b, req)
			if err != nil {
				return nil, err
			}
			result := output.NewSignatures(audit, limit)
			switch {
			case result.Failed > 0:
				err = failure.ChecksFailed.New("found %s without a good signature, of %d", present.FormatCount(result.Failed, "event"), len(result.Events))
			case len(result.Tampering) > 0:
				err = failure.ChecksFailed.New("found %s without a good signature", present.FormatCount(len(result.Tampering), "tampering commit"))
			}
			return result, err
		}),
	}
	cmd.Flags().StringVar(&req.Since, "since", "", "accept the board at this `commit`, and check only what came after")
	cmd.Flags().IntVar(&limit, "limit", 50, "print at most this `number` of events, 0 for all; JSON has all")
	return cmd
}
