package fleet

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// reportState is what a run has printed.
type reportState struct {
	// lastMessages has the last message for each issue or other subject.
	lastMessages map[events.UID]string
	// open has the tasks and containers that were open at the last poll.
	open map[events.UID]bool
	// closedCount counts the tasks that have left a query by being closed.
	closedCount int
}

// formatLabel names an issue in a line of output.
func formatLabel(is *issue.Issue) string {
	if is.IsAdopted() || !is.IsTask() && is.Work.Plan == nil {
		return is.ShortID + " " + sanitize.Cut(sanitize.Line(is.Title), 40)
	}
	return is.ShortID + " " + getName(is)
}

// printOnce prints a message unless it equals the last one for subject.
func (r *run) printOnce(subject events.UID, tone progress.Tone, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); r.reporting.lastMessages[subject] != text {
		r.reporting.lastMessages[subject] = text
		r.screen.Printf(tone, "%s", text)
	}
}

// describeState returns the message for an issue's state, or "".
func describeState(n *node) (string, progress.Tone) {
	switch h := n.Work.Handoff; {
	case n.IsOpen() && n.Work.Hold != "":
		return "on hold: " + n.Work.Hold + "; to go on, run: kata hold " + n.ShortID + " --clear", progress.Urgent
	case n.IsOpen() && n.Work.Asking():
		return "asks: " + n.Work.Question.Excerpt, progress.Urgent
	case n.kind != taskNode, n.Close != nil && strings.HasPrefix(n.Close.By, fleetActorPrefix):
	case n.Phase == workflow.Failed:
		return "failed: " + n.Reason, progress.Bad
	case n.heldBy != nil:
		return "accepted, and " + n.heldBy.Name() + " is on hold; to go on, run: kata hold " + n.heldBy.ShortID + " --clear", progress.Urgent
	case n.Phase.Done() && h != nil && h.Verdict != "":
		return "gave the verdict " + string(h.Verdict), progress.Plain
	case n.Phase.Done():
		return string(n.Phase), progress.Good
	case n.NeedsReview:
		return "handed off; " + n.Reason + formatReviewRemedy(n), progress.Urgent
	case n.Phase == workflow.HandedOff:
		return "handed off; " + n.Reason, progress.Plain
	case n.Phase == workflow.Ready && n.Work.Reported() && h.Failed && (h.Check == nil || h.Check.ExitCode == 0):
		return "a verdict sent it back", progress.Urgent
	case n.Phase == workflow.Ready && n.Work.Reported() && h.Status == events.Partial:
		return "handed off unfinished", progress.Urgent
	}
	return "", progress.Plain
}

func formatReviewRemedy(n *node) string {
	return fmt.Sprintf("; to review it, run: kata diff %s, and kata verdict %[1]s pass|fail -m TEXT", n.ShortID)
}

// reportStart prints what the run works on.
func (r *run) reportStart() {
	b := r.backlog
	r.screen.Show(r.buildSummary())
	if b.root != nil {
		r.screen.Printf(progress.Plain, "running %s: %s (%s)", b.root.ShortID, b.root.Title, formatCount(len(b.tasks), "task", "tasks"))
	} else {
		r.screen.Printf(progress.Plain, "running %s (%s)", r.arguments, formatCount(len(b.tasks), "issue", "issues"))
	}
	if !r.budget.used.IsZero() {
		r.screen.Printf(progress.Plain, "earlier runs have used %s; to count from zero, give --reset-budget", r.formatBudget())
	}
	for _, n := range b.nodes {
		if n.Phase.Done() && n.heldBy == nil {
			r.reporting.lastMessages[n.UID], _ = describeState(n)
		}
	}
}

