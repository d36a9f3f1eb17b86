package issue

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// RequireKey is the metadata key that lists a task's requirements, separated by spaces.
const RequireKey = "fleet.require"

// Requirement is evidence that a handoff needs before it is accepted.
type Requirement string

// The requirements.
const (
	// RequireCheck is a launcher's check that passed on the handoff's commit.
	RequireCheck Requirement = "check"
	// RequireReview is a passing verdict by a person.
	RequireReview Requirement = "review"
)

// Requires reports whether RequireKey lists the requirement.
func (is *Issue) Requires(requirement Requirement) bool {
	return slices.Contains(strings.Fields(is.Text(RequireKey)), string(requirement))
}

// IsAdopted reports whether the issue is a task because a launcher claimed it, and not because a plan created it.
func (is *Issue) IsAdopted() bool { return is.IsTask() && is.Work.Task.Adopted }

// AsTask returns a copy of an ordinary issue as it is after its adoption.
func (is *Issue) AsTask(spec *events.TaskSpec) *Issue {
	task := is.Clone()
	task.Work.setTask(spec)
	return task
}

// setTask replaces the task's spec. An adoption and its end also reset the attempt counts and the handoff.
func (w *Work) setTask(spec *events.TaskSpec) {
	if spec == nil || w.Task == nil && spec.Adopted {
		w.Spent, w.Granted, w.Blocked, w.Handoff = 0, 0, false, nil
	}
	w.Task = spec
}

// endAdoption makes an adopted task an ordinary issue again.
func (w *Work) endAdoption() {
	if w.Task != nil && w.Task.Adopted {
		w.setTask(nil)
	}
}
