package workflow

import (
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

func TestAcceptanceNeedsEvidence(t *testing.T) {
	const check, failedCheck, agentPass, personPass = "check", "failed check", "agent's pass", "person's pass"
	for _, c := range []struct {
		requirements string
		cause        events.VerdictCause
		verdicts     []string
		expected     Phase
	}{
		{"", "", nil, Accepted},
		{"check", "", nil, HandedOff},
		{"check", "", []string{personPass}, HandedOff},
		{"check", "", []string{check}, Accepted},
		{"check", "", []string{failedCheck, personPass}, Ready},
		{"check review", "", []string{check, agentPass}, HandedOff},
		{"check review", "", []string{personPass, check}, Accepted},
		{"check", events.OutsidePaths, []string{check}, HandedOff},
		{"", events.OutsidePaths, []string{agentPass}, Accepted},
		{"", events.NoChange, nil, HandedOff},
	} {
		s := newMemoryBoard(t)
		s.applyPlan("planner", newSamplePlan(), nil)
		uid := s.getTask("b").UID
		s.claimTask("agent", uid, false)
		s.actAs("fleet")(Steps{}.addImpliedMetadata(s.Get(uid), map[string]events.Value{issue.RequireKey: events.Text(c.requirements)}))
		s.actAs("agent")(s.newPhases().HandOff(s.Get(uid), Caller{Name: "agent"}, &events.HandedOff{Status: events.Success, Commit: "abc", NeedsVerdict: c.cause}))
		for _, name := range c.verdicts {
			verdict := map[string]*events.Judged{
				check: {Result: events.Pass, Check: &events.Check{}}, failedCheck: {Result: events.Fail, Check: &events.Check{ExitCode: 1}},
				agentPass: {Result: events.Pass}, personPass: {Result: events.Pass},
			}[name]
			s.actAs(name)(s.newPhases().RecordVerdict(s.Get(uid), Caller{Name: name, IsLaunched: name != personPass}, verdict, false))
		}
		if actual := s.newPhases().Of(s.Get(uid)); actual.Phase != c.expected {
			t.Errorf("%+v: actual %+v", c, actual)
		}
	}
}

func TestAdoptionEndsWithReopenOrClaimWithoutLease(t *testing.T) {
	for name, c := range map[string]struct {
		payloads []events.Payload
		isTask   bool
	}{
		"a claim with a lease":     {[]events.Payload{&events.Assigned{Owner: "agent", Claimed: true, Expires: 2e12}}, true},
		"a claim without a lease":  {[]events.Payload{&events.Assigned{Owner: "reviewer", Claimed: true}}, false},
		"an assignment for review": {[]events.Payload{&events.HandedOff{Status: events.Success}, &events.Assigned{Owner: "reviewer"}}, true},
		"a reopen":                 {[]events.Payload{&events.HandedOff{Status: events.Success}, &events.Closed{Reason: events.Done}, &events.Reopened{}}, false},
	} {
		s, uid := newMemoryBoard(t), events.DeriveUID("ordinary")
		s.actAs("author")(Steps{{uid, &events.Created{Title: "ordinary"}}, {uid, &events.TaskUpdated{Task: *NewAdoptedSpec(&issue.Issue{UID: uid}, 0)}}}, nil)
		for _, payload := range c.payloads {
			s.actAs("agent")(Steps{{uid, payload}}, nil)
		}
		if is := s.Get(uid); is.IsTask() != c.isTask || !c.isTask && is.Work.Handoff != nil {
			t.Errorf("%s: actual %+v", name, is.Work)
		}
	}
}
