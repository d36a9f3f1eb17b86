package board

import (
	"context"

	"github.com/git-kata/kata/internal/projects"
	"github.com/git-kata/kata/internal/storage"
)

// Initialize applies an operation that may create the board, and sets the clone up: before it, it fetches
// the remote's board if there is no local one; after it, it adds the fetch refspec and registers the repository.
func (b *Board) Initialize(ctx context.Context, operation interface {
	storage.Operation
	storage.Validator
}) (Result, error) {
	if err := operation.Validate(); err != nil {
		return Result{}, err
	}
	b.fetchExistingBoard(ctx)
	result, err := b.Apply(ctx, operation)
	if err != nil {
		return result, err
	}
	b.Replica().EnsureRefspec(ctx)
	if err := projects.Register(b.session.RootDirectory()); err != nil {
		b.session.Warnf("--project and --all will not find this repository: %v", err)
	}
	return result, nil
}

// fetchExistingBoard only warns about an unreachable remote, since boards that two clones started merge later.
func (b *Board) fetchExistingBoard(ctx context.Context) {
	replica := b.Replica()
	home := replica.GetHomeRemote()
	if b.options.Sync || home == "" || replica.CheckMirrorRefspec() != nil || b.Exists(ctx) {
		return
	}
	if err := replica.Pull(ctx); err != nil {
		b.session.Warnf("%v. If it has a board, kata sync will merge the two", err)
	} else if b.Exists(ctx) {
		b.session.Warnf("fetched the board that %s already has", b.session.Store.Remote(home).Name)
	}
}
