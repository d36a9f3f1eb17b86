package ops

import (
	"cmp"
	"fmt"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// RenameLabel replaces a label on every issue that has it, closed and deleted ones included.
type RenameLabel struct {
	storage.IndexReader
	Old, New string
}

// Validate implements storage.Validator. It normalizes Old and New.
func (op *RenameLabel) Validate() error {
	var oldErr, newErr error
	op.Old, oldErr = issue.ParseLabel(op.Old)
	op.New, newErr = issue.ParseLabel(op.New)
	return cmp.Or(oldErr, newErr)
}

// Apply implements storage.Operation.
func (op *RenameLabel) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	labeled, err := tx.FindAll(index.Query{Terms: []issue.Term{issue.LabelTerm(op.Old)}, Deleted: true})
	if err != nil || len(labeled) == 0 {
		return nil, cmp.Or[error](err, failure.NotFound.New("no issue has the label %q; kata labels lists those in use", op.Old))
	}
	for _, match := range labeled {
		is, err := tx.GetIssue(match.UID)
		if err != nil {
			return nil, err
		}
		if err := changeLabels(tx, is, []string{op.New}, []string{op.Old}); err != nil {
			return nil, err
		}
	}
	if op.Old != op.New {
		tx.Subject = fmt.Sprintf("rename the label %s to %s", op.Old, op.New)
	}
	return nil, nil
}
