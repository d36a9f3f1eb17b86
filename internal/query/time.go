package query

import (
	"cmp"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// TimeField is one of an issue's timestamps.
type TimeField int

// The fields.
const (
	CreatedAt TimeField = iota
	UpdatedAt
	ClosedAt
)

// GetValue returns the field of an issue, which is 0 for ClosedAt of an open one.
func (f TimeField) GetValue(is *issue.Issue) events.Time {
	switch {
	case f == CreatedAt:
		return is.CreatedAt
	case f == UpdatedAt:
		return is.UpdatedAt
	case is.Close != nil:
		return is.Close.At
	}
	return 0
}

func (f TimeField) parseRange(value string) (Expr, error) {
	leaf := Time{f, value}
	_, err := leaf.resolveRange(time.Time{})
	if errors.Is(err, errEmptyRange) {
		err = nil // That can depend on the clock, so Expand reports it.
	}
	return leaf, err
}

// resolveRange evaluates the range at now. A relative time with no comparison means since then.
func (t Time) resolveRange(now time.Time) (TimeRange, error) {
	text := t.Range
	if isRelative(text) && !strings.Contains(text, "..") {
		text = ">=" + text
	}
	from, to, err := parseRange(text, 1, math.MaxInt64, func(value string) (events.Time, events.Time, error) {
		start, end, err := parsePeriod(value, now)
		return events.TimeOf(start), events.TimeOf(end), err
	})
	return TimeRange{t.Field, from, to}, err
}

func isRelative(text string) bool {
	_, ok := parseAge(text, time.Time{})
	return ok
}

// ParseTime parses a time in RFC 3339, a date, or a duration before now such as 90m or 7d. "" is zero.
func ParseTime(text string, now time.Time) (events.Time, error) {
	if text == "" {
		return 0, nil
	}
	start, _, err := parsePeriod(text, now)
	return events.TimeOf(start), err
}

// parsePeriod returns the half-open period that text names, in now's zone: a whole day for a date, and so on.
func parsePeriod(text string, now time.Time) (start, end time.Time, err error) {
	// GitHub writes a relative date as @today-1w.
	if age, ok := strings.CutPrefix(strings.TrimPrefix(strings.ToLower(text), "@"), "today"); ok {
		if day, ok := parseAge(cmp.Or(age, "0d"), now); ok {
			text = day.Format(time.DateOnly)
		}
	}
	for _, form := range []struct {
		layout              string
		years, months, days int
		length              time.Duration
	}{
		{layout: time.RFC3339, length: time.Second}, {layout: time.DateTime, length: time.Second}, {layout: "2006-01-02T15:04:05", length: time.Second},
		{layout: "2006-01-02T15:04", length: time.Minute}, {layout: time.DateOnly, days: 1}, {layout: "2006-01", months: 1}, {layout: "2006", years: 1},
	} {
		if start, err = time.ParseInLocation(form.layout, text, now.Location()); err == nil {
			return start, start.AddDate(form.years, form.months, form.days).Add(form.length), nil
		}
	}
	if start, ok := parseAge(text, now); ok {
		return start, start, nil
	}
	return start, end, failure.Validation.New("%q is not a time; use RFC 3339, YYYY-MM-DD, or a span such as 90m, 24h or 7d", text)
}

// parseAge parses a duration before now, with or without a minus sign. It adds the units d, w, mo and y to Go's.
func parseAge(text string, now time.Time) (time.Time, bool) {
	text = strings.TrimPrefix(text, "-")
	unit := strings.TrimLeft(text, "0123456789")
	if count, err := strconv.ParseUint(strings.TrimSuffix(text, unit), 10, 16); err == nil {
		switch n := -int(count); unit {
		case "d":
			return now.AddDate(0, 0, n), true
		case "w":
			return now.AddDate(0, 0, 7*n), true
		case "mo":
			return now.AddDate(0, n, 0), true
		case "y":
			return now.AddDate(n, 0, 0), true
		}
	}
	duration, err := time.ParseDuration(text)
	return now.Add(-duration), err == nil && duration >= 0
}
