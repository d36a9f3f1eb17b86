package output

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/storage"
)

// addAttempt adds to the result of a claim the attempt that it started or renewed.
func (m *Mutation) addAttempt() {
	a := m.item.Work.Attempt
	if a == nil {
		return
	}
	m.Attempt, m.AttemptNumber = a.ID, a.Number
	if extras := m.extras; m.item.IsTask() {
		m.outcome += ", attempt " + strconv.Itoa(a.Number)
		m.extras = func(t *Text) {
			extras(t)
			t.Named("Attempt", string(a.ID))
			t.Linef("Brief: kata brief %s", m.item.ShortID)
		}
	}
}

// NewClaimNext makes the result of claim --next.
func NewClaimNext(c ops.Claimed) Result {
	if c.Issue == nil {
		return &nothingClaimed{Events: []api.Event{}}
	}
	return NewClaim(c)
}

type nothingClaimed struct {
	Issue   *api.Issue  `json:"issue"`
	Event   *api.Event  `json:"event"`
	Events  []api.Event `json:"events"`
	Changed bool        `json:"changed"`
}

// Agent implements Result.
func (*nothingClaimed) Agent(t *Text) { t.Fields("OK claim", Bool("found", false)) }

// Human implements Result.
func (*nothingClaimed) Human(t *Text) { t.Notef("no issue is ready to be claimed") }

// Reported is the result of a write that makes a report.
type Reported struct {
	*Mutation
	Report api.Report `json:"report"`

	warnings []string
}

// NewHandoff makes the result of handoff.
func NewHandoff(r ops.Reported) *Reported {
	out := newReported("handoff", "handed off as "+r.Report.Status, r)
	if r.Report.Late {
		out.warnings = append(out.warnings, "your attempt on "+r.ShortID+" is over, so the report is kept but decides nothing")
	}
	if files := r.Report.Outside; len(files) > 0 {
		out.warnings = append(out.warnings, fmt.Sprintf("the commits change files outside the task's paths, and the handoff says so: %q", files))
	}
	return out
}

// NewVerdict makes the result of verdict.
func NewVerdict(r ops.Reported) *Reported {
	out := newReported("verdict", "verdict "+r.Report.Status, r)
	if r.Report.Late {
		out.warnings = append(out.warnings, r.ShortID+" has a newer handoff than the one judged, so the verdict is kept but decides nothing")
	}
	return out
}

func newReported(verb, outcome string, r ops.Reported) *Reported {
	return &Reported{Mutation: NewMutation(verb, outcome, r.Outcome), Report: api.NewReport(r.Report)}
}

// Agent implements Result.
func (r *Reported) Agent(t *Text) {
	r.Mutation.Agent(t)
	for _, w := range r.warnings {
		t.Linef("Warning: %s", w)
	}
}

// Human implements Result.
func (r *Reported) Human(t *Text) {
	r.Mutation.Human(t)
	for _, w := range r.warnings {
		t.Notef("%s", w)
	}
}

// Asked is the result of ask.
type Asked struct {
	*Mutation
	Question events.UID `json:"question"`
	To       string     `json:"to"`
	// Answer is the text, and Report the full record.
	Answer *string     `json:"answer,omitempty"`
	Report *api.Report `json:"report,omitempty"`
}

// NewAsk makes the result of ask.
func NewAsk(a ops.Asked) *Asked {
	out := &Asked{Mutation: NewMutation("ask", "asked "+a.To, a.Outcome), Question: a.Question, To: a.To}
	if a.Answer != nil {
		out.Answer, out.Report = &a.Answer.Text, new(api.NewReport(*a.Answer))
	}
	out.extras = func(t *Text) {
		if t.Named("To", a.To); out.Report != nil {
			t.Fields("Answer:")
			writeAgentReport(t, *out.Report, out.Report.Text)
		}
	}
	return out
}

// Human implements Result. An answer is printed alone, for a script to capture.
func (a *Asked) Human(t *Text) {
	if a.Answer == nil {
		a.Mutation.Human(t)
		return
	}
	t.Block("", *a.Answer)
}

// NewAnswer makes the result of answer.
func NewAnswer(o storage.Outcome) *Mutation { return NewMutation("answer", "answered", o) }

// NewRetry makes the result of retry.
func NewRetry(o storage.Outcome) *Mutation {
	return NewMutation("retry", "has "+present.FormatCount(o.Allowed-o.Spent, "attempt")+" left", o)
}

// NewHold makes the result of hold, and of hold --clear.
func NewHold(o storage.Outcome) *Mutation {
	m := NewMutation("hold", "on hold", o)
	if o.Work.Hold == "" {
		m.outcome = "no longer on hold"
	}
	m.extras = func(t *Text) { t.Named("Hold", cmp.Or(o.Work.Hold, "cleared")) }
	return m
}

// writeAgentReport writes r with text, which may be a truncated copy of r.Text.
func writeAgentReport(t *Text, r api.Report, text string) {
	t.Row(KV("kind", string(r.Kind)), KV("actor", r.Actor), Opt("status", r.Status), Opt("commit", r.Commit), Flag("late", r.Late))
	t.Fence(text)
	for _, file := range r.Outside {
		t.Named("Outside-Paths", file)
	}
}

func writeHumanReport(t *Text, r api.Report, text string) {
	t.Line(Plain.Of(" "), Cyan.Of(r.Heading), Faint.Of(present.FormatAge(r.CreatedAt, t.now)))
	t.Block("    ", text)
	for _, file := range r.Outside {
		t.Line(Plain.Of("   "), Yellow.Of("outside its paths:"), Plain.Of(file))
	}
}
