package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/workflow"
)

// maxListedTasks is how many unfinished tasks the last message names.
const maxListedTasks = 20

// reportResult prints how the run ended, and fails with the reasons unless every task is done.
func (r *run) reportResult(ctx context.Context) error {
	root, all := r.backlog.root, r.listCountedTasks()
	total := len(all) + r.reporting.closedCount
	unfinished := slices.DeleteFunc(all, func(n *node) bool { return r.isDone(ctx, n) })
	if budget := r.formatBudget(); budget != "" {
		r.screen.Printf(progress.Plain, "used %s", budget)
	}
	switch {
	case len(unfinished) > 0 && r.merges.err != nil:
		return fmt.Errorf("%w\n%s", r.merges.err, r.describeUnfinished(unfinished, total))
	case r.isBudgetSpent() && (len(unfinished) > 0 || r.Watch):
		message := fmt.Sprintf("the budget is spent (%s), so nothing more was started; raise it, or count from zero with --reset-budget", r.formatBudget())
		if len(unfinished) > 0 {
			message += "\n" + r.describeUnfinished(unfinished, total)
		}
		return failure.ChecksFailed.New("%s", message).WithCode("budget_spent")
	case len(unfinished) > 0:
		return failure.ChecksFailed.New("%s", r.describeUnfinished(unfinished, total))
	case total == 0 && root != nil && root.IsOpen() && len(r.backlog.nodes) == 1:
		return failure.ChecksFailed.New("%s has no tasks, and the planner added none", root.ShortID)
	}
	r.resetBudget()
	return r.reportDone(ctx, total)
}

// isDone reports whether a task is closed, or else accepted and, with --merge-into, in the branch.
func (r *run) isDone(ctx context.Context, n *node) bool {
	commit := getHandoffCommit(n.Issue)
	if r.pulls != nil {
		return !n.IsOpen()
	}
	return n.Phase.Done() && (r.MergeInto == "" || !n.IsOpen() || commit == "" || r.git.Contains(ctx, r.git.GetBranchTip(r.MergeInto), commit))
}

func (r *run) reportDone(ctx context.Context, total int) error {
	root, count := r.backlog.root, formatCount(total, "task is", "tasks are")
	switch {
	case root != nil && !root.IsOpen():
		r.screen.Printf(progress.Good, "done: %s is closed", root.ShortID)
	case total == 0 && root == nil:
		r.screen.Printf(progress.Plain, "done: no open issue that a fleet can take matches %s; to wait for some, give --watch", r.arguments)
	case r.isDelivering():
		m, deliver := r.newMerger()
		if m.closesRoot = true; root != nil {
			if err := deliver(ctx); err != nil {
				return err
			}
		}
		r.screen.Printf(progress.Good, "done: %s merged into %s or closed", count, m.into)
	default:
		into, isBranch := strings.CutPrefix(r.base, "refs/heads/")
		if into = sanitize.Quote(into); !isBranch {
			into = "BRANCH"
		}
		r.screen.Printf(progress.Good, "done: %s accepted or closed\nread the report: %s\nmerge the work:  kata-fleet merge %s --into %s",
			count, r.formatListCommand(" --report"), r.arguments, into)
	}
	return nil
}

// formatListCommand returns the kata command that shows the selected issues.
func (sel selection) formatListCommand(treeFlags string) string {
	if sel.root != "" {
		return "kata tree " + sel.arguments + treeFlags
	}
	return "kata list " + sel.arguments
}

func (r *run) describeUnfinished(unfinished []*node, total int) string {
	var causes, waiting []string
	// The tasks that only wait for others come last.
	for _, n := range unfinished {
		if n.Phase == workflow.Pending && !n.needsPerson() || n.Phase == workflow.HandedOff && n.On != nil {
			waiting = append(waiting, r.explainUnfinished(n))
		} else {
			causes = append(causes, r.explainUnfinished(n))
		}
	}
	lines := append(causes, waiting...)
	return fmt.Sprintf("%d of %d tasks are not done; see them all with %s\n%s%s",
		len(unfinished), total, r.formatListCommand(""), strings.Join(lines[:min(len(lines), maxListedTasks)], "\n"), r.formatRunningAgents())
}

func (r *run) explainUnfinished(n *node) string {
	label := formatLabel(n.Issue)
	text := fmt.Sprintf("%s is %s: %s", label, n.Phase, n.Reason)
	switch skipReason := r.getSkipReason(n.UID); {
	case n.Phase == workflow.Ready && skipReason+r.checks.blocked[n.UID] != "":
		return label + " was not started, and has spent no attempt: " + skipReason + r.checks.blocked[n.UID]
	case n.Phase == workflow.Ready && n.Reason == "":
		return label + " is ready"
	case n.heldBy != nil:
		return label + " is accepted, and on hold: " + n.heldBy.Work.Hold + "; to go on, run: kata hold " + n.heldBy.ShortID + " --clear"
	case n.Phase == workflow.Accepted && r.pulls != nil:
		return strings.TrimSpace(label + " is accepted, and waits for its pull request " + n.Text(pullKey))
	case n.Phase == workflow.Accepted:
		return label + " is accepted, and not merged; see why with: kata-fleet merge " + r.arguments + " --into " + sanitize.Quote(r.MergeInto)
	case n.Phase == workflow.Failed:
		return text + "; to try again, run: kata retry " + n.ShortID
	case n.Phase == workflow.Awaiting:
		return text + "; to answer, run: kata answer " + n.ShortID + " -m TEXT"
	case n.NeedsReview:
		return text + formatReviewRemedy(n)
	case n.NeedsCheck && skipReason != "":
		return text + ", and " + skipReason
	case n.NeedsCheck:
		return text + "; give the run --check"
	case n.needsPerson():
		return text + "; to go on, run: kata hold " + n.On.ShortID + " --clear"
	}
	return text
}
