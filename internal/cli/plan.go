package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/brief"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/plan"
	"github.com/git-kata/kata/internal/view"
)

func (a *app) newPlanCommand() *cobra.Command {
	return newCommandGroup("plan", "Turn a plan file into tasks for agents", a.newPlanApplyCommand(), a.newPlanSchemaCommand())
}

func (a *app) newPlanApplyCommand() *cobra.Command {
	var req ops.ApplyPlan
	var dry bool
	cmd := &cobra.Command{
		Use:   "apply <file or ->",
		Short: "Make a root issue and a task for each entry of a plan",
		Long: "Read a plan in JSON or YAML, and make its root and its tasks in one commit. Applying it again\n" +
			"adds new tasks and updates changed ones. A plan with a fault writes nothing.",
		Example: "  kata plan apply plan.json --dry\n  kata plan apply subplan.yaml --under k3x9m2",
		Args:    expectArgs(1, 1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if args[0] == "-" {
				req.Plan, err = plan.Read("stdin", a.Stdin)
			} else {
				req.Plan, err = plan.ReadFile(args[0])
			}
			if err != nil {
				return err
			}
			return a.runUseCase(cmd.Context(), req.Under, nil, func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
				return renderResult(func(r ops.Applied) *output.Applied { return output.NewApplied(r, dry) })(ops.Run(ctx, b.WithDryRun(dry), &req))
			})
		},
	}
	a.declareUnderFlag(cmd, &req.Under, "make the tasks children of this `ref`, and no root")
	cmd.Flags().BoolVar(&dry, "dry", false, "check the plan and show what would change")
	return cmd
}

func (a *app) declareUnderFlag(cmd *cobra.Command, under *string, usage string) {
	cmd.Flags().StringVar(under, "under", "", usage)
	completeFlags(cmd, a.completeRefs(""), "under")
	markNonBlank(cmd, "under")
}

func (a *app) newPlanSchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of a plan",
		Example: "  kata plan schema > plan.schema.json",
		Args:    expectArgs(0, 0),
		RunE: func(*cobra.Command, []string) error {
			_, err := io.WriteString(a.Stdout, plan.Schema)
			return err
		},
	}
}

func (a *app) newBriefCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "brief <ref>",
		Short: "Print all that a fresh agent needs to work on an issue",
		Long: "Print, in Markdown, the goals above an issue, its task, the handoffs that it depends on, earlier\n" +
			"attempts and answers, and the commands to report with. It has nothing of the issue's other siblings.",
		Example:           "  kata brief k3x9m2 > brief.md",
		Args:              expectArgs(1, 1),
		ValidArgsFunction: completePositional(a.completeRefs("")),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			return renderResult(output.NewBrief)(brief.Read(ctx, b, args[0]))
		}),
	}
}

func (a *app) newTreeCommand() *cobra.Command {
	var style output.TreeStyle
	cmd := &cobra.Command{
		Use:               "tree <ref>",
		Short:             "Show the issues beneath one, each with its phase",
		Example:           "  kata tree k3x9m2\n  kata tree k3x9m2 --report > report.md",
		Args:              expectArgs(1, 1),
		ValidArgsFunction: completePositional(a.completeRefs("")),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			return renderResult(func(t view.Subtree) *output.Tree { return output.NewTree(t, style) })(view.Tree(ctx, b, view.TreeRequest{Ref: args[0], Reports: style.Report}))
		}),
	}
	cmd.Flags().BoolVar(&style.Report, "report", false, "write a summary in Markdown: work done, evidence, verdicts and what is left")
	cmd.Flags().BoolVar(&style.Full, "full", false, "show every issue of a large tree")
	return cmd
}
