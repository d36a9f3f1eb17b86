package issue

import (
	"fmt"
	"testing"

	"github.com/git-kata/kata/internal/events"
)

func TestConcurrentWrites(t *testing.T) {
	for _, c := range []struct {
		rule           string
		earlier, later events.Payload
		// expected is the overruled field and value, if there is one.
		expected string
	}{
		{"the later title wins", &events.Updated{Title: new("a")}, &events.Updated{Title: new("b")}, "title=a"},
		{"the later body wins", &events.Updated{Body: new("a")}, &events.Updated{Body: new("b")}, "body=a"},
		{"equal values do not conflict", &events.Updated{Title: new("a")}, &events.Updated{Title: new("a")}, ""},
		{"different fields do not conflict", &events.Updated{Title: new("a")}, &events.Updated{Body: new("b")}, ""},
		{"the later status wins", &events.Closed{Reason: events.Done, Message: "m"}, &events.Reopened{}, "status=closed as done: m"},
		{"a cleared value is reported", &events.Updated{Body: new("")}, &events.Updated{Body: new("b")}, "body="},
		{"evidence is part of a close", &events.Closed{Reason: events.Done, Evidence: []events.Evidence{{Type: "pr", Value: "1"}}},
			&events.Closed{Reason: events.Done}, "status=closed as done (pr:1)"},
		{"the later priority wins", &events.PrioritySet{}, &events.PriorityCleared{}, "priority=0"},
		{"a parent outranks a removal", &events.LinksChanged{ParentSet: secondUID}, &events.LinksChanged{ParentRemoved: secondUID}, "parent="},
		{"each label is a field", &events.Labeled{Label: "x"}, &events.Unlabeled{Label: "x"}, "label:x=added"},
		{"each metadata key is a field", newMetadataUpdate("a", "1", "b", "2"), newMetadataUpdate("b", "3", "c", "4"), "meta:b=2"},
		{"an alarm outranks ok", newMetadataUpdate(AttentionKey, Stuck), newMetadataUpdate(AttentionKey, OK), "meta:work.attention=ok"},
		{"the later alarm wins", newMetadataUpdate(AttentionKey, Stuck), newMetadataUpdate(AttentionKey, NeedsHuman), "meta:work.attention=stuck"},
		{"a launcher's key raises none", newMetadataUpdate("fleet.heard", "1"), newMetadataUpdate("fleet.heard", "2"), ""},
		{"a renewal raises none", &events.Renewed{Expires: 1}, &events.Renewed{Expires: 2}, ""},
		{"a hold is a field", &events.Held{Reason: "r"}, &events.HoldCleared{}, "hold=r"},
		{"a delete is a field", &events.Deleted{}, &events.Restored{}, "deleted=deleted"},
		{"the earlier claim wins", &events.Assigned{Owner: "a"}, &events.Assigned{Owner: "b"}, "owner=b"},
		{"an accepted claim wins", &events.Assigned{Owner: "a"}, &events.Assigned{Owner: "b", Accepted: true}, "owner=a"},
	} {
		h := newHistory(&events.Created{Title: "t"})
		other := h.forkHistory()
		h.appendEvents("a", c.earlier)
		other.appendEvents("b", c.later)
		h.mergeHistory(t, other)
		actual := ""
		for _, conflict := range h.Conflicts {
			actual += fmt.Sprintf("%s=%s", conflict.Field, conflict.Value)
		}
		if actual != c.expected {
			t.Errorf("%s: actual %q, expected %q", c.rule, actual, c.expected)
		}
		for _, take := range []bool{false, true} {
			resolved := h.forkHistory()
			for _, resolution := range h.ListResolutions(h.Conflicts, take, h.log) {
				resolved.appendEvents("a", h.NewFieldWrite(resolution.Field, resolution.Source))
			}
			if len(resolved.Conflicts) > 0 && !h.HasConflict(events.FieldOwner) {
				t.Errorf("%s: with take %v, a write of the field left %v", c.rule, take, resolved.Conflicts)
			}
		}
		if h.appendEvents("a", c.later); len(h.Conflicts) > 0 {
			t.Errorf("%s: a write of the field left %v", c.rule, h.Conflicts)
		}
	}
}

func TestLaterWriteWinsAfterEventFromFastClock(t *testing.T) {
	h := newHistory(&events.Created{Title: "t"})
	h.now += 2e12
	comment := h.appendEvents("fast", &events.Commented{Body: "from the future"})
	h.now -= 2e12
	later := h.forkHistory()
	write := func(h *history, text string) {
		h.appendEvents(text, &events.Updated{Title: &text}, newMetadataUpdate("k", text), &events.CommentEdited{Comment: comment, Body: text})
	}
	// The earlier clone writes more events, so its uids are the higher.
	write(h, "draft")
	write(h, "earlier")
	write(later, "later")
	h.mergeHistory(t, later)
	if body := FoldComments(h.log)[0].Body; h.Title != "later" || h.Text("k") != "later" || body != "later" || len(h.Conflicts) != 3 {
		t.Errorf("actual %q, %q and %q, with the conflicts %v", h.Title, h.Text("k"), body, h.Conflicts)
	}
	if h.appendEvents("a", &events.Assigned{Owner: "a", Expires: h.now + 61_000}); h.Work.Attempt.LeaseMS != 60_000 {
		t.Errorf("the lease is %d ms", h.Work.Attempt.LeaseMS)
	}
}

func TestEarlierClaimWinsAfterEventFromFastClock(t *testing.T) {
	for range 20 {
		h := newHistory(&events.Created{Title: "t"})
		h.now += 2e12
		h.appendEvents("fast", &events.Commented{})
		h.now -= 2e12
		later := h.forkHistory()
		h.appendEvents("earlier", &events.Assigned{Owner: "earlier"})
		later.appendEvents("later", &events.Assigned{Owner: "later"})
		if h.mergeHistory(t, later); h.Owner != "earlier" {
			t.Fatalf("the owner is %q", h.Owner)
		}
	}
}

func TestDuplicateCreateWithOtherValuesConflicts(t *testing.T) {
	h, other := newHistory(&events.Created{Title: "t", Body: "first"}), &history{Issue: &Issue{UID: firstUID}, now: startTime + 5000}
	other.appendEvents("other", &events.Created{Title: "draft", Body: "second"}, &events.Updated{Title: new("edited")})
	if h.mergeHistory(t, other); h.Title != "edited" || len(h.Conflicts) != 1 || h.Conflicts[0].Value != "second" || h.Body != "first" {
		t.Errorf("actual %+v", h.Issue)
	}
}
