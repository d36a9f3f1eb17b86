package cli

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

type editOptions struct {
	ops.Edit
	body              textFlags
	priority          *string
	meta, removedKeys []string
	edit              bool
}

func (a *app) newEditCommand() *cobra.Command {
	var o editOptions
	cmd := &cobra.Command{
		Use:   "edit <ref>...",
		Short: "Change the title, body, owner, priority, labels or links of issues",
		Long:  "Change one issue, several, or those of a query. The changes are committed atomically,\nand a link that would create a cycle is refused.",
		Example: "  kata edit k3x9m2 --priority 0 --blocked-by p7q2w8\n  kata edit k3x9m2 --edit\n" +
			"  kata edit --query \"label:bug no:priority\" --priority 2 --add-label triaged --dry",
	}
	f := cmd.Flags()
	declareOptionalString(f, &o.Title, "title", "the new `title`")
	o.body.declareBody(cmd, "body")
	f.BoolVarP(&o.edit, "edit", "e", false, "rewrite the title and body in $EDITOR")
	declareOptionalString(f, &o.Owner, "owner", "the new owner's `name`; empty for none")
	declareOptionalString(f, &o.priority, "priority", "the `priority`, from 0 (highest) to 4, or - for none")
	a.declareLinkFlags(cmd, &o.Add, "", "add")
	a.declareLinkFlags(cmd, &o.Remove, "remove-", "remove")
	f.StringSliceVar(&o.AddLabels, "add-label", nil, "add a `label`")
	f.StringSliceVar(&o.RemoveLabels, "remove-label", nil, "remove a `label`")
	f.StringArrayVar(&o.meta, "meta", nil, "set a metadata `key=value`")
	f.StringArrayVar(&o.removedKeys, "remove-meta", nil, "remove a metadata `key`")
	markNonBlank(cmd, "add-label", "remove-label")
	completeFlags(cmd, a.completeLabels(), "add-label", "remove-label")
	completeFlags(cmd, a.completeMetadataKeys(), "meta", "remove-meta")
	a.bindBulkWrite(cmd, bulkWrite{build: func(_ context.Context, _ *board.Board, r bulkRequest) (ops.TargetOperation, renderFunc, error) {
		o.Target = r.Target
		return &o.Edit, func(outcome storage.Outcome) singleResult { return output.NewEdit(outcome) }, o.parseFlags(a.Stdin)
	}})
	runBulk := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !o.edit {
			return runBulk(cmd, args)
		}
		if len(args) != 1 || f.Changed("query") || f.Changed("dry") {
			return failure.Usage.New("--edit opens one issue in the editor; give one ref, without --query or --dry")
		}
		return a.runUseCase(cmd.Context(), args[0], nil, func(ctx context.Context, b *board.Board, _ []string) (_ output.Result, err error) {
			if o.Target, err = parseTargetFlags(cmd, args[0]); err == nil {
				err = o.parseFlags(a.Stdin)
			}
			if err != nil {
				return nil, err
			}
			return a.editInEditor(ctx, b, o.Edit)
		})
	}
	return cmd
}

func (o *editOptions) parseFlags(stdin io.Reader) (err error) {
	if o.Priority, o.ClearPriority, err = parsePriority(o.priority); err != nil {
		return err
	}
	if o.Metadata, err = parseMetadataPairs(o.meta); err != nil {
		return err
	}
	for _, key := range o.removedKeys {
		o.Metadata[key] = ""
	}
	if !o.body.isSet() {
		return nil
	}
	body, err := o.body.readValue(stdin)
	// A failed command upstream of a pipe leaves empty input.
	if o.Body = &body; err == nil && o.body.text == nil && strings.TrimSpace(body) == "" {
		return failure.Validation.New("the input is empty, and would erase the body; to clear the body, use --body ''").WithCode("empty_input")
	}
	return err
}

func (a *app) editInEditor(ctx context.Context, b *board.Board, req ops.Edit) (output.Result, error) {
	original, err := view.Get(ctx, b, req.Ref)
	if err != nil {
		return nil, err
	}
	req.Base = original.Issue
	// The draft's first line is the title, so a multi-line title is joined.
	shown := strings.Join(strings.Fields(*cmp.Or(req.Title, &original.Title)), " ")
	return a.composeInEditor(ctx, shown, *cmp.Or(req.Body, &original.Body), func(title, body string) (output.Result, error) {
		if title != shown {
			req.Title = &title
		}
		if body != strings.Trim(strings.ReplaceAll(original.Body, "\r\n", "\n"), "\n") {
			req.Body = &body
		}
		return renderResult(output.NewEdit)(b.ApplyOne(ctx, &req))
	})
}
