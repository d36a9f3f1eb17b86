package tui

import (
	"context"
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/forms"
)

// form collects the input of one write. It stays open, with its text, if the write is refused.
type form struct {
	title string
	// quote is the text that the form responds to.
	quote  string
	fields []*field
	focus  int
	// pins records the state that the input is based on; see forms.Draft.
	pins map[string]string
	// submit performs the write off the main loop, and returns a status message. onAccept then runs on the main loop. Either may be nil.
	submit   func(context.Context, submission) (string, error)
	onAccept func(submission)
	// rebuild makes the form again from the current board.
	rebuild func() (*form, error)

	// draft has the form's name, issue and idempotency key. earlierDraft is one that was written for another prompt.
	draft        forms.Draft
	earlierDraft *forms.Draft

	sending   bool
	errorText string
}

// submission is the input of a form.
type submission struct {
	values, pins map[string]string
	key          string
}

func newForm(submit func(context.Context, submission) (string, error), fields ...*field) *form {
	return &form{submit: submit, fields: fields, pins: map[string]string{}}
}

// field is text to type, or a choice.
type field struct {
	editor
	name, label string
	// hint shows while there is no text.
	hint string
	// initial is the value before any edit.
	initial string
	// isSet marks a list whose edits merge with concurrent ones.
	isSet       bool
	choices     []choice
	choiceIndex int
}

func newLineField(name, hint string) *field { return &field{name: name, label: name, hint: hint} }

func newTextField(name, hint string) *field {
	return &field{name: name, label: name, hint: hint, editor: editor{multiline: true}}
}

func newChoiceField(name string, values ...string) *field {
	f := newLineField(name, "")
	for _, value := range values {
		f.choices = append(f.choices, choice{value: value})
	}
	f.initial = f.getRawValue()
	return f
}

func (f *field) getRawValue() string {
	if f.choices != nil {
		return f.choices[f.choiceIndex].value
	}
	return f.String()
}

func (f *field) setValue(value string) {
	f.setText(value)
	f.choiceIndex = max(slices.IndexFunc(f.choices, func(c choice) bool { return c.value == value }), 0)
}

// choice is a value of a field, with the hint that it gives the last field.
type choice struct{ value, hint string }

func (f *form) getValues() map[string]string {
	values := map[string]string{}
	for _, field := range f.fields {
		if values[field.name] = strings.TrimSpace(field.getRawValue()); field.multiline { // Its first line may be indented.
			values[field.name] = strings.TrimLeft(strings.TrimRightFunc(field.String(), unicode.IsSpace), "\n")
		}
	}
	return values
}

func (f *form) handlePaste(text string) {
	if field := f.fields[f.focus]; field.choices == nil {
		field.insertText(text)
	}
}

func (f *form) handleKey(k tea.KeyPressMsg) {
	field, name := f.fields[f.focus], k.String()
	turn := func(at, by, n int) int { return (at + by + n) % n }
	oneLine := !strings.Contains(field.String(), "\n")
	switch {
	case name == "ctrl+y" && f.earlierDraft != nil:
		field.insertText(f.earlierDraft.Fields[field.name])
		f.earlierDraft = nil
	case name == "tab" || name == "down" && oneLine:
		f.focus = turn(f.focus, 1, len(f.fields))
	case name == "shift+tab" || name == "up" && oneLine:
		f.focus = turn(f.focus, -1, len(f.fields))
	case field.choices == nil:
		field.handleKey(k)
	case name == "left":
		field.choiceIndex = turn(field.choiceIndex, -1, len(field.choices))
	case name == "right" || name == "space":
		field.choiceIndex = turn(field.choiceIndex, 1, len(field.choices))
	default:
		for i, c := range field.choices {
			if strings.HasPrefix(c.value, name) {
				field.choiceIndex = i
				break
			}
		}
	}
}

// renderLines draws the form in a box that leaves a few lines of height free, and returns the cursor position.
func (f *form) renderLines(width, height int) (lines []string, cursor *position) {
	inner, labelWidth := width-4, 0
	if len(f.fields) > 1 {
		labelWidth = 12
	}
	if f.quote != "" {
		lines = append(prefixLines(yellow.applyTo("▏"), truncateLines(wrapText(f.quote, inner-1), max(height/3, 1))), "")
	}
	var focus position
	for i, field := range f.fields {
		label, maxRows := faint.applyTo(field.label), 2
		if i == f.focus {
			label, maxRows = bold.applyTo(field.label), max(height/4, 1)
		}
		rows, at := f.renderField(field, inner-labelWidth, maxRows)
		if i == f.focus {
			focus = position{2 + labelWidth + at.x, len(lines) + at.y}
		}
		for _, row := range rows {
			lines, label = append(lines, fitToWidth(label, labelWidth)+row), ""
		}
	}
	var messages []string
	if f.earlierDraft != nil {
		messages = prefixLines("", wrapText("This changed after you began a response. ctrl+y brings that text back.", inner), yellow)
	}
	if f.errorText != "" {
		messages = prefixLines("", truncateLines(wrapText(f.errorText, inner), 4), red)
	}
	// The fields scroll if they do not fit.
	maxRows := max(height-5-len(messages), 1)
	top := max(focus.y-maxRows+1, 0)
	if f.fields[f.focus].choices == nil {
		cursor = &position{focus.x, 1 + focus.y - top}
	}
	return renderBox(f.title, slices.Concat(lines[top:min(top+maxRows, len(lines))], messages), width), cursor
}

func (f *form) renderField(field *field, width, height int) ([]string, position) {
	if field.choices != nil {
		options, chosenEnd := []string(nil), 0
		for i, c := range field.choices {
			if i == field.choiceIndex {
				options = append(options, blue.applyTo(bold.applyTo("● "+c.value)))
				chosenEnd = ansi.StringWidth(strings.Join(options, "  "))
			} else {
				options = append(options, faint.applyTo(c.value))
			}
		}
		return []string{ansi.TruncateLeft(strings.Join(options, "  "), max(chosenEnd-width+1, 0), "")}, position{}
	}
	rows, at := field.renderLines(width, height)
	if len(field.text) == 0 {
		rows[0] = faint.applyTo(f.getHint(field))
	}
	if field.multiline && len(rows) == 1 {
		rows = append(rows, "")
	}
	return rows, at
}

func (f *form) getHint(field *field) string {
	for _, other := range f.fields {
		if field.hint == "" && other.choices != nil && other.choices[0].hint != "" {
			return other.choices[other.choiceIndex].hint
		}
	}
	return field.hint
}

// truncateLines keeps the first lines of a text, and marks that there were more.
func truncateLines(lines []string, maxLines int) []string {
	if len(lines) <= maxLines {
		return lines
	}
	return append(lines[:maxLines-1:maxLines-1], "…")
}
