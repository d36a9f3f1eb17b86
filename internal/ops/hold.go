package ops

import (
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Hold prevents new claims of an issue and of its descendants. Running attempts continue.
type Hold struct {
	Target
	Reason string
}

// Validate implements storage.Validator.
func (op *Hold) Validate() error { return issue.CheckNonBlank("reason", op.Reason, issue.MaxText) }

// Apply implements storage.Operation.
func (op *Hold) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.applyRule(tx, func(_ *workflow.Phases, is *issue.Issue) (workflow.Steps, error) { return workflow.Hold(is, op.Reason) })
}

// ClearHold reverts Hold.
type ClearHold struct{ Target }

// Apply implements storage.Operation.
func (op *ClearHold) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return (&Hold{Target: op.Target}).Apply(tx)
}
