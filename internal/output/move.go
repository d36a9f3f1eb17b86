package output

import (
	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/move"
)

// Move is the result of move.
type Move struct {
	Issues       []MovedIssue `json:"issues"`
	DroppedLinks []string     `json:"dropped_links,omitempty"`
	Changed      bool         `json:"changed"`
	Dry          bool         `json:"dry_run,omitempty"`
}

// MovedIssue has an issue's qualified refs before and after a move.
type MovedIssue struct {
	UID   events.UID `json:"uid"`
	Title string     `json:"title"`
	From  string     `json:"from"`
	To    string     `json:"to"`
}

// NewMove makes the result of move.
func NewMove(r move.Result) *Move {
	return &Move{Issues: api.MapSlice(r.Issues, func(m move.Moved) MovedIssue { return MovedIssue(m) }), DroppedLinks: r.DroppedLinks, Changed: r.Changed, Dry: r.Dry}
}

// Agent implements Result.
func (m *Move) Agent(t *Text) {
	t.OK("move", Int("count", len(m.Issues)), Bool("changed", m.Changed), Flag("dry_run", m.Dry))
	for _, is := range m.Issues {
		t.Row(KV("from", is.From), KV("to", is.To), KV("title", is.Title))
	}
	for _, link := range m.DroppedLinks {
		t.Row(KV("dropped_link", link))
	}
}

// Human implements Result.
func (m *Move) Human(t *Text) {
	if t.Quiet {
		return
	}
	outcome := Green.Of("moved to")
	if m.Dry {
		outcome = Faint.Of("would move to")
	} else if !m.Changed {
		outcome = Faint.Of("is already at")
	}
	for _, is := range m.Issues {
		t.Line(Cyan.Of(is.From), Plain.Of(truncateToWidth(is.Title, maxCellWidth)), outcome, Cyan.Of(is.To))
	}
	for _, link := range m.DroppedLinks {
		t.Line(Yellow.Of("link not moved:"), Plain.Of(link))
	}
}
