package workflow

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// HandOff returns the events of a handoff, and sets p.Attempt and p.Late. A report from an ended
// attempt is stored as late; one from a caller without an attempt requires an unclaimed task.
func (g *Phases) HandOff(is *issue.Issue, c Caller, p *events.HandedOff) (Steps, error) {
	w, callerAttempt := &is.Work, c.findAttempt(is)
	if err := checkOpen(is); err != nil && callerAttempt == nil {
		return nil, err
	}
	if target := g.Target(is); target != nil && p.Status == events.Success {
		return nil, failure.Validation.New("%s is a verifier, and its verdict is its handoff; run: kata verdict %s pass|fail|inconclusive -m TEXT",
			is.Name(), target.ShortID)
	}
	if callerAttempt != nil {
		p.Attempt = callerAttempt.ID
	}
	var steps Steps
	switch s := g.Of(is); {
	case !is.IsOpen():
		p.Late = true
	case callerAttempt.IsActive():
	case callerAttempt != nil && (callerAttempt.Displaced || is.IsTask() && (callerAttempt.ID != w.Attempt.ID || callerAttempt.Outcome == events.Lost)):
		p.Late = true
	case !is.IsTask():
		p.Attempt = ""
	case is.Running(g.now):
		return nil, newConflictError("already_claimed", "%s is held by %s, whose attempt only they can end; leave a note with: kata comment %s -m TEXT",
			is.Name(), is.Owner, is.ShortID)
	case s.Phase == Pending && callerAttempt == nil:
		return nil, newNotReadyError(is, s)
	case s.Phase == Failed:
		p.Late = true
	default:
		// Work without a claim counts as an attempt of its own.
		if p.Attempt = ""; w.Attempt.IsActive() {
			steps = steps.addEvent(is, &events.AttemptEnded{Attempt: w.Attempt.ID, Outcome: w.GetUnreportedOutcome()})
		}
	}
	if steps = steps.addEvent(is, p); p.Late {
		return steps, nil
	}
	level := issue.NeedsHuman
	if p.Status == events.Blocked {
		level = issue.Stuck
	}
	steps, err := steps.addImpliedMetadata(is, newAttentionValues(level, "handoff "+string(p.Status)+": "+p.Text))
	if is.IsTask() || callerAttempt.IsActive() {
		steps = steps.releaseClaim(is)
	}
	return steps, err
}

func newAttentionValues(level, message string) map[string]events.Value {
	return map[string]events.Value{issue.AttentionKey: events.Text(level), issue.AttentionMessageKey: events.Text(issue.Excerpt(message))}
}

// Target is the task that a verifier judges, and nil for any other issue.
func (g *Phases) Target(is *issue.Issue) *issue.Issue {
	if is.Work.Target() == "" {
		return nil
	}
	return g.source.Get(is.Work.Target())
}

// getVerdictTarget is the issue that a verdict for this one is about.
func (g *Phases) getVerdictTarget(is *issue.Issue) *issue.Issue {
	if target := g.Target(is); target != nil {
		return target
	}
	return is
}

// RecordVerdict returns the events of a verdict on an issue, or on its target if it is a verifier.
// It sets p.Verifier, and p.Handoff if that is empty. With grant, a
// failed verdict also grants one more attempt.
func (g *Phases) RecordVerdict(is *issue.Issue, c Caller, p *events.Judged, grant bool) (Steps, error) {
	target := g.getVerdictTarget(is)
	latest := target.Work.Handoff
	if latest == nil {
		return nil, newConflictError("no_handoff", "%s has no handoff to judge; wait for one with: kata wait %s --until handoff", target.Name(), target.ShortID)
	}
	verifier, attempt := g.findVerifier(target, is, c)
	if p.Handoff == "" {
		if p.Handoff = latest.ID; attempt != nil && attempt.Judges != "" {
			p.Handoff = attempt.Judges
		}
	}
	switch err := checkOpen(target); {
	case err != nil && !attempt.IsActive():
		return nil, err
	case attempt != nil && attempt.Number == 0:
		return nil, newConflictError("claim_lost", "your attempt on %s is over, and another has its place; leave a note with: kata comment %s -m TEXT",
			verifier.Name(), target.ShortID)
	case p.Handoff == latest.ID && latest.Actor == c.Name && !grant:
		return nil, newConflictError("own_work", "%s handed off %s, and nobody verifies their own work; another actor must give the verdict", c.Name, target.Name())
	}
	p.Approval = p.Result == events.Pass && target.IsTask() && attempt == nil && !c.IsLaunched
	steps := Steps{}.addEvent(target, p)
	if grant && p.Result == events.Fail && p.Handoff == latest.ID && target.IsTask() && !latest.Failed {
		steps = steps.addEvent(target, g.newRetry(target, ""))
	}
	if !attempt.IsActive() || attempt.Judges != "" && attempt.Judges != p.Handoff {
		return steps, nil
	}
	p.Verifier = verifier.UID
	// The findings are stored on the target alone, so that a purge of it leaves no copy.
	own := &events.HandedOff{Attempt: attempt.ID, Status: events.Success, Verdict: p.Result, Judges: p.Handoff, Text: "The findings are on " + target.ShortID + "."}
	if p.Result == events.Inconclusive {
		own.Status = events.Partial
	}
	return steps.addEvent(verifier, own).releaseClaim(verifier), nil
}

// findVerifier finds the verifier of target that the caller has claimed or was
// launched on, with the caller's attempt. named takes precedence.
func (g *Phases) findVerifier(target, named *issue.Issue, c Caller) (verifier *issue.Issue, attempt *issue.Attempt) {
	for _, v := range g.Verifiers(target) {
		switch callerAttempt := c.findAttempt(v); {
		case callerAttempt != nil && v.UID == c.Issue, callerAttempt.IsActive() && v.UID == named.UID:
			return v, callerAttempt
		case callerAttempt.IsActive() && verifier == nil:
			verifier, attempt = v, callerAttempt
		}
	}
	return verifier, attempt
}
