package cli

import (
	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/tui"
)

func (a *app) newTUICommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tui",
		Short: "Watch and steer the board in the terminal",
		Long: "Show what needs you, the issues and the plans, and keep them up to date as agents write.\n" +
			"Keys answer, comment, create, claim, close and sync; ? lists them.",
		Example: "  kata tui\n  kata tui --sync --as reviewer",
		Args:    expectArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !a.isInteractive() {
				return failure.Usage.New("kata tui needs a terminal, and takes no --json or --agent; kata status and kata list print the same")
			}
			warnings := make(tui.WarningWriter, 1)
			a.out.Err = warnings
			defer func() { a.out.Err = a.Stderr }()
			// Unlike runUseCase, openBoard leaves git's prompts and progress output disabled.
			b, err := a.openBoard(cmd.Context(), "")
			if err != nil {
				return err
			}
			defer b.Close()
			return tui.Run(cmd.Context(), b, tui.Terminal{In: a.Stdin, Out: a.Stdout, Env: a.Env, Warnings: warnings})
		},
	}
}
