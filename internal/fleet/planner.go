package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// plannerState is a run's state for its planners.
type plannerState struct {
	// late has the late handoffs of each issue, as of a number of its reports.
	late map[events.UID]lateHandoffs
	// failureCount counts the planners in a row that failed.
	failureCount int
	// rounds counts the root planner's starts on a drain within one cycle.
	cycle, rounds int
	// isWaiting means that a planner has events to process, and its command is paused.
	isWaiting bool
}

type lateHandoffs struct {
	reportCount int
	ids         []events.UID
}

// plannerEvent is an event that starts a planner. Its key is the same on every machine.
type plannerEvent struct {
	key, text string
	// about is the child that it comes from, and empty for a drain.
	about events.UID
}

type plannerEvents []plannerEvent

// String returns the form that the board keeps.
func (list plannerEvents) String() string {
	keys := make([]string, len(list))
	for i, e := range list {
		keys[i] = e.key
	}
	return strings.Join(keys, " ")
}

// listPlannerEvents lists all events that the planner of parent has to process.
func (r *run) listPlannerEvents(ctx context.Context, parent *issue.Issue) (list plannerEvents) {
	var work []string
	isDrained := r.backlog.root != nil && parent.UID == r.root
	for _, n := range r.backlog.tasks {
		// While a question is open or a review is due, the work is not over.
		isUnfinished := n.Phase == workflow.Ready || n.Phase == workflow.Working || n.Phase == workflow.Awaiting
		isDrained = isDrained && !isUnfinished && !n.NeedsCheck && !r.awaitsMerge(n) && (!n.NeedsReview || !n.Requires(issue.RequireReview))
		if n.Work.Attempt != nil {
			work = append(work, string(n.Work.Attempt.ID))
		}
		if n.Work.Handoff != nil {
			work = append(work, string(n.Work.Handoff.ID))
		}
		if n.Parent != parent.UID {
			continue
		}
		if n.Phase == workflow.Awaiting {
			list = append(list, plannerEvent{n.Work.Question.ID.Short(), "a question from " + n.Name(), n.UID})
		} else if n.NeedsReview && !n.Requires(issue.RequireReview) {
			list = append(list, plannerEvent{n.Work.Handoff.ID.Short(), "the work of " + n.Name() + " needs a verdict", n.UID})
		}
		for _, id := range r.readLateHandoffs(ctx, n.Issue) {
			list = append(list, plannerEvent{id.Short(), "a late handoff from " + n.Name(), n.UID})
		}
	}
	// A drain's key is the work before it, so a planner's own changes are no event for it. A subplanner's drain makes it ready instead.
	if isDrained {
		list = append(list, plannerEvent{key: issue.Fingerprint(work...)[:8], text: "nothing is left to run"})
	}
	return list
}

// readLateHandoffs reads an issue's events only when it has new reports.
func (r *run) readLateHandoffs(ctx context.Context, is *issue.Issue) []events.UID {
	known := r.planners.late[is.UID]
	if known.reportCount == is.Work.Reports {
		return known.ids
	}
	reports, err := view.Reports(ctx, r.local, string(is.UID))
	if err != nil {
		return known.ids // The next poll retries.
	}
	known = lateHandoffs{reportCount: is.Work.Reports}
	for _, report := range reports {
		if report.Kind == issue.HandoffReport && report.Late {
			known.ids = append(known.ids, report.ID)
		}
	}
	r.planners.late[is.UID] = known
	return known.ids
}

// consultPlanner starts a planner that has unprocessed events. It takes no slot, since every slot may be waiting for its answer.
func (r *run) consultPlanner(ctx context.Context) (hasProgressed bool, err error) {
	r.planners.isWaiting = false
	if root := r.backlog.root; r.Planner == "" || root != nil && root.Work.Hold != "" || r.isBudgetSpent() {
		return false, nil
	}
	for _, n := range r.backlog.nodes {
		hasPlanner := n.kind == containerNode && n.UID == r.root || n.IsTask() && getRole(n.Issue) == planner && n.Work.Plan != nil
		if !hasPlanner || !n.IsOpen() || n.Work.Hold != "" || n.isLeased() || r.active[n.UID] != nil || r.getSkipReason(n.UID) != "" {
			continue
		}
		all := r.listPlannerEvents(ctx, n.Issue)
		unprocessed, ok := r.findUnprocessedEvent(n, all)
		if !ok {
			continue
		}
		if r.planners.isWaiting = r.isPaused(r.selectCommand(planner)); r.planners.isWaiting {
			return false, nil
		}
		err = r.runLaunchExclusive(ctx, func() (err error) {
			hasProgressed, err = r.startPlanner(ctx, n, all, unprocessed)
			return err
		})
		if hasProgressed || err != nil {
			return hasProgressed, err
		}
	}
	return false, nil
}

