package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/wait"
)

func (a *app) newWaitCommand() *cobra.Command {
	var req wait.Request
	var until *string
	cmd := &cobra.Command{
		Use:   "wait (<ref>... | --under <ref> | --query <query>)",
		Short: "Block until issues close, need attention or report",
		Long: "Block until the issues meet a condition; a closed issue meets every one. kata wakes on the write\n" +
			"itself, and evaluates each state that an issue passes through. A timeout exits with 8.\n" +
			"A wait for a question, handoff, verdict, lost attempt or drained plan returns the report and a\n" +
			"cursor. Pass that as --after, and a loop neither repeats nor misses one.",
		Example: "  kata wait k3x9m2 p7q2w8 --until attention --any --timeout 30m\n  kata wait --under r4t8c1 --until question,handoff,drained --after 0 --json",
		Args: func(cmd *cobra.Command, args []string) error {
			if req.Under != "" || req.Query != "" {
				return expectArgs(0, 0)(cmd, args)
			}
			return expectArgs(1, -1)(cmd, args)
		},
		ValidArgsFunction: a.completeRefs(issue.Open),
	}
	runWait := func(ctx context.Context, b *board.Board, refs []string) (_ output.Result, err error) {
		if until != nil {
			if req.Until, err = wait.ParseConditions(*until); err != nil {
				return nil, err
			}
		}
		if err := validatePollInterval(req.Poll); err != nil {
			return nil, err
		}
		if req.Refs = refs; a.out.Format != output.JSON {
			req.Progress = func(h wait.Hit) { _ = a.out.Print(output.NewHit(h)) }
		}
		waited, err := wait.ForIssues(ctx, b, req)
		if err != nil && !waited.TimedOut {
			return nil, err
		}
		return output.NewWait(waited), err
	}
	cmd.RunE = func(cmd *cobra.Command, refs []string) error {
		return a.runUseCase(cmd.Context(), cmp.Or(req.Under, cmp.Or(refs...)), refs, runWait)
	}
	f := cmd.Flags()
	declareOptionalString(f, &until, "until", "the `conditions`, comma-separated: "+failure.List(wait.ListConditions())+
		" (default closed, or with --under the last five)")
	a.declareUnderFlag(cmd, &req.Under, "return on the first match beneath this `ref`, tasks added later included")
	a.declareQueryFlag(cmd, &req.Query, "wait for the issues that match this `query` now")
	markNonBlank(cmd, "query")
	f.StringVar(&req.After, "after", "", "count only what has happened since this `cursor`; 0 for the beginning")
	f.BoolVar(&req.Any, "any", false, "return when the first issue meets one")
	f.Bool("all", false, "return when every issue has met one (the default)")
	f.DurationVar(&req.Timeout, "timeout", 0, "time out after this `duration`; 0 for no timeout")
	declarePollFlag(cmd, &req.Poll)
	markExclusive(cmd, "any", "all")
	markExclusive(cmd, "under", "all")
	completeFlags(cmd, completeChoices(wait.ListConditions()...), "until")
	return cmd
}

func declarePollFlag(cmd *cobra.Command, poll *time.Duration) {
	cmd.Flags().DurationVar(poll, "poll-interval", board.DefaultPoll, "the polling `interval` when file notifications are unavailable, and between fetches with --sync")
}

// declareWaitFlags declares the flags of a blocking command. Call the returned function before reading their values.
func declareWaitFlags(cmd *cobra.Command, usage string, wait *bool, timeout, poll *time.Duration) func() error {
	cmd.Flags().BoolVar(wait, "wait", false, usage)
	cmd.Flags().DurationVar(timeout, "timeout", 0, "wait, but time out after this `duration`, and exit with 8")
	declarePollFlag(cmd, poll)
	return func() error {
		*wait = *wait || *timeout != 0
		return validatePollInterval(*poll)
	}
}

func validatePollInterval(poll time.Duration) error {
	if poll <= 0 {
		return failure.Validation.New("the poll interval is %s; use one above zero, such as 2s", poll)
	}
	return nil
}
