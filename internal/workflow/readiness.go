package workflow

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// OutlineSource is a Source that answers the questions of readiness more cheaply than by returning whole issues.
type OutlineSource interface {
	// GetOutline returns the zero Outline where Get returns nil.
	GetOutline(uid events.UID) issue.Outline
	// FindOpenChild returns the oldest open child, or nil.
	FindOpenChild(uid events.UID) *issue.Issue
	// GetForeignIssue reads a blocker on another board. It returns nil if that issue is deleted.
	GetForeignIssue(blocker issue.ForeignBlocker) (*issue.Issue, error)
}

// foreignPollInterval is the interval at which a blocker in another project is read again, since its board is not watched.
const foreignPollInterval = 2 * time.Second

// A restriction is a cause that keeps an issue and all of its descendants from being ready.
type restriction int

const (
	byHold restriction = iota
	byDate
	byApproval
	// A task's blocker releases it once accepted, and an ordinary issue's only once closed.
	byTaskBlocker
	byPlainBlocker
	restrictionCount
)

func getBlockerRestriction(isTask bool) restriction {
	if isTask {
		return byTaskBlocker
	}
	return byPlainBlocker
}

// GetReadiness is the one definition of ready: the result's Phase is Ready, or its Reason says why not.
// It is the issue's standing, except that an assignment does not start work on an ordinary issue, as a claim does.
func (g *Phases) GetReadiness(is *issue.Issue) Standing {
	if is.Deleted() {
		return Standing{Phase: Closed, Reason: "it is deleted"}
	}
	if is.Claim().Claimed {
		return describeDone(g.Of(is))
	}
	return g.GetReadinessForOwner(is)
}

// GetReadinessForOwner is GetReadiness without regard to a claim on an ordinary issue.
func (g *Phases) GetReadinessForOwner(is *issue.Issue) Standing {
	standing := g.Of(is)
	if standing.Phase == Working && !is.IsTask() && is.Work.Plan == nil {
		return g.computeReadiness(is)
	}
	return describeDone(standing)
}

func describeDone(standing Standing) Standing {
	if standing.Phase.Done() {
		standing.Reason = "it is " + string(standing.Phase)
	}
	return standing
}

// MayBeReady reports false only for an issue that is not ready. It rarely needs a whole issue.
func (g *Phases) MayBeReady(outline issue.Outline) bool {
	for _, uid := range outline.BlockedBy {
		if !outline.IsTask && g.getOutline(uid).IsOpen {
			return false
		}
	}
	return !slices.ContainsFunc([]restriction{getBlockerRestriction(outline.IsTask), byHold, byDate, byApproval}, func(r restriction) bool {
		return g.findRestricted(outline.Parent, r) != ""
	})
}

// IsSurelyReady reports true only for an open issue that is ready, given that MayBeReady holds.
func (g *Phases) IsSurelyReady(outline issue.Outline) bool {
	return !outline.HasCondition && g.findOpenChild(outline.UID) == nil
}

// IsBlocked reports whether an open issue waits for a blocker, its own or an ancestor's.
func (g *Phases) IsBlocked(is *issue.Issue) bool {
	if !is.IsOpen() {
		return false
	}
	// A task's blocker releases it before it is closed, so only a pending task counts as blocked.
	if is.IsTask() && g.Of(is).Phase != Pending {
		return false
	}
	return slices.ContainsFunc(is.BlockedBy, func(uid events.UID) bool { return g.getOutline(uid).IsOpen }) ||
		g.describeForeignBlocker(is) != "" || g.findRestricted(is.Parent, getBlockerRestriction(is.IsTask())) != ""
}

// HeldBy is the nearest issue, this or an open ancestor, that is on hold.
func (g *Phases) HeldBy(is *issue.Issue) *issue.Issue {
	if is.Work.Hold != "" {
		return is
	}
	return g.source.Get(g.findRestricted(is.Parent, byHold))
}

// findRestriction returns the standing of an issue that a hold, a date or a blocker restricts, its own or an ancestor's.
func (g *Phases) findRestriction(is *issue.Issue) (Standing, bool) {
	if held := g.HeldBy(is); held != nil {
		return newHeldStanding(held), true
	}
	if unapproved := g.FindUnapproved(is); unapproved != nil {
		return Standing{Phase: Pending, Reason: DescribeUnapproved(unapproved)}, true
	}
	if is.IsDeferred(g.now) {
		return Standing{Phase: Pending, Reason: "it is scheduled for later"}, true
	}
	if standing, ok := g.describeBlocker("it", is, is.IsTask(), false); ok {
		return standing, true
	}
	if ancestor := g.source.Get(g.findRestricted(is.Parent, byDate)); ancestor != nil {
		return Standing{Phase: Pending, Reason: "its ancestor " + ancestor.Name() + " is scheduled for later"}, true
	}
	if ancestor := g.source.Get(g.findRestricted(is.Parent, getBlockerRestriction(is.IsTask()))); ancestor != nil {
		return g.describeBlocker("its ancestor "+ancestor.Name(), ancestor, is.IsTask(), true)
	}
	return Standing{}, false
}

