package cli

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

func (a *app) newMetaCommand() *cobra.Command {
	return newCommandGroup("meta", "Read and write an issue's metadata", a.newMetaSetCommand(), a.newMetaGetCommand(), a.newMetaUnsetCommand())
}

func (a *app) newMetaSetCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "set <ref>... <key> <value> [<key> <value>]...",
		Short: "Set metadata keys, in one commit",
		Example: "  kata meta set k3x9m2 work.attention stuck work.attention_msg \"need a decision\"\n" +
			"  kata meta set k3x9m2 retries 3 --json-value --if-match 7",
		ValidArgsFunction: completePositional(a.completeRefs(issue.Open), a.completeMetadataKeys(), completeAttentionLevels),
	}
	cmd.Flags().BoolVar(&asJSON, "json-value", false, "read each value as JSON, not as a string")
	return a.bindMetadataWrite(cmd, "meta set", bulkWrite{operandCount: 2, isVariadic: true}, func(pairs []string) (values map[string]events.Value, err error) {
		values = map[string]events.Value{}
		for pair := range slices.Chunk(pairs, 2) {
			if values[pair[0]], err = ops.ParseValue(pair[0], pair[1], asJSON); err != nil {
				return nil, err
			}
		}
		return values, nil
	})
}

func completeAttentionLevels(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	if args[1] != issue.AttentionKey {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return completeChoices(issue.OK, issue.NeedsHuman, issue.Stuck)(cmd, args, typed)
}

func (a *app) newMetaUnsetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "unset <ref>... <key>...", Short: "Remove metadata keys", Example: "  kata meta unset k3x9m2 work.branch",
		ValidArgsFunction: completePositional(a.completeRefs(issue.Open), a.completeMetadataKeys()),
	}
	return a.bindMetadataWrite(cmd, "meta unset", bulkWrite{operandCount: 1, isVariadic: true}, func(keys []string) (map[string]events.Value, error) {
		values := map[string]events.Value{}
		for _, key := range keys {
			values[key] = ""
		}
		return values, nil
	})
}

// bindMetadataWrite is bindBulkWrite for a command whose operands parseValues turns into metadata.
func (a *app) bindMetadataWrite(cmd *cobra.Command, verb string, write bulkWrite, parseValues func(operands []string) (map[string]events.Value, error)) *cobra.Command {
	write.build = func(_ context.Context, _ *board.Board, r bulkRequest) (ops.TargetOperation, renderFunc, error) {
		values, err := parseValues(r.operands)
		return &ops.SetMetadata{Target: r.Target, Values: values}, func(o storage.Outcome) singleResult {
			return output.NewMetaWrite(verb, o, slices.Sorted(maps.Keys(values)))
		}, err
	}
	return a.bindBulkWrite(cmd, write)
}

func (a *app) newMetaGetCommand() *cobra.Command {
	return &cobra.Command{
		Use: "get <ref> [<key>]", Short: "Print one metadata value, or all", Example: "  kata meta get k3x9m2 work.branch",
		Args: expectArgs(1, 2), ValidArgsFunction: completePositional(a.completeRefs(""), a.completeMetadataKeys()),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			key := cmp.Or(args[1:]...)
			if len(args) > 1 {
				if err := issue.CheckMetadata(key, ""); err != nil {
					return nil, err
				}
			}
			return renderResult(func(is *issue.Issue) *output.Meta { return output.NewMeta(is, key) })(view.Metadata(ctx, b, args[0], key))
		}),
	}
}
