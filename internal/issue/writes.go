package issue

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// Write is the value that an event gives one field.
type Write struct {
	Field events.Field
	// Value is the text that a conflict shows. It is "" if the field is cleared.
	Value string
	// detail distinguishes values that have the same text.
	detail string
}

// The values of a field that is a member of a set.
const (
	valueAdded   = "added"
	valueRemoved = "removed"
)

// ListWrites returns every value that p overwrites. Heads, conflicts and the revision are all derived from it,
// so a new event type needs only a case here. Events that append, such as comments, and lease renewals write nothing.
func ListWrites(p events.Payload) []Write {
	var writes writeList
	switch p := p.(type) {
	case *events.Updated:
		if p.Title != nil {
			writes.addValue(events.FieldTitle, *p.Title)
		}
		if p.Body != nil {
			writes.addValue(events.FieldBody, *p.Body)
		}
	case *events.MetadataUpdated:
		for _, key := range slices.Sorted(maps.Keys(p.Diff)) {
			writes = append(writes, newMetadataWrite(key, p.Diff[key].To))
		}
	case *events.CommentEdited:
		writes.addValue(events.FieldComment.WithKey(string(p.Comment)), p.Body)
	case *events.Attached:
		writes = append(writes, Write{events.FieldAttachment.WithKey(p.Name), strconv.Itoa(p.Size) + " bytes of " + p.MediaType, string(p.File)})
	case *events.Detached:
		writes.addValue(events.FieldAttachment.WithKey(p.Name), valueRemoved)
	case *events.PrioritySet:
		writes.addValue(events.FieldPriority, strconv.Itoa(p.Priority))
	case *events.PriorityCleared:
		writes.addValue(events.FieldPriority, "")
	case *events.Labeled:
		writes.addValue(events.FieldLabel.WithKey(p.Label), valueAdded)
	case *events.Unlabeled:
		writes.addValue(events.FieldLabel.WithKey(p.Label), valueRemoved)
	case *events.LinksChanged:
		writes.addLinks(p)
	case *events.Closed:
		writes = append(writes, newCloseWrite(p))
	case *events.Reopened:
		writes.addValue(events.FieldStatus, string(Open))
	case *events.Deleted:
		writes.addValue(events.FieldDeleted, "deleted")
	case *events.Restored:
		writes.addValue(events.FieldDeleted, "restored")
	case *events.Assigned:
		writes = append(writes, Write{events.FieldOwner, p.Owner, p.Worktree})
	case *events.Unassigned:
		writes.addValue(events.FieldOwner, "")
	case *events.Held:
		writes.addValue(events.FieldHold, p.Reason)
	case *events.HoldCleared:
		writes.addValue(events.FieldHold, "")
	case *events.PlanApplied:
		spec := p.Plan
		spec.Digest = ""
		writes.addValue(events.FieldPlan, formatSpec(&spec))
	case *events.TaskUpdated:
		spec := p.Task
		spec.Digest = ""
		writes.addValue(events.FieldTask, formatSpec(&spec))
	}
	return writes
}

type writeList []Write

func (l *writeList) addValue(field events.Field, value string) {
	*l = append(*l, Write{Field: field, Value: value})
}

func (l *writeList) addLinks(p *events.LinksChanged) {
	if p.ParentSet != "" || p.ParentRemoved != "" {
		*l = append(*l, Write{events.FieldParent, p.ParentSet.Short(), string(p.ParentSet)})
	}
	addMembers := func(kind events.Field, value string, uids []events.UID) {
		for _, uid := range uids {
			l.addValue(kind.WithKey(string(uid)), value)
		}
	}
	addMembers(events.FieldBlockedBy, valueRemoved, p.BlockedByRemoved)
	addMembers(events.FieldBlockedBy, valueAdded, p.BlockedByAdded)
	addMembers(events.FieldRelated, valueRemoved, p.RelatedRemoved)
	addMembers(events.FieldRelated, valueAdded, p.RelatedAdded)
}

func newMetadataWrite(key string, value events.Value) Write {
	return Write{events.FieldMetadata.WithKey(key), value.String(), string(value)}
}

func newCloseWrite(p *events.Closed) Write {
	write := Write{Field: events.FieldStatus, Value: "closed as " + string(p.Reason)}
	if p.Message != "" {
		write.Value += ": " + p.Message
	}
	evidence := make([]string, len(p.Evidence))
	for i, item := range p.Evidence {
		evidence[i] = item.String()
	}
	write.detail = strings.Join(makeSortedSet(evidence), ", ")
	return write
}

