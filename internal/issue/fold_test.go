package issue

import (
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/git-kata/kata/internal/events"
)

func TestFoldRules(t *testing.T) {
	second := []events.UID{secondUID}
	for _, c := range []struct {
		rule     string
		payloads payloads
		holds    func(*Issue) bool
	}{
		{"an update sets only the fields that it has", payloads{&events.Updated{Body: new("b")}, &events.Updated{Title: new("u")}},
			func(is *Issue) bool { return is.Title == "u" && is.Body == "b" }},
		{"priority 0 is a priority", payloads{&events.PrioritySet{}},
			func(is *Issue) bool { return *is.Priority == 0 && slices.Contains(is.Terms(), "priority:0") }},
		{"a priority can be cleared", payloads{&events.PrioritySet{}, &events.PriorityCleared{}},
			func(is *Issue) bool { return is.Priority == nil }},
		{"labels are a sorted set", payloads{&events.Labeled{Label: "b"}, &events.Labeled{Label: "a"}, &events.Labeled{Label: "b"}, &events.Unlabeled{Label: "x"}},
			func(is *Issue) bool {
				return fmt.Sprint(is.Labels) == "[a b]" && is.Added(LabelTerm("a")).By == "editor"
			}},
		{"an initial label belongs to the author", nil,
			func(is *Issue) bool { return is.Added(LabelTerm("x")).By == "author" }},
		{"an absent value removes its key", payloads{newMetadataUpdate("a", "1", "b", "2"), newMetadataUpdate("a", "")},
			func(is *Issue) bool { return len(is.Metadata) == 1 && is.Text("b") == "2" }},
		{"removing another parent has no effect", payloads{&events.LinksChanged{ParentSet: secondUID}, &events.LinksChanged{ParentRemoved: firstUID}},
			func(is *Issue) bool { return is.Parent == secondUID }},
		{"blockers and related issues are independent", payloads{&events.LinksChanged{BlockedByAdded: second, RelatedAdded: second}, &events.LinksChanged{RelatedRemoved: second}},
			func(is *Issue) bool {
				return len(is.Related) == 0 && slices.Contains(is.Terms(), BlockedByTerm(secondUID))
			}},
		{"a close ends the lease and keeps the owner", payloads{&events.Assigned{Owner: "a", Expires: 1}, &events.Closed{Reason: events.Done}},
			func(is *Issue) bool { return !is.IsOpen() && is.Holder(startTime) == "a" }},
		{"an expired claim has no holder", payloads{&events.Assigned{Owner: "a", Expires: 1}},
			func(is *Issue) bool { return is.Owner == "a" && is.Holder(startTime) == "" }},
		{"a reopen removes the close", payloads{&events.Closed{Reason: events.Done}, &events.Reopened{}},
			func(is *Issue) bool { return is.IsOpen() && is.Close == nil }},
		{"a deleted issue is not open", payloads{&events.Deleted{}},
			func(is *Issue) bool { return !is.IsOpen() && is.Status == Open }},
		{"a restore undoes a delete", payloads{&events.Deleted{}, &events.Restored{}}, (*Issue).IsOpen},
		{"a second create has no effect", payloads{&events.Created{Title: "second", Key: events.Key{Key: "k"}}},
			func(is *Issue) bool { return is.Title == "t" }},
		{"an unknown event has no effect", payloads{&events.Unknown{Name: "issue.future"}},
			func(is *Issue) bool { return is.Title == "t" && is.Fold.Seq == 2 }},
		{"a comment is counted and keeps the revision", payloads{&events.Commented{Body: "c"}},
			func(is *Issue) bool { return is.Comments == 1 && is.Revision == 1 }},
	} {
		h := newHistory(&events.Created{Title: "t", Labels: []string{"x"}, Key: events.Key{Key: "k"}})
		if h.appendEvents("editor", c.payloads...); !c.holds(h.Issue) {
			t.Errorf("%s: actual %+v", c.rule, h.Issue)
		}
	}
}

func TestFoldRequiresCreate(t *testing.T) {
	h := newHistory(&events.Created{Title: "t"})
	h.appendEvents("a", &events.Commented{Body: "c"})
	if _, err := Fold(h.UID, h.log[1:]); !errors.Is(err, ErrNoCreate) {
		t.Errorf("actual %v", err)
	}
}

func TestIdempotencyKeyExpiresSevenDaysAfterClose(t *testing.T) {
	key := events.Key{Key: "k"}
	h := newHistory(&events.Created{Title: "first", Key: key})
	h.appendEvents("a", &events.Closed{Reason: events.Done})
	h.now = h.now.Add(KeyLifetime)
	if !h.IsKeyActive(h.now) {
		t.Error("the key expired early")
	}
	if h.appendEvents("a", &events.Created{Title: "second", Key: key}); h.Title != "second" || !h.IsOpen() {
		t.Errorf("actual %+v", h.Issue)
	}
}

func TestAttentionMessageBelongsToCurrentLevel(t *testing.T) {
	const level, message = AttentionKey, AttentionMessageKey
	for _, c := range []struct {
		rule     string
		payloads payloads
		expected string
	}{
		{"written with the level", payloads{newMetadataUpdate(level, Stuck, message, "m")}, "m"},
		{"written after the level", payloads{newMetadataUpdate(level, Stuck), newMetadataUpdate(message, "m")}, "m"},
		{"written just before the level", payloads{newMetadataUpdate(message, "m"), newMetadataUpdate(level, Stuck)}, "m"},
		{"left from an earlier alarm", payloads{newMetadataUpdate(level, NeedsHuman, message, "m"), newMetadataUpdate(level, Stuck)}, ""},
		{"on a closed issue", payloads{newMetadataUpdate(level, Stuck, message, "m"), &events.Closed{}}, ""},
	} {
		h := newHistory(&events.Created{})
		h.appendEvents("a", c.payloads...)
		if h.AttentionMessage() != c.expected || (h.DescribeStuckReason() == "") != (c.expected == "") || h.AwaitsReply() != h.IsOpen() {
			t.Errorf("%s: actual %q, expected %q", c.rule, h.AttentionMessage(), c.expected)
		}
	}
}
