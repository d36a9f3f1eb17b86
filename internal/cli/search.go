package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/view"
)

type searchOptions struct {
	view.SearchRequest
	status string
}

func (a *app) newSearchCommand() *cobra.Command {
	var o searchOptions
	cmd := &cobra.Command{
		Use:   "search <word>...",
		Short: "Find issues by their words",
		Long: "Find the issues that have every word in their title, body or comments, best first.\n\n" +
			"Case and accents do not matter. A word of three letters or more also finds longer words that\n" +
			"begin with it. Chinese, Japanese, Korean and Thai text is found anywhere in a sentence.\n" +
			"An issue's id, its imported id or the id of the ticket that it came from finds it first.",
		Example: "  kata search login timeout\n  kata search 登录 --status open --label bug",
		Args:    expectArgs(1, -1),
		RunE:    a.withBoard(o.runSearch),
	}
	f := cmd.Flags()
	a.declareQueryFlag(cmd, &o.Filter.Query, "only issues that match this `query`; see kata query --help")
	f.IntVar(&o.Limit, "limit", view.DefaultHits, "at most `n`")
	f.StringVar(&o.status, "status", "", "only `open` or only closed issues")
	f.StringSliceVar(&o.Labels, "label", nil, "only issues with this `label`")
	f.StringSliceVar(&o.NoLabels, "no-label", nil, "only issues without this `label`")
	f.BoolVar(&o.Deleted, "include-deleted", false, "search deleted issues too")
	f.BoolVar(&o.Unranked, "lexical", false, "oldest first, in pages")
	f.StringVar(&o.Cursor, "cursor", "", "continue from the `next_cursor` of a --lexical page")
	declareIgnoredFlags(cmd, "semantic", "hybrid")
	addFlagCheck(cmd, func(f *pflag.FlagSet) error {
		if f.Changed("semantic") || f.Changed("hybrid") {
			return failure.Validation.New("search matches words only; leave out --semantic and --hybrid")
		}
		return nil
	})
	completeFlags(cmd, completeChoices("open", "closed"), "status")
	completeFlags(cmd, a.completeLabels(), "label", "no-label")
	return cmd
}

func (o *searchOptions) runSearch(ctx context.Context, b *board.Board, words []string) (_ output.Result, err error) {
	o.Query, o.AnyStatus = strings.Join(words, " "), true
	if o.status != "" {
		if o.Status, err = query.ParseStatus(o.status); err != nil || o.Status == "" {
			return nil, failure.Validation.New("%q is not a status to search; use open or closed, or leave --status out for both", o.status)
		}
	}
	return renderResult(func(page view.SearchPage) *output.Search { return output.NewSearch(o.Query, page) })(view.Search(ctx, b, o.SearchRequest))
}
