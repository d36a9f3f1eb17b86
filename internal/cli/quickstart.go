package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/hooks"
	"github.com/git-kata/kata/internal/output"
)

func (a *app) newQuickstartCommand() *cobra.Command {
	var contract bool
	return &cobra.Command{
		Use:     "quickstart",
		Aliases: []string{"agent-instructions"},
		Short:   "Print the guide for coding agents",
		Long:    "Print the guide for coding agents. --format contract prints only the briefing that hooks and AGENTS.md give them.",
		Example: "  kata quickstart\n  kata quickstart --format contract",
		Args:    expectArgs(0, 0),
		// The format "contract" is specific to this command, so it is removed before the global flags are validated.
		PreRunE: func(*cobra.Command, []string) error {
			given := len(a.formats)
			a.formats = slices.DeleteFunc(a.formats, func(name string) bool { return strings.EqualFold(name, "contract") })
			if contract = len(a.formats) < given; contract && (len(a.formats) > 0 || a.json || a.agent) {
				return failure.Usage.New("the format contract excludes the others; keep one")
			}
			return nil
		},
		RunE: func(*cobra.Command, []string) error {
			introduction := hooks.IntroduceIssue(a.Env.Get("KATA_REF"))
			if contract {
				return a.out.Print(&output.Quickstart{Text: introduction + hooks.Briefing()})
			}
			return a.out.Print(&output.Quickstart{Text: introduction + hooks.Guide()})
		},
	}
}
