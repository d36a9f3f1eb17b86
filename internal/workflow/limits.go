package workflow

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// The limits of a plan that gives none, and the lease of an attempt.
const (
	DefaultParallel = 5
	DefaultAttempts = 2
	DefaultCycles   = 5
	DefaultLease    = 10 * time.Minute
)

// Settings are those of the nearest plans that give them, among these issues, or else the defaults.
func Settings(ancestors []*issue.Issue) events.PlanSpec {
	var s events.PlanSpec
	for _, is := range ancestors {
		if is.Work.Plan != nil {
			s.Inherit(is.Work.Plan)
		}
	}
	s.Inherit(&events.PlanSpec{Limits: events.Limits{MaxParallel: DefaultParallel, MaxAttempts: DefaultAttempts, MaxCycles: DefaultCycles}})
	return s
}

// Attempts gives how many attempts a task has spent, and how many it may.
func (g *Phases) Attempts(task *issue.Issue) (spent, allowed int) {
	w := &task.Work
	allowed = cmp.Or(w.Task.MaxAttempts, Settings(g.ListAncestors(task)).MaxAttempts)
	if !g.isCurrent(task) {
		return 0, allowed
	}
	spent = w.Spent
	if w.Attempt.IsActive() && !task.Running(g.now) && w.GetUnreportedOutcome() == events.Lost {
		spent++
	}
	return spent, allowed + w.Granted
}

// Remaining is how many attempts a task has left, the one under way included.
func (g *Phases) Remaining(task *issue.Issue) int {
	spent, allowed := g.Attempts(task)
	return allowed - spent
}

// Running lists the tasks of the whole board that hold a slot.
func (g *Phases) Running() []*issue.Issue {
	if g.running == nil {
		g.running = []*issue.Issue{}
		for _, is := range g.source.Issues(issue.AttemptTerm) {
			if is.Running(g.now) {
				g.running = append(g.running, is)
			}
		}
	}
	return g.running
}

// DescribeLimit describes the limit that prevents a ready task from starting, or returns "".
func (g *Phases) DescribeLimit(task *issue.Issue) string {
	if full, limit := g.findFullPlan(task); full != nil {
		return fmt.Sprintf("the plan %s is at its maxParallel of %d", full.Name(), limit)
	}
	if other := g.findOverlappingWriter(task); other != nil {
		return "its paths overlap those of " + other.Name() + ", which is at work"
	}
	return ""
}

// findFullPlan returns an ancestor plan that has no free slot, with its limit.
func (g *Phases) findFullPlan(task *issue.Issue) (*issue.Issue, int) {
	ancestors := g.ListAncestors(task)
	for i, ancestor := range ancestors {
		if ancestor.Work.Plan == nil {
			continue
		}
		limit := Settings(ancestors[i:]).MaxParallel
		if len(g.Running()) < limit {
			continue
		}
		runningCount := 0
		for _, other := range g.Running() {
			if other.UID != task.UID && g.IsDescendant(other, ancestor.UID) {
				runningCount++
			}
		}
		if runningCount >= limit {
			return ancestor, limit
		}
	}
	return nil, 0
}

// findOverlappingWriter returns a running writer whose paths overlap the task's, ignoring its ancestors.
func (g *Phases) findOverlappingWriter(task *issue.Issue) *issue.Issue {
	spec := task.Work.Task
	if !spec.Writes() {
		return nil
	}
	for _, other := range g.Running() {
		if other.UID != task.UID && other.Work.Task.Writes() && !g.IsDescendant(task, other.UID) &&
			Overlap(spec.PathsAllowed, other.Work.Task.PathsAllowed) {
			return other
		}
	}
	return nil
}

// IsOwnWork reports whether the task is a verifier of what this actor handed off.
func (g *Phases) IsOwnWork(task *issue.Issue, actor string) bool {
	target := g.Target(task)
	return target != nil && target.Work.Handoff != nil && target.Work.Handoff.Actor == actor
}

// Claimable reports whether an actor who asks for any work may be given this issue.
func (g *Phases) Claimable(is *issue.Issue, actor string) bool {
	if is.IsTask() {
		// The cheapest check comes first, since it rejects every task of a full plan.
		if full, _ := g.findFullPlan(is); full != nil {
			return false
		}
	}
	return g.Of(is).Phase == Ready && (!is.IsTask() || !g.IsOwnWork(is, actor) && g.findOverlappingWriter(is) == nil)
}

// NextChange is the next moment at which time alone may change the phase of one of these issues, or zero.
func (g *Phases) NextChange(list ...*issue.Issue) events.Time {
	var times []events.Time
	if g.awaitsForeign {
		times = append(times, g.now+events.Time(foreignPollInterval.Milliseconds()))
	}
	for _, is := range list {
		if ancestor := g.source.Get(g.findRestricted(is.Parent, byDate)); ancestor != nil {
			if date, ok := ancestor.Date(issue.ScheduledKey); ok && events.TimeOf(date) > g.now {
				times = append(times, events.TimeOf(date))
			}
		}
		if expires := is.Claim().Expires; expires > g.now {
			times = append(times, expires)
		}
		if date, ok := is.Date(issue.ScheduledKey); ok && events.TimeOf(date) > g.now {
			times = append(times, events.TimeOf(date))
		}
	}
	if len(times) == 0 {
		return 0
	}
	return slices.Min(times)
}
