package templates

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// Field is an element of a GitHub issue form.
type Field struct {
	Type       string `yaml:"type"`
	ID         string `yaml:"id"`
	Attributes struct {
		Label string `yaml:"label"`
		// Value is the default text, and Default the index of the default option.
		Value    string   `yaml:"value"`
		Default  *int     `yaml:"default"`
		Options  []Option `yaml:"options"`
		Multiple bool     `yaml:"multiple"`
		// Render is the language of a code block around the text.
		Render string `yaml:"render"`
	} `yaml:"attributes"`
	Validations struct {
		Required bool `yaml:"required"`
	} `yaml:"validations"`
}

// Option is a choice of a dropdown, or a checkbox.
type Option struct {
	Label    string `yaml:"label"`
	Required bool   `yaml:"required"`
}

// UnmarshalYAML implements yaml.Unmarshaler. A dropdown's options are scalars.
func (o *Option) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind == yaml.ScalarNode {
		o.Label = node.Value
		return nil
	}
	type plain Option
	return node.Decode((*plain)(o))
}

// GetKey returns the name under which a value is given: the field's id, or else its label in the form of one.
func (f *Field) GetKey() string {
	return cmp.Or(f.ID, issue.NormalizeLabel(f.Attributes.Label), f.Attributes.Label)
}

// IsRequired reports whether the form refuses an empty value.
func (f *Field) IsRequired() bool {
	return f.Validations.Required || slices.ContainsFunc(f.Attributes.Options, func(o Option) bool { return o.Required })
}

// ListOptions returns the labels of the field's options.
func (f *Field) ListOptions() (labels []string) {
	for _, option := range f.Attributes.Options {
		labels = append(labels, option.Label)
	}
	return labels
}

// renderBody returns a Markdown template's text, or a form's answers under their labels as GitHub writes them.
func (t *Template) renderBody(values map[string]string, isDraft bool) (string, error) {
	var keys, missing []string
	sections := []string{t.Text}
	for _, f := range t.Fields {
		keys = append(keys, f.GetKey())
		text, isComplete, err := f.renderValue(strings.TrimSpace(values[f.GetKey()]))
		if err != nil {
			return "", err
		}
		if !isComplete {
			missing = append(missing, fmt.Sprintf("%s (%s)", f.GetKey(), f.Attributes.Label))
		}
		if text == "" && !isDraft {
			text = "_No response_"
		}
		sections = append(sections, strings.TrimSpace("### "+f.Attributes.Label+"\n\n"+text))
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(keys, key) {
			return "", failure.Validation.New("the template %s has no field %q; it has: %s", t.ID, key, cmp.Or(strings.Join(keys, ", "), "none"))
		}
	}
	if len(missing) > 0 && !isDraft {
		return "", failure.Validation.New("the template %s requires %s; give each as a field, such as --field KEY=VALUE, or give a body", t.ID, strings.Join(missing, ", "))
	}
	return strings.TrimSpace(strings.Join(sections, "\n\n")), nil
}

// renderValue returns the Markdown of one answer. isComplete is false if a required value is missing.
func (f *Field) renderValue(value string) (text string, isComplete bool, err error) {
	attributes := f.Attributes
	if len(attributes.Options) == 0 {
		if text = cmp.Or(value, strings.TrimSpace(attributes.Value)); text != "" && attributes.Render != "" {
			fence := "```"
			for strings.Contains(text, fence) {
				fence += "`"
			}
			text = fence + attributes.Render + "\n" + text + "\n" + fence
		}
		return text, text != "" || !f.Validations.Required, nil
	}
	isSelected, err := f.selectOptions(value)
	var lines []string
	isComplete = slices.Contains(isSelected, true) || !f.Validations.Required
	for i, option := range attributes.Options {
		switch isComplete = isComplete && (isSelected[i] || !option.Required); {
		case f.Type == "checkboxes" && isSelected[i]:
			lines = append(lines, "- [x] "+option.Label)
		case f.Type == "checkboxes":
			lines = append(lines, "- [ ] "+option.Label)
		case isSelected[i]:
			lines = append(lines, option.Label)
		}
	}
	if f.Type == "checkboxes" {
		return strings.Join(lines, "\n"), isComplete, err
	}
	return strings.Join(lines, ", "), isComplete, err
}

// selectOptions parses an option's label, a comma-separated list of labels, or "all".
func (f *Field) selectOptions(value string) (isSelected []bool, err error) {
	labels := f.ListOptions()
	isSelected = make([]bool, len(labels))
	findOption := func(name string) int {
		return slices.IndexFunc(labels, func(label string) bool { return strings.EqualFold(label, strings.TrimSpace(name)) })
	}
	names := []string{value}
	switch isMultiple, index := f.Attributes.Multiple || f.Type == "checkboxes", f.Attributes.Default; {
	case value == "":
		if index != nil && 0 <= *index && *index < len(labels) {
			isSelected[*index] = true
		}
		return isSelected, nil
	case !isMultiple || findOption(value) >= 0:
	case value == "all":
		return slices.Repeat([]bool{true}, len(labels)), nil
	default:
		names = strings.Split(value, ",")
	}
	for _, name := range names {
		i := findOption(name)
		if i < 0 {
			if f.Type == "checkboxes" {
				labels = append(labels, "all")
			}
			return isSelected, failure.Validation.New("%q is not an option of the field %s; use one of %q", strings.TrimSpace(name), f.GetKey(), labels)
		}
		isSelected[i] = true
	}
	return isSelected, nil
}
