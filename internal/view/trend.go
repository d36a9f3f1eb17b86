package view

import (
	"context"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/storage"
)

// maxIntervals bounds a trend. A longer span has longer intervals.
const maxIntervals = 92

// Interval is a range of whole days in the clock's time zone.
type Interval struct {
	Start          time.Time
	Opened, Closed int
	// Open is how many issues were open at its end.
	Open int
}

// TrendSeries is how many issues were opened and closed over time. An issue that was
// reopened counts as open throughout, and one that is deleted does not count.
type TrendSeries struct {
	// Intervals are oldest first, and the last holds today.
	Intervals []Interval
	// Days is the length of each interval: one day, or whole weeks.
	Days int
}

// Trend covers the given number of days up to today, or with 0 the time since the first issue.
func Trend(ctx context.Context, b *board.Board, days int) (TrendSeries, error) {
	const maxDays = 36525
	if days < 0 || days > maxDays {
		return TrendSeries{}, failure.Validation.New("a trend cannot cover %d days; use 1 to %d, or 0 for all", days, maxDays)
	}
	return board.Read(ctx, b, func(s *storage.Snapshot) (TrendSeries, error) {
		ix, err := s.LoadIndex()
		if err != nil {
			return TrendSeries{}, err
		}
		lifetimes, err := ix.ListLifetimes(index.Query{})
		now := s.Clock()
		if days == 0 {
			first := events.TimeOf(now.AddDate(0, 0, -6))
			for _, lifetime := range lifetimes {
				first = min(first, lifetime.Created)
			}
			days = min(int(now.Sub(first.UTC()).Hours()/24)+2, maxDays)
		}
		return computeTrend(lifetimes, now, days), err
	})
}

func computeTrend(lifetimes []index.Lifetime, now time.Time, days int) TrendSeries {
	divideUp := func(a, b int) int { return (a + b - 1) / b }
	t := TrendSeries{Days: 1}
	if days > maxIntervals {
		t.Days = 7 * divideUp(days, 7*maxIntervals)
	}
	// The first interval gathers all that came before the span.
	intervals := make([]Interval, 1+divideUp(days, t.Days))
	var starts []events.Time
	for i := 1; i < len(intervals); i++ {
		intervals[i].Start = time.Date(now.Year(), now.Month(), now.Day()+1-(len(intervals)-i)*t.Days, 0, 0, 0, 0, now.Location())
		starts = append(starts, events.TimeOf(intervals[i].Start))
	}
	findInterval := func(at events.Time) *Interval {
		i, _ := slices.BinarySearch(starts, at+1)
		return &intervals[i]
	}
	for _, lifetime := range lifetimes {
		findInterval(lifetime.Created).Opened++
		if lifetime.Closed != 0 {
			findInterval(max(lifetime.Closed, lifetime.Created)).Closed++
		}
	}
	open := 0
	for i := range intervals {
		open += intervals[i].Opened - intervals[i].Closed
		intervals[i].Open = open
	}
	t.Intervals = intervals[1:]
	return t
}
