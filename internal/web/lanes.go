package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/view"
)

// How many cards a lane shows.
const defaultCards, maxCards = 20, 200

// lane is a column of the board, with the words that go with it.
type lane struct {
	view.Lane
	Name  string
	Color present.Color
	Empty string
}

func newLane(l view.Lane) lane {
	switch l.Stage {
	case view.StageAlert:
		return lane{l, "Needs you", present.Red, "Nobody is waiting for you."}
	case view.StageWaiting:
		return lane{l, "Waiting", present.Grey, "Nothing is blocked or put off."}
	case view.StageReady:
		return lane{l, "Ready", present.Teal, "Nothing is ready to be claimed."}
	case view.StageWorking:
		return lane{l, "Working", present.Blue, "Nobody is at work."}
	case view.StageHandedOff:
		return lane{l, "Handed off", present.Violet, "Nothing waits to be checked or closed."}
	default:
		return lane{l, "Closed", present.Green, "Nothing is closed yet."}
	}
}

// Left counts the issues that the lane has no room for.
func (l lane) Left() int { return l.Count - len(l.Rows) }

type boardPage struct {
	filters
	Lanes []lane
	// All is the address with longer lanes, if there is one.
	All string
}

// FormatListURL returns the parameters of the list that has all of a lane's issues.
func (p boardPage) FormatListURL(stage view.Stage) string {
	parameters := url.Values{"q": {p.Text}}
	switch {
	case stage == view.StageClosed:
		parameters.Set("status", "closed")
	case stage != view.StageReady:
		parameters.Set("lane", string(stage))
	case strings.TrimSpace(p.Text) == "":
		parameters.Set("q", "is:ready")
	default:
		parameters.Set("q", "("+p.Text+") is:ready")
	}
	return "?" + parameters.Encode()
}

func (s *Server) loadBoard(r *http.Request) (screen, error) {
	p := boardPage{filters: readFilters(r)}
	limit, badLimit := parseNumber(r, "limit", defaultCards, 1, maxCards)
	if limit < maxCards {
		p.All = replaceParameter(r, "limit", maxCards)
	}
	lanes, err := view.Lanes(r.Context(), s.board, query.Filter{Query: forms.TrimUnfinishedTerm(p.Text), AnyStatus: true}, limit)
	for _, l := range lanes {
		p.Lanes = append(p.Lanes, newLane(l))
	}
	err = p.captureError(cmp.Or(badLimit, err))
	return screen{"board", "Board", p}, err
}
