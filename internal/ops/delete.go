package ops

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Delete hides an issue. Its events remain.
type Delete struct{ Target }

// Apply implements storage.Operation.
func (op *Delete) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.setDeleted(tx, true, &events.Deleted{})
}

// Restore reverts Delete.
type Restore struct{ Target }

// Apply implements storage.Operation.
func (op *Restore) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.setDeleted(tx, false, &events.Restored{})
}

func (t Target) setDeleted(tx *storage.Transaction, deleted bool, p events.Payload) (*issue.Issue, error) {
	is, err := tx.ResolveAny(t.Ref)
	if err != nil {
		return nil, err
	}
	return is, t.applyGuarded(tx, is, func(is *issue.Issue) error {
		if is.Deleted() != deleted || is.HasConflict(events.FieldDeleted) {
			tx.Emit(is, p)
		}
		return nil
	})
}
