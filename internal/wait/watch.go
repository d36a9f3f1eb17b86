package wait

import (
	"context"
	"sync"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// readRetryInterval is the delay before Watch retries a board that it could not read.
const readRetryInterval = 500 * time.Millisecond

// Watch runs until ctx ends. It calls onChange as ForChanges does, and retries a missing or unreadable board.
// If b is syncing it fetches periodically, and calls onFetch when fetching starts to fail, and with nil when it recovers.
func Watch(ctx context.Context, b *board.Board, onChange func(), onFetch func(error)) {
	var fetcher sync.WaitGroup
	defer fetcher.Wait()
	if b.IsSyncing() {
		fetcher.Go(func() {
			for isFailing := false; ctx.Err() == nil; sleepContext(ctx, board.DefaultPoll) {
				if err := b.Replica().Pull(ctx); isFailing != (err != nil) && ctx.Err() == nil {
					isFailing = err != nil
					onFetch(err)
				}
			}
		})
	}
	for isErrorReported := false; ctx.Err() == nil; sleepContext(ctx, readRetryInterval) {
		_ = ForChanges(ctx, b.WithSync(false), func() {
			isErrorReported = false
			onChange()
		})
		// The caller gets the error when onChange makes it read the board.
		if !isErrorReported {
			isErrorReported = true
			onChange()
		}
	}
}

func sleepContext(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}

// ForChanges calls onChange immediately, and then after each commit, lease expiry or deadline, until ctx ends.
func ForChanges(ctx context.Context, b *board.Board, onChange func()) error {
	return b.Follow(ctx, board.DefaultPoll, func(s *storage.Snapshot) (next board.Continuation, err error) {
		next.WakeAt, err = view.FindNextAlertTime(s)
		onChange()
		return next, err
	})
}
