package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

func (a *app) newNotifyCommand() *cobra.Command {
	var text textFlags
	var operation ops.Notify
	var clearValue bool
	cmd := &cobra.Command{
		Use:   "notify <ref> --to <name> -m <text>",
		Short: "Put a request in someone's inbox",
		Long:  "Put a request in the inbox of an actor, or of actor/teammate. It replaces any earlier one for them on this issue.",
		Example: "  kata notify k3x9m2 --to reviewer -m \"ready for review\"\n" +
			"  kata notify k3x9m2 --to reviewer --clear",
		Args: expectArgs(1, 1),
	}
	text.declareMessage(cmd, "request")
	cmd.Flags().StringVar(&operation.To, "to", "", "the recipient's `name`")
	cmd.Flags().StringVar(&operation.Re, "re", "", "ask for a reply to this `comment`, which then removes the request")
	cmd.Flags().BoolVar(&operation.Broadcast, "broadcast", false, "instead of --to: the owners and commenters of the issue and its open children")
	cmd.Flags().BoolVar(&operation.Teammates, "teammates", false, "with --broadcast, the commenters' teammates too")
	cmd.Flags().BoolVar(&clearValue, "clear", false, "remove the request, and their mentions on this issue")
	return a.bindIssueWrite(cmd, func(ctx context.Context, b *board.Board, target ops.Target, _ []string) (_ output.Result, err error) {
		if clearValue && text.isSet() {
			return nil, failure.Validation.New("--clear takes no message; keep one of the two")
		}
		var message *string
		if !clearValue {
			message = new(string)
			if *message, err = text.readValue(a.Stdin); err != nil {
				return nil, err
			}
		}
		operation.Target, operation.Message = target, message
		return renderResult(func(o storage.Outcome) *output.Notify { return output.NewNotify(o, operation.Recipients, clearValue) })(b.ApplyOne(ctx, &operation))
	})
}

func (a *app) newInboxCommand() *cobra.Command {
	var address string
	var all, asContext, clearMentions bool
	cmd := &cobra.Command{
		Use:     "inbox",
		Short:   "List your pending requests",
		Long:    "List the requests and questions for an address on open issues, its mentions and replies, and the dates that are due. Reading clears nothing.",
		Example: "  kata inbox\n  kata inbox --for reviewer --all",
		Args:    expectArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asContext && a.out.Format != output.Human {
				return failure.Usage.New("--context is a format of its own; leave out --%s", a.out.Format)
			}
			if clearMentions {
				return a.clearMentions(cmd.Context(), all, address)
			}
			inbox := view.InboxContents{Address: address}
			err := a.forEachBoard(cmd.Context(), all, func(b *board.Board) error {
				more, err := view.Inbox(cmd.Context(), b, address)
				inbox = view.InboxContents{Address: more.Address, Letters: append(inbox.Letters, more.Letters...)}
				return err
			})
			switch {
			case err != nil:
				return err
			case asContext:
				return a.out.Print(output.InboxContext{Inbox: output.NewInbox(inbox, all)})
			}
			return a.out.Print(output.NewInbox(inbox, all))
		},
	}
	cmd.Flags().StringVar(&address, "for", "", "the `address` (default $KATA_INBOX_USER, then the actor)")
	cmd.Flags().BoolVar(&asContext, "context", false, "print at most 8 KiB for an agent's prompt, and nothing if the inbox is empty")
	cmd.Flags().BoolVar(&clearMentions, "clear", false, "remove the mentions and replies; requests and questions stay")
	markExclusive(cmd, "clear", "context")
	declareAllProjectsFlag(cmd, &all)
	return cmd
}

func (a *app) clearMentions(ctx context.Context, allProjects bool, address string) error {
	var total ops.MentionsCleared
	err := a.forEachBoard(ctx, allProjects, func(b *board.Board) error {
		cleared, err := ops.Run(ctx, b, &ops.ClearMentions{Address: address})
		total = ops.MentionsCleared{Address: cleared.Address, Count: total.Count + cleared.Count}
		return err
	})
	if err != nil {
		return err
	}
	return a.out.Print(output.NewMentionsCleared(total))
}
