package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/hooks"
)

func (a *app) newAttentionHookCommand() *cobra.Command {
	var payload bool
	cmd := ignoreFlagErrors(&cobra.Command{
		Use:   "attention-hook start|end",
		Short: "Record the start or end of an agent's session on the issue in $KATA_REF",
		Long: "start sets work.attention to ok. end turns an ok into needs-human, and leaves any other level alone.\n" +
			"end also flags the other issues that the session claimed and left open.\n" +
			"The hook prints nothing and always exits 0; kata doctor shows a failure.",
		Example:           "  trap 'status=$?; kata attention-hook end; exit \"$status\"' EXIT",
		ValidArgsFunction: completePositional(completeChoices(hooks.Start, hooks.End)),
		Run: func(cmd *cobra.Command, args []string) {
			var session string
			if payload { // Otherwise stdin may be the agent's, as in a wrapper.
				session = hooks.ReadPayload(a.Stdin).SessionID
			}
			a.recordSessionEvent(cmd.Context(), cmp.Or(args...), session)
		},
	})
	cmd.Flags().BoolVar(&payload, "payload", false, "read the harness's JSON from stdin, and ignore the end of a session that a newer one has replaced")
	return cmd
}

// ignoreFlagErrors makes cmd accept any flags, because a failing hook interrupts the agent.
func ignoreFlagErrors(cmd *cobra.Command) *cobra.Command {
	cmd.FParseErrWhitelist.UnknownFlags = true
	cmd.SetFlagErrorFunc(func(*cobra.Command, error) error { return nil })
	return cmd
}

// recordSessionEvent records the start or end of a session on its issue.
func (a *app) recordSessionEvent(ctx context.Context, phase, session string) {
	ref := hooks.ParseSessionRef(a.Env.Get("KATA_REF"))
	a.out.Quiet, a.sync = true, false
	a.workspace = cmp.Or(a.workspace, a.Env.Get("CLAUDE_PROJECT_DIR"))
	b, err := a.openBoard(ctx, ref)
	if err != nil {
		// A ref to an unknown project fails again below, where that can be recorded.
		if b, err = board.Open(a.getBoardOptions()); err != nil {
			return
		}
	}
	defer b.Close()
	hooks.RecordSessionEvent(ctx, b, hooks.Role(phase), ref, session)
}

func (a *app) newContractHookCommand() *cobra.Command {
	var harness, source string
	cmd := &cobra.Command{
		Use:     "agent-contract-hook",
		Short:   "Print the briefing for an agent's session start hook",
		Long:    "Print the briefing as a harness's JSON, or nothing outside a repository that has a board.",
		Example: "  kata agent-contract-hook --harness cursor",
		Hidden:  true,
		Args:    expectArgs(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.printBriefing(cmd.Context(), harness, source) },
	}
	cmd.Flags().StringVar(&harness, "harness", "claude", "use the output format of the harness with this `name`")
	declareSourceFlag(cmd, &source)
	return cmd
}

func declareSourceFlag(cmd *cobra.Command, source *string) {
	cmd.Flags().StringVar(source, "source", "", "print this `file` instead, if it exists")
}

func (a *app) printBriefing(ctx context.Context, harness, source string) error {
	h, err := hooks.Lookup(harness)
	if err != nil {
		return err
	}
	a.workspace = cmp.Or(a.workspace, a.Env.Get("CLAUDE_PROJECT_DIR"))
	if !a.hasBoard(ctx) {
		return nil
	}
	text, err := hooks.ReadBriefing(cmp.Or(a.workspace, "."), source)
	if err != nil || text == "" {
		return err
	}
	if text == hooks.Briefing() {
		text = hooks.IntroduceIssue(a.Env.Get("KATA_REF")) + text
	}
	return h.WriteContext(a.Stdout, text)
}

func (a *app) hasBoard(ctx context.Context) bool {
	a.out.Quiet, a.sync = true, false
	b, err := a.openBoard(ctx, "")
	if err != nil {
		return false
	}
	defer b.Close()
	return b.Exists(ctx)
}

// newAgentHookCommand provides the hook aliases that kenn-io/kata writes to settings files.
func (a *app) newAgentHookCommand() *cobra.Command {
	var source string
	contract := &cobra.Command{
		Use: "contract <harness>", Short: "The same as agent-contract-hook", Args: expectArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			a.workspace = cmp.Or(hooks.ReadPayload(a.Stdin).GetWorkspace(), a.workspace)
			return a.printBriefing(cmd.Context(), args[0], source)
		},
	}
	declareSourceFlag(contract, &source)
	attention := a.newAttentionHookCommand()
	attention.Use = "attention start|end"
	native := ignoreFlagErrors(&cobra.Command{
		Use: "attention-native <harness> start|end", Short: "The same as attention-hook, for settings that have no matchers",
		Run: func(cmd *cobra.Command, args []string) {
			if payload := hooks.ReadPayload(a.Stdin); len(args) > 1 && !payload.SessionContinues() {
				a.workspace = cmp.Or(payload.GetWorkspace(), a.workspace)
				a.recordSessionEvent(cmd.Context(), args[1], "")
			}
		},
	})
	cmd := newCommandGroup("agent-hook", "Aliases of the hook commands", contract, attention, native)
	cmd.Aliases, cmd.Hidden = []string{"agent-hooks"}, true
	return cmd
}
