package issue

import (
	"slices"

	"github.com/git-kata/kata/internal/events"
)

// Work is the state that coordinates agents. The text of reports stays in their events.
type Work struct {
	// Task is set on an issue that a plan made, and Plan on the parent of such issues.
	Task   *events.TaskSpec `yaml:"task,omitempty"`
	Plan   *events.PlanSpec `yaml:"plan,omitempty"`
	Cycles int              `yaml:"cycles,omitempty"`
	// Attempt is the latest, and Earlier has the last one of a few other actors.
	Attempt *Attempt  `yaml:"attempt,omitempty"`
	Earlier []Attempt `yaml:"earlier,omitempty"`
	// Base is the commit at which the first attempt was claimed, if the task has path restrictions.
	Base string `yaml:"base,omitempty"`
	// Spent counts a task's attempts against its limit, which Granted raises.
	Spent   int `yaml:"spent,omitempty"`
	Granted int `yaml:"granted,omitempty"`
	// Blocked holds from a blocked handoff until a retry.
	Blocked  bool      `yaml:"blocked,omitempty"`
	Handoff  *Handoff  `yaml:"handoff,omitempty"`
	Question *Question `yaml:"question,omitempty"`
	// Queued are earlier questions, until their answers are read. One that is unanswered met Question in a merge.
	Queued []Question `yaml:"queued,omitempty"`
	// Reports counts the questions, answers, handoffs, verdicts and retries.
	Reports int `yaml:"reports,omitempty"`
	// Hold is the reason why neither this issue nor its descendants may be claimed.
	Hold string `yaml:"hold,omitempty"`
}

// Attempt is the work done under one claim. Its ID is the claim's uid.
type Attempt struct {
	ID     events.UID `yaml:"id"`
	Number int        `yaml:"number"`
	Actor  string     `yaml:"actor"`
	// LeaseMS is how long the lease was last set to run.
	LeaseMS int64 `yaml:"lease_ms,omitempty"`
	// Judges is the handoff that a verifier was started on.
	Judges events.UID `yaml:"judges,omitempty"`
	// Outcome is empty until an event ends the attempt. A lease expires without an event.
	Outcome events.Outcome `yaml:"outcome,omitempty"`
	// Asked holds from a question until its answer is read, and Planned once tasks were added beneath.
	Asked   bool `yaml:"asked,omitempty"`
	Planned bool `yaml:"planned,omitempty"`
	// Displaced means that another actor ended the claim.
	Displaced bool `yaml:"displaced,omitempty"`
}

// Handoff is the latest effective report, with the results of its verdicts.
type Handoff struct {
	ID      events.UID           `yaml:"id"`
	Actor   string               `yaml:"actor"`
	Status  events.HandoffStatus `yaml:"status"`
	Commit  string               `yaml:"commit,omitempty"`
	Verdict events.Result        `yaml:"verdict,omitempty"`
	// After is the number of the latest attempt at the time.
	After  int  `yaml:"after,omitempty"`
	Judged bool `yaml:"judged,omitempty"`
	Failed bool `yaml:"failed,omitempty"`
	// PassedBy lists verifier tasks.
	PassedBy []events.UID `yaml:"passed_by,omitempty"`
	// Check is the result of a launcher's check, once it has run.
	Check *events.Check `yaml:"check,omitempty"`
	// NeedsVerdict holds until a verdict other than a check passes the handoff. Approved means that a person's has.
	NeedsVerdict events.VerdictCause `yaml:"needs_verdict,omitempty"`
	Approved     bool                `yaml:"approved,omitempty"`
}

// Terms of the issues that coordinate agents.
const (
	// TaskTerm finds the open tasks, and AttemptTerm those whose attempt no event has ended.
	TaskTerm    Term = "is:task"
	AttemptTerm Term = "is:attempted"
	// DeliveredTerm finds the open tasks that cannot be ready, whatever becomes of other issues.
	DeliveredTerm Term = "is:delivered"
	// PlanTerm finds the issues that a plan was applied to.
	PlanTerm Term = "is:plan"
	// HeldTerm finds the open issues on hold, and QuestionTerm those with an open question.
	HeldTerm     Term = "is:held"
	QuestionTerm Term = "is:asking"
	// SetbackTerm finds the open tasks whose last attempt ended without a successful handoff.
	SetbackTerm Term = "is:set-back"
)

