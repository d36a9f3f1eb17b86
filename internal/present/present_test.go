package present

import (
	"fmt"
	"slices"
	"testing"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/view"
)

func TestBadgeColors(t *testing.T) {
	for name, expected := range map[string]Color{"lost": Red, "failed": Red, "question": Amber, "expired": Amber, "blocked": Grey, "working": Blue, "other": Grey} {
		if actual := NewBadge(name).Color; actual != expected {
			t.Errorf("%s is %s, expected %s", name, actual, expected)
		}
	}
	if actual := (TimelineEntry{Result: "blocked"}).ResultBadge().Color; actual != Red {
		t.Errorf("a blocked handoff is %s, expected red", actual)
	}
}

func TestBuildTimeline(t *testing.T) {
	var history view.IssueHistory
	for i, payload := range []events.Payload{
		&events.Commented{Body: "first draft"}, &events.Labeled{Label: "bug"}, &events.AnswerRead{}, &events.Labeled{Label: "bug"},
		&events.HandedOff{Status: events.Success}, &events.HandedOff{Status: "blocked"},
	} {
		var m view.HistoryEntry
		m.UID, m.Actor, m.Payload = events.UID(fmt.Sprint(i)), "lead", payload
		history.Moments = append(history.Moments, m)
	}
	thread := []boardtree.Comment{{UID: "0", Author: "lead", Teammate: "tester", Body: "edited text", EditedAt: 1}}
	entries, earlierCount := BuildTimeline(history, thread, 100)
	var actual []string
	for _, e := range entries {
		actual = append(actual, fmt.Sprintf("%s|%s|%s|%d|%t", e.Actor, e.Result, e.Text, e.RepeatCount, e.Edited))
	}
	expected := []string{"lead/tester||edited text|1|true", "lead|||2|false", "lead|success||1|false", "lead|blocked||1|false"}
	if !slices.Equal(actual, expected) || earlierCount != 0 {
		t.Errorf("actual %q with %d earlier, expected %q", actual, earlierCount, expected)
	}
	if entries, earlierCount = BuildTimeline(history, thread, 5); len(entries) != 3 || earlierCount != 1 {
		t.Errorf("within 5 bytes: %d entries and %d earlier, expected 3 and 1", len(entries), earlierCount)
	}
}
