package wait

import (
	"context"
	"errors"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// Tail passes deliver each event after the cursor, and then each new event, until ctx ends or deliver fails.
func Tail(ctx context.Context, b *board.Board, after string, poll time.Duration, deliver func(view.Feed) error) error {
	cursor, err := storage.ParseEventCursor(after)
	if err != nil {
		return err
	}
	return b.Follow(ctx, poll, func(s *storage.Snapshot) (_ board.Continuation, err error) {
		var isReset bool
		var deliverErr error
		cursor, isReset, err = view.VisitEventsAfter(s, cursor, func(e storage.Entry) bool {
			deliverErr = deliver(view.Feed{Entries: []storage.Entry{e}, Next: e.Cursor})
			return deliverErr == nil && ctx.Err() == nil
		})
		if isReset {
			deliverErr = deliver(view.Feed{Reset: true, Next: cursor.String()})
		}
		return board.Continuation{}, errors.Join(err, deliverErr)
	})
}
