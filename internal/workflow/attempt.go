package workflow

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// newNotReadyError explains why a task cannot be started.
func newNotReadyError(task *issue.Issue, s Standing) error {
	remedy := "take another with: kata claim --next"
	switch {
	case s.Phase == Failed:
		remedy = "grant another attempt with: kata retry " + task.ShortID
	case s.Phase == Awaiting:
		remedy = "answer it with: kata answer " + task.ShortID + " -m TEXT"
	case s.On != nil && s.On.Work.Hold != "":
		remedy = "lift the hold with: kata hold " + s.On.ShortID + " --clear"
	case s.Phase == Accepted:
		s.Reason = "its work is done"
	}
	return newConflictError("not_ready", "%s is %s: %s; %s", task.Name(), s.Phase, s.Reason, remedy)
}

// Start returns the events that begin an attempt on an open issue. force overrides
// another actor's running attempt and the limits, but not readiness.
func (g *Phases) Start(is *issue.Issue, claim *events.Assigned, force bool) (Steps, error) {
	// A claim without a lease takes an adopted task back from its launcher, even one that has failed.
	if is.IsTask() && (!is.IsAdopted() || claim.Expires != 0 || is.Work.Handoff.IsSuccessful()) {
		return g.startTask(is, claim, force)
	}
	if held := g.HeldBy(is); held != nil && is.Holder(g.now) == "" {
		return nil, newNotReadyError(is, newHeldStanding(held))
	}
	return Steps{}.addEvent(is, claim), nil
}

func (g *Phases) startTask(task *issue.Issue, claim *events.Assigned, force bool) (Steps, error) {
	if s := g.Of(task); s.Phase != Ready && (!force || !task.Running(g.now)) {
		return nil, newNotReadyError(task, s)
	}
	if g.IsOwnWork(task, claim.Owner) {
		return nil, newConflictError("own_work", "%s verifies work that %s handed off; claim it as another actor, with --as", task.Name(), claim.Owner)
	}
	if reason := g.DescribeLimit(task); reason != "" && !force {
		return nil, newConflictError("limit_reached", "%s cannot start yet: %s; wait with kata claim --next --wait, or pass --force", task.Name(), reason)
	}
	if claim.Expires == 0 {
		claim.Expires = g.now.Add(DefaultLease)
	}
	if target := g.Target(task); target != nil && target.Work.Handoff != nil {
		claim.Judges = target.Work.Handoff.ID
	}
	steps := Steps{}.addEvent(task, claim)
	if !task.Alarmed() || task.Work.Asking() {
		return steps, nil
	}
	// Clear the last attempt's alarm.
	return steps.addImpliedMetadata(task, map[string]events.Value{issue.AttentionKey: events.Text(issue.OK), issue.AttentionMessageKey: ""})
}

// End returns the events that end an attempt without a handoff. Unless refund is set,
// it is lost or suspended. An attempt that has already ended gives no steps.
func (g *Phases) End(is *issue.Issue, attempt events.UID, refund bool, reason string) Steps {
	w := &is.Work
	if !w.Attempt.IsActive() || w.Attempt.ID != attempt {
		return nil
	}
	outcome := w.GetUnreportedOutcome()
	switch {
	case refund:
		outcome = events.Released
	case w.Plan != nil && !g.IsDrained(is):
		outcome = events.Suspended // A subplanner has set its tasks going again.
	}
	return Steps{}.
		addEvent(is, &events.AttemptEnded{Attempt: attempt, Outcome: outcome, Reason: reason}).
		addEvent(is, &events.Unassigned{Previous: is.Owner})
}

// Retry returns the event that grants a task one more attempt.
func (g *Phases) Retry(task *issue.Issue, text string) (Steps, error) {
	if !task.IsTask() {
		return nil, failure.Validation.New("%s is not a task of a plan, so its attempts have no limit; claim it again", task.ShortID)
	}
	if err := checkOpen(task); err != nil {
		return nil, err
	}
	if g.hasValidHandoff(task) {
		return nil, newConflictError("not_failed", "%s is %s, and needs no other attempt; to send work back, run: kata verdict %s fail -m TEXT",
			task.Name(), g.Of(task).Phase, g.getVerdictTarget(task).ShortID)
	}
	return Steps{}.addEvent(task, g.newRetry(task, text)), nil
}

func (g *Phases) newRetry(task *issue.Issue, text string) *events.Retried {
	return &events.Retried{Granted: task.Work.Granted + max(1, 1-g.Remaining(task)), Text: text}
}

// Hold returns the event that sets a hold, or clears it if reason is empty.
func Hold(is *issue.Issue, reason string) (Steps, error) {
	switch {
	case is.Work.Hold == issue.Excerpt(reason) && !is.HasConflict(events.FieldHold):
		return nil, nil
	case reason == "":
		return Steps{}.addEvent(is, &events.HoldCleared{}), nil
	}
	return Steps{}.addEvent(is, &events.Held{Reason: reason}), checkOpen(is)
}

// CheckClose rejects a close that would bypass verification of the caller's
// own work, or end work that has been reassigned.
func (g *Phases) CheckClose(is *issue.Issue, c Caller, reason events.Reason) error {
	w, callerAttempt := &is.Work, c.findAttempt(is)
	if callerAttempt != nil && !callerAttempt.IsActive() && w.Attempt.IsActive() && (is.IsTask() || callerAttempt.Displaced) {
		return newConflictError("claim_lost", "%s is now held by %s, and your claim on it is over; report what you did with: kata handoff %s --status partial -m TEXT",
			is.Name(), is.Owner, is.ShortID)
	}
	if !is.IsTask() {
		return nil
	}
	worked := callerAttempt != nil || w.Handoff != nil && w.Handoff.Actor == c.Name
	if s := g.Of(is); !s.Phase.Done() && (callerAttempt.IsActive() || worked && reason == events.Done) {
		return newConflictError("not_accepted", "%s is %s, and whoever works on a task cannot close it until it is accepted; report with: kata handoff %s --status success -m TEXT",
			is.Name(), s.Phase, is.ShortID)
	}
	return nil
}
