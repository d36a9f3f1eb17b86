package output

import (
	"fmt"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// History is the result of history.
type History struct {
	Issue     api.Issue          `json:"issue"`
	Events    []historyEventJSON `json:"events"`
	Truncated bool               `json:"truncated"`

	earlier int
}

type historyEventJSON struct {
	api.Event
	Commit string `json:"commit,omitempty"`
}

// NewHistory makes the result of history.
func NewHistory(h view.IssueHistory) *History {
	moments := api.MapSlice(h.Moments, func(m view.HistoryEntry) historyEventJSON { return historyEventJSON{api.NewEvent(m.Entry), m.Commit} })
	return &History{api.NewIssue(h.Item), moments, h.Earlier > 0, h.Earlier}
}

// Agent implements Result.
func (h *History) Agent(t *Text) {
	t.OK("history", Word(h.Issue.ShortID), Int("count", len(h.Events)), Flag("truncated", h.Truncated))
	for _, m := range h.Events {
		t.Row(KV("time", m.CreatedAt.String()), KV("type", string(m.Type)), KV("actor", m.Actor), Opt("commit", m.Commit),
			KV("summary", sanitize.Cut(present.SummarizeEvent(m.Source.Event), 2*maxCellWidth)))
	}
	h.writeTruncationHint(t)
}

// Human implements Result.
func (h *History) Human(t *Text) {
	t.Line(Cyan.Of(h.Issue.ShortID+" "), Bold.Of(h.Issue.Title))
	t.Table("", summaryColumn, api.MapSlice(h.Events, func(m historyEventJSON) []Span {
		cells := formatEventCells(m.Source)
		cells[1] = Yellow.Of(m.Commit[:min(len(m.Commit), 10)])
		return cells
	}))
	h.writeTruncationHint(t)
}

func (h *History) writeTruncationHint(t *Text) {
	if h.Truncated {
		t.More(fmt.Sprintf("left out: %s; add --limit 0 for all", present.FormatCount(h.earlier, "earlier event")))
	}
}
