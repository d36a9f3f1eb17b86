package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
)

type createOptions struct {
	ops.Create
	body     textFlags
	priority *string
	meta     []string
	edit     bool
	template templateFlags
}

func (a *app) newCreateCommand() *cobra.Command {
	var o createOptions
	cmd := &cobra.Command{
		Use:   "create <title>",
		Short: "Create an issue",
		Long: "Create an issue, and start the board if there is none. A title that an open issue under the\n" +
			"same parent has is refused. With an idempotency key, a retry returns the first issue instead.",
		Example: "  kata create \"port the parser\" --label parser --priority 1\n" +
			"  kata create \"widget export\" --meta work.branch=agent/export --idempotency-key launch-export",
		SuggestFor:        []string{"add"},
		ValidArgsFunction: completePositional(),
		Args: func(cmd *cobra.Command, args []string) error {
			if o.edit {
				return expectArgs(0, 1)(cmd, args)
			}
			return expectArgs(1, 1)(cmd, args)
		},
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			if err := o.parseFlags(a.Stdin); err != nil {
				return nil, err
			}
			o.Title = cmp.Or(args...)
			if err := o.template.applyTemplate(b, &o.Create, o.edit); err != nil {
				return nil, err
			}
			save := func(title, body string) (output.Result, error) {
				o.Title, o.Body = title, body
				return renderResult(output.NewCreate)(b.ApplyOne(ctx, &o.Create))
			}
			if o.edit {
				return a.composeInEditor(ctx, o.Title, o.Body, save)
			}
			return save(o.Title, o.Body)
		}),
	}
	f := cmd.Flags()
	o.body.declareBody(cmd, "body")
	o.template.declareFlags(cmd)
	f.BoolVarP(&o.edit, "edit", "e", false, "write the title and body in $EDITOR")
	f.StringSliceVar(&o.Labels, "label", nil, "add a `label`")
	f.StringVar(&o.Owner, "owner", "", "assign the issue to this `name`")
	declareOptionalString(f, &o.priority, "priority", "the `priority`, from 0 (highest) to 4")
	f.StringArrayVar(&o.meta, "meta", nil, "set a metadata `key=value`")
	f.StringVar(&o.Key, "idempotency-key", "", "make a retry with this `key` return the same issue")
	f.BoolVar(&o.ForceNew, "force-new", false, "allow a title that an open issue has")
	markNonBlank(cmd, "label", "idempotency-key")
	a.declareLinkFlags(cmd, &o.Links, "", "add")
	completeFlags(cmd, a.completeLabels(), "label")
	completeFlags(cmd, a.completeMetadataKeys(), "meta")
	return cmd
}

func (o *createOptions) parseFlags(stdin io.Reader) (err error) {
	if o.Metadata, err = parseMetadataPairs(o.meta); err != nil {
		return err
	}
	if o.Priority, _, err = parsePriority(o.priority); err != nil {
		return err
	}
	o.Body, err = o.body.readValue(stdin)
	return err
}
