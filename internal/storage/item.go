package storage

import (
	"cmp"

	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/workflow"
)

// Item is an issue with the state that depends on the rest of the board.
type Item struct {
	*issue.Issue
	Project string
	Progress
}

// Progress is an issue's position in its plan. It is zero for an issue that is not coordinated.
type Progress struct {
	workflow.Standing
	// The other fields are set for a task. Running means that an attempt holds a slot, possibly with an open question.
	Running        bool
	Spent, Allowed int
	// Model and StartingRef are the task's own, or else those of the plans above it.
	Model, StartingRef string
}

// GetItem adds the project and the progress to an issue.
func (s *Snapshot) GetItem(is *issue.Issue) (item Item, err error) {
	item = Item{Issue: is, Project: s.Manifest.Project}
	if is.Work.Coordinated() {
		item.Progress, err = s.GetProgress(is)
	}
	return item, err
}

// GetProgress evaluates an issue's phase, whether or not it is coordinated.
func (s *Snapshot) GetProgress(is *issue.Issue) (Progress, error) {
	return EvaluateRules(s, func(phases *workflow.Phases) (Progress, error) {
		progress := Progress{Standing: phases.Of(is)}
		if task := is.Work.Task; task != nil {
			plan := workflow.Settings(phases.ListAncestors(is))
			progress.Model, progress.StartingRef = cmp.Or(task.Model, plan.Model), cmp.Or(task.StartingRef, plan.BaseBranch)
			progress.Spent, progress.Allowed = phases.Attempts(is)
			progress.Running = is.Running(s.At)
		}
		return progress, nil
	})
}

// QualifiedID names the issue from any repository.
func (it Item) QualifiedID() string { return it.Project + "#" + it.ShortID }

// IsShownByPhase reports whether the phase describes the issue better than work.attention does.
// A task's handoff raises work.attention for other programs, yet an accepted task is no alarm.
func (it Item) IsShownByPhase() bool {
	if it.Phase == workflow.Awaiting {
		return true
	}
	// A running agent or a planner may have raised an alarm itself.
	hasOwnAlarm := it.Alarmed() && (it.Phase == workflow.Working || !it.IsTask())
	return (it.IsTask() || it.Work.Plan != nil) && !hasOwnAlarm
}

// NeedsAttention reports whether the issue waits for a person or a coordinator.
func (it Item) NeedsAttention() bool {
	if it.IsShownByPhase() {
		return it.Phase == workflow.Awaiting || it.Phase == workflow.Failed || it.NeedsReview || it.IsOpen() && it.Work.Hold != ""
	}
	return it.Alarmed()
}
