package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/wait"
)

func (a *app) newEventsCommand() *cobra.Command {
	var after string
	var limit int
	var tail bool
	var poll time.Duration
	cmd := &cobra.Command{
		Use:   "events",
		Short: "List or follow the board's events",
		Long: "List events, oldest first. A cursor means \"not yet seen here\", so an old event that arrives\n" +
			"by sync is delivered once, like any other.",
		Example: "  kata events --after \"$cursor\" --json\n  kata events --tail",
		Args:    expectArgs(0, 0),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
			if tail {
				return nil, a.tailEvents(ctx, b, after, poll)
			}
			return renderResult(func(feed view.Feed) *output.Events { return output.NewEvents(feed, limit) })(view.Events(ctx, b, after, limit))
		}),
	}
	f := cmd.Flags()
	f.StringVar(&after, "after", storage.FirstCursor, "start after this `cursor`")
	f.StringVar(&after, "last-event-id", storage.FirstCursor, "the same as --after")
	f.IntVar(&limit, "limit", 100, "at most `n`, up to 1000")
	f.BoolVar(&tail, "tail", false, "stream new events, one per line")
	declarePollFlag(cmd, &poll)
	markExclusive(cmd, "tail", "limit")
	markExclusive(cmd, "after", "last-event-id")
	return cmd
}

func (a *app) tailEvents(ctx context.Context, b *board.Board, after string, poll time.Duration) error {
	if err := validatePollInterval(poll); err != nil {
		return err
	}
	ctx, stop := withInterrupt(ctx)
	defer stop()
	err := wait.Tail(ctx, b, after, poll, func(feed view.Feed) error {
		if feed.Reset {
			return a.out.Stream(output.NewReset(feed))
		}
		return a.out.Stream(output.NewEvent(feed.Entries[0]))
	})
	if ctx.Err() != nil {
		return nil
	}
	return err
}
