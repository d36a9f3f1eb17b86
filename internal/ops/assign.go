package ops

import (
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Assign sets an issue's owner, without a lease, regardless of the current owner.
type Assign struct {
	Target
	Owner string
}

// Validate implements storage.Validator.
func (op *Assign) Validate() error {
	return issue.CheckNonBlank("owner", strings.TrimSpace(op.Owner), issue.MaxName)
}

// Apply implements storage.Operation.
func (op *Assign) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.updateIssue(tx, func(is *issue.Issue) error { return assignOwner(tx, is, op.Owner) })
}

// assignOwner is setOwner for a name that a user typed.
func assignOwner(tx *storage.Transaction, is *issue.Issue, typed string) error {
	owner, err := resolveOwner(tx, typed)
	if err == nil {
		setOwner(tx, is, owner)
	}
	return err
}

// resolveOwner resolves @me, and refuses the words that clear a priority or a date, which would become an owner's name.
func resolveOwner(tx *storage.Transaction, typed string) (string, error) {
	owner := tx.ResolveName(typed)
	if owner == "-" || strings.EqualFold(owner, "none") {
		return "", failure.Validation.New("%q would become the owner's name; to remove an owner, run: kata unassign REF", owner)
	}
	return owner, nil
}

// Unassign removes the owner, who must be ExpectedOwner if that is set.
type Unassign struct {
	Target
	ExpectedOwner string
}

// Apply implements storage.Operation.
func (op *Unassign) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.updateIssue(tx, func(is *issue.Issue) error {
		if expected := tx.ResolveName(op.ExpectedOwner); expected != "" && expected != is.Owner {
			return failure.Conflict.New("%s is not owned by %s; see kata status %[1]s", is.ShortID, expected).WithCode("owner_mismatch").
				WithDetails(failure.Details{ExpectedOwner: expected, CurrentOwner: new(failure.Owner(is.Owner))})
		}
		setOwner(tx, is, "")
		return nil
	})
}

// setOwner removes the owner if owner is "".
func setOwner(tx *storage.Transaction, is *issue.Issue, owner string) {
	switch {
	case owner == is.Owner && is.Claim().Expires == 0 && !is.HasConflict(events.FieldOwner):
	case owner == is.Owner && is.IsTask() && is.Running(tx.At) && is.HasConflict(events.FieldOwner):
		removeCompetingClaims(tx, is) // A new assignment would end the owner's attempt.
	case owner == "":
		tx.Emit(is, &events.Unassigned{Previous: is.Owner})
	default:
		tx.Emit(is, &events.Assigned{Owner: owner})
	}
}
