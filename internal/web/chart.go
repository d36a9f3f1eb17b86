package web

import (
	"fmt"
	"math"
	"net/http"
	"strings"

	"github.com/git-kata/kata/internal/view"
)

// chart is a trend with its geometry, in percent, so that it fits any width.
type chart struct {
	Bars []bar
	// Weeks is how many a bar stands for, and zero where it is a day.
	Weeks int
	// Opened and Closed are totals, and Open is the count at the end.
	Opened, Closed, Open int
	// Top is the top of the bars' scale, and OpenTop that of the line.
	Top, OpenTop int
	// Line has the points of the count of open issues.
	Line  string
	Dates []string
}

// bar is an interval, with a column for the issues opened and one for those closed.
type bar struct {
	view.Interval
	Label       string
	Whole       box
	Left, Right box
}

// box is a rectangle, measured from the top left.
type box struct{ X, Y, Width, Height float64 }

func newChart(t view.TrendSeries) (c chart) {
	if len(t.Intervals) == 0 {
		return c
	}
	for _, p := range t.Intervals {
		c.Opened, c.Closed, c.Open = c.Opened+p.Opened, c.Closed+p.Closed, p.Open
		c.Top, c.OpenTop = max(c.Top, p.Opened, p.Closed), max(c.OpenTop, p.Open)
	}
	c.Top, c.OpenTop, c.Weeks = roundUp(c.Top), roundUp(c.OpenTop), t.Days/7
	format := "2 Jan"
	if c.Weeks > 0 {
		format = "2 Jan 2006"
	}
	var line strings.Builder
	n := len(t.Intervals)
	for i, p := range t.Intervals {
		x, width := toPercent(i, n), toPercent(1, n)
		column := func(offset float64, count int) box {
			height := toPercent(count, c.Top)
			return box{x + offset*width, 100 - height, 0.36 * width, height}
		}
		c.Bars = append(c.Bars, bar{p, p.Start.Format(format), box{x, 0, width, 100}, column(0.12, p.Opened), column(0.52, p.Closed)})
		fmt.Fprintf(&line, "%g,%g ", toPercent(i, max(n-1, 1)), 100-toPercent(p.Open, c.OpenTop))
	}
	c.Line, c.Dates = line.String(), []string{c.Bars[0].Label, c.Bars[n/2].Label, c.Bars[n-1].Label}
	return c
}

// toPercent is exact to two places, which keeps pages short.
func toPercent(part, whole int) float64 { return math.Round(1e4*float64(part)/float64(whole)) / 100 }

// roundUp gives the top of a scale: a round number of at least n.
func roundUp(n int) int {
	for unit := 1; ; unit *= 10 {
		for _, step := range []int{2, 4, 6, 8, 10, 15} {
			if step*unit >= n {
				return step * unit
			}
		}
	}
}

type trendsPage struct {
	chart
	// Days is the span, or "0" for all time.
	Days string
}

func (s *Server) loadTrends(r *http.Request) (screen, error) {
	days, err := parseNumber(r, "days", recentDays, 0, 3660)
	if err != nil {
		return screen{}, err
	}
	t, err := view.Trend(r.Context(), s.board, days)
	return screen{"trends", "Trends", trendsPage{newChart(t), fmt.Sprint(days)}}, err
}
