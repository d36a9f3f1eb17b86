package issue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

const (
	attentionField        = events.FieldMetadata + ":" + AttentionKey
	attentionMessageField = events.FieldMetadata + ":" + AttentionMessageKey
	notificationFields    = events.FieldMetadata + ":" + NotificationPrefix
)

// hasVersion2Head reports whether the rules of fold version 2 apply to field's heads.
func (is *Issue) hasVersion2Head(field events.Field, log *eventLog) bool {
	return slices.ContainsFunc(is.Heads(field), func(head events.UID) bool { return log.getEvent(head).FoldVersion > 0 })
}

// electHead returns the event whose value for field is in effect: the head of the highest rank, then of the
// latest wall time. Uid order cannot decide, since one event from a fast clock advances every later uid.
// It is not for the owner.
func (is *Issue) electHead(field events.Field, log *eventLog) events.Event {
	winner, winnerRank := log.getEvent(log.created), -1
	isVersion2 := is.hasVersion2Head(field, log)
	for _, head := range is.Heads(field) {
		e, rank := log.getEvent(head), 0
		if _, isCreate := e.Payload.(*events.Created); isCreate {
			continue
		}
		if isVersion2 || field == events.FieldParent {
			rank = is.rankHead(field, e, log)
		}
		if order := cmp.Compare(rank, winnerRank); order > 0 || order == 0 && (!isVersion2 || e.At >= winner.At) {
			winner, winnerRank = e, rank
		}
	}
	return winner
}

// findEffectiveHead is electHead for a completed fold. The rank of the attention message
// depends on the level, which may have been written since, so the stored value decides.
func (is *Issue) findEffectiveHead(field events.Field, log *eventLog) events.Event {
	if field == attentionMessageField {
		for _, head := range is.Heads(field) {
			if log.getWrites(head)[field] == newMetadataWrite(AttentionMessageKey, is.Metadata[AttentionMessageKey]) {
				return log.getEvent(head)
			}
		}
	}
	return is.electHead(field, log)
}

// rankHead is above zero for a value that outranks a later concurrent one.
func (is *Issue) rankHead(field events.Field, e events.Event, log *eventLog) int {
	isPreferred := false
	switch write := log.getWrites(e.UID)[field]; {
	case field == attentionField:
		isPreferred = isAlarmWrite(write)
	case field == attentionMessageField && is.hasAlarmLevel():
		// The message follows the alarm that is in effect.
		alarm := is.electHead(attentionField, log)
		if e.UID == alarm.UID {
			return 2
		}
		_, setsLevel := log.getWrites(e.UID)[attentionField]
		isPreferred = e.Actor == alarm.Actor && !setsLevel
	case field == events.FieldParent || strings.HasPrefix(string(field), string(notificationFields)):
		// A removal applies to the parent or the request that its writer saw.
		isPreferred = write.Value != ""
	}
	if isPreferred {
		return 1
	}
	return 0
}

func isAlarmWrite(write Write) bool {
	level, _ := events.Value(write.detail).Text()
	return level != "" && level != OK
}

func (is *Issue) hasAlarmLevel() bool {
	return isAlarmWrite(newMetadataWrite(AttentionKey, is.Metadata[AttentionKey]))
}

// applyElections runs after e has been applied as the last write. It restores the
// elected value of each field for which e is concurrent with a head that outranks it.
func (is *Issue) applyElections(e events.Event, writes []Write, previous Signal, log *eventLog) {
	for _, write := range writes {
		if write.Field == events.FieldOwner || len(is.Heads(write.Field)) < 2 {
			continue
		}
		log.markContested(write.Field)
		winner := is.restoreWinner(write.Field, e, log)
		if write.Field != attentionField || !is.hasVersion2Head(attentionField, log) {
			continue
		}
		if winner.UID != e.UID {
			previous.Actors = is.Fold.Signal.Actors
			is.Fold.Signal = previous
		}
		if len(is.Heads(attentionMessageField)) > 0 && winner.UID != e.UID && is.hasAlarmLevel() {
			message := is.restoreWinner(attentionMessageField, events.Event{}, log)
			is.Fold.Signal.Explained = message.UID >= winner.UID && is.rankHead(attentionMessageField, message, log) > 0
		}
	}
}

// restoreWinner applies the elected value of field, unless it is that of applied, and returns the elected event.
func (is *Issue) restoreWinner(field events.Field, applied events.Event, log *eventLog) events.Event {
	winner := is.electHead(field, log)
	if winner.UID == applied.UID || !is.hasVersion2Head(field, log) {
		return winner
	}
	restored := events.Event{Header: winner.Header, Payload: is.NewFieldWrite(field, winner.Payload)}
	switch p := restored.Payload.(type) {
	case nil:
	case *events.MetadataUpdated:
		is.applyMetadata(p)
	default:
		is.applyPayload(restored)
		is.foldWork(restored)
	}
	return winner
}

// newEventLog returns the log of a completed fold.
func (is *Issue) newEventLog(list []events.Event) *eventLog {
	log := &eventLog{list: list}
	for _, e := range list {
		if _, ok := e.Payload.(*events.Created); ok && e.At == is.CreatedAt && e.Actor == is.Author {
			log.created = e.UID
			break
		}
	}
	return log
}
