package cli

import (
	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/output"
)

func (a *app) newWhoamiCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "whoami",
		Short: "Print the actor that writes are attributed to",
		Long:  "Print the actor: --as, else $KATA_AUTHOR, else $USER, else git's user.name. As in git, the name is not authenticated.",
		Args:  expectArgs(0, 0),
		RunE: func(*cobra.Command, []string) error {
			return a.out.Print(output.NewWhoami(board.IdentifyActor(a.getBoardOptions())))
		},
	}
}

func (a *app) newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: expectArgs(0, 0),
		RunE: func(*cobra.Command, []string) error { return a.out.Print(output.NewVersion()) },
	}
}
