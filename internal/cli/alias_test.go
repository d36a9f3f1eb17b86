package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

// TestAliasesLeadToCommandsAndFlags expands an example of every alias, and parses the result.
func TestAliasesLeadToCommandsAndFlags(t *testing.T) {
	for _, a := range aliases {
		if a.to == "" || a.to[0] == '!' {
			continue
		}
		var example []string
		for word := range strings.FieldsSeq(a.from) {
			first, _, _ := strings.Cut(word, "|")
			example = append(example, strings.ReplaceAll(first, "{}", "1"))
		}
		commands := strings.Fields(strings.ReplaceAll(a.commands, "*", "edit"))
		if a.commands == "" {
			commands = []string{""}
		}
		for _, command := range commands {
			if _, err := parseAliasedLine(append(strings.Fields(command), example...)); err != nil && a.from != "link" {
				t.Errorf("%s %s: %v", command, a.from, err)
			}
		}
	}
}

func parseAliasedLine(args []string) (*cobra.Command, error) {
	root := NewCommandTree()
	root.InitDefaultHelpCmd()
	args, err := expandCommandAliases(args)
	if err == nil {
		args, err = expandFlagAliases(root, args)
	}
	if err != nil {
		return nil, err
	}
	cmd, rest, err := root.Find(args)
	if err != nil || cmd == root {
		return nil, cmp.Or(err, fmt.Errorf("%q is no command", args))
	}
	return cmd, cmd.ParseFlags(rest)
}

func TestAliasesHideNoCommand(t *testing.T) {
	var visitCommand func(*cobra.Command)
	visitCommand = func(cmd *cobra.Command) {
		args := append(strings.Fields(cmd.CommandPath())[1:], "x")
		if actual, err := expandCommandAliases(args); err != nil || !slices.Equal(actual, args) {
			t.Errorf("%q became %q, %v", args, actual, err)
		}
		for _, sub := range cmd.Commands() {
			visitCommand(sub)
		}
	}
	visitCommand(NewCommandTree())
}
