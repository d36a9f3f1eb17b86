package output

import (
	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/wait"
)

// Wait is the result of wait. Its text is that of its hits, which are printed as they come.
type Wait struct {
	Results   []Hit    `json:"results"`
	TimedOut  bool     `json:"timed_out"`
	Pending   []string `json:"pending"`
	Abandoned []Hit    `json:"abandoned,omitempty"`
	Cursor    string   `json:"cursor,omitempty"`
}

// NewWait makes the result of wait.
func NewWait(w wait.Result) *Wait {
	return &Wait{api.MapSlice(w.Hits, NewHit), w.TimedOut, api.NonNil(w.Pending), api.MapSlice(w.Abandoned, NewHit), w.Cursor}
}

// Agent implements Result.
func (w *Wait) Agent(t *Text) { t.Named("Cursor", w.Cursor) }

// Human implements Result.
func (w *Wait) Human(t *Text) {
	if w.Cursor != "" {
		t.Line(Faint.Of("cursor: " + w.Cursor))
	}
}

// Hit is how one ref's wait ended.
type Hit struct {
	Ref       string         `json:"ref"`
	Reason    wait.Condition `json:"reason"`
	Attention string         `json:"attention,omitempty"`
	Message   string         `json:"attention_msg,omitempty"`
	WaitedMS  int64          `json:"waited_ms"`
	Error     string         `json:"error,omitempty"`
	// The rest comes with a cursor: the issue, and the question or report itself.
	Issue  *api.Issue  `json:"issue,omitempty"`
	Report *api.Report `json:"report,omitempty"`
}

// NewHit makes the result for one ref.
func NewHit(h wait.Hit) Hit {
	out := Hit{Ref: h.Ref, Reason: h.Reason, Attention: h.Attention, Message: h.Message, WaitedMS: h.Waited.Milliseconds()}
	if h.Item.Issue != nil {
		out.Issue = new(api.NewIssue(h.Item))
	}
	if h.Report != nil {
		out.Report = new(api.NewReport(*h.Report))
	}
	if h.Err != nil {
		out.Reason, out.Error = "error", h.Err.Error()
	}
	return out
}

// Agent implements Result.
func (h Hit) Agent(t *Text) {
	if h.Error != "" {
		t.Fields("OK wait", Word(h.Ref), KV("reason", "abandoned"), KV("message", h.Error))
		return
	}
	t.Fields("OK wait", Word(h.Ref), KV("reason", string(h.Reason)), Opt("attention", h.Attention), Opt("message", h.Message))
	if h.Report != nil {
		writeAgentReport(t, *h.Report, h.Report.Text)
	}
}

// Human implements Result.
func (h Hit) Human(t *Text) {
	ref := Cyan.Of(h.Ref)
	switch {
	case h.Error != "":
		t.Line(ref, Red.Of("error:"), Plain.Of(h.Error))
	case h.Message != "":
		t.Line(ref, Plain.Of("attention:"), Yellow.Of(h.Attention), Plain.Of("— "+h.Message))
	case h.Attention != "":
		t.Line(ref, Plain.Of("attention:"), Yellow.Of(h.Attention))
	default:
		t.Line(ref, Green.Of(string(h.Reason)))
	}
	if h.Report != nil {
		writeHumanReport(t, *h.Report, h.Report.Text)
	}
}
