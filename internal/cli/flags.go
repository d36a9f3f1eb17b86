package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/query"
)

// declareOptionalString declares a string flag whose absence differs from an empty value.
func declareOptionalString(f *pflag.FlagSet, target **string, name, usage string) {
	f.Func(name, usage, func(s string) error {
		*target = &s
		return nil
	})
	f.Lookup(name).Annotations = map[string][]string{singleValueAnnotation: {}}
}

// parsePriority reads 2 or P2. none reports "none" or "-". A nil flag gives neither.
func parsePriority(flag *string) (priority *int, none bool, err error) {
	if flag == nil {
		return nil, false, nil
	}
	priority, err = query.ParsePriority(*flag)
	return priority, priority == nil && err == nil, err
}

// declareTargetFlags declares the flags that every write to an issue has.
func declareTargetFlags(cmd *cobra.Command) {
	cmd.Flags().String("if-match", "", "write only if the issue is at this `revision`")
	cmd.Flags().String("comment", "", "add this `text` as a comment, in the same commit")
}

func parseTargetFlags(cmd *cobra.Command, ref string) (ops.Target, error) {
	target, ifMatch := ops.Target{Ref: ref, Comment: cmd.Flag("comment").Value.String()}, cmd.Flag("if-match")
	if !ifMatch.Changed {
		return target, nil
	}
	revision, err := ops.ParseRevision(ifMatch.Value.String())
	target.IfMatch = &revision
	return target, err
}

// parseMetadataPairs parses the values of --meta.
func parseMetadataPairs(pairs []string) (values map[string]events.Value, err error) {
	values = map[string]events.Value{}
	for _, pair := range pairs {
		key, value, found := strings.Cut(pair, "=")
		if !found || key == "" {
			return nil, failure.Usage.New("--meta %q is not key=value", pair)
		}
		if values[key], err = ops.ParseValue(key, value, false); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// declareLinkFlags declares the four link flags, with prefix before each name and verb before each usage text.
func (a *app) declareLinkFlags(cmd *cobra.Command, links *ops.Links, prefix, verb string) {
	f := cmd.Flags()
	f.StringVar(&links.Parent, prefix+"parent", "", verb+" this `ref` as the parent")
	f.StringSliceVar(&links.Blocks, prefix+"blocks", nil, verb+" a `ref` that must wait for this issue")
	f.StringSliceVar(&links.BlockedBy, prefix+"blocked-by", nil, verb+" a `ref` that this issue must wait for")
	f.StringSliceVar(&links.Related, prefix+"related", nil, verb+" a related `ref`")
	names := []string{prefix + "parent", prefix + "blocks", prefix + "blocked-by", prefix + "related"}
	markNonBlank(cmd, names...)
	completeFlags(cmd, a.completeRefs(""), names...)
}

func declareLimitFlag(cmd *cobra.Command, limit *int, defaultValue int) {
	cmd.Flags().IntVar(limit, "limit", defaultValue, "at most `n`; 0 for no limit")
}
