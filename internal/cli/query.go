package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/view"
)

// declareQueryFlag declares --query, with completion of its keys and values.
func (a *app) declareQueryFlag(cmd *cobra.Command, text *string, usage string) {
	cmd.Flags().StringVar(text, "query", "", usage)
	complete := a.completeFromBoard(func(ctx context.Context, b *board.Board, _ []string, typed string) (candidates []string) {
		suggestions, _ := view.CompleteQuery(ctx, b, typed, maxCompletions)
		for _, s := range suggestions {
			if len(filterShellSafe([]string{strings.TrimPrefix(s.Term, query.Me) + "-"})) > 0 {
				candidates = append(candidates, s.Text)
			}
		}
		return candidates
	})
	completeFlags(cmd, func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		candidates, directive := complete(cmd, args, typed)
		return candidates, directive | cobra.ShellCompDirectiveNoSpace
	}, "query")
}

func (a *app) newQueryCommand() *cobra.Command {
	cmd := newCommandGroup("query", "Name queries for the whole team, and see the query syntax", a.newQuerySaveCommand(), &cobra.Command{
		Use: "list", Aliases: []string{"ls"}, Short: "List the named queries, with how many issues match each", Args: expectArgs(0, 0),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
			return renderResult(output.NewNamedQueries)(view.NamedQueries(ctx, b, true))
		}),
	}, &cobra.Command{
		Use: "delete <name>", Aliases: []string{"rm"}, Short: "Delete a named query", Args: expectArgs(1, 1),
		ValidArgsFunction: completePositional(a.completeQueryNames()),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			return renderResult(output.NewQuerySaved)(ops.Run(ctx, b, &ops.SaveQuery{Name: args[0], Delete: true}))
		}),
	})
	cmd.Long = describeQuerySyntax()
	cmd.Example = "  kata list --query 'label:bug,docs priority:<=1 -is:blocked'\n  kata query save triage 'no:priority no:owner sort:oldest'\n  kata list --query query:triage"
	return cmd
}

func describeQuerySyntax() string {
	var text strings.Builder
	text.WriteString("A query selects issues, as on GitHub. All its terms must match. Join alternatives with OR, group with parentheses,\n" +
		"and negate with -. A comma lists alternative values. Other words, and \"quoted phrases\", are searched for.\n" +
		"Closed issues are left out unless a term asks for them.\n")
	for _, key := range query.ListKeys() {
		description := key.Description
		if key.Name == "is" || key.Name == "no" || key.Name == "sort" {
			description += ": " + strings.Join(key.Values, " ")
		}
		fmt.Fprintf(&text, "\n  %-26s %s", key.Example, description)
	}
	return text.String()
}

func (a *app) newQuerySaveCommand() *cobra.Command {
	var op ops.SaveQuery
	cmd := &cobra.Command{
		Use: "save <name> [<query>]", Short: "Store a query on the board, to use as query:NAME", Args: expectArgs(1, 2),
		Example:           "  kata query save triage 'no:priority no:owner'\n  kata query save unlabeled --query '-has:label'",
		ValidArgsFunction: completePositional(a.completeQueryNames()),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			if (len(args) == 2) == (op.Text != "") {
				return nil, failure.Usage.New("give the query once: as one quoted argument after the name, or with --query")
			}
			op.Name, op.Text = args[0], op.Text+strings.Join(args[1:], "")
			return renderResult(output.NewQuerySaved)(ops.Run(ctx, b, &op))
		}),
	}
	a.declareQueryFlag(cmd, &op.Text, "the `query`, if it starts with -")
	return cmd
}

func (a *app) completeQueryNames() cobra.CompletionFunc {
	return a.completeFromBoard(func(ctx context.Context, b *board.Board, _ []string, _ string) []string {
		list, _ := view.NamedQueries(ctx, b, false)
		return filterShellSafe(api.MapSlice(list, func(q view.NamedQuery) string { return q.Name }))
	})
}
