package output

import (
	"cmp"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/templates"
)

// Templates is the result of templates.
type Templates struct {
	Templates []Template `json:"templates"`
}

// Template describes an issue template. Error is why it cannot be used.
type Template struct {
	ID          string          `json:"id"`
	Name        string          `json:"name,omitempty"`
	Description string          `json:"description,omitempty"`
	Path        string          `json:"path"`
	Fields      []TemplateField `json:"fields,omitempty"`
	Error       string          `json:"error,omitempty"`
}

// TemplateField is a field of an issue form.
type TemplateField struct {
	Key      string   `json:"key"`
	Label    string   `json:"label"`
	Required bool     `json:"required,omitempty"`
	Options  []string `json:"options,omitempty"`
}

// NewTemplates makes the result of templates.
func NewTemplates(list []templates.Template) *Templates {
	return &Templates{api.MapSlice(list, func(t templates.Template) Template {
		described := Template{ID: t.ID, Name: t.Name, Description: t.Description, Path: t.Path}
		for _, f := range t.Fields {
			described.Fields = append(described.Fields, TemplateField{f.GetKey(), f.Attributes.Label, f.IsRequired(), f.ListOptions()})
		}
		if t.Err != nil {
			described.Error = t.Err.Error()
		}
		return described
	})}
}

// formatFields lists the field keys, with an asterisk after each required one.
func (t Template) formatFields(separator string) string {
	return strings.Join(api.MapSlice(t.Fields, func(f TemplateField) string {
		if f.Required {
			return f.Key + "*"
		}
		return f.Key
	}), separator)
}

// Agent implements Result.
func (r *Templates) Agent(t *Text) {
	t.OK("templates", Int("count", len(r.Templates)))
	for _, template := range r.Templates {
		t.Row(KV("id", template.ID), Opt("description", template.Description), Opt("fields", template.formatFields(",")), Opt("error", template.Error))
	}
}

// Human implements Result.
func (r *Templates) Human(t *Text) {
	if len(r.Templates) == 0 && !t.Quiet {
		t.Linef("no templates; add a Markdown file to .github/ISSUE_TEMPLATE or .kata/templates")
	}
	for _, template := range r.Templates {
		if template.Error != "" {
			t.Line(Cyan.Of(template.ID), Yellow.Of(template.Path+" cannot be read:"), Plain.Of(template.Error))
			continue
		}
		t.Line(Cyan.Of(template.ID), Plain.Of(cmp.Or(template.Description, template.Name, template.Path)))
		if len(template.Fields) > 0 {
			t.Line(Faint.Of("  fields (* is required):"), Plain.Of(template.formatFields(", ")))
		}
	}
}
