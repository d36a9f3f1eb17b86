package command

import (
	"context"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet"
	"github.com/git-kata/kata/internal/workflow"
)

func (a *app) newRunCommand() *cobra.Command {
	var req fleet.RunRequest
	cmd := &cobra.Command{
		Use:   "run (--query QUERY | <epic> | <plan>) --agent CMD",
		Short: "Start an agent on each issue as it becomes ready",
		Long: "Run a command for each selected issue, in a worktree that holds the work it depends on. The issues are those\n" +
			"that match --query, those beneath an epic, or the tasks of a plan, given as its file or its root.\n" +
			"A command is a harness such as claude, or a line for sh that reads the file $KATA_BRIEF and reports with kata.\n" +
			"The run exits 0 only when every issue is accepted or closed. Stopping it leaves the agents at work,\n" +
			"and running it again takes them up.",
		Example: "  kata-fleet run --query 'label:agent' --agent claude --check 'go test ./...' --merge-into main --watch --budget 50\n" +
			"  kata-fleet run plan.json --agent claude --verifier codex\n" +
			"  kata-fleet run k3x9m2 --agent 'my-agent < \"$KATA_BRIEF\"' --setup 'npm ci' --task-timeout 30m",
		Args: requireArgs(0, 1),
	}
	f := cmd.Flags()
	declareSelectionFlags(f, &req.Scope, &req.CheckOptions, "accept only work whose commit passes this `command` in a clean worktree")
	f.StringVar(&req.Agent, "agent", "", "do each issue with this `command`")
	f.StringVar(&req.Verifier, "verifier", "", "do verifiers' tasks with this `command` instead")
	f.StringVar(&req.Planner, "planner", "", "do subplanners' tasks with this `command`, and start it on events beneath the root")
	f.StringArrayVar(&req.AllowedCommands, "allow", nil, "let a harness run the commands that start with this `prefix`, beside kata, git's local commands and --check")
	f.StringVar(&req.AgentFlags, "agent-flags", "", "add these `flags` to the command line of the --agent harness")
	f.StringVar(&req.ClaudeFlags, "claude-flags", "", "add these `flags` to the ready-made claude command")
	f.StringVar(&req.CodexFlags, "codex-flags", "", "add these `flags` to the ready-made codex command")
	f.BoolVar(&req.Review, "review", false, "accept work only after a person's kata verdict")
	f.StringVar(&req.MergeInto, "merge-into", "", "start work from this local `branch`, and merge it there as it is accepted")
	f.BoolVar(&req.Pull, "pr", false, "push accepted work, open a pull request for it in the linked GitHub repository, and act on its CI and reviews")
	f.StringVar(&req.PullBase, "pr-base", "", "open pull requests into this `branch` (default the repository's default branch)")
	f.DurationVar(&req.PullPoll, "pr-poll", fleet.DefaultPullPoll, "read the pull requests at this interval (a `duration`), or less often if there are many")
	f.BoolVar(&req.Watch, "watch", false, "keep running, and take up issues as they become ready")
	f.BoolVar(&req.NoWait, "no-wait", false, "exit 1 instead of waiting for an answer, a review, or the end of a hold")
	f.IntVar(&req.Parallel, "parallel", 0, "have at most this `number` of issues in progress here (default 5, or the plan's maxParallel)")
	f.IntVar(&req.MaxAttempts, "max-attempts", 0, "give an issue that no plan made this `number` of attempts (default 2)")
	f.DurationVar(&req.TaskTimeout, "task-timeout", 0, "stop an agent after this `duration`, which spends its attempt")
	stallTimeout := f.Duration("stall-timeout", 0, "stop an agent that shows no activity for this `duration` (default 30m for a headless harness; 0 for none)")
	budget := f.Float64("budget", 0, "start nothing more once the agents have cost this many `dollars`")
	tokenBudget := f.Int64("token-budget", 0, "start nothing more once the agents have used this many `tokens`")
	f.BoolVar(&req.ResetBudget, "reset-budget", false, "do not count what earlier runs of these issues have used")
	f.DurationVar(&req.Lease, "ttl", workflow.DefaultLease, "let others take a task this long (a `duration`) after its agent's machine falls silent")
	f.BoolVar(&req.Tmux, "tmux", false, "give each agent a terminal, for send, snapshot and attach")
	f.BoolVar(&a.sync, "sync", false, "share the issues and their branches with other machines, through the board's remote")
	cmd.RunE = a.withFleet(func(ctx context.Context, fleet *fleet.Fleet, args []string) error {
		req.Root, req.StallTimeout = strings.Join(args, ""), getIfSet(f, "stall-timeout", stallTimeout)
		req.Budget, req.TokenBudget = getIfSet(f, "budget", budget), getIfSet(f, "token-budget", tokenBudget)
		if err := checkNotBlank(f, "check", "merge-into"); err != nil {
			return err
		}
		return fleet.Run(ctx, req)
	})
	return cmd
}

