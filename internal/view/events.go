package view

import (
	"context"
	"errors"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/storage"
)

// Feed is a sequence of events, oldest first.
type Feed struct {
	Entries []storage.Entry
	// Next is the cursor to ask with next.
	Next string
	// Reset means that the cursor's commit is gone, as after a purge. Read the
	// board's state again, and continue from Next.
	Reset bool
}

// MaxEvents is the maximum number of events that one call of Events returns.
const MaxEvents = 1000

// Events returns up to limit of the events that the cursor has not seen.
func Events(ctx context.Context, b *board.Board, after string, limit int) (Feed, error) {
	if limit <= 0 {
		return Feed{}, failure.Validation.New("the limit is %d; use 1 to %d", limit, MaxEvents)
	}
	c, err := storage.ParseEventCursor(after)
	if err != nil {
		return Feed{}, err
	}
	return board.Read(ctx, b, func(s *storage.Snapshot) (feed Feed, err error) {
		c, feed.Reset, err = VisitEventsAfter(s, c, func(e storage.Entry) bool {
			feed.Entries = append(feed.Entries, e)
			return len(feed.Entries) < min(limit, MaxEvents)
		})
		feed.Next = c.String()
		return feed, err
	})
}

// VisitEventsAfter visits the events after c for as long as visit returns true, and returns the cursor that it reached.
func VisitEventsAfter(s *storage.Snapshot, c storage.EventCursor, visit func(storage.Entry) bool) (reached storage.EventCursor, reset bool, err error) {
	if s.IsRewrittenBetween(c.From, s.Tip) || s.IsRewrittenBetween(c.To, s.Tip) {
		return storage.EventCursor{From: s.Tip}, true, nil
	}
	for more := true; more && c != (storage.EventCursor{From: s.Tip}); {
		if c.To == "" {
			c.To = s.Tip
		}
		c, more, err = visitSpan(s, c, visit)
		if errors.Is(err, gitstore.ErrMissing) {
			return storage.EventCursor{From: s.Tip}, true, nil
		}
		if err != nil {
			return c, false, err
		}
	}
	return c, false, nil
}

// visitSpan visits some of what remains of the events between a cursor's two commits.
func visitSpan(s *storage.Snapshot, c storage.EventCursor, visit func(storage.Entry) bool) (reached storage.EventCursor, more bool, err error) {
	from, err := boardtree.AtCommit(s.Store, c.From)
	if err != nil {
		return c, false, err
	}
	to, err := boardtree.AtCommit(s.Store, c.To)
	if err != nil {
		return c, false, err
	}
	var files []boardtree.EventFile
	var total int
	if c.From == "" && c.To == s.Tip {
		files, total, err = index.ListFirstEvents(s.Store, to, c.Offset)
	} else {
		files, total, err = index.ListAddedEvents(s.Store, to, from.ID(), c.Offset)
	}
	if err != nil {
		return c, false, err
	}
	for _, file := range files {
		e, err := to.Event(file)
		c.Offset++
		if storage.IsUnreadable(err) {
			s.Warnf("%v", err)
			continue
		}
		if err != nil {
			return c, false, err
		}
		after := c
		if c.Offset == total {
			after = storage.EventCursor{From: c.To}
		}
		if !visit(s.NewEntry(e, after)) {
			return after, false, nil
		}
	}
	if c.Offset < total {
		return c, true, nil
	}
	return storage.EventCursor{From: c.To}, true, nil
}
