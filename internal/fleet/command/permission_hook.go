package command

import (
	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/fleet/permission"
)

// newPermissionHookCommand returns the hidden command that a launched Claude Code or Copilot CLI runs before each shell command.
func (a *app) newPermissionHookCommand() *cobra.Command {
	return &cobra.Command{
		Use: permission.HookCommand + " <prefix>...", Hidden: true, DisableFlagParsing: true,
		RunE: func(_ *cobra.Command, prefixes []string) error {
			return permission.AnswerHook(a.Stdout, a.Stdin, prefixes)
		},
	}
}