func formatSpec[T events.PlanSpec | events.TaskSpec](spec *T) string {
	text, _ := events.MarshalUnchecked(spec) // It was encoded as part of its event.
	return string(text)
}

// expandCreate returns the updates that set the same values as p, except the owner.
func expandCreate(p *events.Created) []events.Payload {
	metadata := &events.MetadataUpdated{Diff: map[string]events.Change{}}
	for key, value := range p.Metadata {
		metadata.Diff[key] = events.Change{To: value}
	}
	updates := []events.Payload{
		&events.Updated{Title: &p.Title, Body: &p.Body}, metadata,
		&events.LinksChanged{ParentSet: p.Parent, BlockedByAdded: p.BlockedBy, RelatedAdded: p.Related},
	}
	if p.Priority != nil {
		updates = append(updates, &events.PrioritySet{Priority: *p.Priority})
	}
	if p.Task != nil {
		updates = append(updates, &events.TaskUpdated{Task: *p.Task})
	}
	for _, label := range p.Labels {
		updates = append(updates, &events.Labeled{Label: label})
	}
	return updates
}

// NewFieldWrite returns the payload that gives field the value that source gave it, and changes nothing else.
// If source is a create that omits field, the payload clears the field. The result is nil if no event can do that.
func (is *Issue) NewFieldWrite(field events.Field, source events.Payload) events.Payload {
	kind, key := field.Split()
	switch p := source.(type) {
	case *events.Created:
		for _, update := range expandCreate(p) {
			if slices.ContainsFunc(ListWrites(update), func(w Write) bool { return w.Field == field }) {
				return is.NewFieldWrite(field, update)
			}
		}
		return is.newFieldRemoval(field)
	case *events.Updated:
		if field == events.FieldTitle {
			return &events.Updated{Title: p.Title}
		}
		return &events.Updated{Body: p.Body}
	case *events.MetadataUpdated:
		diff := map[string]events.Change{key: {From: is.Metadata[key], To: p.Diff[key].To}}
		return is.newMetadataUpdate(diff)
	case *events.PrioritySet:
		return &events.PrioritySet{Priority: p.Priority, Old: is.Priority}
	case *events.PriorityCleared:
		return &events.PriorityCleared{Old: is.Priority}
	case *events.LinksChanged:
		return is.newLinkWrite(kind, events.UID(key), p)
	case *events.Closed:
		return &events.Closed{Reason: p.Reason, Message: p.Message, Evidence: p.Evidence, Parent: is.Parent}
	case *events.PlanApplied:
		return &events.PlanApplied{Cycle: is.Work.Cycles, Plan: p.Plan}
	}
	return source
}

func (is *Issue) newFieldRemoval(field events.Field) events.Payload {
	switch kind, key := field.Split(); kind {
	case events.FieldLabel:
		return &events.Unlabeled{Label: key}
	case events.FieldPriority:
		return &events.PriorityCleared{Old: is.Priority}
	case events.FieldMetadata:
		return is.NewFieldWrite(field, &events.MetadataUpdated{})
	case events.FieldParent, events.FieldBlockedBy, events.FieldRelated:
		// A parent removal must name some issue to be a write.
		return is.NewFieldWrite(field, &events.LinksChanged{ParentRemoved: is.UID})
	}
	return nil
}

func (is *Issue) newLinkWrite(kind events.Field, other events.UID, source *events.LinksChanged) *events.LinksChanged {
	switch target := []events.UID{other}; {
	case kind == events.FieldParent && is.Parent == "" && source.ParentSet == "":
		return &events.LinksChanged{ParentRemoved: source.ParentRemoved}
	case kind == events.FieldParent && is.Parent == source.ParentSet:
		return &events.LinksChanged{ParentSet: is.Parent}
	case kind == events.FieldParent:
		return &events.LinksChanged{ParentSet: source.ParentSet, ParentRemoved: is.Parent}
	case kind == events.FieldBlockedBy && slices.Contains(source.BlockedByAdded, other):
		return &events.LinksChanged{BlockedByAdded: target}
	case kind == events.FieldBlockedBy:
		return &events.LinksChanged{BlockedByRemoved: target}
	case slices.Contains(source.RelatedAdded, other):
		return &events.LinksChanged{RelatedAdded: target}
	default:
		return &events.LinksChanged{RelatedRemoved: target}
	}
}
