package issue

import (
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/sanitize"
)

// maxConflictValueLength is how many characters of a losing value the snapshot repeats. The losing event has it all.
const maxConflictValueLength = 10_000

// HasConflict reports whether field has an unresolved conflict.
// Any write to the field resolves it, even of its current value.
func (is *Issue) HasConflict(field events.Field) bool {
	return slices.ContainsFunc(is.Conflicts, func(c events.Conflict) bool { return c.Field == field })
}

func (is *Issue) isOverruled(field events.Field, head events.UID) bool {
	return slices.ContainsFunc(is.Conflicts, func(c events.Conflict) bool { return c.Field == field && c.Loser == head })
}

func (is *Issue) recordConflict(p *events.Conflict) {
	if !slices.Contains(is.Heads(p.Field), p.GetHead()) {
		return
	}
	c := *p
	c.Value = sanitize.Cut(c.Value, maxConflictValueLength)
	is.Conflicts = append(is.Conflicts, c)
	if p.Field == events.FieldOwner {
		is.electOwner()
	}
}

// removeResolvedConflicts drops the conflicts whose losers have been replaced.
func (is *Issue) removeResolvedConflicts() {
	is.Conflicts = removeMatching(is.Conflicts, func(c events.Conflict) bool {
		return c.Field != events.FieldOwner && !slices.Contains(is.Heads(c.Field), c.GetHead())
	})
}

type conflictKey struct {
	field events.Field
	loser events.UID
}

// reconcileConflicts ends a fold. It makes the conflicts of each contested field those of its
// present heads, since a merge by a kata of fold version 1 records too few, or names another loser.
func (is *Issue) reconcileConflicts(log *eventLog) {
	is.removeResolvedConflicts()
	maps.DeleteFunc(log.contested, func(field events.Field, _ bool) bool { return !is.hasVersion2Head(field, log) })
	var overruled []*events.Conflict
	isUnlisted := map[conflictKey]bool{}
	for _, field := range slices.Sorted(maps.Keys(log.contested)) {
		for _, e := range is.listOverruled(field, log) {
			c := e.Payload.(*events.Conflict)
			overruled, isUnlisted[conflictKey{field, c.Loser}] = append(overruled, c), true
		}
	}
	is.Conflicts = slices.DeleteFunc(is.Conflicts, func(c events.Conflict) bool {
		key := conflictKey{c.Field, c.Loser}
		defer delete(isUnlisted, key)
		return c.HiddenBy == "" && log.contested[c.Field] && !isUnlisted[key]
	})
	for _, c := range overruled {
		if isUnlisted[conflictKey{c.Field, c.Loser}] {
			is.recordConflict(c)
		}
	}
}

// DeriveConflicts returns a conflict event for each overruled head that list has none for. The issue must be the fold of list.
func (is *Issue) DeriveConflicts(list []events.Event) (conflicts []events.Event) {
	log := is.newEventLog(list)
	fields := []events.Field{events.FieldTitle, events.FieldBody, events.FieldStatus, events.FieldOwner}
	for _, field := range append(fields, slices.Sorted(maps.Keys(is.Fold.Heads))...) {
		for _, e := range is.listOverruled(field, log) {
			if log.getEvent(e.UID).Payload == nil {
				conflicts = append(conflicts, e)
			}
		}
	}
	return conflicts
}

// listOverruled returns a conflict event for each head of field whose value is not the one in effect.
func (is *Issue) listOverruled(field events.Field, log *eventLog) (conflicts []events.Event) {
	heads := is.Heads(field)
	if len(heads) == 0 {
		return nil
	}
	claim := is.Claim()
	effective := Write{field, claim.Owner, claim.Worktree}
	if field != events.FieldOwner {
		winner := is.findEffectiveHead(field, log)
		if len(heads) == 1 && heads[0] == winner.UID {
			return nil
		}
		effective = log.getWrites(winner.UID)[field]
	}
	for _, head := range heads {
		e, write := log.getEvent(head), log.getWrites(head)[field]
		if write == effective || isAutomaticWrite(e.Payload, write) {
			continue
		}
		if field != events.FieldOwner && write.Value == effective.Value {
			write.Value += " (" + write.detail + ")"
		}
		conflicts = append(conflicts, events.NewConflict(e.Header, field, sanitize.Cut(write.Value, MaxText)))
	}
	return conflicts
}

// isAutomaticWrite reports whether a write is bookkeeping, and so is not reported when it is overruled:
// a side effect of another event, a launcher's key or adoption, or the clearing of a request that has since been replaced.
func isAutomaticWrite(p events.Payload, write Write) bool {
	if task, ok := p.(*events.TaskUpdated); ok {
		return task.Task.Adopted
	}
	update, ok := p.(*events.MetadataUpdated)
	_, key := write.Field.Split()
	return ok && (update.Implied || strings.HasPrefix(key, "fleet.") || key == "work.attention_session" ||
		strings.HasPrefix(key, NotificationPrefix) && write.Value == "")
}

// Resolution names the payload whose value for Field resolves a conflict. Pass both to NewFieldWrite.
type Resolution struct {
	Field events.Field
	// Source is nil if its event is missing.
	Source events.Payload
}

// ListResolutions returns for each conflict its loser if take is set, and otherwise the winner. The issue must be the fold of list.
func (is *Issue) ListResolutions(conflicts []events.Conflict, take bool, list []events.Event) []Resolution {
	log, resolutions := is.newEventLog(list), make([]Resolution, len(conflicts))
	for i, c := range conflicts {
		source := log.getEvent(c.Loser)
		switch {
		case !take:
			source = is.findEffectiveHead(c.Field, log)
		case c.HiddenBy != "" && c.Field == events.FieldDeleted:
			source.Payload = &events.Restored{}
		case c.HiddenBy != "":
			source.Payload = &events.Reopened{}
		}
		resolutions[i] = Resolution{c.Field, source.Payload}
	}
	return resolutions
}

// UpdateText returns the event that sets title and body, either of which may be nil.
// It returns nil if that would change nothing and resolve no conflict.
func (is *Issue) UpdateText(title, body *string) *events.Updated {
	var p events.Updated
	if title != nil && (*title != is.Title || is.HasConflict(events.FieldTitle)) {
		p.Title = title
	}
	if body != nil && (*body != is.Body || is.HasConflict(events.FieldBody)) {
		p.Body = body
	}
	if p.Title == nil && p.Body == nil {
		return nil
	}
	return &p
}
