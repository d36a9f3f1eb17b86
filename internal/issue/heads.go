package issue

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/git-kata/kata/internal/events"
)

// Heads are the events that set field and that no later event has replaced, in fold order.
// There are several only after a merge of concurrent writes.
func (is *Issue) Heads(field events.Field) []events.UID {
	switch field {
	case events.FieldTitle:
		return is.Fold.Title
	case events.FieldBody:
		return is.Fold.Body
	case events.FieldStatus:
		return is.Fold.Status
	case events.FieldOwner:
		heads := make([]events.UID, len(is.Fold.Claims))
		for i, c := range is.Fold.Claims {
			heads[i] = c.Event
		}
		return heads
	}
	return is.Fold.Heads[field]
}

// setHeads is for every field but the owner, whose heads are claims.
func (is *Issue) setHeads(field events.Field, heads []events.UID) {
	switch field {
	case events.FieldTitle:
		is.Fold.Title = heads
	case events.FieldBody:
		is.Fold.Body = heads
	case events.FieldStatus:
		is.Fold.Status = heads
	default:
		if is.Fold.Heads == nil {
			is.Fold.Heads = map[events.Field][]events.UID{}
		}
		is.Fold.Heads[field] = heads
	}
}

// updateHeads makes e a head of each field in writes, and removes the heads that it replaces.
func (is *Issue) updateHeads(e events.Event, writes []Write, log *eventLog) {
	replaces := e.Replaces
	if !slices.IsSorted(replaces) {
		replaces = makeSortedSet(replaces)
	}
	for _, write := range writes {
		isReplaced := func(head events.UID) bool {
			return Has(replaces, head) || head == e.UID ||
				e.FoldVersion == 0 && !write.Field.IsVersion1() && log.inferReplacement(e, head, write.Field)
		}
		if write.Field != events.FieldOwner {
			is.setHeads(write.Field, append(removeMatching(is.Heads(write.Field), isReplaced), e.UID))
			continue
		}
		is.Conflicts = removeMatching(is.Conflicts, func(c events.Conflict) bool { return c.Field == events.FieldOwner && isReplaced(c.Loser) })
		is.Fold.Claims = removeMatching(is.Fold.Claims, func(c Claim) bool { return isReplaced(c.Event) })
		if p, ok := e.Payload.(*events.Assigned); ok {
			is.Fold.Claims = append(is.Fold.Claims, Claim{Event: e.UID, Assigned: *p})
		}
	}
}

// addDuplicateCreate makes a create that has no effect a head of each field for which it has another value than the first create.
func (is *Issue) addDuplicateCreate(e events.Event, log *eventLog) {
	if log == nil || e.FoldVersion == 0 {
		return
	}
	for field, write := range log.getWrites(e.UID) {
		if write != log.getWrites(log.created)[field] {
			is.setHeads(field, append(slices.Clip(is.Heads(field)), e.UID))
			log.markContested(field)
		}
	}
}

// An eventLog gives a fold the events behind the heads. It is nil when one event is applied to a snapshot.
type eventLog struct {
	// list is in fold order, and created is the create that is in effect.
	list    []events.Event
	created events.UID
	writes  map[events.UID]map[events.Field]Write
	// contested has the fields that have had concurrent heads.
	contested map[events.Field]bool
}

// getEvent returns the zero Event if there is none with uid.
func (l *eventLog) getEvent(uid events.UID) (e events.Event) {
	if i, found := slices.BinarySearchFunc(l.list, uid, func(e events.Event, uid events.UID) int { return cmp.Compare(e.UID, uid) }); found {
		e = l.list[i]
	}
	return e
}

// getWrites indexes an event's writes by field. It includes those of a create.
func (l *eventLog) getWrites(uid events.UID) map[events.Field]Write {
	if l.writes[uid] != nil {
		return l.writes[uid]
	}
	payloads, writes := []events.Payload{l.getEvent(uid).Payload}, map[events.Field]Write{}
	if created, ok := payloads[0].(*events.Created); ok {
		payloads = expandCreate(created)
	}
	for _, payload := range payloads {
		for _, write := range ListWrites(payload) {
			writes[write.Field] = write
		}
	}
	if l.writes == nil {
		l.writes = map[events.UID]map[events.Field]Write{}
	}
	l.writes[uid] = writes
	return writes
}

func (l *eventLog) markContested(field events.Field) {
	if l.contested == nil {
		l.contested = map[events.Field]bool{}
	}
	l.contested[field] = true
}

// inferReplacement reports whether the writer of e had seen head. An event of fold version 1 does not list the
// heads of field, but its seq exceeds every seq that it saw, and some types record the value that they overwrite.
func (l *eventLog) inferReplacement(e events.Event, head events.UID, field events.Field) bool {
	if l == nil {
		return true
	}
	earlier := l.getEvent(head)
	if earlier.Seq >= e.Seq {
		return false
	}
	// Between two such events, a different old value would leave a head that nothing replaces.
	previous, isRecorded := getOverwrittenValue(e.Payload, field)
	return earlier.FoldVersion == 0 || !isRecorded || previous == l.getWrites(head)[field].Value
}

// getOverwrittenValue returns the Write.Value that field had for the writer of p, if p records it.
func getOverwrittenValue(p events.Payload, field events.Field) (value string, isRecorded bool) {
	formatPriority := func(priority *int) string {
		if priority == nil {
			return ""
		}
		return strconv.Itoa(*priority)
	}
	switch p := p.(type) {
	case *events.MetadataUpdated:
		_, key := field.Split()
		return p.Diff[key].From.String(), true
	case *events.PrioritySet:
		return formatPriority(p.Old), true
	case *events.PriorityCleared:
		return formatPriority(p.Old), true
	case *events.LinksChanged:
		return p.ParentRemoved.Short(), field == events.FieldParent
	}
	return "", false
}
