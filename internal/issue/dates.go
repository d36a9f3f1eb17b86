package issue

import (
	"errors"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zones of their own.

	"github.com/git-kata/kata/internal/events"
)

// Date parses the value of a date key in the issue's time zone, else UTC.
// It does not depend on the reader's zone, so every clone agrees on it.
func (is *Issue) Date(key string) (time.Time, bool) {
	text := is.Text(key)
	if text == "" {
		return time.Time{}, false
	}
	zone, err := time.LoadLocation(is.Text(TimezoneKey))
	if err != nil {
		zone = time.UTC
	}
	t, err := parseDate(text, zone)
	return t.In(zone), err == nil
}

// Overdue reports whether the deadline has passed.
func (is *Issue) Overdue(now events.Time) bool {
	at, ok := is.GetOverdueTime()
	return ok && at <= now
}

// GetOverdueTime returns when the deadline passes. One that is only a day lasts until that day ends.
func (is *Issue) GetOverdueTime() (events.Time, bool) {
	t, ok := is.Date(DeadlineKey)
	if day, err := time.Parse(time.DateOnly, is.Text(DeadlineKey)); err == nil {
		t = resolveWallTime(day.AddDate(0, 0, 1), t.Location())
	}
	return events.TimeOf(t), ok
}

// IsDeferred reports whether the issue is deferred, to someday or to a future date.
func (is *Issue) IsDeferred(now events.Time) bool {
	if is.Metadata[SomedayKey] == "true" {
		return true
	}
	t, ok := is.Date(ScheduledKey)
	return ok && events.TimeOf(t) > now
}

func parseDate(s string, zone *time.Location) (time.Time, error) {
	if t, err := time.Parse(time.RFC3339, s); err == nil && strings.HasSuffix(s, "Z") {
		return t, nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if wall, err := time.Parse(layout, s); err == nil {
			return resolveWallTime(wall, zone), nil
		}
	}
	return time.Time{}, errors.New("it takes a day of the calendar, as YYYY-MM-DD, YYYY-MM-DDTHH:MM[:SS], or RFC 3339")
}

// resolveWallTime returns the first instant at which local time in zone is at or after wall.
func resolveWallTime(wall time.Time, zone *time.Location) time.Time {
	// convertAt interprets wall with the UTC offset in effect at t, and reports whether the result has that offset.
	convertAt := func(t time.Time) (at time.Time, valid bool) {
		_, offset := t.In(zone).Zone()
		at = wall.Add(-time.Duration(offset) * time.Second).In(zone)
		_, then := at.Zone()
		return at, then == offset
	}
	early, valid := convertAt(wall.Add(-24 * time.Hour))
	if valid {
		return early
	}
	if late, valid := convertAt(early); valid {
		return late
	}
	jump, _ := early.ZoneBounds()
	return jump
}

// NormalizeValue rewrites other ISO 8601 forms of a date key's value as one that every version of kata parses:
// a time with a UTC offset in UTC, and a T for the space before the time. Any other value is returned unchanged.
func NormalizeValue(key string, value events.Value) events.Value {
	text, isText := value.Text()
	if !isText || key != ScheduledKey && key != DeadlineKey {
		return value
	}
	text = strings.ReplaceAll(strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1), " ", "")
	if _, err := parseDate(text, time.UTC); err == nil {
		return events.Text(text)
	}
	for _, clock := range []string{"15:04:05", "15:04"} {
		for _, offset := range []string{"Z07:00", "Z0700", "Z07"} {
			if t, err := time.Parse(time.DateOnly+"T"+clock+offset, text); err == nil {
				return events.Text(t.UTC().Format(time.RFC3339Nano))
			}
		}
	}
	return value
}