// VerifiesTerm finds a task's verifiers.
func VerifiesTerm(target events.UID) Term { return "verifies:" + Term(target) }

func (is *Issue) addWorkTerms(add func(bool, Term)) {
	w, open := &is.Work, is.IsOpen()
	add(open && w.Task != nil, TaskTerm)
	add(open && w.Task != nil && w.Attempt.IsActive(), AttemptTerm)
	add(open && w.Task != nil && w.Attempt != nil && !w.Attempt.IsActive() && !w.Handoff.IsSuccessful(), SetbackTerm)
	add(open && w.Task != nil && w.Target() == "" && w.Handoff.IsSuccessful(), DeliveredTerm)
	add(w.Plan != nil, PlanTerm)
	add(open && w.Hold != "", HeldTerm)
	add(open && w.Asking(), QuestionTerm)
	if target := w.Target(); target != "" {
		add(true, VerifiesTerm(target))
	}
}

// IsTask reports whether a plan created the issue or a launcher adopted it.
func (is *Issue) IsTask() bool { return is.Work.Task != nil }

// Name is the issue in a message: its short id, with its name if it is a task.
func (is *Issue) Name() string {
	if is.IsTask() && !is.IsAdopted() {
		return is.ShortID + " (" + is.Work.Task.Name + ")"
	}
	return is.ShortID
}

// Running reports whether an attempt is under way, and within its lease.
func (is *Issue) Running(now events.Time) bool {
	return is.Work.Attempt.IsActive() && is.IsOpen() && !is.Claim().Expired(now)
}

// IsActive reports whether there is an attempt that no event has ended.
func (a *Attempt) IsActive() bool { return a != nil && a.Outcome == "" }

// IsSuccessful reports whether there is a handoff of success that no verdict has failed.
func (h *Handoff) IsSuccessful() bool { return h != nil && h.Status == events.Success && !h.Failed }

// Target is the task that a verifier judges, and empty for any other issue.
func (w *Work) Target() events.UID {
	if w.Task == nil {
		return ""
	}
	return w.Task.Target
}

// Judges is the handoff that a verifier's latest attempt was started on.
func (w *Work) Judges() events.UID {
	if w.Attempt == nil {
		return ""
	}
	return w.Attempt.Judges
}

// Reported reports whether a handoff or a verdict has come since the latest claim.
func (w *Work) Reported() bool { return w.Handoff != nil && w.Handoff.After == w.countAttempts() }

// Concluded reports whether the agent has produced its result: a handoff, a verdict or a plan.
func (w *Work) Concluded() bool { return w.Reported() || w.Attempt != nil && w.Attempt.Planned }

// Lost reports whether an event lost the latest attempt, and no handoff has come since.
func (w *Work) Lost() bool {
	return w.Attempt != nil && w.Attempt.Outcome == events.Lost && !w.Reported()
}

// Coordinated reports whether the issue has any part in a plan, a report or a hold.
func (w *Work) Coordinated() bool {
	return w.Task != nil || w.Plan != nil || w.Handoff != nil || w.Question != nil || w.Hold != ""
}

// HasReports is false only where the issue's events are sure to hold no report.
func (w *Work) HasReports() bool { return w.Attempt != nil || w.Reports > 0 }

func (w *Work) countAttempts() int {
	if w.Attempt == nil {
		return 0
	}
	return w.Attempt.Number
}

// GetUnreportedOutcome is the outcome of the latest attempt if it ends now, without a handoff.
func (w *Work) GetUnreportedOutcome() events.Outcome {
	if w.Asking() || w.Attempt != nil && (w.Attempt.Asked || w.Attempt.Planned) {
		return events.Suspended
	}
	return events.Lost
}

// FindAttempt returns the actor's last attempt, if it is among those retained.
func (w *Work) FindAttempt(actor string) *Attempt {
	if w.Attempt != nil && w.Attempt.Actor == actor {
		return w.Attempt
	}
	if i := slices.IndexFunc(w.Earlier, func(a Attempt) bool { return a.Actor == actor }); i >= 0 {
		return &w.Earlier[i]
	}
	return nil
}
