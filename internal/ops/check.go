package ops

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// RecordCheck stores the result of a launcher's check, as a verdict on a handoff.
// It changes nothing if the issue is closed, or the handoff is replaced, rejected or already checked.
type RecordCheck struct {
	Ref     string
	Handoff events.UID
	Check   events.Check
	// Text describes the result, with the end of the check's output.
	Text string
}

// Validate implements storage.Validator.
func (op *RecordCheck) Validate() error {
	return issue.CheckNonBlank("message", op.Text, issue.MaxText)
}

// Apply implements storage.Operation.
func (op *RecordCheck) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref}.updateIssue(tx, func(is *issue.Issue) error {
		if !isCurrentHandoff(is, op.Handoff) || is.Work.Handoff.Check != nil {
			return nil
		}
		verdict := &events.Judged{Handoff: op.Handoff, Result: events.Pass, Check: new(op.Check), Text: op.Text}
		if op.Check.ExitCode != 0 {
			verdict.Result = events.Fail
		}
		tx.Emit(is, verdict)
		return nil
	})
}

// RejectMerge fails a handoff that conflicts with commit Onto or fails the check with it, and makes the next attempt
// start with Onto, if that is set. It changes nothing if the issue is closed, or the handoff is replaced or already rejected.
type RejectMerge struct {
	storage.IndexReader
	Ref     string
	Handoff events.UID
	Onto    string
	Text    string
	// Grant adds one attempt, since the agent could not have found the fault.
	Grant bool
}

// Apply implements storage.Operation.
func (op *RejectMerge) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref}.updateIssue(tx, func(is *issue.Issue) error {
		if !isCurrentHandoff(is, op.Handoff) {
			return nil
		}
		verdict := Verdict{Target: Target{Ref: op.Ref}, Result: events.Fail, Text: op.Text, Handoff: op.Handoff, Grant: op.Grant}
		if _, err := verdict.Apply(tx); err != nil {
			return err
		}
		if op.Onto == "" {
			return nil
		}
		return setMetadata(tx, is, map[string]events.Value{OntoKey: events.Text(op.Onto)})
	})
}

func isCurrentHandoff(is *issue.Issue, handoff events.UID) bool {
	return is.IsOpen() && is.Work.Handoff.IsSuccessful() && is.Work.Handoff.ID == handoff
}
