package workflow

import (
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// computeAcceptance evaluates a task that has a successful handoff. The cheaper evidence is required first.
func (g *Phases) computeAcceptance(is *issue.Issue) Standing {
	handoff := is.Work.Handoff
	if child := g.findUnfinishedSubtask(is); child != nil {
		return newWaitingStanding(HandedOff, "it waits for its subtask", child)
	}
	if isCheckPending(is) {
		return Standing{Phase: HandedOff, Reason: "it waits for its check", NeedsCheck: true}
	}
	for _, v := range g.Verifiers(is) {
		if v.IsOpen() && !slices.Contains(handoff.PassedBy, v.UID) {
			return newWaitingStanding(HandedOff, "it waits for a pass from", v)
		}
	}
	switch {
	case handoff.NeedsVerdict == events.OutsidePaths:
		return Standing{Phase: HandedOff, Reason: "it changes files outside its paths, and waits for a verdict", NeedsReview: true}
	case handoff.NeedsVerdict != "":
		return Standing{Phase: HandedOff, Reason: "it reports success and changes no file, and waits for a verdict", NeedsReview: true}
	case is.Requires(issue.RequireReview) && !handoff.Approved:
		return Standing{Phase: HandedOff, Reason: "it waits for a person's verdict", NeedsReview: true}
	}
	return Standing{Phase: Accepted}
}

// isCheckPending reports whether a task's successful handoff has a commit that must still be checked.
func isCheckPending(task *issue.Issue) bool {
	handoff := task.Work.Handoff
	return task.IsOpen() && task.Requires(issue.RequireCheck) && handoff.Commit != "" && handoff.Check == nil
}

// WasAccepted reports whether a closed task's handoff has the evidence that would accept it if it were open.
func (g *Phases) WasAccepted(task *issue.Issue) bool {
	reopened := *task
	reopened.Status = issue.Open
	return task.IsTask() && g.hasValidHandoff(task) && g.computeAcceptance(&reopened).Phase == Accepted
}

// NewAdoptedSpec returns the spec of an ordinary issue that a launcher runs. Zero maxAttempts is the default.
// It has no text of the issue, since its name goes into branch and actor names, which cannot be redacted.
func NewAdoptedSpec(is *issue.Issue, maxAttempts int) *events.TaskSpec {
	return &events.TaskSpec{Name: is.UID.Short(), Type: events.Worker, MaxAttempts: maxAttempts, Adopted: true}
}

// PredictStanding returns the standing of a result of issue.AsTask, which the source does not have.
func (g *Phases) PredictStanding(task *issue.Issue) Standing { return g.computeStanding(task) }

// isInProgress reports whether an issue advances without a person.
func (s Standing) isInProgress() bool { return s.Phase == Ready || s.Phase == Working || s.NeedsCheck }
