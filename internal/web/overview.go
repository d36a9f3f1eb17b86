package web

import (
	"cmp"
	"context"
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// How much the overview shows.
const (
	defaultAlerts, maxAlerts = 25, 200
	// alertLength is in characters. The issue's page has the whole text.
	alertLength    = 2000
	maxWorkingRows = 24
	overviewPlans  = 3
	maxRecentRows  = 8
	recentDays     = 30
)

type overviewPage struct {
	Alerts     []view.Alert
	MoreAlerts int
	// All is the address with more of the queue, if there is one.
	All     string
	Lanes   []lane
	Working lane
	Plans   []planSummary
	Recent  []view.Row
	Chart   chart
}

func (s *Server) loadOverview(r *http.Request) (screen, error) {
	ctx := r.Context()
	limit, badLimit := parseNumber(r, "limit", defaultAlerts, 1, maxAlerts)
	o, err := view.Overview(ctx, s.board, limit)
	if err = cmp.Or(badLimit, err); err != nil || o.Open+o.Closed+len(o.Alerts) == 0 {
		return newWelcomeScreen(), err
	}
	p := overviewPage{Alerts: o.Alerts, MoreAlerts: o.MoreAlerts}
	if limit < maxAlerts {
		p.All = replaceParameter(r, "limit", maxAlerts)
	}
	for i := range p.Alerts {
		if err := s.loadAlertText(ctx, &p.Alerts[i], alertLength); err != nil {
			return screen{}, err
		}
	}
	// The chart takes as long as all the rest on a large board.
	var trend view.TrendSeries
	var charting errgroup.Group
	charting.Go(func() (err error) {
		trend, err = view.Trend(ctx, s.board, recentDays)
		return err
	})
	lanes, badLanes := view.Lanes(ctx, s.board, query.Filter{}, maxWorkingRows)
	for _, l := range lanes {
		if p.Lanes = append(p.Lanes, newLane(l)); l.Stage == view.StageWorking {
			p.Working = newLane(l)
		}
	}
	plans, badPlans := s.summarizePlans(ctx, issue.Open, overviewPlans)
	latest, badList := view.List(ctx, s.board, view.ListRequest{Limit: maxRecentRows})
	badTrend := charting.Wait()
	p.Plans, p.Recent, p.Chart = plans.Plans, latest.Rows, newChart(trend)
	return screen{"overview", "Overview", p}, cmp.Or(badLanes, badPlans, badList, badTrend)
}

// loadAlertText replaces a question's excerpt with its text, truncated to length.
func (s *Server) loadAlertText(ctx context.Context, a *view.Alert, length int) (err error) {
	if a.Kind == view.AlertQuestion {
		a.Message, err = view.QuestionText(ctx, s.board, a.Issue)
	}
	a.Message = sanitize.Cut(a.Message, length)
	return err
}
