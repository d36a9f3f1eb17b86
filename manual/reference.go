package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// renderReference is the text of docs/commands.md.
func renderReference() string {
	var b strings.Builder
	b.WriteString("# Command reference\n\n`go run ./manual` makes this page from the commands. `--help` prints the same.\n")
	for _, root := range listPrograms() {
		fmt.Fprintf(&b, "\n## %s\n\n| Command | Does |\n|---|---|\n", root.Name())
		commands := listRunnableCommands(root)
		for _, cmd := range commands {
			path := cmd.CommandPath()
			fmt.Fprintf(&b, "| [`%s`](#%s) | %s |\n", path, strings.ReplaceAll(path, " ", "-"), escapeTableCell(cmd.Short))
		}
		if root.HasPersistentFlags() {
			b.WriteString("\nEvery command takes these flags.\n")
			writeFlagTable(&b, root.PersistentFlags())
		}
		for _, cmd := range commands {
			writeCommand(&b, cmd)
		}
	}
	return b.String()
}

// listRunnableCommands lists the visible commands beneath cmd that do more than hold others.
func listRunnableCommands(cmd *cobra.Command) (list []*cobra.Command) {
	for _, sub := range cmd.Commands() {
		if !sub.IsAvailableCommand() {
			continue
		}
		if !sub.HasSubCommands() || sub.HasAvailableLocalFlags() {
			list = append(list, sub)
		}
		list = append(list, listRunnableCommands(sub)...)
	}
	return list
}

func writeCommand(b *strings.Builder, cmd *cobra.Command) {
	fmt.Fprintf(b, "\n### %s\n\n`%s`\n\n%s\n", cmd.CommandPath(), strings.TrimSuffix(cmd.UseLine(), " [flags]"), escapeMarkdown(cmp.Or(cmd.Long, cmd.Short+".")))
	if cmd.Example != "" {
		fmt.Fprintf(b, "\n```sh%s\n```\n", strings.ReplaceAll("\n"+cmd.Example, "\n  ", "\n"))
	}
	if cmd.HasAvailableLocalFlags() {
		writeFlagTable(b, cmd.LocalFlags())
	}
}

func writeFlagTable(b *strings.Builder, flags *pflag.FlagSet) {
	b.WriteString("\n| Flag | Meaning |\n|---|---|\n")
	flags.VisitAll(func(f *pflag.Flag) {
		if f.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(f)
		name := strings.TrimSpace("--" + f.Name + " " + value)
		if f.Shorthand != "" {
			name = "-" + f.Shorthand + ", " + name
		}
		switch f.DefValue {
		case "", "false", "[]", "0", "0s":
		default:
			usage += " (default " + f.DefValue + ")"
		}
		fmt.Fprintf(b, "| `%s` | %s |\n", name, escapeTableCell(usage))
	})
}

// escapeMarkdown keeps help text from being read as Markdown.
func escapeMarkdown(s string) string {
	return strings.NewReplacer("<", `\<`, "*", `\*`, "$", `\$`).Replace(s)
}

func escapeTableCell(s string) string { return strings.ReplaceAll(escapeMarkdown(s), "|", `\|`) }
