package ops_test

import (
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/brief"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/plan"
	"github.com/git-kata/kata/internal/workflow"
)

// taskFixture has a plan of one task that allows one attempt.
type taskFixture struct {
	*fixture
	task ops.Target
}

func newTaskFixture(t *testing.T) taskFixture {
	f := newFixture(t)
	p, err := plan.Read("plan", strings.NewReader("goal: g\nrootSlug: r\nmaxAttempts: 1\ntasks: [{name: task, scopedGoal: g}]"))
	f.assertNoError(err)
	applied, err := ops.Run(t.Context(), f.Board, &ops.ApplyPlan{Plan: p})
	f.assertNoError(err)
	return taskFixture{f, ops.Target{Ref: applied.Tasks["task"]}}
}

func (f taskFixture) startAttempt() events.UID {
	f.t.Helper()
	f.assertPhase(workflow.Ready)
	return f.mustApplyAs("agent-a", &ops.ClaimNext{}).Work.Attempt.ID
}

func (f taskFixture) endAttempt(attempt events.UID, spare bool) (changed bool) {
	f.t.Helper()
	return f.mustApply(&ops.EndAttempt{Ref: f.task.Ref, Attempt: attempt, Spare: spare, Reason: "exit status 1"}).Changed()
}

func (f taskFixture) assertPhase(expected workflow.Phase) {
	f.t.Helper()
	if item := f.getItem(f.task.Ref); item.Phase != expected {
		f.t.Fatalf("the task is %s (%s), expected %s", item.Phase, item.Reason, expected)
	}
}

func TestRenewAndEndApplyOnlyToTheCurrentAttempt(t *testing.T) {
	f := newTaskFixture(t)
	first := f.startAttempt()
	f.now = f.now.Add(workflow.DefaultLease)
	f.assertPhase(workflow.Failed)
	renew := &ops.RenewAttempt{Ref: f.task.Ref, Attempt: first}
	f.mustApply(renew)
	f.assertPhase(workflow.Working)

	f.endAttempt(first, true)
	second := f.startAttempt()
	if _, err := f.ApplyOne(t.Context(), renew); err == nil || failure.Of(err).Code != "attempt_over" || f.endAttempt(first, false) {
		t.Fatalf("an ended attempt was renewed or ended again: %v", err)
	}
	f.endAttempt(second, false)
	f.assertPhase(workflow.Failed)
	if b, err := brief.Read(t.Context(), f.Board, f.task.Ref); err != nil || strings.Count(b.Text, "> exit status 1") != 1 {
		t.Errorf("%v\n%s", err, b.Text)
	}
}

func TestFailedMergeGrantsOneAttempt(t *testing.T) {
	f := newTaskFixture(t)
	attempt := f.startAttempt()
	f.mustApplyAs("agent-a", &ops.Handoff{Target: f.task, Status: events.Success, Text: "written"})
	if f.endAttempt(attempt, false) {
		t.Fatal("EndAttempt reverted the handoff")
	}
	f.assertPhase(workflow.Accepted)
	for range 2 {
		f.mustApply(&ops.Verdict{Target: f.task, Result: events.Fail, Text: "a conflict", Grant: true})
	}
	f.endAttempt(f.startAttempt(), false)
	f.assertPhase(workflow.Failed)
}

func TestAnswerBeforeAgentExitDoesNotCountTheAttempt(t *testing.T) {
	f := newTaskFixture(t)
	attempt := f.startAttempt()
	f.mustApplyAs("agent-a", &ops.Ask{Target: f.task, Text: "which?"})
	f.mustApply(&ops.Answer{Target: f.task, Text: "that"})
	f.endAttempt(attempt, false)
	f.assertPhase(workflow.Ready)
}
