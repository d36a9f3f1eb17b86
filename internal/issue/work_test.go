package issue

import (
	"fmt"
	"slices"
	"testing"

	"github.com/git-kata/kata/internal/events"
)

// newClaimedTask returns a task that "agent" has claimed for one minute, and the attempt's uid.
func newClaimedTask() (*history, events.UID) {
	h := newHistory(&events.Created{Title: "t", Task: &events.TaskSpec{Name: "t", Type: events.Worker}})
	return h, h.appendEvents("agent", &events.Assigned{Owner: "agent", Claimed: true, Expires: h.now + 60_000})
}

func TestAttemptRules(t *testing.T) {
	handOff := func(h *history, attempt events.UID, status events.HandoffStatus) events.UID {
		return h.appendEvents("agent", &events.HandedOff{Attempt: attempt, Status: status})
	}
	for _, c := range []struct {
		rule    string
		act     func(h *history, attempt events.UID)
		spent   int
		reports string
		term    Term
	}{
		{"a success is charged", func(h *history, attempt events.UID) { handOff(h, attempt, events.Success) },
			1, "[handoff]", DeliveredTerm},
		{"a failed verdict revokes the success", func(h *history, attempt events.UID) {
			h.appendEvents("reviewer", &events.Judged{Handoff: handOff(h, attempt, events.Success), Result: events.Fail})
		}, 1, "[handoff verdict]", SetbackTerm},
		{"a handoff of another attempt has no effect", func(h *history, _ events.UID) { handOff(h, secondUID, events.Success) },
			0, "[handoff]", AttemptTerm},
		{"a partial handoff during a question is not charged", func(h *history, attempt events.UID) {
			h.appendEvents("agent", &events.Asked{Text: "q"})
			handOff(h, attempt, events.Partial)
		}, 0, "[question handoff]", QuestionTerm},
		{"a lost attempt is charged", func(h *history, attempt events.UID) {
			h.appendEvents("agent", &events.AttemptEnded{Attempt: attempt, Outcome: events.Lost, Reason: "crash"})
		}, 1, "[lost]", SetbackTerm},
		{"a refund reverses the charge", func(h *history, attempt events.UID) {
			h.appendEvents("agent", &events.AttemptEnded{Attempt: attempt, Outcome: events.Lost}, &events.AttemptEnded{Refund: true}, &events.Retried{Granted: 1})
		}, 0, "[lost retry]", SetbackTerm},
		{"a takeover loses the attempt", func(h *history, _ events.UID) { h.appendEvents("other", &events.Assigned{Owner: "other"}) },
			1, "[lost]", OwnerTerm("other")},
		{"an expired lease is reported without an event", func(h *history, _ events.UID) { h.now += 60_000 },
			0, "[lost]", LeasedTerm},
		{"a renewal extends the lease", func(h *history, attempt events.UID) {
			h.appendEvents("agent", &events.Renewed{Claim: attempt, Expires: h.now + 120_000})
			h.now += 60_000
		}, 0, "[]", AttemptTerm},
		{"an attempt that added tasks is suspended", func(h *history, _ events.UID) {
			h.appendEvents("agent", &events.PlanApplied{Cycle: 1, Added: 1}, &events.Unassigned{})
		}, 0, "[]", PlanTerm},
		{"a hold does not end the attempt", func(h *history, _ events.UID) { h.appendEvents("person", &events.Held{Reason: "r"}) },
			0, "[]", HeldTerm},
	} {
		h, attempt := newClaimedTask()
		c.act(h, attempt)
		var kinds []ReportKind
		for _, report := range ListReports(h.log, h.now) {
			kinds = append(kinds, report.Kind)
		}
		if h.Work.Spent != c.spent || fmt.Sprint(kinds) != c.reports || !slices.Contains(h.Terms(), c.term) {
			t.Errorf("%s: actual %d, %v, %v; expected %d, %s, %s", c.rule, h.Work.Spent, kinds, h.Terms(), c.spent, c.reports, c.term)
		}
	}
}

func TestDisplacedAttemptIsRetained(t *testing.T) {
	h, attempt := newClaimedTask()
	h.appendEvents("other", &events.Assigned{Owner: "other"})
	if earlier := h.Work.FindAttempt("agent"); earlier.ID != attempt || !earlier.Displaced || h.Work.FindAttempt("other").Number != 2 {
		t.Errorf("actual %+v", h.Work)
	}
}

func TestConcurrentQuestionsAreQueued(t *testing.T) {
	h, _ := newClaimedTask()
	other := h.forkHistory()
	first := h.appendEvents("agent", &events.Asked{Text: "first"})
	second := other.appendEvents("other", &events.Asked{Text: "second"})
	h.mergeHistory(t, other)
	if w := &h.Work; w.Question.ID != second || w.NextQuestion().ID != first || w.FindQuestion("agent", " first ").ID != first {
		t.Fatalf("after the merge: actual %+v", w)
	}
	h.appendEvents("person", &events.Answered{Question: second})
	if w := &h.Work; w.Question.ID != first || w.Awaits(second) || !w.Unread(second) || w.FindQuestion("agent", "second") != nil {
		t.Fatalf("after the answer: actual %+v", w)
	}
	if h.appendEvents("other", &events.AnswerRead{Question: second}); h.Work.Unread(second) || !h.Work.Asking() {
		t.Fatalf("after reading the answer: actual %+v", h.Work)
	}
}
