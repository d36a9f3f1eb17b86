package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/git-kata/kata/internal/failure"
)

// addFlagCheck appends rule to the flag validation that precedes cmd's RunE.
func addFlagCheck(cmd *cobra.Command, rule func(*pflag.FlagSet) error) {
	previousCheck := cmd.PreRunE
	cmd.PreRunE = func(cmd *cobra.Command, args []string) error {
		if previousCheck != nil {
			if err := previousCheck(cmd, args); err != nil {
				return err
			}
		}
		return rule(cmd.Flags())
	}
}

// markExclusive allows at most one of these flags.
func markExclusive(cmd *cobra.Command, names ...string) {
	addFlagCheck(cmd, func(f *pflag.FlagSet) error {
		given := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !f.Changed(name) })
		if len(given) > 1 {
			return failure.Usage.New("--%s and --%s exclude each other; keep one", given[0], given[1])
		}
		return nil
	})
}

// markRequired rejects a command line without the flag; the error shows example as its value.
func markRequired(cmd *cobra.Command, name, example string) {
	addFlagCheck(cmd, func(f *pflag.FlagSet) error {
		if !f.Changed(name) {
			return failure.Usage.New("--%s is missing; add it, as in --%[1]s %s", name, example)
		}
		return nil
	})
}

// markNonBlank rejects blank values, so that an unset shell variable is not read as an omitted flag.
func markNonBlank(cmd *cobra.Command, names ...string) {
	addFlagCheck(cmd, func(f *pflag.FlagSet) error {
		for _, name := range names {
			if flag := f.Lookup(name); flag.Changed && isBlank(flag.Value) {
				return failure.Validation.New("--%s is blank; give it a value, or leave the flag out", name)
			}
		}
		return nil
	})
}

func isBlank(v pflag.Value) bool {
	if list, ok := v.(pflag.SliceValue); ok {
		return len(list.GetSlice()) == 0
	}
	return strings.TrimSpace(v.String()) == ""
}

// declareIgnoredFlags accepts boolean flags of kenn-io/kata that have no effect here.
func declareIgnoredFlags(cmd *cobra.Command, names ...string) {
	for _, name := range names {
		cmd.Flags().Bool(name, false, "")
		cmd.Flags().Lookup(name).Hidden = true
	}
}
