package ops

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// RenewAttempt makes an attempt's lease expire TTL from now, even if it has just
// expired. Once the attempt has ended, it fails with the code attempt_over.
type RenewAttempt struct {
	Ref     string
	Attempt events.UID
	TTL     time.Duration
}

// Validate implements storage.Validator.
func (op *RenewAttempt) Validate() error { return validateTTL(op.TTL) }

// Apply implements storage.Operation.
func (op *RenewAttempt) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref}.updateIssue(tx, func(is *issue.Issue) error { return renewAttempt(tx, is, op.Attempt, op.TTL) })
}

func renewAttempt(tx *storage.Transaction, is *issue.Issue, attempt events.UID, ttl time.Duration) error {
	claim := is.Claim()
	if !is.Work.Attempt.IsActive() || claim.Event != attempt {
		return failure.Conflict.New("the attempt %s on %s is over; stop working on it", attempt, is.Name()).WithCode("attempt_over")
	}
	tx.Emit(is, &events.Renewed{Claim: attempt, Owner: claim.Owner, Expires: tx.At.Add(cmp.Or(ttl, workflow.DefaultLease)), OldExpires: claim.Expires})
	return nil
}

// EndAttempt ends an attempt whose agent has exited: as lost, or as suspended if it waits
// for an answer or for its subtasks. It does not change an attempt that has ended.
type EndAttempt struct {
	Ref     string
	Attempt events.UID
	// Reason is shown to the next attempt, such as "the command exited with status 1".
	Reason string
	// Spare does not count the attempt, for a failure that the task did not cause.
	Spare bool
}

// Validate implements storage.Validator.
func (op *EndAttempt) Validate() error { return issue.CheckText("reason", op.Reason, issue.MaxText) }

// Apply implements storage.Operation.
func (op *EndAttempt) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref}.applyRule(tx, func(phases *workflow.Phases, is *issue.Issue) (workflow.Steps, error) {
		return phases.End(is, op.Attempt, op.Spare, op.Reason), nil
	})
}

// RefundAttempt stops counting an attempt that EndAttempt recorded as lost. It is idempotent, and ignores any other attempt.
type RefundAttempt struct {
	Ref     string
	Attempt events.UID
	Reason  string
}

// Validate implements storage.Validator.
func (op *RefundAttempt) Validate() error { return issue.CheckText("reason", op.Reason, issue.MaxText) }

// Apply implements storage.Operation.
func (op *RefundAttempt) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref}.updateIssue(tx, func(is *issue.Issue) error {
		endings, err := tx.ReadEvents(is.UID, (*events.AttemptEnded).Type(nil))
		hasOutcome := func(outcome events.Outcome) bool {
			return slices.ContainsFunc(endings, func(e events.Event) bool {
				p, ok := e.Payload.(*events.AttemptEnded)
				return ok && p.Attempt == op.Attempt && p.Outcome == outcome
			})
		}
		if err == nil && is.IsTask() && hasOutcome(events.Lost) && !hasOutcome(events.Released) {
			tx.Emit(is, &events.AttemptEnded{Attempt: op.Attempt, Outcome: events.Released, Reason: op.Reason, Refund: true})
		}
		return err
	})
}

// Retry grants a task one more attempt. Text, if any, is added to its brief.
type Retry struct {
	Target
	Text string
}

// Validate implements storage.Validator.
func (op *Retry) Validate() error { return issue.CheckText("message", op.Text, issue.MaxText) }

// Apply implements storage.Operation.
func (op *Retry) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.applyRule(tx, func(phases *workflow.Phases, is *issue.Issue) (workflow.Steps, error) {
		return phases.Retry(is, op.Text)
	})
}

// StartAttempt is a launcher's claim. An ordinary issue is adopted first: it becomes a task, with a
// task's limits and acceptance rules. The operation fails with a conflict if the issue cannot start now.
type StartAttempt struct {
	storage.IndexReader
	Ref string
	TTL time.Duration
	// Condition, if set, must match the issue.
	Condition query.Expr
	// Assignee is the owner that an ordinary issue must have, or "" for none. It is replaced.
	Assignee string
	// MaxAttempts is the limit of an issue that is adopted. Zero is the default.
	MaxAttempts int
	// Metadata is written with the claim.
	Metadata map[string]events.Value
}

// Validate implements storage.Validator.
func (op *StartAttempt) Validate() error { return validateTTL(op.TTL) }

// Apply implements storage.Operation.
func (op *StartAttempt) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref}.updateIssue(tx, func(is *issue.Issue) error {
		if err := op.checkSelected(tx, is); err != nil {
			return err
		}
		values := map[string]events.Value{}
		if !is.IsTask() {
			if is.Owner != "" {
				tx.Emit(is, &events.Unassigned{Previous: is.Owner})
			}
			tx.Emit(is, &events.TaskUpdated{Task: *workflow.NewAdoptedSpec(is, op.MaxAttempts)})
			values[StartKey], values[OntoKey] = "", "" // They may remain from an earlier adoption.
		}
		claim := Claim{TTL: cmp.Or(op.TTL, workflow.DefaultLease), IfUnowned: true}
		if err := claim.claimIssue(tx, is); err != nil {
			return err
		}
		maps.Copy(values, op.Metadata)
		return setMetadata(tx, is, values)
	})
}

func (op *StartAttempt) checkSelected(tx *storage.Transaction, is *issue.Issue) error {
	isSelected := is.IsTask() || is.Holder(tx.At) == op.Assignee
	if op.Condition != nil && isSelected {
		selection, err := tx.Select(op.Condition)
		if err == nil {
			isSelected, err = selection.Matches(is)
		}
		if err != nil {
			return err
		}
	}
	if !isSelected {
		return failure.Conflict.New("%s has changed since it was selected; select again", is.ShortID).WithCode("not_ready")
	}
	return nil
}
