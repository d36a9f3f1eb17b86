package storage

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/parallel"
	"github.com/git-kata/kata/internal/workflow"
)

// Transaction collects the changes of one commit. Reads through its Snapshot include them.
type Transaction struct {
	*Snapshot
	TransactionOptions
	Batch *gitstore.Batch
	// Edit takes changes to files other than events and issue snapshots.
	Edit *boardtree.Edit
	// Events are those emitted so far, in order.
	Events []events.Event
	// Subject, if set, is the commit's subject line, and allows a commit with no events.
	Subject string
	// Trailers are appended to the commit's message.
	Trailers []string
	// Parent is the commit's parent: Tip, unless an operation has rewritten the history.
	Parent gitstore.ID
	// Commit is Tip until WriteCommit makes a commit.
	Commit gitstore.ID
	// SkipStructureCheck is for an operation that mirrors external data, which may break the structural rules.
	SkipStructureCheck bool

	loadErr error
	// initialShapes has each issue's shape before its first event in this transaction.
	initialShapes map[events.UID]workflow.Shape
	current       operationRecord
	records       []operationRecord
}

// TransactionOptions describes how a transaction will be committed.
type TransactionOptions struct {
	// Context is that of the board.Apply call, for an operation that runs for long.
	Context context.Context
	// IsRemote means that the commit counts only if the remote accepts it. IsDryRun means that it is discarded.
	IsRemote, IsDryRun bool
}

// BeginTransaction starts a transaction, which takes ownership of the snapshot.
func (s *Snapshot) BeginTransaction(options TransactionOptions) *Transaction {
	batch := s.Store.NewBatch()
	return &Transaction{
		Snapshot: s, TransactionOptions: options, Batch: batch, Edit: boardtree.NewEdit(batch, s.Tree.ID()),
		Parent: s.Tip, Commit: s.Tip, initialShapes: map[events.UID]workflow.Shape{},
	}
}

// Emit adds an event by the actor. The issue must come from Resolve or GetIssue, or be new.
func (tx *Transaction) Emit(is *issue.Issue, payload events.Payload) events.Event {
	if claim, ok := payload.(*events.Assigned); ok {
		claim.Accepted = tx.IsRemote
	}
	tx.loadHeads(is)
	e := is.NewEvent(payload, tx.Actor.Name, tx.At)
	tx.loadErr = cmp.Or(tx.loadErr, tx.linkText(is, &e))
	tx.AddEvent(is, e)
	return e
}

// AddEvent is Emit for a complete event, which must sort after all of the issue's events.
func (tx *Transaction) AddEvent(is *issue.Issue, e events.Event) {
	tx.loadHeads(is)
	if _, recorded := tx.initialShapes[is.UID]; !recorded {
		tx.initialShapes[is.UID] = workflow.GetShape(is)
	}
	is.Apply(e)
	tx.Events = append(tx.Events, e)
	tx.PutIssue(is)
}

// loadHeads completes a snapshot that a kata of fold version 1 wrote. An error is reported by WriteCommit.
func (tx *Transaction) loadHeads(is *issue.Issue) {
	if is.Fold.Version > 0 || is.Fold.Last == "" {
		return
	}
	list, _, err := tx.Tree.Events(is.UID)
	tx.loadErr = cmp.Or(tx.loadErr, err)
	switch folded, _ := issue.Fold(is.UID, list); {
	case folded == nil:
	case folded.Fold.Version > 1:
		// That kata imported newer events, and folded only those that it knows.
		folded.ShortID = is.ShortID
		*is = *folded
	default:
		is.Fold.Version, is.Fold.Heads = folded.Fold.Version, folded.Fold.Heads
	}
}

// PutIssue replaces an issue's state, so that its issue.yaml is written.
func (tx *Transaction) PutIssue(is *issue.Issue) {
	tx.loaded[is.UID], tx.source = is, nil
	tx.modified.addIssue(is)
}

// IsModified reports whether the transaction has changed an issue.
func (tx *Transaction) IsModified(uid events.UID) bool { return tx.modified.issues[uid] != nil }

// EmitSteps evaluates a workflow rule and emits the events that it returns.
func (tx *Transaction) EmitSteps(evaluate func(*workflow.Phases) (workflow.Steps, error)) error {
	steps, err := EvaluateRules(tx.Snapshot, evaluate)
	if err != nil {
		return err
	}
	for _, step := range steps {
		is, err := tx.GetIssue(step.Issue)
		if err != nil {
			return err
		}
		if p, ok := step.Payload.(*events.MetadataUpdated); ok {
			p.Revision = is.Revision + 1 // An earlier step may have incremented it.
		}
		tx.Emit(is, step.Payload)
	}
	return nil
}

// ReadEvents returns an issue's readable events of one type, including those of this transaction.
func (tx *Transaction) ReadEvents(uid events.UID, eventType events.Type) ([]events.Event, error) {
	list, _, err := tx.Tree.Events(uid, eventType)
	if tx.IsModified(uid) {
		for _, e := range tx.Events {
			if e.Issue == uid && e.Type == eventType {
				list = append(list, e)
			}
		}
	}
	return list, err
}

// maxVerifiedIssues is the number of modified issues from which snapshots are not decoded again as a check.
const maxVerifiedIssues = 100

// WriteCommit flushes the changes as a commit and sets Commit. It does not move the ref.
func (tx *Transaction) WriteCommit() error {
	if tx.loadErr != nil || len(tx.Events) == 0 && tx.Subject == "" {
		return tx.loadErr
	}
	if tx.Tip == "" {
		if err := tx.Edit.PutManifest(tx.Manifest.Project); err != nil {
			return err
		}
	}
	issues := slices.Collect(maps.Values(tx.modified.issues))
	err := parallel.For(len(tx.Events)+len(issues), func(i int) error {
		if i < len(tx.Events) {
			return tx.Edit.PutEvent(tx.Events[i])
		}
		return tx.Edit.PutIssue(issues[i-len(tx.Events)], len(issues) < maxVerifiedIssues)
	})
	if err != nil {
		return err
	}
	tree, err := tx.Edit.Tree()
	if err != nil || tree.ID() == tx.Tree.ID() {
		return err
	}
	if tx.Commit, err = tx.BuildCommit(tx.Batch, tree.ID(), tx.formatMessage(), tx.Parent); err != nil {
		return err
	}
	if err := tx.Batch.Flush(); err != nil {
		return fmt.Errorf("storing the change: %w", err)
	}
	return nil
}
