// Package cli is kata's command line. Each command parses its arguments, calls one use case and prints the result.
package cli

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
)

// Process holds the arguments, environment and standard streams of one invocation.
type Process struct {
	Args           []string
	Env            storage.Env
	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// Main runs one command, and returns its exit code.
func Main(ctx context.Context, proc Process) int {
	a := newApp(proc)
	root, err := a.buildCommandLine()
	if err != nil {
		a.out.Format = guessFormat(proc.Args)
		return a.out.Fail("kata", err)
	}
	root.SetIn(proc.Stdin)
	root.SetOut(proc.Stdout)
	root.SetErr(proc.Stderr)
	if slices.Contains(proc.Args, "completion") {
		root.InitDefaultCompletionCmd() // cobra's default prints help and exits 0 for an unknown shell.
		completion, _, _ := root.Find([]string{"completion"})
		requireSubcommand(completion)
	}
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if _, classified := errors.AsType[*failure.Error](err); !a.argumentsParsed && !classified {
		err = failure.Usage.New("%w; see %s --help", err, cmd.CommandPath())
	}
	if !a.argumentsParsed {
		a.out.Format = guessFormat(proc.Args)
	}
	return a.out.Fail(cmd.Name(), err)
}

// buildCommandLine returns the root command with its arguments, in which the aliases are expanded.
func (a *app) buildCommandLine() (_ *cobra.Command, err error) {
	if a.Args, err = expandCommandAliases(a.Args); err != nil {
		return nil, err
	}
	root := a.newRootCommand()
	args, err := expandFlagAliases(root, a.Args)
	root.SetArgs(append([]string{}, args...)) // cobra reads os.Args in place of nil.
	return root, err
}

// NewCommandTree returns the command tree, from which the manual is generated.
func NewCommandTree() *cobra.Command { return newApp(Process{}).newRootCommand() }

func (a *app) newRootCommand() *cobra.Command {
	var version bool
	root := &cobra.Command{
		Use:   "kata",
		Short: "The git-native issue tracker for coding agents and the people who steer them",
		Long: "kata keeps issues as YAML on the git ref refs/kata/board. Every worktree of a repository\n" +
			"shares the board, and kata sync exchanges it through any git remote.",
		Example:       "  kata create \"port the parser\"\n  kata list\n  kata quickstart",
		SilenceErrors: true,
		SilenceUsage:  true,
		Args:          rejectUnknownCommand,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if version {
				return a.out.Print(output.NewVersion())
			}
			return cmd.Help()
		},
	}
	root.Flags().BoolVar(&version, "version", false, "print the version")
	a.declareFlags(root)
	root.SetFlagErrorFunc(explainFlagError)
	a.addCommands(root)
	a.wrapWithGlobalFlags(root)
	return root
}

// wrapWithGlobalFlags makes every command apply the global flags first. Any earlier error is a usage error.
func (a *app) wrapWithGlobalFlags(cmd *cobra.Command) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			if err := a.applyGlobalFlags(cmd); err != nil {
				return err
			}
			a.argumentsParsed = true
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		a.wrapWithGlobalFlags(sub)
	}
}

// newCommandGroup returns a command that only dispatches to subcommands.
func newCommandGroup(name, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short}
	requireSubcommand(cmd)
	cmd.AddCommand(commands...)
	return cmd
}

func requireSubcommand(cmd *cobra.Command) {
	cmd.Args = rejectUnknownCommand
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return failure.Usage.New("%s needs a command: %s", cmd.CommandPath(), failure.List(listSubcommands(cmd)))
	}
}

func listSubcommands(cmd *cobra.Command) (list []string) {
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			list = append(list, sub.Name())
		}
	}
	return list
}

func rejectUnknownCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	hint := failure.Suggest(args[0], listSubcommands(cmd))
	if suggestions := cmd.SuggestionsFor(args[0]); len(suggestions) > 0 {
		hint = " (did you mean " + failure.List(suggestions) + "?)"
	}
	return failure.Usage.New("unknown command %q%s; see %s --help", args[0], hint, cmd.CommandPath())
}

func formatUsage(cmd *cobra.Command) string { return strings.TrimSuffix(cmd.UseLine(), " [flags]") }

// expectArgs validates the argument count. A maxCount of -1 means no limit.
func expectArgs(minCount, maxCount int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		usage := formatUsage(cmd)
		switch {
		case len(args) < minCount:
			return failure.Usage.New("an argument is missing; usage: %s", usage)
		case maxCount >= 0 && len(args) > maxCount:
			return failure.Usage.New("unexpected argument %q (text with spaces needs quotes); usage: %s", args[maxCount], usage)
		}
		return nil
	}
}

func explainFlagError(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var flags []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) { flags = append(flags, "--"+f.Name) })
	if hint := failure.Suggest("--"+unknown.GetSpecifiedName(), flags); hint != "" && unknown.GetSpecifiedShortnames() == "" {
		return failure.Usage.New("%w%s", err, hint)
	}
	return failure.Usage.New("%w; see %s --help, and put -- before an argument that starts with a dash", err, cmd.CommandPath())
}
