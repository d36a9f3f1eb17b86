package ops

import (
	"cmp"
	"context"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Edit changes an issue's fields. A nil field is left unchanged.
type Edit struct {
	Target
	Title, Body *string
	// Owner is cleared by an empty string.
	Owner                   *string
	Priority                *int
	ClearPriority           bool
	Add, Remove             Links
	AddLabels, RemoveLabels []string
	// Metadata is as in SetMetadata.
	Metadata map[string]events.Value
	// Base, if set, is the version that Title and Body were derived from. They do not overwrite a later edit.
	Base *issue.Issue
}

// Validate implements storage.Validator. It normalizes Title and the labels.
func (op *Edit) Validate() error {
	if op.Base == nil && op.Title == nil && op.Body == nil && op.Owner == nil && op.Priority == nil && !op.ClearPriority && op.Add.Empty() && op.Remove.Empty() &&
		len(op.AddLabels)+len(op.RemoveLabels)+len(op.Metadata) == 0 {
		return failure.Validation.New("nothing to edit; give a title, body, owner, priority, label or link, or open an editor with --edit")
	}
	if op.Add.Parent != "" && op.Remove.Parent != "" {
		return failure.Validation.New("a parent cannot be both set and removed; setting one replaces the old")
	}
	err := cmp.Or(issue.CheckPriority(op.Priority), normalizeLabels(&op.AddLabels, &op.RemoveLabels), validateMetadata(op.Metadata))
	if op.Title != nil {
		op.Title = new(strings.TrimSpace(*op.Title))
		err = cmp.Or(err, issue.CheckTitle(*op.Title))
	}
	if op.Body != nil {
		err = cmp.Or(err, issue.CheckText("body", *op.Body, issue.MaxText))
	}
	if op.Owner != nil {
		err = cmp.Or(err, issue.CheckText("owner", *op.Owner, issue.MaxName))
	}
	return err
}

// Prepare loads the index if Apply will search it for cycles.
func (op *Edit) Prepare(_ context.Context, snapshot *storage.Snapshot) (err error) {
	if !op.Add.Empty() {
		_, err = snapshot.LoadIndex()
	}
	return err
}

// Apply implements storage.Operation.
func (op *Edit) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.updateIssue(tx, func(is *issue.Issue) error {
		if base := op.Base; base != nil && (op.Title != nil && base.Title != is.Title || op.Body != nil && base.Body != is.Body) {
			return failure.Confirm.New("%s was edited by someone else meanwhile; read it again and retry", is.ShortID).WithCode("revision_conflict")
		}
		if p := is.UpdateText(op.Title, op.Body); p != nil {
			tx.Emit(is, p)
		}
		if op.Owner != nil {
			if err := assignOwner(tx, is, *op.Owner); err != nil {
				return err
			}
		}
		switch old, isContested := is.Priority, is.HasConflict(events.FieldPriority); {
		case op.ClearPriority && (old != nil || isContested):
			tx.Emit(is, &events.PriorityCleared{Old: old})
		case op.Priority != nil && (old == nil || *old != *op.Priority || isContested):
			tx.Emit(is, &events.PrioritySet{Priority: *op.Priority, Old: old})
		}
		if err := cmp.Or(changeLabels(tx, is, op.AddLabels, op.RemoveLabels), setUserMetadata(tx, is, op.Metadata)); err != nil {
			return err
		}
		return editLinks(tx, is, op.Add, op.Remove)
	})
}
