package tui

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/issue"
)

// openForm opens the form that build makes, with the input of its draft, if it has one.
func (m *model) openForm(verb string, is *issue.Issue, build func() (*form, error)) tea.Cmd {
	f, err := build()
	if err != nil {
		m.status = statusMessage{forms.ExplainError(err), red}
		return nil
	}
	f.title, f.rebuild = joinNonEmpty(" ", bold.applyTo(verb), cyan.applyTo(is.ShortID), sanitizeLine(is.Title)), build
	f.draft = forms.Draft{Name: verb + " " + string(is.UID) + f.draft.Name, Issue: is.UID, Key: rand.Text()}
	if draft, ok := m.drafts[f.draft.Name]; ok && draft.Pins[promptPin] != f.pins[promptPin] {
		// Text that was written for another question must not be sent by habit.
		f.earlierDraft = &draft
	} else if ok {
		f.restoreDraft(draft)
	}
	m.form = f
	return nil
}

// promptPin is the key in form.pins of the prompt that a response is for. The other keys are names of fields.
const promptPin = "prompt"

func (f *form) restoreDraft(draft forms.Draft) {
	for _, field := range f.fields {
		if value, ok := draft.Fields[field.name]; ok {
			field.setValue(value)
		}
	}
	maps.Copy(f.pins, draft.Pins)
	f.draft.Key = draft.Key
}

// buildDraft returns the edited fields. An unedited one will take the issue's current value.
func (f *form) buildDraft() forms.Draft {
	draft := f.draft
	draft.Fields, draft.Pins = map[string]string{}, map[string]string{promptPin: f.pins[promptPin]}
	for _, field := range f.fields {
		if value := field.getRawValue(); value != field.initial {
			draft.Fields[field.name], draft.Pins[field.name] = value, f.pins[field.name]
		}
	}
	// A choice whose options change, such as the comment to reply to, is stored with the text.
	for _, field := range f.fields {
		if field.name == "to" && len(draft.Fields) > 0 {
			draft.Fields[field.name] = field.getRawValue()
		}
	}
	if len(draft.Fields) == 0 && f.earlierDraft != nil {
		return *f.earlierDraft
	}
	return draft
}

// saveDraft stores a draft, or deletes it if it has no fields.
func (m *model) saveDraft(draft forms.Draft) {
	if _, exists := m.drafts[draft.Name]; !exists && len(draft.Fields) == 0 {
		return
	}
	if m.drafts[draft.Name] = draft; len(draft.Fields) == 0 {
		delete(m.drafts, draft.Name)
	}
	if err := m.draftStore.Save(draft); err != nil {
		m.status = statusMessage{"the draft is kept only until you quit: " + err.Error(), yellow}
	}
}

func (m *model) saveOpenForm() {
	if m.form != nil {
		m.saveDraft(m.form.buildDraft())
	}
}

// startWrite runs a write off the main loop, and shows its result.
func (m *model) startWrite(f *form, write func(context.Context) (string, error)) tea.Cmd {
	m.writing++
	return m.runAsync(func(ctx context.Context) tea.Msg {
		text, err := write(ctx)
		return written{f, text, err}
	})
}

func (m *model) submitForm(f *form) tea.Cmd {
	input := submission{f.getValues(), f.pins, f.draft.Key}
	if f.submit == nil {
		return m.finishForm(f, input)
	}
	f.sending, f.errorText = true, ""
	m.saveOpenForm()
	return m.startWrite(f, func(ctx context.Context) (string, error) { return f.submit(ctx, input) })
}

func (m *model) finishForm(f *form, input submission) tea.Cmd {
	m.form = nil
	m.saveDraft(forms.Draft{Name: f.draft.Name, Issue: f.draft.Issue})
	if f.onAccept != nil {
		f.onAccept(input)
	}
	return nil
}

func (m *model) finishWrite(w written) tea.Cmd {
	m.writing--
	switch {
	case w.err == nil:
		if m.status = (statusMessage{"✓ " + strings.ToLower(w.text[:1]) + w.text[1:], green}); w.form != nil {
			m.finishForm(w.form, submission{})
		}
	case w.form != nil:
		m.handleRefusal(w.form, w.err)
	default:
		m.status = statusMessage{forms.ExplainError(w.err), red}
	}
	if m.quitting = m.quitting && w.err == nil; m.quitting {
		return m.requestQuit()
	}
	return m.startLoad(&m.pages)
}

// handleRefusal leaves the form open. If the board has changed, the form shows the new state, for which its input may be sent again.
func (m *model) handleRefusal(f *form, refusal error) {
	f.sending, f.errorText = false, forms.ExplainError(refusal)
	switch failure.Of(refusal).Code {
	case "idempotency_mismatch":
		f.draft.Key = rand.Text()
	case forms.StaleCode:
		if fresh, err := f.rebuild(); err == nil {
			draft := f.buildDraft()
			f.quote, f.pins, f.fields = fresh.quote, fresh.pins, fresh.fields
			maps.DeleteFunc(draft.Pins, func(name, _ string) bool {
				return !slices.ContainsFunc(f.fields, func(field *field) bool { return field.name == name && field.isSet })
			})
			f.restoreDraft(draft)
		}
	}
}
