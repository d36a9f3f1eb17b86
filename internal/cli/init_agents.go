package cli

import (
	"slices"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/hooks"
)

// agentFlags are the flags of init that write in the working tree.
type agentFlags struct {
	hooks.Request
	harnesses                   []string
	claude, codex, briefingOnly bool
}

func (o *agentFlags) declareFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringSliceVar(&o.harnesses, "with-agent-hooks", nil, "install the attention and briefing hooks of this `harness`: "+failure.List(hooks.ListNames()))
	f.BoolVar(&o.briefingOnly, "contract-only", false, "with --with-agent-hooks, install only the briefing hook")
	f.BoolVar(&o.claude, "with-hooks", false, "install Claude Code's attention hooks")
	f.BoolVar(&o.codex, "with-codex-hooks", false, "install Codex's attention and briefing hooks")
	f.BoolVar(&o.RemoveHooks, "remove-hooks", false, "remove kata's hooks from every harness's settings")
	f.BoolVar(&o.Guidance, "with-agents", false, "keep the briefing in AGENTS.md and CLAUDE.md")
	f.BoolVar(&o.MCP, "with-mcp", false, "list kata's MCP server in .mcp.json, and for each harness that has kata's hooks")
	alias := *f.Lookup("with-agent-hooks")
	alias.Name, alias.Hidden = "agent-hooks", true
	f.AddFlag(&alias)
	completeFlags(cmd, completeChoices(hooks.ListNames()...), "with-agent-hooks")
}

// prepareSetup computes the file changes without writing them.
func (o *agentFlags) prepareSetup(b *board.Board) (*hooks.Setup, error) {
	req, harnesses := o.Request, o.harnesses
	if o.codex {
		harnesses = append(harnesses, "codex")
	}
	if req.Briefing = harnesses; !o.briefingOnly {
		req.Attention = slices.Clone(harnesses)
	} else if len(harnesses) == 0 {
		return nil, failure.Usage.New("--contract-only needs --with-agent-hooks")
	}
	if o.claude {
		req.Attention = append(req.Attention, "claude")
	}
	if req.RemoveHooks && len(req.Attention)+len(req.Briefing) > 0 {
		return nil, failure.Usage.New("--remove-hooks excludes the flags that install hooks; run them one after the other")
	}
	return hooks.Prepare(hooks.Repository{Root: b.WorkTree(), GitDir: b.CommonDir()}, req)
}
