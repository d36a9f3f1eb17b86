package importer

import (
	"cmp"
	"crypto/sha256"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// eventBuilder converts a record to events. They depend only on the record and on previous
// imports, so clones that import one file write identical files. The exception is entry.importTime.
type eventBuilder struct {
	// foldVersion is set once the events update an earlier import, so that they change its revision.
	foldVersion int
	*entry
	format Format
	// linker has the other entries of the import.
	linker *linker
	// added holds the new events; markedUIDs lists those that a later import folds as its merge base.
	added      []events.Event
	markedUIDs []events.UID
	diagnostics
	// buffer is reused by hashEvent.
	buffer []byte
}

// buildInitialEvents returns the events of an issue that is not on the board.
func (h *eventBuilder) buildInitialEvents() []events.Event {
	createdAt := max(h.Created, 1)
	// The fold uses the create event with the smaller uid. If clones imported different
	// versions, the newer one must win, so it gets the smaller uid.
	h.appendEvent(h.buildCreated(), Attribution{h.Author, h.getCreationTime()}, createdAt-(max(h.asOf, createdAt)-createdAt)/second, 1, nil)
	if h.ClaimExpires != 0 && h.Closed == nil {
		h.appendEvent(h.buildAssigned(), Attribution{h.Owner, min(max(h.Updated, createdAt), h.ClaimExpires)}, createdAt+1, 2, nil)
	}
	if c := h.Closed; c != nil {
		h.appendEvent(h.buildClosed(), h.withDefaultTime(c.Attribution), max(cmp.Or(c.At, h.Updated, h.asOf), createdAt+1), 2, nil)
	}
	if h.Deleted != nil {
		h.appendEvent(&events.Deleted{}, h.withDefaultTime(*h.Deleted), max(cmp.Or(h.Deleted.At, h.Updated, h.asOf), createdAt+2), 2, nil)
	}
	h.added = append(h.added, h.buildComments()...)
	return h.appendImportMarker(h.getUpdateTime(), 0, 0)
}

// getCreationTime returns the displayed creation time. Uids sort by Record.Created, which is the same in every clone.
func (h *eventBuilder) getCreationTime() events.Time {
	if h.Created != 0 || h.importTime == 0 {
		return max(h.Created, 1)
	}
	return min(h.importTime, cmp.Or(h.asOf, h.importTime))
}

func (h *eventBuilder) buildAssigned() *events.Assigned {
	return &events.Assigned{Owner: h.Owner, Claimed: h.ClaimExpires != 0, Expires: h.ClaimExpires}
}

func (h *eventBuilder) buildCreated() *events.Created {
	p := &events.Created{
		Title: h.Title, Body: h.Body, Priority: h.Priority, Owner: h.Owner, Labels: h.Labels,
		Parent: h.parent, BlockedBy: h.blockedBy, Related: h.related, Metadata: maps.Clone(h.Metadata),
	}
	maps.DeleteFunc(p.Metadata, func(_ string, v events.Value) bool { return v == "" })
	switch n := len(h.ID); {
	case h.IsAnonymous:
	case h.UID == "" || n < issue.MinShortLength || h.UID.Tail(n) != foldID(h.ID):
		p.Aliases = []string{h.ID}
	case n != events.ShortLength:
		p.ShortLength = n
	}
	return p
}

func (h *eventBuilder) buildClosed() *events.Closed {
	return &events.Closed{Reason: h.Closed.Reason, Message: h.Closed.Message, Evidence: h.Closed.Evidence, Parent: h.parent}
}

// withDefaultTime defaults act.At to the record's update time.
func (h *eventBuilder) withDefaultTime(act Attribution) Attribution {
	act.At = cmp.Or(act.At, h.Updated, h.asOf, h.importTime, 1)
	return act
}

// newEvent makes an event that sorts at order, and whose uid derives from its content.
func (h *eventBuilder) newEvent(p events.Payload, act Attribution, order events.Time, seq int, replaces []events.UID) events.Event {
	e := events.Event{Payload: p, Header: events.Header{
		Type: p.Type(), Actor: h.getActor(act), At: act.At, Seq: seq, FoldVersion: h.foldVersion, Replaces: replaces, Issue: h.uid,
	}}
	e.UID = events.DeriveUIDAt(order, string(h.uid), h.hashEvent(e))
	return e
}

// getActor returns act.Actor, or the source's name if that is empty.
func (h *eventBuilder) getActor(act Attribution) string {
	return cmp.Or(strings.TrimSpace(act.Actor), h.format.getDefaultActor())
}

func (h *eventBuilder) hashEvent(e events.Event) string {
	h.buffer = events.AppendJSON(slices.Grow(h.buffer[:0], 2*len(h.Body)), e)
	sum := sha256.Sum256(h.buffer)
	return string(sum[:])
}

func (h *eventBuilder) appendEvent(p events.Payload, act Attribution, order events.Time, seq int, replaces []events.UID) {
	e := h.newEvent(p, act, order, seq, replaces)
	h.added, h.markedUIDs = append(h.added, e), append(h.markedUIDs, e.UID)
}

// appendImportMarker appends the issue.imported event. It sorts after the added events and
// after those of previous imports, whose maximum time and sequence number are last and seq.
func (h *eventBuilder) appendImportMarker(updated, last events.Time, seq int) []events.Event {
	for _, e := range h.added {
		last, seq = max(last, e.UID.Time()), max(seq, e.Seq)
	}
	p := &events.Imported{Source: string(h.format), Updated: updated, Events: h.markedUIDs}
	return append(h.added, h.newEvent(p, Attribution{At: max(h.asOf, 1)}, max(h.asOf, last+1), seq+1, nil))
}

// buildComments returns an event for each comment. The uid excludes the body and all other
// fields that can differ between exports, so that a repeated import duplicates no comment.
func (h *eventBuilder) buildComments() []events.Event {
	list := make([]events.Event, len(h.Comments))
	var currentSecond, position events.Time
	indexByID := map[string]int{}
	for i, c := range h.Comments {
		p := &events.Commented{Teammate: c.Teammate, Body: c.Body}
		e := events.Event{Payload: p, Header: events.Header{
			Type: p.Type(), Actor: h.getActor(c.Attribution), At: cmp.Or(c.At, h.getCreationTime()), Seq: i + 2, Issue: h.uid,
		}}
		// Comments within one second are ordered by position.
		position++
		if at := max(c.At, h.Created) / second; at != currentSecond || i == 0 {
			currentSecond, position = at, 0
		}
		if own, ok := events.ParseUID(c.ID); ok && own.Time() > h.Created {
			e.UID = own
		} else {
			e.UID = events.DeriveUIDAt((currentSecond+1)*second+position, string(h.uid), "comment", cmp.Or(c.ID, e.Actor+" "+strconv.Itoa(int(position))))
		}
		if target, found := indexByID[c.ReplyTo]; found && c.ReplyTo != "" {
			kind, _ := events.ParseReplyKind(string(c.ReplyKind))
			p.ReplyTo, p.ReplyKind, p.ReplyAuthor = list[target].UID, cmp.Or(kind, events.ReplyPlain), list[target].Actor
		}
		list[i], indexByID[c.ID] = e, i
	}
	return list
}
