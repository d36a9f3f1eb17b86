package board

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/storage"
)

// DefaultPoll is the polling interval when file notifications are missed or unavailable.
const DefaultPoll = 2 * time.Second

// mergeRetryInterval is the delay before Follow retries a merge that the write lock prevented.
const mergeRetryInterval = 200 * time.Millisecond

// Continuation is what Follow does after a call of its visit function.
type Continuation struct {
	Done bool
	// WakeAt, if not zero, requests another call at that time, even if the board has not changed.
	WakeAt events.Time
}

// WakeBy requests a call no later than deadline. Zero has no effect.
func (c *Continuation) WakeBy(deadline events.Time) {
	if deadline != 0 && (c.WakeAt == 0 || deadline < c.WakeAt) {
		c.WakeAt = deadline
	}
}

// Follow calls visit now and after each change of the board, until it is done or fails.
// The first call happens even if ctx has ended; after it, Follow returns ctx's error. A poll of zero is DefaultPoll.
func (b *Board) Follow(ctx context.Context, poll time.Duration, visit func(*storage.Snapshot) (Continuation, error)) error {
	if poll < 0 {
		return failure.Validation.New("the poll interval %s is negative; use one such as 2s", poll)
	}
	poll = cmp.Or(poll, DefaultPoll)
	if b.options.Sync {
		if err := b.Replica().Pull(ctx); err != nil && ctx.Err() == nil {
			return err
		}
		defer b.startFetching(ctx, poll)()
	}
	// The watch starts first, so that a write during the first call is not missed.
	watch := b.session.Store.Watch(poll, b.options.Env.Get("KATA_NO_WATCH") == "")
	defer watch.Close()
	var visitedTip gitstore.ID
	var next Continuation
	for {
		isBehind, err := Read(ctx, b, func(snapshot *storage.Snapshot) (_ bool, err error) {
			if snapshot.Tip != visitedTip || next.WakeAt != 0 && next.WakeAt <= snapshot.At {
				visitedTip = snapshot.Tip
				next, err = visit(snapshot)
			}
			return snapshot.IsBehind, err
		})
		if err != nil || next.Done {
			return err
		}
		var wakeTimer, retryTimer <-chan time.Time
		if isBehind {
			retryTimer = time.After(mergeRetryInterval)
		}
		if next.WakeAt != 0 {
			wakeTimer = time.After(next.WakeAt.Sub(b.session.Now()))
		}
		select {
		case <-watch.Hints():
		case <-wakeTimer:
		case <-retryTimer:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// startFetching pulls at every interval, whether or not the remote answers, until stop is called.
func (b *Board) startFetching(ctx context.Context, interval time.Duration) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	replica := b.Replica()
	replica.OnProgress = nil
	b.shared.fetcherCount.Add(1)
	var fetcher sync.WaitGroup
	fetcher.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-time.After(interval):
			}
			if err := replica.Pull(ctx); err != nil && ctx.Err() == nil {
				b.session.WarnOnce("fetching", func() string { return fmt.Sprintf("%v; still trying", err) })
			}
		}
	})
	return func() {
		cancel()
		fetcher.Wait()
		b.shared.fetcherCount.Add(-1)
	}
}

// Await is Follow with a timeout, where zero is none. description completes "still waiting for" in the timeout's error.
func (b *Board) Await(ctx context.Context, timeout, poll time.Duration, description string, visit func(*storage.Snapshot) (Continuation, error)) error {
	if err := CheckTimeout(timeout); err != nil {
		return err
	}
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	err := b.Follow(ctx, poll, visit)
	if errors.Is(err, context.DeadlineExceeded) {
		return failure.Timeout.New("timed out after %s, still waiting for %s; run the command again to go on waiting", timeout, description)
	}
	return err
}

// CheckTimeout refuses a negative timeout.
func CheckTimeout(timeout time.Duration) error {
	if timeout < 0 {
		return failure.Validation.New("the timeout %s is negative; use 0 to wait for ever", timeout)
	}
	return nil
}
