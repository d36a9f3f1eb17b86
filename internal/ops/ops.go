// Package ops has one operation value for each mutation of the board. board.Apply commits any list of them at once.
package ops

import (
	"context"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/storage"
)

// ResultBuilder is an operation whose result has more than its storage.Outcome.
type ResultBuilder[R any] interface {
	storage.Operation
	// BuildResult combines the outcome with what the last call of Apply recorded.
	BuildResult(storage.Outcome) R
}

// Run commits one operation and returns its result.
func Run[R any](ctx context.Context, b *board.Board, operation ResultBuilder[R]) (result R, err error) {
	outcome, err := b.ApplyOne(ctx, operation)
	if err != nil {
		return result, err
	}
	return operation.BuildResult(outcome), nil
}
