package ops

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// RecordUsage adds the usage of one launch to an issue, which may be closed or deleted.
// An attempt has one launch, so a repeat for the same Attempt changes nothing.
type RecordUsage struct {
	Ref     string
	Attempt events.UID
	Harness string
	Usage   events.Usage
}

// Apply implements storage.Operation.
func (op *RecordUsage) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	is, err := tx.ResolveAny(op.Ref)
	if err != nil || op.Usage.IsZero() || op.Attempt != "" && op.Attempt == is.Fold.UsageAttempt {
		return is, err
	}
	tx.Emit(is, &events.UsageRecorded{Attempt: op.Attempt, Harness: op.Harness, Usage: op.Usage})
	return is, nil
}
