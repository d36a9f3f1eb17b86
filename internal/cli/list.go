package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/view"
)

// defaultLimit keeps a list small enough for an agent's context.
const defaultLimit = 200

type listOptions struct {
	view.ListRequest
	status, sort          string
	priority, maxPriority *string
	all                   bool
}

// declareFilters declares the flags that list, ready and next share.
func (a *app) declareFilters(cmd *cobra.Command, o *listOptions) {
	f := cmd.Flags()
	a.declareQueryFlag(cmd, &o.Query, "only issues that match this `query`; see kata query --help")
	f.StringVar(&o.Owner, "owner", "", "only issues that this `name` holds")
	f.BoolVar(&o.Unowned, "unowned", false, "only issues that nobody holds")
	f.StringSliceVar(&o.Labels, "label", nil, "only issues with this `label`")
	f.StringSliceVar(&o.NoLabels, "no-label", nil, "only issues without this `label`")
	f.StringArrayVar(&o.Metadata, "meta", nil, "only issues with this metadata `key[=value]`")
	f.StringVar(&o.Parent, "parent", "", "only the children of this `ref`")
	declareOptionalString(f, &o.priority, "priority", "only this `priority`")
	declareOptionalString(f, &o.maxPriority, "max-priority", "only this `priority` and higher ones")
	f.BoolVar(&o.NoPriority, "priority-unset", false, "only issues without a priority")
	markNonBlank(cmd, "parent", "owner", "label", "no-label")
	declareAllProjectsFlag(cmd, &o.all)
	completeFlags(cmd, a.completeLabels(), "label", "no-label")
	completeFlags(cmd, a.completeMetadataKeys(), "meta")
	completeFlags(cmd, a.completeRefs(""), "parent")
}

func (a *app) newListCommand() *cobra.Command {
	var o listOptions
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List issues",
		Long:    "List issues, the latest updated first. At a terminal, those that need someone are at the top.",
		Example: "  kata list --query 'label:bug,docs priority:<=1 no:owner'\n  kata list --meta work.attention=stuck\n  kata list --status closed --label parser --limit 10",
		Args:    expectArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := o.parseStatusAndOrder(cmd.Flags().Changed("status")); err != nil {
				return err
			}
			return a.printList(cmd, &o, output.ListStyle{Ordered: o.sort != "", Qualified: o.all})
		},
	}
	f := cmd.Flags()
	f.StringVar(&o.status, "status", "open", "only this `status`: open, closed or all")
	declareLimitFlag(cmd, &o.Limit, defaultLimit)
	f.StringVar(&o.sort, "sort", "", "the `order`: updated, created (newest first), oldest, priority or stale (least recently updated)")
	f.StringVar(&o.Cursor, "cursor", "", "continue from the `next_cursor` of a page sorted by age")
	f.BoolVar(&o.Total, "include-total", false, "count all the issues that match")
	a.declareFilters(cmd, &o)
	declareAtFlag(cmd, &o.At)
	completeFlags(cmd, completeChoices("open", "closed", "all"), "status")
	completeFlags(cmd, completeChoices(query.OrderNames()...), "sort")
	return cmd
}

func (o *listOptions) parseStatusAndOrder(hasStatus bool) (err error) {
	if !hasStatus {
		o.status = ""
	} else if _, err := query.ParseStatus(o.status); err != nil {
		return err
	}
	if err := o.SetStatus(o.status, issue.Open); err != nil {
		return err
	}
	o.Order, err = query.ParseOrder(o.sort)
	return err
}

func (a *app) printList(cmd *cobra.Command, o *listOptions, style output.ListStyle) error {
	ctx := cmd.Context()
	// Scripts written for kenn-io/kata expect these two lists to be unlimited.
	if a.out.Format == output.JSON && (o.Ready || o.all) && !cmd.Flags().Changed("limit") {
		o.Limit = 0
	}
	if o.Limit == 0 && !o.Total && !o.all && a.out.Format == output.JSON {
		return a.out.PrintEvery(func(each func(view.Row)) error {
			o.Each = each
			_, err := a.readListPage(ctx, o)
			return err
		})
	}
	page, err := a.readListPage(ctx, o)
	if err != nil {
		return err
	}
	style.Ordered = style.Ordered || page.IsSorted
	return a.out.PrintList(page, style)
}

// readListPage reads a list from the selected board, or with --all from every one.
func (a *app) readListPage(ctx context.Context, o *listOptions) (page view.Page, err error) {
	var none bool
	if o.Priority, none, err = parsePriority(o.priority); err != nil {
		return page, err
	}
	o.NoPriority = o.NoPriority || none
	if o.MaxPriority, none, err = parsePriority(o.maxPriority); err != nil {
		return page, err
	} else if none {
		return page, failure.Validation.New("--max-priority takes 0 to 4; for the issues with no priority use --priority none, and for all issues omit it")
	}
	err = a.forEachBoard(ctx, o.all, func(b *board.Board) error {
		more, err := view.List(ctx, b, o.ListRequest)
		page.Join(more, o.ListRequest)
		return err
	})
	return page, err
}
