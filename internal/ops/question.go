package ops

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Ask sends a question to the owner of the issue's parent, or else to its author.
// Repeating Text refers to the same question until MarkAnswerRead.
type Ask struct {
	Target
	Text string
	// Wait means that the caller will wait for the answer. Text may then be empty, for the open question.
	Wait bool

	actor string
}

// Asked is the result of Ask.
type Asked struct {
	storage.Outcome
	Question events.UID
	// To is the recipient, and Asker the author of the question.
	To, Asker string
	// Answer is set by package wait.
	Answer *issue.Report
}

// Validate implements storage.Validator.
func (op *Ask) Validate() error {
	if op.Text == "" && op.Wait {
		return nil
	}
	return issue.CheckNonBlank("question", op.Text, issue.MaxText)
}

// Apply implements storage.Operation.
func (op *Ask) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	op.actor = tx.Actor.Name
	return op.applyRule(tx, func(phases *workflow.Phases, is *issue.Issue) (workflow.Steps, error) {
		return phases.Ask(is, tx.GetCaller(), op.Text, op.Wait)
	})
}

// BuildResult implements ResultBuilder.
func (op *Ask) BuildResult(outcome storage.Outcome) Asked {
	question := outcome.Work.FindQuestion(op.actor, op.Text)
	return Asked{Outcome: outcome, Question: question.ID, To: question.To, Asker: question.Actor}
}

// MarkAnswerRead records that the answer to Question was delivered. It does nothing unless the actor is Asker.
type MarkAnswerRead struct {
	Ref      string
	Question events.UID
	Asker    string
}

// Apply implements storage.Operation.
func (op *MarkAnswerRead) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	is, err := tx.Resolve(op.Ref)
	if err == nil && op.Asker == tx.Actor.Name && is.Work.Unread(op.Question) {
		tx.Emit(is, &events.AnswerRead{Question: op.Question})
	}
	return is, err
}

// Answer answers the open question, and clears the alarm and the inbox entry that it caused.
type Answer struct {
	Target
	Text string
	// Question, if set, must be the open question.
	Question events.UID
}

// Validate implements storage.Validator.
func (op *Answer) Validate() error { return issue.CheckNonBlank("answer", op.Text, issue.MaxText) }

// Apply implements storage.Operation.
func (op *Answer) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.applyRule(tx, func(_ *workflow.Phases, is *issue.Issue) (workflow.Steps, error) {
		return workflow.Answer(is, op.Question, op.Text)
	})
}
