package events

import "strconv"

// ListWorkPayloads are the types that coordinate agents.
func ListWorkPayloads() []Payload {
	return []Payload{
		&PlanApplied{}, &TaskUpdated{}, &Asked{}, &Answered{}, &AnswerRead{},
		&HandedOff{}, &Judged{}, &AttemptEnded{}, &Retried{}, &Held{}, &HoldCleared{}, &UsageRecorded{},
	}
}

// PlanApplied gives an issue the plan that its children are the tasks of.
type PlanApplied struct {
	// Cycle counts the times that tasks were added, and Added how many this time.
	Cycle int      `yaml:"cycle"`
	Added int      `yaml:"added,omitempty"`
	Plan  PlanSpec `yaml:"plan"`
}

// Type implements Payload.
func (*PlanApplied) Type() Type { return "issue.plan_applied" }

// Summary implements Payload.
func (p *PlanApplied) Summary() string {
	if p.Added == 0 {
		return "update the plan " + p.Plan.Slug
	}
	return "apply cycle " + strconv.Itoa(p.Cycle) + " of the plan " + p.Plan.Slug
}

// TaskUpdated replaces what a plan says of a task.
type TaskUpdated struct {
	Task TaskSpec `yaml:"task"`
}

// Type implements Payload.
func (*TaskUpdated) Type() Type { return "issue.task_updated" }

// Summary implements Payload.
func (p *TaskUpdated) Summary() string {
	if p.Task.Adopted {
		return "adopt as a task"
	}
	return "update the task " + p.Task.Name
}

// Asked opens a question, which the event's uid names.
type Asked struct {
	To string `yaml:"to"`
	// Raised is the metadata written with the question, which its answer reverts.
	Raised map[string]Change `yaml:"raised,omitempty"`
	Text   string            `yaml:"text"`
}

// Type implements Payload.
func (*Asked) Type() Type { return "issue.asked" }

// Summary implements Payload.
func (p *Asked) Summary() string { return "ask " + p.To + ": " + p.Text }

// Answered answers a question.
type Answered struct {
	Question UID    `yaml:"question"`
	Text     string `yaml:"text"`
}

// Type implements Payload.
func (*Answered) Type() Type { return "issue.answered" }

// Summary implements Payload.
func (p *Answered) Summary() string { return "answer: " + p.Text }

// AnswerRead records that the asker received the answer, so the same text is now a new question.
type AnswerRead struct {
	Question UID `yaml:"question"`
}

// Type implements Payload.
func (*AnswerRead) Type() Type { return "issue.answer_read" }

// Summary implements Payload.
func (*AnswerRead) Summary() string { return "read the answer" }

// HandoffStatus is the result that an attempt reports.
type HandoffStatus string

// The statuses of a handoff.
const (
	Success HandoffStatus = "success"
	Partial HandoffStatus = "partial"
	Blocked HandoffStatus = "blocked"
)

// VerdictCause is why a successful handoff needs a verdict.
type VerdictCause string

// The causes.
const (
	OutsidePaths VerdictCause = "outside_paths"
	NoChange     VerdictCause = "no_change"
)

// HandedOff ends an attempt with a report, which the event's uid names.
type HandedOff struct {
	// Attempt is empty for work that was done without a claim.
	Attempt UID           `yaml:"attempt,omitempty"`
	Status  HandoffStatus `yaml:"status"`
	// Late marks a report that was known to have no effect when it was written.
	Late   bool   `yaml:"late,omitempty"`
	Commit string `yaml:"commit,omitempty"`
	// Outside lists files that the commits change and the task's paths do not allow.
	Outside []string `yaml:"outside,omitempty"`
	// NeedsVerdict, if set, is why the handoff is accepted only after a passing verdict.
	NeedsVerdict VerdictCause `yaml:"needs_verdict,omitempty"`
	// Verdict and the handoff that it Judges are set where this is a verifier's report of its own task.
	Verdict Result `yaml:"verdict,omitempty"`
	Judges  UID    `yaml:"judges,omitempty"`
	Text    string `yaml:"text"`
}

// Type implements Payload.
func (*HandedOff) Type() Type { return "issue.handed_off" }

// Summary implements Payload.
func (p *HandedOff) Summary() string { return "hand off as " + string(p.Status) + ": " + p.Text }

// Result is the result of a verdict.
type Result string

// The results.
const (
	Pass         Result = "pass"
	Fail         Result = "fail"
	Inconclusive Result = "inconclusive"
)

// Judged is a verdict on one handoff.
type Judged struct {
	Handoff UID    `yaml:"handoff"`
	Result  Result `yaml:"result"`
	// Verifier is the task that gave the verdict, if one did.
	Verifier UID `yaml:"verifier,omitempty"`
	// Check is set if the verdict is the result of a launcher's check.
	Check *Check `yaml:"check,omitempty"`
	// Approval marks a pass by an actor that no launcher started, which is a person's as far as kata can tell.
	Approval bool   `yaml:"approval,omitempty"`
	Text     string `yaml:"text"`
}

// Check is one run of a launcher's check. The command is not stored, since it may hold a secret.
type Check struct {
	Commit string `yaml:"commit" json:"commit"`
	// ExitCode is 0 if the check passed, and -1 if it did not exit by itself.
	ExitCode   int   `yaml:"exit_code" json:"exit_code"`
	DurationMS int64 `yaml:"duration_ms" json:"duration_ms"`
}

// Type implements Payload.
func (*Judged) Type() Type { return "issue.judged" }

// Summary implements Payload.
func (p *Judged) Summary() string { return "verdict " + string(p.Result) + ": " + p.Text }

// Outcome is how an attempt ended.
type Outcome string

// The outcomes. Only the first two count against the attempt limit.
const (
	Reported  Outcome = "reported"
	Lost      Outcome = "lost"
	Suspended Outcome = "suspended"
	Released  Outcome = "released"
)

// AttemptEnded ends an attempt that made no handoff.
type AttemptEnded struct {
	Attempt UID     `yaml:"attempt"`
	Outcome Outcome `yaml:"outcome"`
	Reason  string  `yaml:"reason,omitempty"`
	// Refund reverses the charge for an attempt that an earlier event marked lost.
	Refund bool `yaml:"refund,omitempty"`
}

// Type implements Payload.
func (*AttemptEnded) Type() Type { return "issue.attempt_ended" }

// Summary implements Payload.
func (p *AttemptEnded) Summary() string { return "end the attempt as " + string(p.Outcome) }

// Retried grants attempts beyond the plan's limit, and lifts a block.
type Retried struct {
	// Granted is the total so far, so that the same retry in two clones grants one.
	Granted int    `yaml:"granted"`
	Text    string `yaml:"text,omitempty"`
}

// Type implements Payload.
func (*Retried) Type() Type { return "issue.retried" }

// Summary implements Payload.
func (*Retried) Summary() string { return "grant another attempt" }

// Held prevents new claims of an issue and of its descendants.
type Held struct {
	Reason string `yaml:"reason"`
}

// Type implements Payload.
func (*Held) Type() Type { return "issue.held" }

// Summary implements Payload.
func (p *Held) Summary() string { return "hold: " + p.Reason }

// HoldCleared undoes Held.
type HoldCleared struct{}

// Type implements Payload.
func (*HoldCleared) Type() Type { return "issue.hold_cleared" }

// Summary implements Payload.
func (*HoldCleared) Summary() string { return "clear the hold" }
