// Package workflow holds the rules that span issues: cycles, phases and limits. It does no I/O.
package workflow

import (
	"fmt"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// Phase is an issue's state in the cycle of claim, report and verify. It is derived, never stored.
type Phase string

// The phases.
const (
	Pending   Phase = "pending"
	Ready     Phase = "ready"
	Working   Phase = "working"
	Awaiting  Phase = "awaiting"
	HandedOff Phase = "handed-off"
	Accepted  Phase = "accepted"
	Failed    Phase = "failed"
	Closed    Phase = "closed"
)

// AllPhases lists the phases in the order that work goes through them.
func AllPhases() []Phase {
	return []Phase{Pending, Ready, Working, Awaiting, HandedOff, Accepted, Failed, Closed}
}

// Done reports whether the phase releases dependents.
func (p Phase) Done() bool { return p == Accepted || p == Closed }

// Standing is a phase and its cause.
type Standing struct {
	Phase Phase
	// Reason says what an issue that is neither ready nor done is waiting for.
	Reason string
	// On is the issue that it waits for, if it is another.
	On *issue.Issue
	// NeedsCheck means that a handoff waits for a launcher's check, and NeedsReview for a person's verdict.
	NeedsCheck, NeedsReview bool
}

// Source finds the issues of one state of a board, deleted ones left out.
type Source interface {
	// Get returns nil for an issue that is not there.
	Get(uid events.UID) *issue.Issue
	// Issues lists those with a term, oldest first. Its result is not to be changed.
	Issues(term issue.Term) []*issue.Issue
}

// Phases evaluates the issues of one state of a board at one time.
type Phases struct {
	source    Source
	now       events.Time
	standings map[events.UID]Standing
	ancestors map[events.UID][]*issue.Issue
	// restricted caches findRestricted. awaitsForeign records that a blocker in another project restricted an issue.
	restricted    [restrictionCount]map[events.UID]events.UID
	awaitsForeign bool
	// running is filled on first use.
	running []*issue.Issue
}

// NewPhases returns a Phases. It caches its results, so create another after a change.
func NewPhases(src Source, now events.Time) *Phases {
	return &Phases{source: src, now: now, standings: map[events.UID]Standing{}, ancestors: map[events.UID][]*issue.Issue{}}
}

// Of is the issue's standing. An issue that no plan made has one too, by the ordinary rules of claims and blockers.
func (g *Phases) Of(is *issue.Issue) Standing {
	s, ok := g.standings[is.UID]
	if !ok {
		// Links made by hand or by a merge can lead back here.
		g.standings[is.UID] = Standing{Phase: Pending, Reason: "its links form a cycle"}
		s = g.computeStanding(is)
		g.standings[is.UID] = s
	}
	return s
}

func newWaitingStanding(phase Phase, what string, on *issue.Issue) Standing {
	return Standing{Phase: phase, Reason: what + " " + on.Name(), On: on}
}

func (g *Phases) computeStanding(is *issue.Issue) Standing {
	w := &is.Work
	switch {
	case !is.IsOpen():
		return Standing{Phase: Closed}
	case !is.IsTask():
		return g.computePlainStanding(is)
	case g.hasValidHandoff(is):
		return g.computeAcceptance(is)
	}
	running := is.Running(g.now)
	switch {
	case !running && g.isCurrent(is) && w.Blocked:
		return Standing{Phase: Failed, Reason: "it was handed off as blocked"}
	case !running && g.Remaining(is) <= 0:
		return Standing{Phase: Failed, Reason: "no attempt is left, and " + describeLastOutcome(w) + is.DescribeStuckReason()}
	case w.Asking():
		return newAwaitingStanding(w.Question)
	case running:
		return Standing{Phase: Working, Reason: is.Owner + " is at work"}
	}
	return g.computeReadiness(is)
}

func (g *Phases) computePlainStanding(is *issue.Issue) Standing {
	w, holder := &is.Work, is.Holder(g.now)
	switch {
	case w.Asking():
		return newAwaitingStanding(w.Question)
	case w.Reported() && w.Handoff.IsSuccessful():
		return Standing{Phase: HandedOff, Reason: "it waits to be closed"}
	case w.Plan != nil:
		return g.computeRootStanding(is)
	case holder != "" && w.Reported():
		return Standing{Phase: Failed, Reason: describeLastOutcome(w)}
	case holder != "":
		return Standing{Phase: Working, Reason: holder + " is at work"}
	}
	return g.computeReadiness(is)
}

// computeRootStanding sums up a plan's tasks. Nobody claims the root itself, so it is never ready.
func (g *Phases) computeRootStanding(root *issue.Issue) Standing {
	working := Standing{Phase: Working, Reason: "its tasks are under way"}
	// The few running tasks are much cheaper to look at than all.
	if slices.ContainsFunc(g.Running(), func(is *issue.Issue) bool { return g.IsDescendant(is, root.UID) && g.Of(is).Phase == Working }) {
		return working
	}
	descendants := g.ListDescendants(root)
	if len(descendants) == 0 {
		return Standing{Phase: Pending, Reason: "it has no tasks yet"}
	}
	sum := Standing{Phase: Accepted}
	rank := []Phase{Accepted, Pending, Failed, Awaiting, Working}
	for _, is := range descendants {
		s := g.Of(is)
		switch {
		case s.Phase.Done():
			continue
		case s.isInProgress():
			return working
		case s.Phase == HandedOff:
			s.Phase = Pending
		}
		if slices.Index(rank, s.Phase) > slices.Index(rank, sum.Phase) {
			sum = Standing{Phase: s.Phase, Reason: is.Name() + ": " + s.Reason, On: is}
		}
	}
	return sum
}

func newHeldStanding(held *issue.Issue) Standing {
	return Standing{Phase: Pending, Reason: held.Name() + " is on hold: " + held.Work.Hold, On: held}
}

func newAwaitingStanding(q *issue.Question) Standing {
	return Standing{Phase: Awaiting, Reason: fmt.Sprintf("%s asked %s: %s", q.Actor, q.To, q.Excerpt)}
}

func describeLastOutcome(w *issue.Work) string {
	switch {
	case !w.Reported():
		return "the last attempt was lost"
	case w.Handoff.Check != nil && w.Handoff.Check.ExitCode != 0:
		return "the check failed on the last handoff"
	case w.Handoff.Failed:
		return "a verdict failed the last handoff"
	case w.Handoff.Verdict == events.Inconclusive:
		return "the last verdict was inconclusive"
	default:
		return "the last handoff was " + string(w.Handoff.Status)
	}
}

// isCurrent reports whether a task's attempts and handoff still apply. A verifier's lapse with its target's handoff.
func (g *Phases) isCurrent(is *issue.Issue) bool {
	target := g.Target(is)
	return target == nil || target.Work.Handoff == nil || target.Work.Handoff.ID == is.Work.Judges()
}

func (g *Phases) hasValidHandoff(is *issue.Issue) bool {
	return is.Work.Handoff.IsSuccessful() && g.isCurrent(is)
}

// findUnfinishedSubtask is a task beneath a subplanner that may still change the work, if there is one.
func (g *Phases) findUnfinishedSubtask(is *issue.Issue) *issue.Issue {
	if is.Work.Plan == nil {
		return nil
	}
	return g.findDescendant(is, func(s Standing) bool {
		return s.isInProgress() || s.NeedsReview || s.Phase == Awaiting || s.Phase == Pending && s.On != nil && s.On.Work.Hold != ""
	})
}

// computeReadiness evaluates an issue that has no running attempt.
func (g *Phases) computeReadiness(is *issue.Issue) Standing {
	if standing, ok := g.findRestriction(is); ok {
		return standing
	}
	if standing, ok := g.findOwnObstacle(is); ok {
		return standing
	}
	if uid := is.Work.Target(); uid != "" {
		switch target := g.source.Get(uid); {
		case target == nil:
			return Standing{Phase: Pending, Reason: "the task that it verifies is deleted"}
		case !target.IsOpen() && !target.Work.Handoff.IsSuccessful():
			return Standing{Phase: Pending, Reason: target.Name() + " was closed with no work to verify; close this too, with --wontfix"}
		case !target.Work.Handoff.IsSuccessful() || g.findUnfinishedSubtask(target) != nil:
			return newWaitingStanding(Pending, "it waits for a handoff of success from", target)
		case isCheckPending(target):
			return newWaitingStanding(Pending, "it waits for the check of", target)
		}
	}
	if is.Work.Plan != nil {
		if child := g.findDescendant(is, func(s Standing) bool { return s.isInProgress() || s.NeedsReview }); child != nil {
			return newWaitingStanding(Pending, "it waits for its subtask", child)
		}
	}
	return Standing{Phase: Ready}
}

// IsDrained reports whether nothing beneath the issue is ready, working or being checked.
func (g *Phases) IsDrained(root *issue.Issue) bool { return g.findActiveDescendant(root) == nil }

func (g *Phases) findActiveDescendant(root *issue.Issue) *issue.Issue {
	return g.findDescendant(root, Standing.isInProgress)
}

func (g *Phases) findDescendant(root *issue.Issue, match func(Standing) bool) *issue.Issue {
	for _, is := range g.ListDescendants(root) {
		if match(g.Of(is)) {
			return is
		}
	}
	return nil
}
