package issue

import (
	"testing"

	"github.com/git-kata/kata/internal/events"
)

func TestFindNextOccurrence(t *testing.T) {
	for name, test := range map[string]struct{ rule, scheduled, zone, now, expected string }{
		"on time":          {"FREQ=WEEKLY", "2030-03-04", "", "2030-03-04T10:00:00Z", "2030-03-11"},
		"early":            {"FREQ=WEEKLY", "2030-03-04", "", "2030-01-01T00:00:00Z", "2030-03-11"},
		"late":             {"rrule:freq=weekly", "2030-03-04", "", "2030-03-20T00:00:00Z", "2030-03-25"},
		"postponed":        {"FREQ=WEEKLY;DTSTART=20300304T000000", "2030-03-06", "", "2030-03-06T10:00:00Z", "2030-03-11"},
		"unscheduled":      {"FREQ=DAILY", "", "", "2030-03-04T10:00:00Z", "2030-03-05"},
		"last day":         {"FREQ=MONTHLY;BYMONTHDAY=-1", "2030-01-31", "", "2030-01-31T10:00:00Z", "2030-02-28"},
		"across DST":       {"FREQ=WEEKLY", "2030-03-25T09:00", "Europe/Paris", "2030-03-25T10:00:00Z", "2030-04-01T09:00"},
		"absolute start":   {"FREQ=WEEKLY;DTSTART=20300325T080000Z", "2030-03-25T08:00:00Z", "Europe/Paris", "2030-03-25T10:00:00Z", "2030-04-01T09:00"},
		"local day":        {"FREQ=DAILY", "2030-03-04", "Pacific/Auckland", "2030-03-04T20:00:00Z", "2030-03-06"},
		"until is the day": {"FREQ=DAILY;UNTIL=20300305", "2030-03-04T09:00", "", "2030-03-04T10:00:00Z", "2030-03-05T09:00"},
		"count reached":    {"FREQ=DAILY;COUNT=2;DTSTART=20300303T000000", "2030-03-04", "", "2030-03-04T10:00:00Z", ""},
	} {
		is := &Issue{Metadata: map[string]events.Value{RecurrenceKey: events.Text(test.rule), ScheduledKey: events.Text(test.scheduled), TimezoneKey: events.Text(test.zone)}}
		now, _ := events.ParseTime(test.now)
		if keys, err := is.FindNextOccurrence(now); err != nil || keys[ScheduledKey].String() != test.expected {
			t.Errorf("%s: actual %v, %v; expected %q", name, keys, err, test.expected)
		}
	}
}

func TestInvalidRecurrenceRuleIsRefused(t *testing.T) {
	for _, rule := range []string{"weekly", "FREQ=SECONDLY", "FREQ=DAILY;INTERVAL=0", "FREQ=DAILY;BYDAY=XX", "FREQ=DAILY;COUNT=-1", "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30;DTSTART=20300101T000000"} {
		if CheckMetadata(RecurrenceKey, events.Text(rule)) == nil {
			t.Errorf("%s is accepted", rule)
		}
	}
}
