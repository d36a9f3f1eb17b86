package view

import (
	"slices"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
)

func TestTrendCountsByLocalDay(t *testing.T) {
	zone := time.FixedZone("east", 9*60*60)
	at := func(day, hour int) time.Time { return time.Date(2026, time.March, day, hour, 0, 0, 0, zone) }
	ms := func(day, hour int) events.Time { return events.TimeOf(at(day, hour)) }
	lifetimes := []index.Lifetime{
		{Created: ms(1, 0)},
		{Created: ms(2, 0), Closed: ms(8, 23)},
		{Created: ms(9, 0), Closed: ms(10, 1)},
		{Created: ms(10, 2), Closed: ms(3, 0)}, // closed by a clock that was behind
		{Created: ms(20, 0)},                   // made by one that was ahead
	}
	expected := []Interval{{at(8, 0), 0, 1, 1}, {at(9, 0), 1, 0, 2}, {at(10, 0), 2, 2, 2}}
	if actual := computeTrend(lifetimes, at(10, 12), 3).Intervals; !slices.Equal(actual, expected) {
		t.Errorf("actual %v, expected %v", actual, expected)
	}
	if long := computeTrend(lifetimes, at(10, 12), 3650); long.Days%7 != 0 || len(long.Intervals) > maxIntervals || long.Days*len(long.Intervals) < 3650 {
		t.Errorf("ten years are %d intervals of %d days", len(long.Intervals), long.Days)
	}
}
