package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/templates"
)

func (a *app) newTemplatesCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "templates",
		Short:   "List the templates for create",
		Long:    "List the issue templates in .kata/templates, .github/ISSUE_TEMPLATE and .gitlab/issue_templates.",
		Example: "  kata templates\n  kata create \"crash on start\" --template bug_report --field version=1.4",
		Args:    expectArgs(0, 0),
		RunE: a.withBoard(func(_ context.Context, b *board.Board, _ []string) (output.Result, error) {
			return renderResult(output.NewTemplates)(templates.List(b.WorkTree()))
		}),
	}
}

// templateFlags are the flags of create that select and fill a template.
type templateFlags struct {
	name   string
	fields []string
}

func (f *templateFlags) declareFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&f.name, "template", "T", "", "start from the template of this `name`; see kata templates")
	cmd.Flags().StringArrayVar(&f.fields, "field", nil, "fill a field of the template's form, as `key=value`")
	markNonBlank(cmd, "template")
}

func (f *templateFlags) applyTemplate(b *board.Board, create *ops.Create, isDraft bool) error {
	values := map[string]string{}
	for _, field := range f.fields {
		key, value, found := strings.Cut(field, "=")
		if !found {
			return failure.Usage.New("--field %q has no value; write key=value", field)
		}
		values[key] = value
	}
	return templates.Apply(b.WorkTree(), f.name, create, values, isDraft)
}