func declareSelectionFlags(f *pflag.FlagSet, scope *fleet.Scope, options *fleet.CheckOptions, checkUsage string) {
	f.StringVar(&scope.Query, "query", "", "select the open issues that match this `query`, such as label:agent")
	f.StringVar(&options.Check, "check", "", checkUsage)
	f.StringVar(&options.Setup, "setup", "", "run this `command` once in each new worktree, a check's included")
	f.DurationVar(&options.CheckTimeout, "check-timeout", fleet.DefaultCheckTimeout, "fail a check that takes longer than this `duration`; 0 for none")
}

// getIfSet returns value if the flag was given, and else nil.
func getIfSet[T any](f *pflag.FlagSet, name string, value *T) *T {
	if !f.Changed(name) {
		return nil
	}
	return value
}

// checkNotBlank refuses a blank value, as from an unset shell variable, which would silently turn the flag off.
func checkNotBlank(f *pflag.FlagSet, names ...string) error {
	for _, name := range names {
		if flag := f.Lookup(name); flag.Changed && strings.TrimSpace(flag.Value.String()) == "" {
			return failure.Validation.New("--%s is blank; give it a value, or leave the flag out", name)
		}
	}
	return nil
}

func (a *app) newMergeCommand() *cobra.Command {
	var req fleet.MergeRequest
	cmd := &cobra.Command{
		Use:   "merge (--query QUERY | <root>) --into BRANCH",
		Short: "Merge the accepted work, and close its issues",
		Long: "Merge each accepted task's commit in dependency order, in a worktree of its own, and then fast-forward\n" +
			"the branch and close the issues. Work that conflicts or fails the check gets a failed verdict and one\n" +
			"more attempt, and what builds on it is skipped. It exits 0 only when every selected issue is closed.",
		Example: "  kata-fleet merge k3x9m2 --into main --check 'go test ./...'\n  kata-fleet merge --query label:agent --into main --dry",
		Args:    requireArgs(0, 1),
		RunE: a.withFleet(func(ctx context.Context, f *fleet.Fleet, args []string) error {
			req.Root = strings.Join(args, "")
			return f.Merge(ctx, req)
		}),
	}
	declareSelectionFlags(cmd.Flags(), &req.Scope, &req.CheckOptions, "merge only work that passes this `command`")
	cmd.Flags().StringVar(&req.Into, "into", "", "fast-forward this local `branch`")
	cmd.Flags().BoolVar(&req.Dry, "dry", false, "print what would be merged, sent back or skipped, and write nothing")
	cmd.Flags().BoolVar(&a.sync, "sync", false, "fetch the board and the tasks' branches first, and push the board afterwards")
	cmd.MarkFlagsMutuallyExclusive("dry", "sync")
	return cmd
}

// newSuperviseCommand is how a run starts an agent's supervisor.
func (a *app) newSuperviseCommand() *cobra.Command {
	req := fleet.SuperviseRequest{Input: a.Stdin, Output: a.Stdout}
	cmd := &cobra.Command{
		Use: "supervise <uid> <serial>", Hidden: true, Args: requireArgs(2, 2),
		RunE: a.withFleet(func(ctx context.Context, f *fleet.Fleet, args []string) (err error) {
			var valid bool
			req.Issue, valid = events.ParseUID(args[0])
			if req.Serial, err = strconv.Atoi(args[1]); err != nil || !valid {
				return failure.Usage.New("supervise is for kata-fleet run to call")
			}
			return f.Supervise(ctx, req)
		}),
	}
	cmd.Flags().BoolVar(&req.Recover, "recover", false, "take over from a supervisor that died")
	cmd.Flags().BoolVar(&a.sync, "sync", false, "as in run")
	return cmd
}
