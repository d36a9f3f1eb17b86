package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/wait"
)

func (a *app) newClaimCommand() *cobra.Command {
	var req ops.Claim
	cmd := &cobra.Command{
		Use:   "claim (<ref> | --next)",
		Short: "Claim an issue, or the highest-priority ready one",
		Long: "Become an issue's owner, unless someone else holds it. Where neither --as nor $KATA_AUTHOR names\n" +
			"the actor, the claim also belongs to its worktree, so two agents under one login cannot both win.\n" +
			"Claiming a task of a plan starts an attempt, within the plan's limits and with a lease of ten minutes.",
		Example: "  kata claim k3x9m2 --ttl 30m\n  kata claim --next --under p7q2w8 --wait --timeout 10m",
	}
	f := cmd.Flags()
	f.DurationVar(&req.TTL, "ttl", 0, "expire the claim after this `duration`, unless it is claimed again")
	f.BoolVar(&req.Force, "force", false, "take the issue from its owner, and ignore a plan's limits")
	f.BoolVar(&req.IfUnowned, "if-unowned", false, "fail even if the owner is you")
	markExclusive(cmd, "force", "if-unowned")
	a.bindIssueWrite(cmd, func(ctx context.Context, b *board.Board, target ops.Target, _ []string) (output.Result, error) {
		req.Target = target
		return renderResult(output.NewClaim)(ops.Run(ctx, b, &req))
	})
	return a.addNextMode(cmd, &req.TTL)
}

// addNextMode adds --next, with which claim selects the issue.
func (a *app) addNextMode(cmd *cobra.Command, ttl *time.Duration) *cobra.Command {
	var req ops.ClaimNext
	var next, shouldWait bool
	var timeout, poll time.Duration
	f := cmd.Flags()
	f.BoolVar(&next, "next", false, "atomically select and claim the highest-priority ready, unowned issue")
	a.declareUnderFlag(cmd, &req.Under, "with --next, only beneath this `ref`")
	a.declareQueryFlag(cmd, &req.Filter.Query, "with --next, only what matches this `query`")
	f.StringSliceVar(&req.Filter.Labels, "label", nil, "with --next, only with this `label`")
	f.StringSliceVar(&req.Filter.NoLabels, "no-label", nil, "with --next, only without this `label`")
	markNonBlank(cmd, "label", "query")
	completeFlags(cmd, a.completeLabels(), "label", "no-label")
	resolveWaitFlags := declareWaitFlags(cmd, "with --next, wait until there is one", &shouldWait, &timeout, &poll)
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		invalidFlags, remedy, refs := []string{"query", "under", "label", "no-label", "wait", "timeout"}, "needs --next", 1
		if next {
			invalidFlags, remedy, refs = []string{"force", "if-match"}, "needs a ref, and not --next", 0
		}
		if i := slices.IndexFunc(invalidFlags, f.Changed); i >= 0 {
			return failure.Usage.New("--%s %s", invalidFlags[i], remedy)
		}
		return expectArgs(refs, refs)(cmd, args)
	}
	byRef := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !next {
			return byRef(cmd, args)
		}
		if err := resolveWaitFlags(); err != nil {
			return err
		}
		req.TTL, req.Comment = *ttl, f.Lookup("comment").Value.String()
		return a.runUseCase(cmd.Context(), req.Under, nil, func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
			if shouldWait {
				return renderResult(output.NewClaimNext)(wait.ClaimNext(ctx, b, &req, timeout, poll))
			}
			return renderResult(output.NewClaimNext)(ops.Run(ctx, b, &req))
		})
	}
	return cmd
}
