package output

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// Search is the result of search.
type Search struct {
	NextCursor string    `json:"next_cursor,omitempty"`
	Complete   bool      `json:"complete"`
	Truncated  bool      `json:"truncated"`
	Query      string    `json:"query"`
	Mode       string    `json:"mode"`
	Results    []hitJSON `json:"results"`

	hits []view.SearchHit
}

type hitJSON struct {
	Issue     api.Row  `json:"issue"`
	Score     float64  `json:"score"`
	MatchedIn []string `json:"matched_in"`
	Excerpt   string   `json:"excerpt,omitempty"`
}

// NewSearch makes the result of a page of hits.
func NewSearch(query string, page view.SearchPage) *Search {
	results := api.MapSlice(page.Found, func(h view.SearchHit) hitJSON {
		return hitJSON{api.NewRow(h.Row), roundScore(h.Score), h.In, h.Excerpt}
	})
	return &Search{page.NextCursor, !page.Truncated, page.Truncated, query, "lexical", results, page.Found}
}

// roundScore rounds a positive score to four digits.
func roundScore(score float64) float64 {
	scale := math.Pow(10, 3-math.Floor(math.Log10(score)))
	return math.Round(score*scale) / scale
}

// Agent implements Result.
func (s *Search) Agent(t *Text) {
	t.OK("search", Int("count", len(s.hits)), KV("query", s.Query), KV("mode", s.Mode), Flag("truncated", s.Truncated), Opt("next_cursor", s.NextCursor))
	for i, h := range s.hits {
		t.Row(KV("issue", h.ShortID), KV("score", strconv.FormatFloat(s.Results[i].Score, 'f', -1, 64)), KV("status", string(h.Status)),
			KV("matched", strings.Join(h.In, ",")), KV("title", sanitize.Cut(h.Title, maxCellWidth)), Opt("owner", h.Owner),
			Opt("priority", formatOptional(h.Priority)), Int("revision", h.Revision), Opt("excerpt", h.Excerpt), Flag("deleted", h.Deleted()))
	}
	s.writeHints(t)
}

// Human implements Result. Each excerpt is on a line of its own, under the title.
func (s *Search) Human(t *Text) {
	var table [][]Span
	for _, h := range s.hits {
		table = append(table, formatRowCells(h.Row, h.ShortID, 0)[:titleColumn+1])
		if h.Excerpt != "" {
			table = append(table, append(make([]Span, titleColumn), Faint.Of(h.Excerpt)))
		}
	}
	t.Table("", titleColumn, table)
	if len(s.hits) == 0 && len(strings.Fields(s.Query)) == 1 {
		t.Notef("no issues match")
	}
	s.writeHints(t)
}

func (s *Search) writeHints(t *Text) {
	switch {
	case len(s.hits) == 0 && len(strings.Fields(s.Query)) > 1:
		t.Notef("no issue has all of these words; try fewer")
	case s.NextCursor != "":
		t.More("there are more; go on with --cursor " + s.NextCursor)
	case s.Truncated:
		t.More(fmt.Sprintf("only the best %d are shown; add a word or a filter, or raise --limit", len(s.hits)))
	}
}
