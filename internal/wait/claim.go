package wait

import (
	"context"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
)

// ClaimNext blocks until claim succeeds, or until claim.Under is closed, in which case the result's Issue is nil.
// timeout is zero for none, and poll zero for the default.
func ClaimNext(ctx context.Context, b *board.Board, claim *ops.ClaimNext, timeout, poll time.Duration) (claimed ops.Claimed, err error) {
	if err := claim.Validate(); err != nil {
		return claimed, err
	}
	err = b.Await(ctx, timeout, poll, "an issue to claim", func(s *storage.Snapshot) (board.Continuation, error) {
		// Picking without the lock keeps idle agents from contending for it.
		candidate, err := claim.Pick(s)
		if candidate.Issue == nil || err != nil {
			return board.Continuation{Done: candidate.IsFinished, WakeAt: candidate.RetryAt}, err
		}
		claimed, err = ops.Run(ctx, b, claim)
		return board.Continuation{Done: claimed.Issue != nil, WakeAt: s.At}, err
	})
	return claimed, err
}
