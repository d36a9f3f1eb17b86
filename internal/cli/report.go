package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/wait"
)

// messageWriteFunc is an issueWriteFunc that also receives the command's message.
type messageWriteFunc func(ctx context.Context, b *board.Board, target ops.Target, text string, args []string) (output.Result, error)

// bindMessageWrite is bindIssueWrite for a command that takes a message.
func (a *app) bindMessageWrite(cmd *cobra.Command, noun string, handler messageWriteFunc) *cobra.Command {
	var flags textFlags
	flags.declareMessage(cmd, noun)
	return a.bindIssueWrite(cmd, func(ctx context.Context, b *board.Board, target ops.Target, args []string) (output.Result, error) {
		text, err := flags.readValue(a.Stdin)
		if err != nil {
			return nil, err
		}
		return handler(ctx, b, target, text, args)
	})
}

func (a *app) newAskCommand() *cobra.Command {
	var req ops.Ask
	var timeout, poll time.Duration
	cmd := &cobra.Command{
		Use:   "ask <ref> -m <text>",
		Short: "Put a question to whoever delegated an issue",
		Long: "Open a question in the inbox of the parent's owner, or else of its author. With --wait, print the\n" +
			"answer. Repeated after a timeout, the command waits on the same question.",
		Example: "  kata ask k3x9m2 -m \"may I drop the old format?\" --wait --timeout 10m",
		Args:    expectArgs(1, 1),
	}
	resolveWaitFlags := declareWaitFlags(cmd, "wait for the answer, and print it", &req.Wait, &timeout, &poll)
	return a.bindMessageWrite(cmd, "question", func(ctx context.Context, b *board.Board, target ops.Target, text string, _ []string) (output.Result, error) {
		if err := resolveWaitFlags(); err != nil {
			return nil, err
		}
		req.Target, req.Text = target, text
		return renderResult(output.NewAsk)(wait.Ask(ctx, b, &req, timeout, poll))
	})
}

func (a *app) newAnswerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "answer <ref> -m <text>",
		Short:   "Answer an issue's open question",
		Example: "  kata answer k3x9m2 -m \"yes, nobody reads it\"",
		Args:    expectArgs(1, 1),
	}
	return a.bindMessageWrite(cmd, "answer", func(ctx context.Context, b *board.Board, target ops.Target, text string, _ []string) (output.Result, error) {
		return renderResult(output.NewAnswer)(b.ApplyOne(ctx, &ops.Answer{Target: target, Text: text}))
	})
}

func (a *app) newHandoffCommand() *cobra.Command {
	var status, commit string
	var allowDirty bool
	cmd := &cobra.Command{
		Use:   "handoff <ref> --status success|partial|blocked -m <text>",
		Short: "End your attempt with a report",
		Long: "End your attempt with a report, which is stored as you wrote it. success releases a task's verifiers\n" +
			"and then its dependents, partial asks for another attempt, and blocked fails the task until a retry.",
		Example: "  kata handoff k3x9m2 --status success --commit HEAD -m \"the encoder is written; go test ./export passes\"",
		Args:    expectArgs(1, 1),
	}
	cmd.Flags().StringVar(&status, "status", "", "the outcome: `success`, partial or blocked")
	cmd.Flags().StringVar(&commit, "commit", "", "the `revision` that holds the work (default: the tip of a task's work.branch)")
	declareAllowDirtyFlag(cmd, &allowDirty)
	markRequired(cmd, "status", "success")
	completeFlags(cmd, completeChoices(events.Success, events.Partial, events.Blocked), "status")
	return a.bindMessageWrite(cmd, "report", func(ctx context.Context, b *board.Board, target ops.Target, text string, _ []string) (output.Result, error) {
		return renderResult(output.NewHandoff)(ops.Run(ctx, b, &ops.Handoff{Target: target, Status: events.HandoffStatus(status), Text: text, Commit: commit, AllowDirty: allowDirty}))
	})
}

func (a *app) newVerdictCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verdict <ref> pass|fail|inconclusive -m <text>",
		Short: "Record a verdict on a handoff",
		Long: "Review the handoff that your verifier task was started on, or else the latest. The verdict expires\n" +
			"with a newer handoff, and the actor who handed off cannot give it.",
		Example:           "  kata verdict k3x9m2 fail -m \"a comma in a name is not quoted\"",
		Args:              expectArgs(2, 2),
		ValidArgsFunction: completePositional(a.completeRefs(issue.Open), completeChoices(events.Pass, events.Fail, events.Inconclusive)),
	}
	var commit string
	cmd.Flags().StringVar(&commit, "commit", "", "refuse the verdict unless the latest handoff has this commit `id`")
	return a.bindMessageWrite(cmd, "findings", func(ctx context.Context, b *board.Board, target ops.Target, text string, args []string) (output.Result, error) {
		return renderResult(output.NewVerdict)(ops.Run(ctx, b, &ops.Verdict{Target: target, Result: events.Result(args[0]), Text: text, Commit: commit}))
	})
}

func (a *app) newHoldCommand() *cobra.Command {
	var clearHold bool
	cmd := &cobra.Command{
		Use:     "hold <ref>... (-m <reason> | --clear)",
		Short:   "Stop new claims beneath an issue",
		Long:    "Stop new claims of an issue and of all beneath it. Running attempts continue.",
		Example: "  kata hold k3x9m2 -m \"main is broken\"\n  kata hold k3x9m2 --clear",
	}
	var reason textFlags
	reason.declareMessage(cmd, "reason")
	cmd.Flags().BoolVar(&clearHold, "clear", false, "remove the hold")
	render := func(o storage.Outcome) singleResult { return output.NewHold(o) }
	return a.bindBulkWrite(cmd, bulkWrite{build: func(_ context.Context, _ *board.Board, r bulkRequest) (ops.TargetOperation, renderFunc, error) {
		text, err := reason.readValue(a.Stdin)
		switch {
		case !clearHold:
			return &ops.Hold{Target: r.Target, Reason: text}, render, err
		case text != "":
			err = failure.Usage.New("--clear takes no reason; to leave a note, add --comment")
		}
		return &ops.ClearHold{Target: r.Target}, render, err
	}})
}

func (a *app) newRetryCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "retry <ref>",
		Short:   "Grant a task one more attempt",
		Example: "  kata retry k3x9m2 -m \"the test database is back\"",
		Args:    expectArgs(1, 1),
	}
	return a.bindMessageWrite(cmd, "note for the next attempt", func(ctx context.Context, b *board.Board, target ops.Target, text string, _ []string) (output.Result, error) {
		return renderResult(output.NewRetry)(b.ApplyOne(ctx, &ops.Retry{Target: target, Text: text}))
	})
}
