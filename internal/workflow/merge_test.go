package workflow

import (
	"maps"
	"slices"
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// cloneBoard is a copy of the board whose clock is a second ahead.
func (s *memoryBoard) cloneBoard() *memoryBoard {
	c := &memoryBoard{t: s.t, now: s.now + 1000, order: s.order, issues: maps.Clone(s.issues), log: maps.Clone(s.log)}
	for uid, list := range c.log {
		c.log[uid] = slices.Clip(list)
	}
	return c
}

// mergeIssue is an issue after the union of two clones' events, with its reports.
func mergeIssue(t *testing.T, a, b *memoryBoard, uid events.UID) (*issue.Issue, []issue.Report) {
	list := slices.Concat(a.log[uid], b.log[uid])
	events.Sort(list)
	is, err := issue.Fold(uid, list)
	if err != nil {
		t.Fatal(err)
	}
	return is, issue.ListReports(list, b.now)
}

func newBoardWithTask(t *testing.T) (*memoryBoard, events.UID) {
	s := newMemoryBoard(t)
	root := s.applyPlan("planner", &Plan{
		PlanSpec: events.PlanSpec{Slug: "p", Goal: "goal"},
		Tasks:    []PlanTask{{TaskSpec: events.TaskSpec{Name: "task", Type: events.Worker}, Goal: "goal"}},
	}, nil)
	return s, TaskUID(root, "task")
}

func (s *memoryBoard) claimTask(actor string, uid events.UID, accepted bool) {
	s.actAs(actor)(s.newPhases().Start(s.Get(uid), &events.Assigned{Owner: actor, Claimed: true, Accepted: accepted}, false))
}

func (s *memoryBoard) handOff(actor string, uid events.UID, status events.HandoffStatus) {
	s.actAs(actor)(s.newPhases().HandOff(s.Get(uid), Caller{Name: actor}, &events.HandedOff{Status: status, Text: "from " + actor}))
}

func TestHandoffOfOverruledClaimIsLate(t *testing.T) {
	a, uid := newBoardWithTask(t)
	b := a.cloneBoard()
	a.claimTask("agent-a", uid, false)
	b.claimTask("agent-b", uid, false)
	b.handOff("agent-b", uid, events.Success)
	is, reports := mergeIssue(t, a, b, uid)
	if w := is.Work; !is.Running(b.now) || w.Attempt.Actor != "agent-a" || w.Handoff != nil || w.Spent != 0 {
		t.Errorf("actual %+v with the attempt %+v", w, w.Attempt)
	}
	if len(reports) != 1 || !reports[0].Late || reports[0].Text != "from agent-b" {
		t.Errorf("actual %+v", reports)
	}
}

func TestOverruledAttemptIsNotCharged(t *testing.T) {
	a, uid := newBoardWithTask(t)
	b := a.cloneBoard()
	a.claimTask("agent-a", uid, false)
	b.claimTask("agent-b", uid, true)
	if is, reports := mergeIssue(t, a, b, uid); is.Work.Attempt.Actor != "agent-b" || is.Work.Spent != 0 || len(reports) != 0 {
		t.Errorf("actual %+v and %+v", is.Work, reports)
	}
}

func TestVerdictConcurrentWithNewerHandoffIsLate(t *testing.T) {
	a, uid := newBoardWithTask(t)
	a.claimTask("agent-a", uid, false)
	a.handOff("agent-a", uid, events.Success)
	b := a.cloneBoard()
	a.handOff("agent-a", uid, events.Success)
	b.actAs("reviewer")(b.newPhases().RecordVerdict(b.Get(uid), Caller{Name: "reviewer"}, &events.Judged{Result: events.Fail, Text: "no"}, false))
	if is, reports := mergeIssue(t, a, b, uid); !is.Work.Handoff.IsSuccessful() || is.Work.Spent != 1 || !reports[2].Late {
		t.Errorf("actual %+v and %+v", is.Work, reports)
	}
}

func TestConcurrentRetriesGrantOneAttempt(t *testing.T) {
	a, uid := newBoardWithTask(t)
	a.claimTask("agent-a", uid, false)
	a.handOff("agent-a", uid, events.Blocked)
	b := a.cloneBoard()
	for _, s := range []*memoryBoard{a, b} {
		s.actAs("person")(s.newPhases().Retry(s.Get(uid), ""))
	}
	if is, _ := mergeIssue(t, a, b, uid); is.Work.Granted != 1 || is.Work.Blocked {
		t.Errorf("actual %+v", is.Work)
	}
}

func TestCompletedClaimOutranksAbandonedClaim(t *testing.T) {
	for _, ended := range []bool{false, true} {
		a, uid := newBoardWithTask(t)
		b := a.cloneBoard()
		a.claimTask("agent-a", uid, false)
		if ended {
			a.actAs("agent-a")(a.newPhases().End(a.Get(uid), a.Get(uid).Work.Attempt.ID, false, "crashed"), nil)
		}
		b.now = b.now.Add(2 * DefaultLease)
		b.claimTask("agent-b", uid, false)
		b.handOff("agent-b", uid, events.Success)
		is, reports := mergeIssue(t, a, b, uid)
		if w := is.Work; !w.Handoff.IsSuccessful() || !w.Reported() || is.Owner != "" || reports[len(reports)-1].Late {
			t.Errorf("ended %v: actual %+v, owned by %q, with %+v", ended, w, is.Owner, reports)
		}
	}
}

func TestAcceptedClaimOutranksOfflineHandoff(t *testing.T) {
	a, uid := newBoardWithTask(t)
	b := a.cloneBoard()
	a.claimTask("agent-a", uid, true)
	b.now = b.now.Add(2 * DefaultLease)
	b.claimTask("agent-b", uid, false)
	b.handOff("agent-b", uid, events.Success)
	if is, _ := mergeIssue(t, a, b, uid); is.Work.Handoff != nil || is.Owner != "agent-a" {
		t.Errorf("actual %+v", is.Work)
	}
}

func TestConcurrentAttemptPreservesSuccess(t *testing.T) {
	a, uid := newBoardWithTask(t)
	b := a.cloneBoard()
	a.claimTask("agent-a", uid, false)
	a.handOff("agent-a", uid, events.Success)
	b.claimTask("agent-b", uid, false)
	if is, _ := mergeIssue(t, a, b, uid); is.Running(b.now) || !is.Work.Reported() {
		t.Errorf("actual %+v with the attempt %+v", is.Work, is.Work.Attempt)
	}
	b.handOff("agent-b", uid, events.Blocked)
	if is, reports := mergeIssue(t, a, b, uid); !is.Work.Handoff.IsSuccessful() || is.Work.Blocked || is.Work.Spent != 1 || !reports[1].Late {
		t.Errorf("actual %+v and %+v", is.Work, reports)
	}
}
