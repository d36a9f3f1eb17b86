package importer

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/sanitize"
)

// The values of Options.DateOrder.
const (
	dayFirst   = "dmy"
	monthFirst = "mdy"
)

// splitNumericDate parses a prefix such as 01/02/2026 or 1.2.26, whose year comes last.
func splitNumericDate(text string) (first, second int, ok bool) {
	date, _, _ := strings.Cut(text, " ")
	parts := strings.FieldsFunc(date, func(c rune) bool { return strings.ContainsRune("/.-,", c) })
	if len(parts) != 3 || len(parts[0]) > 2 {
		return 0, 0, false
	}
	first, firstErr := strconv.Atoi(parts[0])
	second, secondErr := strconv.Atoi(parts[1])
	return first, second, firstErr == nil && secondErr == nil
}

// inferDateOrder returns the order that a date requires, or "" if both are possible. Dates with dots have the day first.
func inferDateOrder(text string) string {
	switch first, second, ok := splitNumericDate(text); {
	case !ok:
		return ""
	case second > 12:
		return monthFirst
	case first > 12 || strings.Count(text[:min(len(text), 6)], ".") == 2:
		return dayFirst
	}
	return ""
}

// parseCellTime parses a date or time as trackers and spreadsheets write it. order resolves a date such as 01/02/2026.
func parseCellTime(text, order string) (events.Time, error) {
	if text = strings.TrimSpace(text); text == "" || text == "-" || strings.EqualFold(text, "n/a") {
		return 0, nil
	}
	if t, ok := parseTime(text); ok {
		return t, nil
	}
	const unixEpochSerial, millisecondsPerDay = 25569, 86_400_000
	if serial, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64); err == nil && serial > 30000 && serial < 80000 {
		return events.Time(math.Round((serial-unixEpochSerial)*millisecondsPerDay/1000)) * second, nil
	}
	dateLayouts := []string{"2 Jan 06", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 1 2", "20060102", "Mon Jan 2 2006", "Mon 2 Jan 2006", "Monday January 2 2006", "Monday 2 January 2006"}
	if first, second, ok := splitNumericDate(text); ok {
		dateLayouts = []string{"2 1 2006", "2 1 06"}
		if order = cmp.Or(order, inferDateOrder(text)); order == monthFirst {
			dateLayouts = []string{"1 2 2006", "1 2 06"}
		} else if order == "" && first != second {
			return 0, fmt.Errorf("%q can be day/month or month/day; add --date-order dmy or --date-order mdy", text)
		}
	}
	normalized := normalizeDateText(text)
	for _, date := range dateLayouts {
		for _, clock := range [...]string{" 3:04 PM", "", " 15:04", " 15:04:05", " 3:04:05 PM", " 15:04:05 GMT-0700", " 15:04:05 -0700"} {
			if strings.Contains(clock, ":") != strings.Contains(normalized, ":") {
				continue
			}
			if t, err := time.Parse(date+clock, normalized); err == nil {
				return max(events.TimeOf(t), 0), nil
			}
		}
	}
	return 0, fmt.Errorf("%q %w", sanitize.Cut(text, 40), errTime)
}

// normalizeDateText replaces the separators of a date with single spaces, and removes the zone name that JavaScript appends.
func normalizeDateText(text string) string {
	text, _, _ = strings.Cut(strings.ToUpper(text), " (")
	dateEnd := strings.IndexByte(text+":", ':')
	date := strings.NewReplacer("/", " ", "-", " ", ".", " ", ",", " ", "SEPT ", "SEP ", "SEPT/", "SEP ").Replace(text[:dateEnd])
	return strings.Join(strings.Fields(date+strings.NewReplacer("AM", " AM", "PM", " PM").Replace(text[dateEnd:])), " ")
}

// toDateValue is toTimeValue, except that midnight becomes a date without a time.
func toDateValue(t events.Time) events.Value {
	if t != 0 && t%(24*60*60*second) == 0 {
		return events.Text(t.UTC().Format(time.DateOnly))
	}
	return toTimeValue(t)
}