// reportChanges prints the state changes since the last poll, and updates the summary.
func (r *run) reportChanges(ctx context.Context) {
	for _, n := range r.backlog.nodes {
		text, tone := describeState(n)
		if text == "" && n.Holder(getNow()) != "" && n.IsOpen() && !n.isOrdinary && !isFromMachine(r.machineID, n.Work.Attempt) {
			text = "taken by " + n.Owner
		}
		if r.reporting.lastMessages[n.UID] == text {
			continue
		}
		r.reporting.lastMessages[n.UID] = text
		if n.Work.Asking() && n.Work.Hold == "" && text != "" {
			whole, _ := view.QuestionText(ctx, r.local, n.Issue)
			text = "asks: " + cmp.Or(strings.TrimSpace(whole), n.Work.Question.Excerpt) + "\nto answer, run: kata answer " + n.ShortID + " -m TEXT"
		}
		if text != "" {
			r.screen.Printf(tone, "%s: %s", formatLabel(n.Issue), text)
		}
	}
	r.trackClosed()
	r.screen.Show(r.buildSummary())
	if len(r.active) > 0 {
		return
	}
	// Another plan's work is the one cause of a wait that no line above reports.
	if i := slices.IndexFunc(r.backlog.tasks, func(n *node) bool { return n.Phase == workflow.Ready && n.Reason != "" }); i >= 0 {
		r.printOnce("limit", progress.Faint, "%s: waits, since %s", formatLabel(r.backlog.tasks[i].Issue), r.backlog.tasks[i].Reason)
	}
}

// trackClosed notes the issues that were closed since the last poll. One whose agent is still running is noted after its exit.
func (r *run) trackClosed() {
	open := map[events.UID]bool{}
	for _, n := range r.backlog.nodes {
		switch {
		case n.kind == otherNode:
		case n.IsOpen() || r.active[n.UID] != nil:
			open[n.UID] = true
		case r.reporting.open[n.UID]:
			r.merges.closed = append(r.merges.closed, n.UID)
			if r.backlog.root == nil && n.kind == taskNode {
				r.reporting.closedCount++
			}
		}
	}
	r.reporting.open = open
}

// listCountedTasks returns the tasks, less those that closedCount has.
func (r *run) listCountedTasks() []*node {
	return slices.DeleteFunc(slices.Clone(r.backlog.tasks), func(n *node) bool { return r.backlog.root == nil && !r.reporting.open[n.UID] })
}

// reportEnd prints a job's end, where the board does not show it.
func (r *run) reportEnd(ctx context.Context, j *job) {
	switch res := j.Result; {
	case res.Outage != nil:
		r.screen.Printf(progress.Urgent, "%s: %s", j.formatLabel(), res.Reason)
	case res.Outcome == events.Suspended:
		r.screen.Printf(progress.Faint, "%s: paused, with its attempt unspent", j.formatLabel())
	case res.Failed && (res.Outcome != "" || j.Consult), res.Outcome == events.Lost:
		r.screen.Printf(progress.Bad, "%s: %s%s", j.formatLabel(), res.Reason, j.formatLogTail())
	case res.Refund:
		r.screen.Printf(progress.Urgent, "%s: %s", j.formatLabel(), res.Reason)
	default:
		// This runs git status, which must not delay the next claim.
		r.background.Go(func() { r.warnOfLeftovers(context.WithoutCancel(ctx), j) })
	}
	if denials := j.Conversation.Denials; len(denials) > 0 && j.Result.Outcome == "" {
		r.screen.Printf(progress.Urgent, "%s: was denied: %s", j.formatLabel(), sanitize.Cut(strings.Join(denials, "; "), 400))
	}
	for _, warning := range j.Result.Warnings {
		r.screen.Printf(progress.Bad, "%s: %s", j.formatLabel(), warning)
	}
}

