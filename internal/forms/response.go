package forms

import (
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// PromptKind is the response that an alert asks for.
type PromptKind string

// The kinds of prompt.
const (
	AnswerPrompt PromptKind = "answer"
	ReplyPrompt  PromptKind = "reply"
	RetryPrompt  PromptKind = "retry"
)

// Prompt identifies one question, alarm or failure as KIND:ID. It is empty if an issue asks for no response.
type Prompt string

// NewPrompt returns the prompt of an alert.
func NewPrompt(a view.Alert) Prompt {
	switch {
	case a.Kind == view.AlertQuestion:
		return Prompt(AnswerPrompt) + ":" + Prompt(a.Work.Question.ID)
	case a.Kind == view.AlertStuck || a.Kind == view.AlertNeedsHuman:
		return Prompt(ReplyPrompt) + ":" + Prompt(a.Alarm())
	case a.IsTask() && (a.Kind == view.AlertFailed || a.Kind == view.AlertLost && a.Claim().Expires == 0):
		return Prompt(RetryPrompt) + ":" + Prompt(strconv.Itoa(a.Work.Granted))
	}
	return ""
}

// Kind returns the part before the colon.
func (p Prompt) Kind() PromptKind {
	kind, _, _ := strings.Cut(string(p), ":")
	return PromptKind(kind)
}

// Response answers a question, clears an alarm with a comment, or retries a task with advice. If the issue no
// longer has a prompt, Text becomes a comment. If it has another than Prompt, the operation is refused.
type Response struct {
	storage.IndexReader
	Ref, Text string
	Prompt    Prompt
	// Key is the idempotency key of the comment.
	Key string

	// Summary is set by Apply to the start of a status message, such as "Answered".
	Summary string
}

// Apply implements storage.Operation.
func (op *Response) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	is, err := tx.Resolve(op.Ref)
	if err != nil {
		return nil, err
	}
	alert, err := view.ReadAlert(tx.Snapshot, is)
	if err != nil {
		return nil, err
	}
	current, target := NewPrompt(alert), ops.Target{Ref: op.Ref}
	if current != op.Prompt {
		if isRepeated, err := op.isRepeated(tx, is); isRepeated || err != nil {
			op.Summary = "This was already sent to"
			return is, err
		}
	}
	var operations []storage.Operation
	if strings.TrimSpace(op.Text) != "" {
		operations = append(operations, &ops.Comment{Ref: op.Ref, Body: op.Text, Key: op.Key})
	}
	switch {
	case current == "" && operations == nil:
		op.Summary = "No response is needed any longer on"
	case current == "":
		op.Summary = "No response is needed any longer, so your text is a comment on"
	case current != op.Prompt:
		return nil, newStaleError("what %s asks for changed while you wrote; read it, and then send again", is.ShortID)
	case current.Kind() == AnswerPrompt:
		op.Summary, operations = "Answered", []storage.Operation{&ops.Answer{Target: target, Text: op.Text}}
	case current.Kind() == RetryPrompt:
		op.Summary, operations = "Granted another attempt at", []storage.Operation{&ops.Retry{Target: target, Text: op.Text}}
	default:
		op.Summary = "Replied to"
		operations = append(operations, &ops.SetMetadata{Target: target, Values: map[string]events.Value{issue.AttentionKey: events.Text(issue.OK)}})
	}
	return is, applyAll(tx, operations...)
}

// isRepeated reports whether the actor has already sent this response.
func (op *Response) isRepeated(tx *storage.Transaction, is *issue.Issue) (bool, error) {
	_, id, _ := strings.Cut(string(op.Prompt), ":")
	granted, _ := strconv.Atoi(id)
	for _, payload := range []events.Payload{&events.Commented{}, &events.Answered{}, &events.Retried{}} {
		earlier, err := tx.ReadEvents(is.UID, payload.Type())
		if err != nil || slices.ContainsFunc(earlier, func(e events.Event) (isSame bool) {
			switch p := e.Payload.(type) {
			case *events.Commented:
				isSame = op.Key != "" && p.Key.Key == op.Key && p.Body == op.Text
			case *events.Answered:
				isSame = string(p.Question) == id && p.Text == op.Text
			case *events.Retried:
				isSame = op.Prompt.Kind() == RetryPrompt && p.Granted > granted && p.Text == op.Text
			}
			return isSame && e.Actor == tx.Actor.Name
		}) {
			return true, err
		}
	}
	return false, nil
}

// applyAll validates and applies operations within another operation, which must have loaded the index.
func applyAll(tx *storage.Transaction, operations ...storage.Operation) error {
	for _, operation := range operations {
		if validator, ok := operation.(storage.Validator); ok {
			if err := validator.Validate(); err != nil {
				return err
			}
		}
		if _, err := operation.Apply(tx); err != nil {
			return err
		}
	}
	return nil
}
