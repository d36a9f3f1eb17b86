package cli

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// maxCompletions bounds the number of candidates on a large board.
const maxCompletions = 200

func completeFlags(cmd *cobra.Command, complete cobra.CompletionFunc, flags ...string) {
	for _, name := range flags {
		_ = cmd.RegisterFlagCompletionFunc(name, complete) // It fails only for a flag that is not declared.
	}
}

// completeChoices completes from a fixed list.
func completeChoices[T ~string](choices ...T) cobra.CompletionFunc {
	return func(*cobra.Command, []string, string) (list []string, _ cobra.ShellCompDirective) {
		for _, c := range choices {
			list = append(list, string(c))
		}
		return list, cobra.ShellCompDirectiveNoFileComp
	}
}

// completePositional completes each argument with the function at its position, and no further ones.
func completePositional(each ...cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) >= len(each) {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return each[len(args)](cmd, args, typed)
	}
}

// completeFromBoard completes with the result of listCandidates, or with nothing if the board cannot be opened.
func (a *app) completeFromBoard(listCandidates func(ctx context.Context, b *board.Board, args []string, typed string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
		a.out.Quiet = true
		b, err := a.openBoard(cmd.Context(), "")
		if err != nil {
			return nil, directive
		}
		defer b.Close()
		return listCandidates(cmd.Context(), b, args, typed), directive
	}
}

// completeRefs completes the short ids of issues with a status, or with either for "".
func (a *app) completeRefs(status issue.Status) cobra.CompletionFunc {
	return a.completeFromBoard(func(ctx context.Context, b *board.Board, _ []string, typed string) (list []string) {
		page, _ := view.List(ctx, b, view.ListRequest{Filter: query.Filter{Status: status, Prefix: typed}, Limit: maxCompletions})
		for _, r := range page.Rows {
			list = append(list, cobra.CompletionWithDesc(r.ShortID, sanitize.Line(sanitize.Cut(r.Title, 80))))
		}
		return list
	})
}

func (a *app) completeLabels() cobra.CompletionFunc {
	return a.completeFromBoard(func(ctx context.Context, b *board.Board, _ []string, _ string) []string {
		counts, _ := view.Labels(ctx, b)
		return filterShellSafe(slices.Collect(maps.Keys(counts)))
	})
}

// completeMetadataKeys completes the keys in use, and those of the work convention.
func (a *app) completeMetadataKeys() cobra.CompletionFunc {
	return a.completeFromBoard(func(ctx context.Context, b *board.Board, _ []string, _ string) []string {
		keys, _ := view.MetadataKeys(ctx, b)
		return filterShellSafe(append(keys, issue.BranchKey, issue.AttentionKey, issue.AttentionMessageKey))
	})
}

// filterShellSafe drops words with shell metacharacters, because completion scripts expand their candidates.
func filterShellSafe(words []string) []string {
	slices.Sort(words)
	return slices.DeleteFunc(slices.Compact(words), func(w string) bool {
		return strings.ContainsFunc(strings.ToLower(w), func(r rune) bool { return !issue.IsLabelRune(r) })
	})
}

func (a *app) completeGlobalFlags(root *cobra.Command) {
	completeFlags(root, completeChoices(output.Human, output.JSON, output.Agent), "format")
	completeFlags(root, func(_ *cobra.Command, _ []string, _ string) (names []string, _ cobra.ShellCompDirective) {
		a.out.Quiet = true
		registered, _ := board.ListProjects(a.getBoardOptions())
		for _, p := range registered {
			names = append(names, p.Name)
		}
		return filterShellSafe(names), cobra.ShellCompDirectiveNoFileComp
	}, "project")
}
