package tui

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// applyOperation commits an operation, and returns verb and the issue's id as the status message.
func (m *model) applyOperation(ctx context.Context, verb string, operation storage.Operation) (string, error) {
	outcome, err := m.board.ApplyOne(ctx, operation)
	if err != nil {
		return "", err
	}
	return verb + " " + outcome.ShortID, nil
}

func (m *model) startOperation(verb string, operation storage.Operation) tea.Cmd {
	return m.startWrite(nil, func(ctx context.Context) (string, error) { return m.applyOperation(ctx, verb, operation) })
}

func newTarget(is *issue.Issue) ops.Target { return ops.Target{Ref: string(is.UID)} }

func (m *model) readAlert(is *issue.Issue) (view.Alert, error) {
	d, err := view.Show(m.ctx, m.local, view.ShowRequest{Ref: string(is.UID)})
	if err != nil {
		return view.Alert{}, err
	}
	return view.GetRowAlert(d.Row, m.local.Session().Now()), nil
}

// openTextForm opens a form with one field, named text.
func (m *model) openTextForm(title string, is *issue.Issue, hint, verb string, newOperation func(submission) storage.Operation) tea.Cmd {
	return m.openForm(title, is, func() (*form, error) {
		return newForm(func(ctx context.Context, input submission) (string, error) {
			return m.applyOperation(ctx, verb, newOperation(input))
		}, newTextField("text", hint)), nil
	})
}

func (m *model) openCreateForm() tea.Cmd {
	submit := func(ctx context.Context, input submission) (string, error) {
		create, err := forms.NewCreate(input.values, input.key)
		if err != nil {
			return "", err
		}
		return m.applyOperation(ctx, "created", create)
	}
	return m.openForm("New issue", new(issue.Issue), func() (*form, error) {
		force := newChoiceField("force", "no", "yes")
		force.label = "same title"
		return newForm(submit, newLineField("title", "What is to be done"), newTextField("body", "Optional, in Markdown"),
			newChoiceField("priority", forms.ListPriorityChoices()...), newLineField("labels", "Optional, with spaces between"),
			newLineField("owner", "Nobody"), newLineField("parent", "An id"), newLineField("blocked-by", "Ids"), force), nil
	})
}

func (m *model) openEditForm(is *issue.Issue) tea.Cmd {
	return m.openForm("Edit", is, func() (*form, error) {
		alert, err := m.readAlert(is)
		if err != nil {
			return nil, err
		}
		f := newForm(func(ctx context.Context, input submission) (string, error) {
			return m.applyOperation(ctx, "edited", &forms.Edit{Ref: string(is.UID), Base: input.pins, Values: input.values})
		})
		for _, spec := range forms.ListEditFields(alert.Row) {
			field := newChoiceField(spec.Name, spec.Choices...)
			field.label, field.hint, field.multiline, field.initial = strings.ToLower(spec.Label), spec.Hint, spec.IsMultiline, spec.Value
			field.isSet = spec.IsSet
			field.setValue(spec.Value)
			f.fields, f.pins[spec.Name] = append(f.fields, field), spec.Value
		}
		return f, nil
	})
}

func (m *model) openCommentForm(is *issue.Issue) tea.Cmd {
	// A close that someone else preempted has left its message in a draft.
	if draft := m.drafts["Close "+string(is.UID)]; !is.IsOpen() && draft.Fields["message"] != "" {
		if name := "Comment on " + string(is.UID); m.drafts[name].Fields == nil {
			m.saveDraft(forms.Draft{Name: name, Issue: is.UID, Key: draft.Key, Fields: map[string]string{"text": draft.Fields["message"]}})
			m.saveDraft(forms.Draft{Name: draft.Name, Issue: is.UID})
		}
	}
	return m.openTextForm("Comment on", is, "Your comment", "commented on", func(input submission) storage.Operation {
		return &ops.Comment{Ref: string(is.UID), Body: input.values["text"], Key: input.key}
	})
}

// openResponseForm responds to the issue's question, alarm or failure. It also opens for a draft whose prompt is gone.
func (m *model) openResponseForm(is *issue.Issue) tea.Cmd {
	const title = "Respond to"
	submit := func(ctx context.Context, input submission) (string, error) {
		response := &forms.Response{Ref: string(is.UID), Text: input.values["text"], Prompt: forms.Prompt(input.pins[promptPin]), Key: input.key}
		id, err := m.applyOperation(ctx, "", response)
		return response.Summary + id, err
	}
	return m.openForm(title, is, func() (*form, error) {
		alert, err := m.readAlert(is)
		if err != nil {
			return nil, err
		}
		prompt, hint := forms.NewPrompt(alert), "A comment; the issue asks for nothing now"
		switch _, hasDraft := m.drafts[title+" "+string(is.UID)]; {
		case prompt.Kind() == forms.AnswerPrompt:
			hint = "Your answer"
			alert.Message, err = view.QuestionText(m.ctx, m.local, alert.Issue)
		case prompt.Kind() == forms.ReplyPrompt:
			hint = "A comment; sending it sets " + issue.AttentionKey + " to ok"
		case prompt.Kind() == forms.RetryPrompt:
			hint = "Optional advice; sending it grants another attempt"
		case !hasDraft:
			return nil, failure.Conflict.New("%s is not waiting for an answer; m comments on it", is.ShortID)
		}
		f := newForm(submit, newTextField("text", hint))
		f.quote, f.pins[promptPin] = alert.Message, string(prompt)
		return f, err
	})
}

