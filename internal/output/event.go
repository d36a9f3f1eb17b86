package output

import (
	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// Event is one result of events --tail.
type Event struct{ api.Event }

// NewEvent makes one result of events --tail.
func NewEvent(e storage.Entry) Event { return Event{api.NewEvent(e)} }

// Agent implements Result.
func (e Event) Agent(t *Text) {
	t.Fields("OK event", KV("id", e.EventID), KV("type", string(e.Type)), KV("issue", e.IssueShortID), KV("project", e.ProjectName), KV("actor", e.Actor))
}

// Human implements Result.
func (e Event) Human(t *Text) { t.Table("", summaryColumn, [][]Span{formatEventCells(e.Source)}) }

// summaryColumn is the index of the summary in formatEventCells.
const summaryColumn = 3

func formatEventCells(e storage.Entry) []Span {
	return []Span{Faint.Of(e.At.UTC().Local().Format("2006-01-02 15:04:05")), Cyan.Of(e.ShortID()), Plain.Of(e.Actor), Plain.Of(present.SummarizeEvent(e.Event))}
}

// Events is the result of events.
type Events struct {
	Reset
	Events      []api.Event `json:"events"`
	NextAfterID string      `json:"next_after_id"`

	full bool
}

// NewEvents makes the result of a feed that was asked for with this limit.
func NewEvents(feed view.Feed, limit int) *Events {
	r := &Events{Events: api.MapSlice(feed.Entries, api.NewEvent), NextAfterID: feed.Next, full: len(feed.Entries) >= min(limit, view.MaxEvents)}
	if feed.Reset {
		r.Reset = NewReset(feed)
	}
	return r
}

// Agent implements Result.
func (r *Events) Agent(t *Text) {
	if r.Required {
		r.Reset.Agent(t)
		return
	}
	t.OK("events", Int("count", len(r.Events)), KV("next_after_id", r.NextAfterID))
	for _, e := range r.Events {
		t.Row(KV("id", e.EventID), KV("type", string(e.Type)), KV("project", e.ProjectName), KV("issue", e.IssueShortID), KV("actor", e.Actor))
	}
}

// Human implements Result.
func (r *Events) Human(t *Text) {
	if r.Required {
		r.Reset.Human(t)
	}
	t.Table("", summaryColumn, api.MapSlice(r.Events, func(e api.Event) []Span { return formatEventCells(e.Source) }))
	if r.full {
		t.More("for what follows, add --after " + r.NextAfterID)
	}
}

// Reset reports that a cursor's commit no longer exists.
type Reset struct {
	Required bool   `json:"reset_required"`
	AfterID  string `json:"reset_after_id,omitempty"`
}

// NewReset makes the result of a feed that was reset.
func NewReset(feed view.Feed) Reset { return Reset{true, feed.Next} }

// Agent implements Result.
func (r Reset) Agent(t *Text) {
	t.Fields("OK events", Bool("reset_required", true), KV("reset_after_id", r.AfterID))
}

// Human implements Result.
func (r Reset) Human(t *Text) {
	t.Linef("the cursor's commit is gone; read the board afresh, and go on after %s", r.AfterID)
}
