package web

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/view"
)

// maxOutcomes bounds each list of a report.
const maxOutcomes = 200

type reportPage struct {
	// Since and Until are the parameters, and Start the time that Since means.
	Since, Until string
	Start        events.Time
	Sections     []outcomeSection
	Usage        events.Usage
	Waiting      view.Summary
}

type outcomeSection struct {
	ID, Title, Empty string
	Count            int
	// Outcomes are the latest, newest first.
	Outcomes []view.Outcome
}

func newOutcomeSection(id, title, empty string, outcomes []view.Outcome) outcomeSection {
	slices.Reverse(outcomes)
	return outcomeSection{id, title, empty, len(outcomes), outcomes[:min(len(outcomes), maxOutcomes)]}
}

func (s *Server) loadReport(r *http.Request) (screen, error) {
	p := reportPage{Since: cmp.Or(r.FormValue("since"), "24h"), Until: r.FormValue("until")}
	since, sinceErr := query.ParseTime(p.Since, time.Now())
	until, untilErr := query.ParseTime(p.Until, time.Now())
	if err := cmp.Or(sinceErr, untilErr); err != nil {
		return screen{}, err
	}
	activities, err := view.Digest(r.Context(), s.board, view.Period{Since: since, Until: until})
	if err != nil {
		return screen{}, err
	}
	outcomes := view.SummarizeOutcomes(activities)
	p.Start, p.Usage, p.Sections = since, outcomes.Usage, []outcomeSection{
		newOutcomeSection("merged", "Merged", "Nothing was closed with a commit.", outcomes.Merged),
		newOutcomeSection("failed", "Failed", "No attempt, check or review failed.", outcomes.Failed),
		newOutcomeSection("closed", "Otherwise closed", "Nothing else was closed.", outcomes.Closed),
	}
	p.Waiting, err = view.Overview(r.Context(), s.board, maxOutcomes)
	return screen{"period", "Report", p}, err
}
