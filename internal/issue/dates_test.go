package issue

import (
	"testing"
	"time"

	"github.com/git-kata/kata/internal/events"
)

func newIssueWithDeadline(zone, date string) *Issue {
	return &Issue{Metadata: map[string]events.Value{TimezoneKey: events.Text(zone), DeadlineKey: events.Text(date)}}
}

func TestDateResolvesZoneTransitions(t *testing.T) {
	for _, c := range [][3]string{
		{"", "2024-03-31", "2024-03-31T00:00:00Z"},
		{"Asia/Kolkata", "2024-03-31T09:00", "2024-03-31T09:00:00+05:30"},
		{"America/Santiago", "2024-09-08", "2024-09-08T01:00:00-03:00"},
		{"Europe/Paris", "2024-03-31T02:30", "2024-03-31T03:00:00+02:00"},
		{"Europe/Paris", "2024-03-31T12:00", "2024-03-31T12:00:00+02:00"},
		{"Europe/Paris", "2024-10-27T02:30", "2024-10-27T02:30:00+02:00"},
		{"America/New_York", "2024-11-03T01:30", "2024-11-03T01:30:00-04:00"},
		{"Europe/Paris", "2040-12-31T12:00", "2040-12-31T12:00:00+01:00"},
		{"Europe/Paris", "2041-01-01", "2041-01-01T00:00:00+01:00"},
	} {
		if actual, _ := newIssueWithDeadline(c[0], c[1]).Date(DeadlineKey); actual.Format(time.RFC3339) != c[2] {
			t.Errorf("%s in %q: actual %s, expected %s", c[1], c[0], actual, c[2])
		}
	}
}

func TestDateOnlyDeadlineExpiresAtEndOfDay(t *testing.T) {
	midnight := events.TimeOf(time.Date(2024, time.June, 1, 22, 0, 0, 0, time.UTC))
	if is := newIssueWithDeadline("Europe/Paris", "2024-06-01"); is.Overdue(midnight-1) || !is.Overdue(midnight) {
		t.Error("the day's deadline is not at its end")
	}
	if !newIssueWithDeadline("Europe/Paris", "2024-06-01T12:00").Overdue(midnight-1) || new(Issue).Overdue(midnight) {
		t.Error("a time's deadline is not at that time")
	}
}
