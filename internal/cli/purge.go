package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
)

func (a *app) newPurgeCommand() *cobra.Command {
	var flags confirmFlags
	var reason string
	cmd := &cobra.Command{
		Use:   "purge <ref> --force",
		Short: "Erase an issue from the board's whole history",
		Long: "Erase an issue, its comments and its commit messages. It cannot be undone. To keep the issue, use redact.\n" +
			"The next sync rewrites the remote's board, and each other clone erases the issue when it syncs.",
		Example: "  kata purge k3x9m2 --force --confirm \"PURGE widgets#k3x9m2\"",
		Args:    expectArgs(1, 1), ValidArgsFunction: completePositional(a.completeRefs("")),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			target, err := a.confirmRemoval(ctx, b, args[0], flags, "PURGE")
			if err != nil {
				return nil, err
			}
			purged, err := ops.Run(ctx, b, &ops.Purge{Ref: string(target.UID), Reason: reason})
			if err != nil {
				return nil, err
			}
			return output.NewPurge(purged, findRemainingCopies(b, target)), nil
		}),
	}
	flags.declareFlags(cmd, "PURGE")
	cmd.Flags().StringVar(&reason, "reason", "", "keep this `text` in the tombstone, which everyone can read")
	return cmd
}

func (a *app) newRedactCommand() *cobra.Command {
	var flags confirmFlags
	var text textFlags
	var reason string
	cmd := &cobra.Command{
		Use:   "redact <ref> --text-stdin --force",
		Short: "Erase a text from an issue's whole history",
		Long: "Replace a text, such as a pasted secret, wherever it occurs in an issue's history, and keep the issue.\n" +
			"It cannot be undone. The text is never an argument, so that no process list or shell history has it.\n" +
			"The next sync rewrites the remote's board, and each other clone erases the text when it syncs.",
		Example: "  kata redact k3x9m2 --text-stdin --force --confirm \"REDACT widgets#k3x9m2\" < secret.txt",
		Args:    cobra.MinimumNArgs(1), ValidArgsFunction: completePositional(a.completeRefs("")),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			if len(args) > 1 || !text.isSet() { // The usual error for an extra argument would print it.
				return nil, failure.Usage.New("redact takes one ref, and reads the text with --text-stdin or --text-file")
			}
			target, err := a.confirmRemoval(ctx, b, args[0], flags, "REDACT")
			if err != nil {
				return nil, err
			}
			if text.stdin && a.isInteractive() {
				_, _ = fmt.Fprintln(a.Stderr, "Paste the text, then press Enter and Ctrl-D:")
			}
			operation := &ops.Redact{Ref: string(target.UID), Reason: reason}
			if operation.Text, err = text.readValue(a.Stdin); err != nil {
				return nil, err
			}
			redacted, err := ops.Run(ctx, b, operation)
			if err != nil {
				return nil, err
			}
			return output.NewRedact(redacted, findRemainingCopies(b, target)), nil
		}),
	}
	flags.declareFlags(cmd, "REDACT")
	cmd.Flags().BoolVar(&text.stdin, "text-stdin", false, "read the text from standard input")
	cmd.Flags().StringVar(&text.file, "text-file", "", "read the text from this `file`")
	markExclusive(cmd, "text-stdin", "text-file")
	cmd.Flags().StringVar(&reason, "reason", "", "keep this `text` in the record of the redaction, which everyone can read")
	return cmd
}

// confirmRemoval resolves ref, and requires the confirmation phrase that starts with word.
func (a *app) confirmRemoval(ctx context.Context, b *board.Board, ref string, flags confirmFlags, word string) (ops.PurgeTarget, error) {
	target, err := board.Read(ctx, b, func(s *storage.Snapshot) (ops.PurgeTarget, error) { return ops.FindPurgeTarget(s, ref) })
	if err != nil {
		return target, err
	}
	return target, a.requireConfirmation(flags, word+" "+target.QualifiedID())
}

func findRemainingCopies(b *board.Board, target ops.PurgeTarget) output.RemainingCopies {
	replica := b.Replica()
	return output.RemainingCopies{Remotes: replica.ListUnpurgedRemotes(), RunningAgentCount: len(replica.ListPendingJobs()), GitHubURL: target.GitHubURL}
}