// warnOfLeftovers warns of a worker's changes that are in no commit, or in none that it handed off.
func (f *Fleet) warnOfLeftovers(ctx context.Context, j *job) {
	if j.Role != worker || j.Worktree == "" || !coderepo.IsWorktree(j.Worktree) {
		return
	}
	git := f.git.In(j.Worktree)
	if dirty, _ := git.IsDirty(ctx); dirty {
		f.screen.Printf(progress.Urgent, "%s: has uncommitted changes, which are no part of its handoff, in %s", j.formatLabel(), j.Worktree)
	}
	it, err := view.Get(ctx, f.local, string(j.Issue))
	if err != nil || !it.Work.Handoff.IsSuccessful() || it.Work.Attempt == nil || it.Work.Attempt.ID != j.Attempt {
		return
	}
	start, tip := it.Text(ops.StartKey), git.GetBranchTip(j.Branch)
	handedOff := cmp.Or(getHandoffCommit(it.Issue), start)
	if coderepo.IsID(handedOff) && (!git.Contains(ctx, handedOff, git.GetWorktreeHead(ctx)) || tip != "" && tip != start && !git.Contains(ctx, handedOff, tip)) {
		f.screen.Printf(progress.Urgent, "%s: has commits that are no part of its handoff, in %s", j.formatLabel(), j.Worktree)
	}
}

func (r *run) buildSummary() *progress.Summary {
	const done, working, asking, toReview, failed, toDo = 0, 1, 2, 3, 4, 5
	sum := &progress.Summary{Title: r.arguments, Since: r.startTime, Parts: []progress.Part{
		done: {Tone: progress.Good, Label: "done", Count: r.reporting.closedCount}, working: {Tone: progress.Busy, Label: "working"},
		asking: {Tone: progress.Urgent, Label: "asking"}, toReview: {Tone: progress.Urgent, Label: "to review"},
		failed: {Tone: progress.Bad, Label: "failed"}, toDo: {Tone: progress.Faint, Label: "to go"},
	}}
	if root := r.backlog.root; root != nil {
		sum.Title = root.Title
	}
	if budget := r.formatBudget(); budget != "" {
		sum.Title = budget + "  " + sum.Title
	}
	parts := map[workflow.Phase]int{
		workflow.Working: working, workflow.Awaiting: asking, workflow.Failed: failed,
		workflow.Pending: toDo, workflow.Ready: toDo, workflow.HandedOff: toDo,
	}
	for _, n := range r.listCountedTasks() {
		switch {
		case n.NeedsReview:
			sum.Parts[toReview].Count++
		case r.awaitsCheck(n) || r.awaitsMerge(n):
			sum.Parts[working].Count++
		default:
			sum.Parts[parts[n.Phase]].Count++
		}
	}
	sum.Rows = r.buildSummaryRows()
	return sum
}

func (r *run) buildSummaryRows() (rows []progress.Row) {
	for _, p := range r.recovery.pauses {
		if p.isWaiting() {
			rows = append(rows, progress.Row{Tone: progress.Urgent, Name: "paused", Text: p.cause + ", until " + p.retryAt.Local().Format("15:04:05")})
		}
	}
	var waiting []progress.Row
	for _, n := range r.backlog.nodes {
		var row progress.Row
		row.Text, row.Tone = describeState(n)
		list := &rows
		switch active := r.active[n.UID]; {
		case n.IsOpen() && (n.Work.Asking() || n.Work.Hold != ""):
		case active != nil:
			row.Tone, row.Since, row.Text, row.Log = progress.Busy, active.startTime, string(active.Role), active.getLog()
		case r.awaitsCheck(n):
			row.Tone, row.Since, row.Text = progress.Busy, n.Work.Handoff.ID.Time().UTC(), "being checked"
		case r.awaitsMerge(n):
			row.Tone, row.Since, row.Text = progress.Busy, n.Work.Handoff.ID.Time().UTC(), "being merged"
		case n.isLeased() || n.Progress.Running:
			row.Tone, row.Since, row.Text = progress.Faint, n.Work.Attempt.ID.Time().UTC(), n.Owner+" is at work"
		case row.Tone == progress.Bad || n.NeedsReview:
			list = &waiting
		default:
			continue
		}
		row.Name = formatLabel(n.Issue)
		*list = append(*list, row)
	}
	return append(rows, waiting...)
}
