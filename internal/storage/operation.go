package storage

import (
	"context"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// Operation is a change to the board. It may also implement Validator, Preparer and BoardCreator.
type Operation interface {
	// Apply reads the transaction and emits events. It returns the issue that its Outcome describes, or nil.
	// It runs under the write lock, and again on a newer tip if the ref moves, so it must not mutate its inputs.
	Apply(tx *Transaction) (subject *issue.Issue, err error)
}

// Validator is an operation whose arguments can be checked before the board is read.
type Validator interface{ Validate() error }

// Preparer is an operation with slow work, such as running git or loading the index, to do once before the lock is taken.
type Preparer interface {
	Prepare(ctx context.Context, snapshot *Snapshot) error
}

// BoardCreator is an operation that may run when the board's ref does not exist.
type BoardCreator interface{ CreatesBoard() bool }

// IndexReader is a Preparer that loads the index. An operation embeds it.
type IndexReader struct{}

// Prepare implements Preparer.
func (IndexReader) Prepare(_ context.Context, snapshot *Snapshot) error {
	_, err := snapshot.LoadIndex()
	return err
}

// Outcome is the effect of one operation. Its Issue is nil if the operation has no subject.
type Outcome struct {
	Item
	// Events are those written, in order. There are none if nothing changed.
	Events []Entry
	// HasComment means that the last event is a comment that accompanied the operation.
	HasComment bool
	// Original is the earlier event that a retry with an idempotency key repeats.
	Original *Entry
}

// Changed reports whether the operation wrote an event.
func (o Outcome) Changed() bool { return len(o.Events) > 0 }

// MainEvents is Events without the accompanying comment.
func (o Outcome) MainEvents() []Entry {
	if o.HasComment {
		return o.Events[:len(o.Events)-1]
	}
	return o.Events
}

// operationRecord is what a transaction keeps of an operation until its commit is known.
type operationRecord struct {
	subject     *issue.Issue
	events      []events.Event
	hasComment  bool
	isComposite bool
	original    *events.Event
}

// ApplyOperations runs the operations in order, and then checks the structural rules. Each reads the writes of those before it.
func (tx *Transaction) ApplyOperations(operations []Operation) error {
	for _, operation := range operations {
		if err := tx.applyOperation(operation); err != nil {
			return err
		}
	}
	return tx.checkStructure()
}

func (tx *Transaction) applyOperation(operation Operation) (err error) {
	firstEvent := len(tx.Events)
	tx.current = operationRecord{}
	if tx.current.subject, err = operation.Apply(tx); err != nil || tx.current.isComposite {
		return err
	}
	tx.current.events = tx.Events[firstEvent:]
	tx.records = append(tx.records, tx.current)
	return nil
}

// ApplyNested runs operations as parts of the current one, whose outcome is replaced by theirs.
func (tx *Transaction) ApplyNested(operations ...Operation) error {
	defer func() { tx.current.isComposite = true }()
	for _, operation := range operations {
		if err := tx.applyOperation(operation); err != nil {
			return err
		}
	}
	return nil
}

// MarkComment records that the current operation's last event is an accompanying comment.
func (tx *Transaction) MarkComment() { tx.current.hasComment = true }

// GetOutcomes returns the outcome of each operation, with its subject as the whole transaction left it.
func (tx *Transaction) GetOutcomes() (outcomes []Outcome, err error) {
	for _, record := range tx.records {
		outcome := Outcome{Item: Item{Project: tx.Manifest.Project}, HasComment: record.hasComment}
		for _, e := range record.events {
			outcome.Events = append(outcome.Events, tx.NewEntry(e, EventCursor{From: tx.Commit}))
		}
		if record.original != nil {
			outcome.Original = new(tx.NewEntry(*record.original, EventCursor{}))
		}
		if record.subject != nil && err == nil {
			outcome.Item, err = tx.GetItem(record.subject)
		}
		outcomes = append(outcomes, outcome)
	}
	return outcomes, err
}

// FindReplay reports whether an event of this type was written with the idempotency key.
// If so, it becomes the outcome's Original, and the operation must emit nothing.
func (tx *Transaction) FindReplay(is *issue.Issue, eventType events.Type, key events.Key) (found bool, err error) {
	if key.Key == "" {
		return false, nil
	}
	if err := issue.CheckNonBlank("idempotency key", key.Key, issue.MaxName); err != nil {
		return false, err
	}
	earlier, err := tx.ReadEvents(is.UID, eventType)
	for _, e := range earlier {
		switch stored := events.GetIdempotencyKey(e.Payload); {
		case stored == key:
			tx.current.original = &e
			return true, nil
		case stored.Key == key.Key:
			return false, tx.NewKeyMismatchError(key.Key, is)
		}
	}
	return false, err
}

// NewKeyMismatchError is the error for an idempotency key that was used for another request.
func (tx *Transaction) NewKeyMismatchError(key string, is *issue.Issue) error {
	return failure.Conflict.New("the idempotency key %q was used for a different request on %s; repeat that request, or use another key", key, is.ShortID).
		WithCode("idempotency_mismatch").WithDetails(failure.Details{Candidate: tx.NewCandidate(is)})
}
