package api

import (
	"encoding/json"

	"github.com/git-kata/kata/internal/brief"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Work is the part of an issue's JSON form that coordinates agents. It is empty for an ordinary issue.
type Work struct {
	Phase       workflow.Phase `json:"phase,omitempty"`
	PhaseReason string         `json:"phase_reason,omitempty"`
	Task        *taskJSON      `json:"task,omitempty"`
	Plan        *planJSON      `json:"plan,omitempty"`
	Attempt     *attemptJSON   `json:"attempt,omitempty"`
	Handoff     *handoffJSON   `json:"handoff,omitempty"`
	Question    *questionJSON  `json:"question,omitempty"`
	Hold        string         `json:"hold,omitempty"`
}

type taskJSON struct {
	events.TaskSpec
	Spent   int             `json:"attempts_spent"`
	Allowed int             `json:"attempts_allowed"`
	Other   json.RawMessage `json:"kept,omitempty"`
}

type planJSON struct {
	events.PlanSpec
	Cycles int             `json:"cycles"`
	Other  json.RawMessage `json:"kept,omitempty"`
}

type attemptJSON struct {
	UID     events.UID     `json:"uid"`
	Number  int            `json:"number"`
	Actor   string         `json:"actor"`
	Outcome events.Outcome `json:"outcome,omitempty"`
}

type handoffJSON struct {
	UID     events.UID           `json:"uid"`
	Actor   string               `json:"actor"`
	Status  events.HandoffStatus `json:"status"`
	Commit  string               `json:"commit,omitempty"`
	Verdict events.Result        `json:"verdict,omitempty"`
	Failed  bool                 `json:"failed,omitempty"`
	Check   *events.Check        `json:"check,omitempty"`
	// NeedsReview means that it waits for a person's verdict.
	NeedsReview bool `json:"needs_review,omitempty"`
}

type questionJSON struct {
	UID     events.UID `json:"uid"`
	Actor   string     `json:"actor"`
	To      string     `json:"to"`
	Excerpt string     `json:"excerpt"`
}

func newWork(it storage.Item) (out Work) {
	w := &it.Work
	if out.Phase, out.PhaseReason = it.Phase, it.Reason; !w.Coordinated() {
		return out
	}
	if out.Hold = w.Hold; w.Task != nil {
		out.Task = &taskJSON{*w.Task, it.Spent, it.Allowed, keptJSON(w.Task.PreservedFields)}
		out.Task.Model, out.Task.StartingRef = it.Model, it.StartingRef
	}
	if w.Plan != nil {
		out.Plan = &planJSON{*w.Plan, w.Cycles, keptJSON(w.Plan.PreservedFields)}
	}
	if a := w.Attempt; a != nil {
		out.Attempt = &attemptJSON{a.ID, a.Number, a.Actor, a.Outcome}
	}
	if h := w.Handoff; h != nil {
		out.Handoff = &handoffJSON{h.ID, h.Actor, h.Status, h.Commit, h.Verdict, h.Failed, h.Check, it.NeedsReview}
	}
	if q := w.Question; w.Asking() {
		out.Question = &questionJSON{q.ID, q.Actor, q.To, q.Excerpt}
	}
	return out
}

// keptJSON is nil for text that is not JSON, as another clone may have written.
func keptJSON(text string) json.RawMessage {
	if text == "" || !json.Valid([]byte(text)) {
		return nil
	}
	return json.RawMessage(text)
}

// Report is the JSON form of a question, an answer, a handoff, a verdict, a lost attempt or a retry.
type Report struct {
	Kind      issue.ReportKind `json:"kind"`
	UID       events.UID       `json:"uid"`
	Actor     string           `json:"actor"`
	Attempt   int              `json:"attempt_number,omitempty"`
	Status    string           `json:"status,omitempty"`
	About     events.UID       `json:"about,omitempty"`
	Commit    string           `json:"commit,omitempty"`
	Outside   []string         `json:"outside_paths,omitempty"`
	Check     *events.Check    `json:"check,omitempty"`
	Late      bool             `json:"late,omitempty"`
	Text      string           `json:"text"`
	CreatedAt events.Time      `json:"created_at"`

	// Heading is the first line of the report in human text.
	Heading string `json:"-"`
}

// NewReport makes the JSON form of a report.
func NewReport(r issue.Report) Report {
	return Report{r.Kind, r.ID, r.Actor, r.Attempt, r.Status, r.About, r.Commit, r.Outside, r.Check, r.Late, r.Text, r.At, brief.DescribeReport(r)}
}