// findUnprocessedEvent finds the first event that this run should start a parent's planner on.
func (r *run) findUnprocessedEvent(parent *node, all plannerEvents) (plannerEvent, bool) {
	processed := strings.Fields(parent.Text(ops.PlannerCursorKey))
	for _, e := range all {
		switch {
		case slices.Contains(processed, e.key):
		case e.about == "" && (len(r.active) > 0 || r.merges.isRunning):
			// An agent that has not exited may have more to report.
		case parent.IsTask() && e.about != "" && r.remote != "" && !isFromMachine(r.machineID, r.backlog.byUID[e.about].Work.Attempt):
			// A task cannot be claimed between its attempts, so only one machine may do this.
		default:
			return e, true
		}
	}
	return plannerEvent{}, false
}

func (r *run) startPlanner(ctx context.Context, parent *node, all plannerEvents, unprocessed plannerEvent) (hasProgressed bool, err error) {
	target := ops.Target{Ref: string(parent.UID), IfMatch: &parent.Revision}
	if unprocessed.about == "" && r.isPlannerLooping(parent) {
		reason := "the planner keeps setting the same tasks going, and needs a person's approval to go on"
		_, err = r.applyAsFleet(ctx, &ops.Hold{Target: ops.Target{Ref: target.Ref}, Reason: reason})
		return true, err
	}
	j, err := r.newJob(ctx, parent.Issue, planner)
	if err != nil {
		return false, err
	}
	if j.Base, err = r.resolveBase(ctx, parent); err != nil {
		r.skipUnavailable(parent.UID, err.Error())
		r.screen.Printf(progress.Bad, "%s: %v", j.formatLabel(), err)
		return false, nil
	}
	j.Consult, j.PlannerEvents = true, all.String()
	// A person may hold the root, to get its questions, and then keeps it.
	if !parent.IsTask() && parent.Holder(getNow()) == "" {
		// The claim keeps other machines' planners out, and the revision shows that none has just run.
		claimed, err := r.shared.WithActor(j.Actor).ApplyOne(ctx, &ops.Claim{Target: target, TTL: r.Lease, IfUnowned: true})
		switch {
		case failure.Confirm.Is(err), err != nil && failure.Of(err).Code == "already_claimed":
			return true, r.syncBoard(ctx)
		case failure.Conflict.Is(err):
			r.printOnce("planner", progress.Urgent, "the planner cannot be started: %v", err)
			return false, nil
		case err != nil:
			return false, err
		}
		j.Attempt = claimed.Work.Attempt.ID
	}
	r.screen.Printf(progress.Plain, "%s: started the planner (%s)", j.formatLabel(), unprocessed.text)
	return true, r.startJob(ctx, j, nil)
}

// isPlannerLooping reports whether the planner keeps granting retries, which no limit of the plan's would end.
func (r *run) isPlannerLooping(root *node) bool {
	state := &r.planners
	if state.rounds++; state.cycle != root.Work.Cycles {
		state.cycle, state.rounds = root.Work.Cycles, 1
	}
	if state.rounds <= r.backlog.limits.MaxCycles+maxConsecutiveFailures {
		return false
	}
	state.rounds = 0
	return true
}

// checkPlannerResult stops the run if the planner keeps failing. It is started again otherwise, since its events are still unprocessed.
func (r *run) checkPlannerResult(j *job) error {
	if !j.Consult {
		return nil
	}
	state := &r.planners
	if state.failureCount++; !j.Result.Failed {
		state.failureCount = 0
	}
	if state.failureCount < maxConsecutiveFailures || r.isBreakerOpen() {
		return nil
	}
	return fmt.Errorf("the planner has failed %d times in a row; fix the cause and run it again\n%s: %s%s", state.failureCount, j.formatLabel(), j.Result.Reason, j.formatLogTail())
}