func (m *model) openCloseForm(is *issue.Issue) tea.Cmd {
	submit := func(ctx context.Context, input submission) (string, error) {
		rule, err := issue.ParseReason(input.values["reason"])
		if err != nil {
			return "", err
		}
		operation := &ops.Close{Target: newTarget(is), Reason: rule.Reason, Message: input.values["message"], MustBeOpen: true, Key: input.key}
		operation.AllowDirty = input.values["uncommitted"] == "ignore"
		if evidence := input.values["evidence"]; evidence != "" {
			operation.Evidence = []events.Evidence{rule.Evidence(evidence)}
		}
		return m.applyOperation(ctx, "closed", operation)
	}
	return m.openForm("Close", is, func() (*form, error) {
		var reasons []string
		for _, rule := range issue.CloseRules() {
			reasons = append(reasons, string(rule.Reason))
		}
		reason := newChoiceField("reason", reasons...)
		for i, rule := range issue.CloseRules() {
			if reason.choices[i].hint = "None is needed"; len(rule.Needs) > 1 {
				reason.choices[i].hint = "A commit such as HEAD, or pr:URL, test:COMMAND, external:TEXT"
			} else if len(rule.Needs) == 1 {
				reason.choices[i].hint = "The value of " + failure.List(rule.Needs)
			}
		}
		return newForm(submit, newTextField("message", "What happened, in a sentence"), newLineField("evidence", ""), reason, newChoiceField("uncommitted", "refuse", "ignore")), nil
	})
}

// openRetryForm responds to a failure, so that it has no effect after someone else's retry. Without one it grants a spare attempt.
func (m *model) openRetryForm(is *issue.Issue) tea.Cmd {
	if alert, err := m.readAlert(is); err == nil && forms.NewPrompt(alert).Kind() == forms.RetryPrompt {
		return m.openResponseForm(is)
	}
	return m.openTextForm("Grant a spare attempt at", is, "Optional advice for the next attempt", "granted another attempt at", func(input submission) storage.Operation {
		return &ops.Retry{Target: newTarget(is), Text: input.values["text"]}
	})
}

func (m *model) toggleHold(is *issue.Issue) tea.Cmd {
	if is.Work.Hold != "" {
		return m.startOperation("cleared the hold on", &ops.ClearHold{Target: newTarget(is)})
	}
	return m.openTextForm("Hold", is, "Why nothing beneath it may be claimed", "put a hold on", func(input submission) storage.Operation {
		return &ops.Hold{Target: newTarget(is), Reason: input.values["text"]}
	})
}

func (m *model) claimIssue(is *issue.Issue) tea.Cmd {
	return m.startOperation("claimed", &ops.Claim{Target: newTarget(is)})
}

func (m *model) reopenIssue(is *issue.Issue) tea.Cmd {
	return m.startOperation("reopened", &ops.Reopen{Target: newTarget(is)})
}

// openConflictForm resolves the issue's first conflict.
func (m *model) openConflictForm(is *issue.Issue) tea.Cmd {
	return m.openForm("Resolve a conflict on", is, func() (*form, error) {
		if len(is.Conflicts) == 0 {
			return nil, failure.Conflict.New("%s has no conflict", is.ShortID)
		}
		c := is.Conflicts[0]
		f := newForm(func(ctx context.Context, input submission) (string, error) {
			take := input.values["choice"] == "use this one"
			return m.applyOperation(ctx, "resolved a conflict on", &ops.ResolveConflict{Target: newTarget(is), Field: c.Field, Loser: c.Loser, Take: take})
		}, newChoiceField("choice", "keep the present one", "use this one"))
		f.draft.Name, f.quote = string(c.Loser)+string(c.Field), "This "+c.DescribeLoser()+" from "+c.By+" lost a merge:\n"+cmp.Or(c.Value, "(none)")
		return f, nil
	})
}

// maxReplyChoices is how many of the latest comments the reply form offers.
const maxReplyChoices = 50

func (m *model) openReplyForm(is *issue.Issue) tea.Cmd {
	submit := func(ctx context.Context, input submission) (string, error) {
		return m.applyOperation(ctx, "replied on", &ops.Comment{Ref: string(is.UID), Body: input.values["text"], ReplyTo: input.values["to"], Force: true, Key: input.key})
	}
	return m.openForm("Reply on", is, func() (*form, error) {
		d, err := view.Show(m.ctx, m.local, view.ShowRequest{Ref: string(is.UID), Budget: view.Budget{Comments: maxReplyChoices, Bytes: math.MaxInt}})
		if err != nil || len(d.Thread) == 0 {
			return nil, cmp.Or[error](err, failure.Conflict.New("%s has no comment to reply to; m adds one", is.ShortID))
		}
		to := newChoiceField("to")
		for _, c := range slices.Backward(d.Thread) {
			to.choices = append(to.choices, choice{c.Handle, sanitizeLine("Reply to " + c.Author + ": " + c.Body)})
		}
		to.initial = to.getRawValue()
		return newForm(submit, newTextField("text", ""), to), nil
	})
}