// findOwnObstacle returns the standing of an issue that is not ready for a cause that its descendants do not inherit.
func (g *Phases) findOwnObstacle(is *issue.Issue) (Standing, bool) {
	if reason := is.Metadata[issue.NotReadyKey]; reason != "" && reason != "false" {
		return Standing{Phase: Pending, Reason: fmt.Sprintf("%s; release it with: kata meta unset %s %s", reason.String(), is.ShortID, issue.NotReadyKey)}, true
	}
	// A task stays ready, because its agent may file follow-up issues beneath it.
	if !is.IsTask() {
		if child := g.findOpenChild(is.UID); child != nil {
			return newWaitingStanding(Pending, "it has the open child", child), true
		}
	}
	return Standing{}, false
}

func (g *Phases) describeBlocker(subject string, is *issue.Issue, forTask, isInherited bool) (Standing, bool) {
	if blocker := g.source.Get(g.findBlocker(is.GetOutline(), forTask, isInherited)); blocker != nil {
		return newWaitingStanding(Pending, subject+" waits for", blocker), true
	}
	foreign := g.describeForeignBlocker(is)
	return Standing{Phase: Pending, Reason: subject + " waits for " + foreign}, foreign != ""
}

// findBlocker returns the first blocker that restricts the issue, or with isInherited its descendants.
// forTask is whether the issue being evaluated is a task. It never follows a blocker's own blockers.
func (g *Phases) findBlocker(blocked issue.Outline, forTask, isInherited bool) events.UID {
	for _, uid := range blocked.BlockedBy {
		blocker := g.getOutline(uid)
		// An issue that waits for its own descendant must not restrict that descendant.
		if !blocker.IsOpen || isInherited && g.isOutlineBeneath(blocker, blocked.UID) {
			continue
		}
		if blocked.IsTask {
			// A verifier waits for its target's handoff, which computeReadiness checks.
			if task := g.source.Get(blocked.UID); task != nil && task.Work.Target() == uid {
				continue
			}
		}
		if blocker.IsTask && (forTask || blocked.IsTask) {
			if task := g.source.Get(uid); g.hasValidHandoff(task) && g.Of(task).Phase == Accepted {
				continue
			}
		}
		return uid
	}
	return ""
}

// describeForeignBlocker names the first blocker in another project that is open or unreadable, or returns "".
func (g *Phases) describeForeignBlocker(is *issue.Issue) string {
	for _, blocker := range is.ListForeignBlockers() {
		foreign, err := (*issue.Issue)(nil), errors.New("other projects are not available here")
		if source, ok := g.source.(OutlineSource); ok {
			foreign, err = source.GetForeignIssue(blocker)
		}
		if err == nil && (foreign == nil || !foreign.IsOpen()) {
			continue
		}
		if g.awaitsForeign = true; err != nil {
			return fmt.Sprintf("%s, which cannot be read: %v", blocker, err)
		}
		return blocker.String()
	}
	return ""
}

// findRestricted returns the nearest open issue, uid or an ancestor of it, that restricts its descendants by r.
func (g *Phases) findRestricted(uid events.UID, r restriction) events.UID {
	found, cached := g.restricted[r][uid]
	if cached || uid == "" {
		return found
	}
	if g.restricted[r] == nil {
		g.restricted[r] = map[events.UID]events.UID{}
	}
	g.restricted[r][uid] = "" // This terminates a cycle of parents.
	outline := g.getOutline(uid)
	if found = uid; !outline.IsOpen || !g.isRestricted(outline, r) {
		found = g.findRestricted(outline.Parent, r)
	}
	g.restricted[r][uid] = found
	return found
}

func (g *Phases) isRestricted(outline issue.Outline, r restriction) bool {
	if r >= byTaskBlocker && g.findBlocker(outline, r == byTaskBlocker, true) != "" {
		return true
	}
	if !outline.HasCondition {
		return false
	}
	switch is := g.source.Get(outline.UID); r {
	case byHold:
		return is.Work.Hold != ""
	case byApproval:
		return is.IsUnapproved()
	case byDate:
		return is.IsDeferred(g.now)
	default:
		return g.describeForeignBlocker(is) != ""
	}
}

func (g *Phases) isOutlineBeneath(outline issue.Outline, root events.UID) bool {
	// Brent's algorithm terminates a cycle of parents without a set of visited issues.
	var checkpoint events.UID
	for step := 1; outline.Parent != "" && outline.Parent != checkpoint; step++ {
		if outline.Parent == root {
			return true
		}
		if step&(step-1) == 0 {
			checkpoint = outline.Parent
		}
		outline = g.getOutline(outline.Parent)
	}
	return false
}

func (g *Phases) getOutline(uid events.UID) issue.Outline {
	if source, ok := g.source.(OutlineSource); ok {
		return source.GetOutline(uid)
	}
	if is := g.source.Get(uid); is != nil {
		return is.GetOutline()
	}
	return issue.Outline{}
}

func (g *Phases) findOpenChild(uid events.UID) *issue.Issue {
	if source, ok := g.source.(OutlineSource); ok {
		return source.FindOpenChild(uid)
	}
	children := g.source.Issues(issue.ParentTerm(uid))
	if i := slices.IndexFunc(children, (*issue.Issue).IsOpen); i >= 0 {
		return children[i]
	}
	return nil
}
