package ops

import (
	"cmp"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Label adds and removes labels. A label in both lists is added.
type Label struct {
	Target
	Add, Remove []string
}

// Validate implements storage.Validator. It normalizes Add and Remove.
func (op *Label) Validate() error { return normalizeLabels(&op.Add, &op.Remove) }

func normalizeLabels(add, remove *[]string) error {
	var addErr, removeErr error
	*add, addErr = issue.ParseLabels(*add)
	*remove, removeErr = issue.ParseLabels(*remove)
	return cmp.Or(addErr, removeErr)
}

// Apply implements storage.Operation.
func (op *Label) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.updateIssue(tx, func(is *issue.Issue) error { return changeLabels(tx, is, op.Add, op.Remove) })
}

// changeLabels takes sorted, normalized labels.
func changeLabels(tx *storage.Transaction, is *issue.Issue, add, remove []string) error {
	previousCount := len(is.Labels)
	for _, label := range add {
		if !issue.Has(is.Labels, label) || is.HasConflict(events.FieldLabel.WithKey(label)) {
			tx.Emit(is, &events.Labeled{Label: label})
		}
	}
	for _, label := range remove {
		if (issue.Has(is.Labels, label) || is.HasConflict(events.FieldLabel.WithKey(label))) && !issue.Has(add, label) {
			tx.Emit(is, &events.Unlabeled{Label: label})
		}
	}
	if len(is.Labels) > max(previousCount, issue.MaxLabels) {
		return failure.Validation.New("%s would pass the limit of %d labels; remove some", is.ShortID, issue.MaxLabels)
	}
	return nil
}
