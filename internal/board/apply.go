package board

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/storage"
)

// Result is the effect of Apply.
type Result struct {
	// Outcomes has one element per operation.
	Outcomes []storage.Outcome
	Project  string
	// Changed means that a commit was made, and Created that it is the board's first.
	Changed, Created bool
	// Commit is the new commit, if one was made.
	Commit   gitstore.ID
	IsDryRun bool
}

// Apply commits the operations as one commit, or none of them. They are evaluated
// on the tip that is committed on, and Apply returns once the commit is on disk.
func (b *Board) Apply(ctx context.Context, operations ...storage.Operation) (Result, error) {
	for _, operation := range operations {
		if validator, ok := operation.(storage.Validator); ok {
			if err := validator.Validate(); err != nil {
				return Result{}, err
			}
		}
	}
	if err := cmp.Or(b.Actor().Validate(), b.Replica().CheckMirrorRefspec()); err != nil {
		return Result{}, err
	}
	commit := b.commitLocal
	if b.options.Sync {
		commit = b.commitRemote
	}
	tx, err := commit(ctx, operations)
	if tx != nil {
		defer tx.Close()
	}
	if err != nil {
		return Result{}, err
	}
	result := Result{Project: tx.Manifest.Project, Changed: tx.Commit != tx.Tip, IsDryRun: b.isDryRun}
	result.Created = result.Changed && tx.Tip == ""
	if result.Outcomes, err = tx.GetOutcomes(); result.Changed {
		result.Commit = tx.Commit
		err = cmp.Or(b.finishCommit(ctx, tx), err)
	}
	return result, err
}

// ApplyOne is Apply for a single operation.
func (b *Board) ApplyOne(ctx context.Context, operation storage.Operation) (storage.Outcome, error) {
	result, err := b.Apply(ctx, operation)
	if err != nil {
		return storage.Outcome{}, err
	}
	return result.Outcomes[0], nil
}

// commitLocal evaluates the operations under the write lock, and again if something other than kata moves the ref.
func (b *Board) commitLocal(ctx context.Context, operations []storage.Operation) (*storage.Transaction, error) {
	snapshot, err := b.openLatest(ctx, replication.WaitForLock)
	if err != nil {
		return nil, err
	}
	if err := prepareOperations(ctx, snapshot, operations); err != nil {
		return nil, err
	}
	if b.isDryRun {
		return b.runTransaction(ctx, snapshot, operations)
	}
	lock, err := b.session.Store.Lock(ctx)
	if err != nil {
		snapshot.Close()
		return nil, err
	}
	defer lock.Release()
	for {
		if snapshot, err = snapshot.Reload(); err != nil {
			return nil, err
		}
		tx, err := b.runTransaction(ctx, snapshot, operations)
		if err == nil && tx.Commit != tx.Tip {
			err = lock.Move(tx.Tip, tx.Commit)
		}
		if !errors.Is(err, gitstore.ErrMoved) || ctx.Err() != nil {
			return tx, err
		}
	}
}

// commitRemote evaluates the operations on the merge of both boards, and again after each lost race.
func (b *Board) commitRemote(ctx context.Context, operations []storage.Operation) (tx *storage.Transaction, err error) {
	err = b.Replica().CommitRemote(ctx, func(tip gitstore.ID) (gitstore.ID, error) {
		snapshot, err := b.session.OpenSnapshot(b.session.Store, tip)
		if tx != nil {
			tx.Close()
		} else if err == nil {
			err = prepareOperations(ctx, snapshot, operations)
		}
		if err != nil {
			return "", err
		}
		if tx, err = b.runTransaction(ctx, snapshot, operations); err != nil || b.isDryRun {
			return "", err
		}
		return tx.Commit, nil
	})
	return tx, err
}

// prepareOperations closes the snapshot if it fails.
func prepareOperations(ctx context.Context, snapshot *storage.Snapshot, operations []storage.Operation) error {
	createsBoard := func(operation storage.Operation) bool {
		creator, ok := operation.(storage.BoardCreator)
		return ok && creator.CreatesBoard()
	}
	if snapshot.Tip == "" && !slices.ContainsFunc(operations, createsBoard) {
		return storage.NewNoBoardError()
	}
	for _, operation := range operations {
		if preparer, ok := operation.(storage.Preparer); ok {
			if err := preparer.Prepare(ctx, snapshot); err != nil {
				snapshot.Close()
				return err
			}
		}
	}
	return nil
}

// runTransaction applies the operations and writes their commit, without moving the ref. The caller closes the result, even after an error.
func (b *Board) runTransaction(ctx context.Context, snapshot *storage.Snapshot, operations []storage.Operation) (*storage.Transaction, error) {
	tx := snapshot.BeginTransaction(storage.TransactionOptions{Context: ctx, IsRemote: b.options.Sync, IsDryRun: b.isDryRun})
	if err := tx.CheckFormat(); err != nil {
		return tx, err
	}
	if tx.Tip == "" {
		tx.Manifest = boardtree.Manifest{Format: boardtree.InitialFormat, Project: b.Replica().GetDefaultProject()}
		tx.Edit.PutIdentity(b.Replica().ComputeIdentity(ctx))
	}
	if err := tx.ApplyOperations(operations); err != nil || b.isDryRun {
		return tx, err
	}
	return tx, tx.WriteCommit()
}

// finishCommit does the work that follows a commit, outside the write lock.
func (b *Board) finishCommit(ctx context.Context, tx *storage.Transaction) error {
	if tx.Tip == "" {
		b.session.Warnf("started a board for project %s on %s", tx.Manifest.Project, gitstore.BoardRef)
		if state, _ := b.Replica().GetState(); state.Remote != "" && state.FetchedAt == 0 {
			b.session.Warnf("git clone does not bring a board; if %s already has one, kata sync fetches it and merges the two", state.Remote)
		}
	}
	b.startMaintenance(ctx)
	if !b.options.Sync {
		if ci := strings.ToLower(b.options.Env.Get("CI")); ci != "" && ci != "false" && ci != "0" {
			b.session.WarnOnce("CI", func() string {
				return "this change is not published, and a CI job's clone is thrown away; add --sync, or end the job with kata sync"
			})
		}
		if b.Replica().NeedsAutoPush() {
			b.startJob(ctx, PushJob)
		}
	}
	if tx.Parent != tx.Tip {
		tx.Close() // Windows cannot delete the index while it is mapped.
		return b.Replica().RemovePurgedCopies(ctx)
	}
	return nil
}
