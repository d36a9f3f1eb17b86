package issue

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/sanitize"
)

// DeriveHiddenConflicts returns a conflict for each write that a concurrent delete hides, and for each alarm that a concurrent
// close hides. The issue must be the fold of list, the union of two sides. side has the events of one, and isShared selects
// those that the other has too. An event does not list all that its writer saw, so only a merge can detect this.
func (is *Issue) DeriveHiddenConflicts(list, side []events.Event, isShared func(events.UID) bool) (conflicts []events.Event) {
	if is.IsOpen() {
		return nil
	}
	// The writers on a side that had already deleted or closed the issue have decided the same.
	before, _ := Fold(is.UID, side)
	if before == nil || before.Deleted() {
		return nil
	}
	log := is.newEventLog(list)
	addConflict := func(e events.Event, field events.Field) {
		winner := is.findEffectiveHead(field, log)
		conflict := events.NewHiddenConflict(e.Header, winner.Header, field, sanitize.Cut(describeHiddenWrite(e.Payload), MaxText))
		if log.getEvent(conflict.UID).Payload == nil {
			conflicts = append(conflicts, conflict)
		}
	}
	for _, e := range side {
		if isShared(e.UID) || isBookkeeping(e.Payload) {
			continue
		}
		if is.Deleted() {
			addConflict(e, events.FieldDeleted)
		}
		if is.Status == Closed && before.isPendingAlarm(e) {
			addConflict(e, events.FieldStatus)
		}
	}
	return conflicts
}

// isBookkeeping reports whether p has nothing that a user could miss. A delete or a restore conflicts through its heads.
func isBookkeeping(p events.Payload) bool {
	switch p.(type) {
	case nil, *events.Renewed, *events.AnswerRead, *events.Conflict, *events.Imported, *events.GitHubSynced, *events.UsageRecorded,
		*events.Deleted, *events.Restored:
		return true
	}
	writes := ListWrites(p)
	return len(writes) > 0 && !slices.ContainsFunc(writes, func(write Write) bool { return !isAutomaticWrite(p, write) })
}

// isPendingAlarm reports whether e asked a question or raised an alarm that the issue still has.
func (is *Issue) isPendingAlarm(e events.Event) bool {
	if _, isQuestion := e.Payload.(*events.Asked); isQuestion {
		return is.IsOpen() && is.Work.Asking()
	}
	return is.Alarmed() && (slices.Contains(is.Heads(attentionField), e.UID) || slices.Contains(is.Heads(attentionMessageField), e.UID))
}

func describeHiddenWrite(p events.Payload) string {
	switch p := p.(type) {
	case *events.Commented:
		return "comment: " + p.Body
	case *events.Asked:
		return "question: " + p.Text
	}
	var values []string
	for _, write := range ListWrites(p) {
		values = append(values, strings.TrimPrefix(write.Field.Describe(), "value of ")+": "+write.Value)
	}
	if len(values) == 0 {
		return p.Summary()
	}
	return strings.Join(values, "; ")
}
