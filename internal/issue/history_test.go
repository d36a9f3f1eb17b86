package issue

import (
	"slices"
	"testing"

	"github.com/git-kata/kata/internal/events"
)

const (
	startTime events.Time = 1e12
	firstUID  events.UID  = "01ARZ3NDEKTSV4RRFFQ69G5FAV"
	secondUID events.UID  = "01ARZ3NDEKTSV4RRFFQ69G5FAW"
)

// A history is one clone's events of an issue, with their fold.
type history struct {
	*Issue
	log []events.Event
	now events.Time
}

func newHistory(created *events.Created) *history {
	h := &history{Issue: &Issue{UID: firstUID, ShortID: firstUID.Short()}, now: startTime}
	h.appendEvents("author", created)
	return h
}

// appendEvents writes payloads one second apart, and returns the uid of the last.
func (h *history) appendEvents(actor string, payloads ...events.Payload) events.UID {
	for _, payload := range payloads {
		h.now += 1000
		e := h.NewEvent(payload, actor, h.now)
		h.Issue = h.Clone()
		h.Apply(e)
		h.log = append(h.log, e)
	}
	return h.Fold.Last
}

// forkHistory returns a copy whose clock is a minute ahead.
func (h *history) forkHistory() *history {
	return &history{Issue: h.Clone(), log: slices.Clone(h.log), now: h.now + 60_000}
}

// mergeHistory folds the union of both logs, with the conflicts that it needs.
func (h *history) mergeHistory(t *testing.T, other *history) {
	t.Helper()
	h.log, h.now = slices.Concat(h.log, other.log), max(h.now, other.now)
	for range 2 {
		events.Sort(h.log)
		h.log = slices.CompactFunc(h.log, func(a, b events.Event) bool { return a.UID == b.UID })
		var err error
		if h.Issue, err = Fold(h.UID, h.log); err != nil {
			t.Fatal(err)
		}
		h.log = append(h.log, h.DeriveConflicts(h.log)...)
	}
}

// newMetadataUpdate takes alternating keys and string values. An empty value removes its key.
func newMetadataUpdate(pairs ...string) *events.MetadataUpdated {
	update := &events.MetadataUpdated{Diff: map[string]events.Change{}}
	for pair := range slices.Chunk(pairs, 2) {
		if update.Diff[pair[0]] = (events.Change{}); pair[1] != "" {
			update.Diff[pair[0]] = events.Change{To: events.Text(pair[1])}
		}
	}
	return update
}

type payloads = []events.Payload
