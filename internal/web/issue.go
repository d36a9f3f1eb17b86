package web

import (
	"maps"
	"math"
	"net/http"
	"slices"

	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/view"
)

// How much of an issue one page shows.
const (
	pageEvents = 100
	// pageBytes bounds the text of those events. The latest is always whole.
	pageBytes = 256 << 10
	maxLinks  = 50
	maxKeys   = 50
)

type issuePage struct {
	view.Detail
	// Alert has no Kind unless the issue needs someone.
	Alert    view.Alert
	Warnings []string
	Keys     []string
	Timeline []present.TimelineEntry
	// Earlier counts the events before the timeline, and Later those after it.
	Earlier, Later int
	Rules          []issue.CloseRule
}

// KeysLeft counts the metadata keys that the page leaves out.
func (p issuePage) KeysLeft() int { return len(p.Metadata) - len(p.Keys) }

func (s *Server) loadIssue(r *http.Request) (screen, error) {
	ctx := r.Context()
	until, err := parseNumber(r, "until", 0, 1, math.MaxInt32)
	if err != nil {
		return screen{}, err
	}
	h, err := view.History(ctx, s.board, view.HistoryRequest{Ref: r.PathValue("ref"), Limit: pageEvents, Until: until})
	if err != nil {
		return screen{}, err
	}
	// The thread has the comments as they now read, edits included.
	budget := view.Budget{Comments: len(h.Moments) + h.Later, Bytes: math.MaxInt, Links: maxLinks}
	d, err := view.Show(ctx, s.board, view.ShowRequest{Ref: string(h.UID), Budget: budget, Deleted: true})
	if err != nil {
		return screen{}, err
	}
	keys := slices.Sorted(maps.Keys(d.Metadata))
	p := issuePage{
		Detail: d, Alert: view.GetRowAlert(d.Row, s.board.Session().Now()), Warnings: present.ListWarnings(d),
		Keys: keys[:min(len(keys), maxKeys)], Later: h.Later, Rules: issue.CloseRules(),
	}
	p.Timeline, p.Earlier = present.BuildTimeline(h, d.Thread, pageBytes)
	err = s.loadAlertText(ctx, &p.Alert, issue.MaxText)
	return screen{"issue", d.Title, p}, err
}

type editPage struct {
	view.Row
	Fields []forms.Field
}

func (s *Server) loadEditForm(r *http.Request) (screen, error) {
	d, err := view.Show(r.Context(), s.board, view.ShowRequest{Ref: r.PathValue("ref")})
	if err != nil {
		return screen{}, err
	}
	return screen{"edit", "Edit: " + d.Title, editPage{d.Row, forms.ListEditFields(d.Row)}}, nil
}
