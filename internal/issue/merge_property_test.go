package issue

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/git-kata/kata/internal/events"
)

// drawPayload returns a write of one of few values to one of few fields, so that clones collide.
func drawPayload(random *rand.Rand, is *Issue) events.Payload {
	text, other := fmt.Sprint(random.IntN(3)), []events.UID{firstUID, secondUID}[random.IntN(2)]
	setMetadata := func(pairs ...string) events.Payload {
		update := newMetadataUpdate(pairs...)
		for key, change := range update.Diff {
			update.Diff[key] = events.Change{From: is.Metadata[key], To: change.To}
		}
		return update
	}
	level := []string{OK, Stuck, NeedsHuman, ""}[random.IntN(4)]
	choices := payloads{
		&events.Updated{Title: &text}, &events.Commented{Body: text},
		&events.PrioritySet{Priority: random.IntN(3), Old: is.Priority}, &events.PriorityCleared{Old: is.Priority},
		&events.Labeled{Label: "x"}, &events.Unlabeled{Label: "x"},
		&events.LinksChanged{ParentSet: other, ParentRemoved: is.Parent}, &events.LinksChanged{ParentRemoved: is.Parent},
		&events.Closed{Reason: events.Done, Message: text}, &events.Reopened{},
		&events.Held{Reason: text}, &events.HoldCleared{}, &events.Deleted{}, &events.Restored{},
		&events.Assigned{Owner: text}, &events.Unassigned{},
		setMetadata(AttentionKey, level), setMetadata(AttentionMessageKey, text), setMetadata(AttentionKey, level, AttentionMessageKey, text),
	}
	return choices[random.IntN(len(choices))]
}

// TestIncrementalStateEqualsFold checks, over clones with skewed clocks and both fold versions, that
// a write to a snapshot gives the fold of all events, and that every head is in effect or a conflict.
func TestIncrementalStateEqualsFold(t *testing.T) {
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		first := newHistory(&events.Created{Title: "t"})
		clones := []*history{first, first.forkHistory(), first.forkHistory()}
		clones[2].now += events.Time(random.IntN(2)) * 1e12
		for range 40 {
			index := random.IntN(len(clones))
			h := clones[index]
			switch random.IntN(8) {
			case 0, 1:
				now := h.now
				h.mergeHistory(t, clones[random.IntN(len(clones))])
				h.now = now
			case 2:
				h.appendVersion1Event(t, drawPayload(random, h.Issue))
			default:
				h.appendEvents(fmt.Sprint("actor-", index), drawPayload(random, h.Issue))
			}
			folded, _ := Fold(h.UID, h.log)
			if !folded.MatchesSnapshot(h.Issue) {
				t.Fatalf("seed %d: after %s\nactual   %+v\nexpected %+v", seed, h.log[len(h.log)-1].Payload.Summary(), h.Issue, folded)
			}
			checkHeadsAreAccountedFor(t, seed, h)
		}
	}
}

func checkHeadsAreAccountedFor(t *testing.T, seed uint64, h *history) {
	log := h.newEventLog(h.log)
	priority := ""
	if h.Priority != nil {
		priority = fmt.Sprint(*h.Priority)
	}
	for field, effective := range map[events.Field]string{
		events.FieldTitle: h.Title, events.FieldPriority: priority, events.FieldParent: h.Parent.Short(), events.FieldHold: h.Work.Hold,
		attentionField: h.Text(AttentionKey), attentionMessageField: h.Text(AttentionMessageKey),
	} {
		for _, head := range h.Heads(field) {
			write := log.getWrites(head)[field]
			if (write.Value == effective) == h.isOverruled(field, head) && h.hasVersion2Head(field, log) {
				t.Fatalf("seed %d: the %s is %q, a head has %q, and the conflicts are %v", seed, field, effective, write.Value, h.Conflicts)
			}
			if field == attentionField && isAlarmWrite(write) && !h.hasAlarmLevel() && h.hasVersion2Head(field, log) {
				t.Fatalf("seed %d: the alarm %s was lost to %q", seed, write.Value, effective)
			}
		}
	}
}

// appendVersion1Event writes p as the first release would, and folds the events again as a reader then does.
func (h *history) appendVersion1Event(t *testing.T, p events.Payload) {
	h.now += 1000
	e := h.NewEvent(p, "released", h.now)
	if e.FoldVersion = 0; !slices.ContainsFunc(ListWrites(p), func(w Write) bool { return w.Field.IsVersion1() }) {
		e.Replaces = nil
	}
	h.log = append(h.log, e)
	h.mergeHistory(t, h)
}
