package issue

import (
	"slices"

	"github.com/git-kata/kata/internal/events"
)

// ReportKind is the kind of a Report.
type ReportKind string

// The kinds of report.
const (
	QuestionReport ReportKind = "question"
	AnswerReport   ReportKind = "answer"
	HandoffReport  ReportKind = "handoff"
	VerdictReport  ReportKind = "verdict"
	LostReport     ReportKind = "lost"
	RetryReport    ReportKind = "retry"
)

// Report is a message between the agents of an issue, with its full text.
type Report struct {
	Kind ReportKind
	// ID is the event's uid, or the attempt's if a lease expired.
	ID    events.UID
	Actor string
	At    events.Time
	// Attempt is the number of the attempt that it belongs to or follows.
	Attempt int
	// Status is a handoff's status or a verdict's result.
	Status string
	// About is the question that an answer is for, or the handoff that a verdict is on.
	About   events.UID
	Commit  string
	Outside []string
	// Check is set for a verdict that is the result of a launcher's check.
	Check *events.Check
	// Late marks a handoff or verdict whose subject is no longer current. It has no effect.
	Late bool
	// Expired marks an attempt that was lost because its lease expired at At.
	Expired bool
	Text    string
}

// Verdict reports whether r is a verdict, or a verifier's report of its own.
func (r Report) Verdict() bool {
	return slices.Contains([]events.Result{events.Pass, events.Fail, events.Inconclusive}, events.Result(r.Status))
}

// ReportTypes are the types of event that Reports needs.
func ReportTypes() (types []events.Type) {
	for _, p := range append(events.ListWorkPayloads(), &events.Created{}, &events.Closed{}, &events.Reopened{},
		&events.Assigned{}, &events.Unassigned{}, &events.Renewed{}, &events.Conflict{}) {
		types = append(types, p.Type())
	}
	return types
}

// ListReports lists an issue's reports, oldest first. The events must be all that it has of ReportTypes, in fold order.
func ListReports(list []events.Event, now events.Time) []Report {
	var reports []Report
	is, numbers := &Issue{}, map[events.UID]int{}
	for _, e := range list {
		if e.UID == is.Fold.Last {
			continue
		}
		before, lease := is.Work, is.Claim()
		is.Apply(e)
		if a := is.Work.Attempt; a != nil {
			numbers[a.ID] = a.Number
		}
		if losesAttempt(e, &before, is) {
			reports = append(reports, newLossReport(before.Attempt, lease, e))
		}
		if r := NewReport(e, &is.Work); r.Kind != "" {
			if p, named := e.Payload.(*events.HandedOff); named && numbers[p.Attempt] != 0 {
				r.Attempt = numbers[p.Attempt]
			}
			reports = append(reports, r)
		}
	}
	if w := &is.Work; is.IsOpen() && w.Attempt.IsActive() && !is.Running(now) && w.GetUnreportedOutcome() == events.Lost {
		reports = append(reports, newExpiryReport(w.Attempt, is.Claim()))
	}
	return reports
}

// losesAttempt reports whether e, which led from before to is, lost an attempt.
func losesAttempt(e events.Event, before *Work, is *Issue) bool {
	if !before.Attempt.IsActive() {
		return false
	}
	if a := is.Work.Attempt; a != nil && a.ID == before.Attempt.ID {
		return a.Outcome == events.Lost
	}
	return before.GetUnreportedOutcome() == events.Lost && slices.Contains(e.Replaces, before.Attempt.ID)
}

func newLossReport(a *Attempt, lease Claim, e events.Event) Report {
	if lease.Expired(e.At) {
		return newExpiryReport(a, lease)
	}
	r := Report{Kind: LostReport, ID: e.UID, Actor: a.Actor, At: e.At, Attempt: a.Number, Text: "the attempt ended without a handoff"}
	if p, ok := e.Payload.(*events.AttemptEnded); ok && p.Reason != "" {
		r.Text = p.Reason
	} else if e.Actor != a.Actor {
		r.Text = e.Actor + " took the claim away"
	}
	return r
}

func newExpiryReport(a *Attempt, lease Claim) Report {
	return Report{Kind: LostReport, ID: a.ID, Actor: a.Actor, At: lease.Expires, Attempt: a.Number, Expired: true, Text: "the lease ran out"}
}

// NewReport is an event as a report, given the state that it led to. Its Kind is empty if the event is none.
func NewReport(e events.Event, after *Work) Report {
	r := Report{ID: e.UID, Actor: e.Actor, At: e.At, Attempt: after.countAttempts()}
	switch p := e.Payload.(type) {
	case *events.Asked:
		r.Kind, r.Text = QuestionReport, p.Text
	case *events.Answered:
		r.Kind, r.About, r.Text = AnswerReport, p.Question, p.Text
	case *events.HandedOff:
		r.Kind, r.Status, r.Commit, r.Outside, r.Text = HandoffReport, string(p.Status), p.Commit, p.Outside, p.Text
		r.Late = after.Handoff == nil || after.Handoff.ID != e.UID
		if p.Verdict != "" {
			r.Status, r.About = string(p.Verdict), p.Judges
		}
	case *events.Judged:
		r.Kind, r.Status, r.About, r.Text = VerdictReport, string(p.Result), p.Handoff, p.Text
		r.Check, r.Late = p.Check, after.Handoff == nil || after.Handoff.ID != p.Handoff
	case *events.Retried:
		r.Kind, r.Text = RetryReport, p.Text
	}
	return r
}
