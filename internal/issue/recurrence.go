package issue

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/git-kata/kata/internal/events"
)

// RecurrenceKey holds an RFC 5545 recurrence rule, which may include DTSTART. PreviousOccurrenceKey holds the predecessor's short id.
const (
	RecurrenceKey         = "rrule"
	PreviousOccurrenceKey = "previous_occurrence"
)

// ruleTimeLayout is the format of DTSTART and UNTIL.
const ruleTimeLayout = "20060102T150405"

// toWallTime returns the local time of t in zone, labelled as UTC. Rules are evaluated on wall times, which have no DST gaps.
func toWallTime(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}

// AnchorRule normalizes a rule. Unless it has a DTSTART, it adds date, which is a value of ScheduledKey, so that a later schedule does not shift the series.
func AnchorRule(rule, date string) string {
	rule = strings.Trim(strings.TrimPrefix(strings.ToUpper(strings.TrimSpace(rule)), "RRULE:"), ";")
	start, err := parseDate(date, time.UTC)
	if err != nil || strings.Contains(rule, "DTSTART") {
		return rule
	}
	rule += ";DTSTART=" + start.UTC().Format(ruleTimeLayout)
	if _, err := time.Parse(time.RFC3339, date); err == nil {
		rule += "Z"
	}
	return rule
}

// parseRule parses a rule into wall times of zone.
func parseRule(text string, zone *time.Location) (*rrule.RRule, error) {
	text = AnchorRule(text, "")
	option, err := rrule.StrToROption(text)
	if err != nil {
		return nil, fmt.Errorf("%w; it takes an RRULE such as FREQ=WEEKLY;BYDAY=MO", err)
	}
	// This bounds the cost of a search, since the rule may come from another clone.
	if option.Freq > rrule.DAILY || len(option.Byhour) > 24 || len(option.Byminute) > 1 || len(option.Bysecond) > 1 || len(text) > MaxTitle {
		return nil, errors.New("FREQ must be DAILY, WEEKLY, MONTHLY or YEARLY, with at most one BYMINUTE and one BYSECOND")
	}
	if option.Count < 0 || option.Interval > 1000 || option.Interval < 1 && strings.Contains(text, "INTERVAL") {
		return nil, errors.New("COUNT must be positive, and INTERVAL from 1 to 1000")
	}
	for part := range strings.SplitSeq(text, ";") {
		switch name, value, _ := strings.Cut(part, "="); {
		case name == "DTSTART" && strings.HasSuffix(value, "Z"):
			option.Dtstart = toWallTime(option.Dtstart, zone)
		case name == "UNTIL" && strings.HasSuffix(value, "Z"):
			option.Until = toWallTime(option.Until, zone)
		case name == "UNTIL" && !strings.Contains(value, "T"):
			option.Until = option.Until.Add(24*time.Hour - time.Second)
		}
	}
	return rrule.NewRRule(*option)
}

// checkRule refuses a rule that is invalid or matches no date.
func checkRule(text string) error {
	rule, err := parseRule(text, time.UTC)
	if err == nil && strings.Contains(text, "DTSTART") && rule.After(time.Time{}, true).IsZero() {
		return errors.New("no date from its start on matches the rule")
	}
	return err
}

// FindNextOccurrence returns the date and rule keys of the occurrence after is, or nil if the rule has ended.
// Its date is the first after both the issue's own and now, so missed dates are skipped.
func (is *Issue) FindNextOccurrence(now events.Time) (map[string]events.Value, error) {
	zone, err := time.LoadLocation(is.Text(TimezoneKey))
	if err != nil {
		zone = time.UTC
	}
	today := toWallTime(now.UTC(), zone)
	current := today.Truncate(24 * time.Hour)
	if scheduled, ok := is.Date(ScheduledKey); ok {
		current = toWallTime(scheduled, zone)
	}
	text := AnchorRule(is.Text(RecurrenceKey), formatWallTime(current))
	rule, err := parseRule(text, zone)
	if err != nil {
		return nil, err
	}
	next := rule.After(slices.MaxFunc([]time.Time{current, today}, time.Time.Compare), false)
	if next.IsZero() {
		return nil, nil
	}
	keys := map[string]events.Value{ScheduledKey: events.Text(formatWallTime(next)), RecurrenceKey: events.Text(text)}
	if deadline, ok := is.Date(DeadlineKey); ok {
		days := int(next.Truncate(24*time.Hour).Sub(current.Truncate(24*time.Hour)) / (24 * time.Hour))
		keys[DeadlineKey] = events.Text(formatWallTime(toWallTime(deadline, zone).AddDate(0, 0, days)))
	}
	return keys, nil
}

func formatWallTime(wall time.Time) string {
	return strings.TrimSuffix(strings.TrimSuffix(wall.Format("2006-01-02T15:04:05"), ":00"), "T00:00")
}
