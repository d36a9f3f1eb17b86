package board

import (
	"context"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/storage"
)

// Read calls read with the board's current state. It waits for no lock.
func Read[T any](ctx context.Context, b *Board, read func(*storage.Snapshot) (T, error)) (T, error) {
	return ReadAt(ctx, b, "", read)
}

// ReadAt is Read for the board at a git revision; "" is the tip.
func ReadAt[T any](ctx context.Context, b *Board, revision string, read func(*storage.Snapshot) (T, error)) (zero T, err error) {
	var snapshot *storage.Snapshot
	switch {
	case revision != "":
		snapshot, err = b.openRevision(ctx, revision)
	case b.shared.fetcherCount.Load() > 0:
		// The periodic fetch makes another unnecessary, and merges as soon as the lock is free.
		snapshot, err = b.Replica().OpenLatest(ctx, replication.SkipSilently)
	default:
		snapshot, err = b.openLatest(ctx, replication.SkipWithWarning)
	}
	if err != nil {
		return zero, err
	}
	defer snapshot.Close()
	if snapshot.Tip == "" {
		return zero, storage.NewNoBoardError()
	}
	return read(snapshot)
}

func (b *Board) openLatest(ctx context.Context, policy replication.LockPolicy) (*storage.Snapshot, error) {
	if b.options.Sync {
		if err := b.Replica().Pull(ctx); err != nil {
			return nil, err
		}
	}
	return b.Replica().OpenLatest(ctx, policy)
}

func (b *Board) openRevision(ctx context.Context, revision string) (*storage.Snapshot, error) {
	commit, ok := coderepo.ResolveCommit(ctx, b.session.Store, revision)
	if !ok {
		return nil, failure.NotFound.New("%q names no commit; pick one from git log %s, or use a form such as %[2]s~3", revision, gitstore.BoardRef)
	}
	snapshot, err := b.session.OpenSnapshot(b.session.Store, commit)
	if err == nil {
		snapshot.IsHistorical = true
	} else if failure.Of(err).Code == storage.NotABoard {
		err = failure.Validation.New("%q is a commit of the code, and not of the board; pick one from git log %s", revision, gitstore.BoardRef).WithCode(storage.NotABoard)
	}
	return snapshot, err
}

// Exists reports whether the repository has a board.
func (b *Board) Exists(ctx context.Context) bool {
	_, err := b.GetProject(ctx)
	return err == nil
}

// GetProject returns the board's name.
func (b *Board) GetProject(ctx context.Context) (string, error) {
	return Read(ctx, b, func(snapshot *storage.Snapshot) (string, error) { return snapshot.Manifest.Project, nil })
}
