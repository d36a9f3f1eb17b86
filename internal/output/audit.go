package output

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/view"
)

// Audit is the result of audit closes.
type Audit struct {
	Rows []auditRow `json:"rows"`

	// limit is the maximum row count of text output; 0 is unlimited.
	limit int
}

type auditRow struct {
	Time      events.Time   `json:"time"`
	Actor     string        `json:"actor"`
	Issue     string        `json:"issue"`
	Parent    string        `json:"parent,omitempty"`
	ParentUID events.UID    `json:"parent_uid,omitempty"`
	Reason    events.Reason `json:"reason"`
	Evidence  []string      `json:"evidence_types,omitempty"`
	Flags     []string      `json:"flags,omitempty"`
	Message   string        `json:"message,omitempty"`
	EventUID  events.UID    `json:"event_uid"`
}

// NewAudit makes the result of a list of closes.
func NewAudit(closes []*view.Activity, limit int) *Audit {
	return &Audit{limit: limit, Rows: api.MapSlice(closes, func(a *view.Activity) auditRow {
		p := a.Payload.(*events.Closed)
		row := auditRow{
			Time: a.At, Actor: a.Actor, Issue: a.ShortID, Parent: a.Parent, ParentUID: p.Parent, Reason: p.Reason, Message: p.Message, EventUID: a.UID,
			Evidence: slices.Compact(api.MapSlice(p.Evidence, func(e events.Evidence) string { return string(e.Type) })),
		}
		if len(p.Evidence) == 0 {
			row.Flags = []string{"no-evidence"}
		} else if slices.ContainsFunc(p.Evidence, func(e events.Evidence) bool { return e.Unverified }) {
			row.Flags = []string{"unverified-commit"}
		}
		return row
	})}
}

// getLatestRows returns the rows within limit, and a function that reports the omitted count.
func (a *Audit) getLatestRows(t *Text) ([]auditRow, func()) {
	if a.limit <= 0 || len(a.Rows) <= a.limit {
		return a.Rows, func() {}
	}
	omitted := len(a.Rows) - a.limit
	return a.Rows[omitted:], func() {
		t.More(fmt.Sprintf("left out: %s; add --since, or --limit 0 for all", present.FormatCount(omitted, "earlier close")))
	}
}

// Agent implements Result.
func (a *Audit) Agent(t *Text) {
	rows, more := a.getLatestRows(t)
	t.OK("audit", Int("count", len(rows)))
	for _, r := range rows {
		t.Row(KV("time", r.Time.String()), KV("actor", r.Actor), KV("issue", r.Issue), Opt("parent", r.Parent), KV("reason", string(r.Reason)),
			Opt("evidence", strings.Join(r.Evidence, ",")), Opt("flags", strings.Join(r.Flags, ",")))
	}
	more()
}

// Human implements Result.
func (a *Audit) Human(t *Text) {
	rows, more := a.getLatestRows(t)
	t.Table("", 6, api.MapSlice(rows, func(r auditRow) []Span {
		return []Span{
			Faint.Of(r.Time.UTC().Local().Format(time.DateTime)), Cyan.Of(r.Issue), Plain.Of(r.Actor), Plain.Of(string(r.Reason)),
			Faint.Of(strings.Join(r.Evidence, ",")), Yellow.Of(strings.Join(r.Flags, ",")), Plain.Of(r.Message),
		}
	}))
	if more(); len(rows) == 0 {
		t.Notef("no closes match")
	}
}
