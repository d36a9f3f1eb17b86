package api

import (
	"encoding/json"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// payload is the JSON form of an event's payload: one of the structs below, or
// for a type without one, an object with the keys of the event's file.
type payload = any

type keyJSON struct {
	Key         string `json:"idempotency_key,omitempty"`
	Fingerprint string `json:"idempotency_fingerprint,omitempty"`
}

type createdJSON struct {
	UID       events.UID              `json:"uid"`
	ShortID   string                  `json:"short_id"`
	Title     string                  `json:"title"`
	Body      string                  `json:"body"`
	Author    string                  `json:"author"`
	Owner     string                  `json:"owner,omitempty"`
	Priority  *int                    `json:"priority,omitempty"`
	Status    issue.Status            `json:"status"`
	Metadata  map[string]events.Value `json:"metadata"`
	Labels    []string                `json:"labels,omitempty"`
	Links     []createdLink           `json:"links,omitempty"`
	CreatedAt events.Time             `json:"created_at"`
	keyJSON
}

type createdLink struct {
	Type     view.Relation `json:"type"`
	ShortID  string        `json:"to_short_id"`
	UID      events.UID    `json:"to_issue_uid"`
	Incoming bool          `json:"incoming,omitempty"`
	Author   string        `json:"author"`
}

type changeJSON struct {
	From events.Value `json:"from"`
	To   events.Value `json:"to"`
}

type closedJSON struct {
	Reason        events.Reason  `json:"reason"`
	ClosedAt      events.Time    `json:"closed_at"`
	Message       string         `json:"message,omitempty"`
	Evidence      []evidenceJSON `json:"evidence,omitempty"`
	ParentUID     events.UID     `json:"parent_uid"`
	ParentShortID string         `json:"parent_short_id"`
	keyJSON
}

type commentedJSON struct {
	Comment   events.UID       `json:"comment_uid"`
	Author    string           `json:"author,omitempty"`
	Teammate  string           `json:"teammate,omitempty"`
	Body      string           `json:"body"`
	CreatedAt events.Time      `json:"created_at,omitempty"`
	EditedAt  events.Time      `json:"edited_at,omitempty"`
	ReplyTo   events.UID       `json:"reply_to_uid,omitempty"`
	ReplyKind events.ReplyKind `json:"reply_kind,omitempty"`
	keyJSON
}

// fieldsJSON serves the events that set a field or two.
type fieldsJSON struct {
	Title       *string               `json:"title,omitempty"`
	Body        *string               `json:"body,omitempty"`
	Diff        map[string]changeJSON `json:"diff,omitempty"`
	Revision    int                   `json:"revision_new,omitempty"`
	Label       string                `json:"label,omitempty"`
	Owner       *failure.Owner        `json:"owner,omitempty"`
	Expires     events.Time           `json:"assignment_expires_on,omitempty"`
	OldExpires  events.Time           `json:"old_assignment_expires_on,omitempty"`
	Priority    *int                  `json:"priority,omitempty"`
	OldPriority *int                  `json:"old_priority,omitempty"`
	ReopenedAt  events.Time           `json:"reopened_at,omitempty"`
	DeletedAt   events.Time           `json:"deleted_at,omitempty"`
	RestoredAt  events.Time           `json:"restored_at,omitempty"`
	UpdatedAt   events.Time           `json:"updated_at"`
}

type linksJSON struct {
	ParentSet            string       `json:"parent_set,omitempty"`
	ParentSetUID         events.UID   `json:"parent_set_uid,omitempty"`
	ParentRemoved        string       `json:"parent_removed,omitempty"`
	ParentRemovedUID     events.UID   `json:"parent_removed_uid,omitempty"`
	BlockedByAdded       []string     `json:"blocked_by_added,omitempty"`
	BlockedByAddedUIDs   []events.UID `json:"blocked_by_added_uids,omitempty"`
	BlockedByRemoved     []string     `json:"blocked_by_removed,omitempty"`
	BlockedByRemovedUIDs []events.UID `json:"blocked_by_removed_uids,omitempty"`
	RelatedAdded         []string     `json:"related_added,omitempty"`
	RelatedAddedUIDs     []events.UID `json:"related_added_uids,omitempty"`
	RelatedRemoved       []string     `json:"related_removed,omitempty"`
	RelatedRemovedUIDs   []events.UID `json:"related_removed_uids,omitempty"`
	UpdatedAt            events.Time  `json:"updated_at"`
}

func newPayload(e storage.Entry) payload {
	switch p := e.Payload.(type) {
	case *events.Created:
		return newCreated(e, p)
	case *events.Closed:
		return closedJSON{p.Reason, e.At, p.Message, newEvidence(p.Evidence), p.Parent, e.Names[p.Parent], keyJSON(p.Key)}
	case *events.Commented:
		return commentedJSON{Comment: e.UID, Author: e.Actor, Teammate: p.Teammate, Body: p.Body, CreatedAt: e.At, ReplyTo: p.ReplyTo, ReplyKind: p.ReplyKind, keyJSON: keyJSON(p.Key)}
	case *events.CommentEdited:
		return commentedJSON{Comment: p.Comment, Body: p.Body, EditedAt: e.At}
	case *events.LinksChanged:
		names := func(uids []events.UID) []string {
			return MapSlice(uids, func(uid events.UID) string { return e.Names[uid] })
		}
		return linksJSON{
			e.Names[p.ParentSet], p.ParentSet, e.Names[p.ParentRemoved], p.ParentRemoved,
			names(p.BlockedByAdded), p.BlockedByAdded, names(p.BlockedByRemoved), p.BlockedByRemoved,
			names(p.RelatedAdded), p.RelatedAdded, names(p.RelatedRemoved), p.RelatedRemoved, e.At,
		}
	case *events.UsageRecorded:
		return usageRecordedJSON{p.Attempt, p.Harness, NewUsage(p.Usage)}
	case *events.Conflict:
		return Conflict(*p)
	}
	if fields, ok := newFields(e.Event); ok {
		return fields
	}
	return json.RawMessage(events.AppendPayloadJSON(nil, e.Payload))
}

func newCreated(e storage.Entry, p *events.Created) createdJSON {
	var links []createdLink
	link := func(relation view.Relation, incoming bool, uids ...events.UID) {
		for _, uid := range uids {
			if uid != "" {
				links = append(links, createdLink{relation, e.Names[uid], uid, incoming, e.Actor})
			}
		}
	}
	link(view.Parent, false, p.Parent)
	link(view.Blocks, true, p.BlockedBy...)
	link(view.Related, false, p.Related...)
	return createdJSON{
		e.Issue, e.ShortID(), p.Title, p.Body, e.Actor, p.Owner, p.Priority, issue.Open,
		NonNilMap(p.Metadata), p.Labels, links, e.At, keyJSON(p.Key),
	}
}

func newFields(e events.Event) (f fieldsJSON, ok bool) {
	f.UpdatedAt = e.At
	switch p := e.Payload.(type) {
	case *events.Updated:
		f.Title, f.Body = p.Title, p.Body
	case *events.MetadataUpdated:
		f.Diff, f.Revision = map[string]changeJSON{}, p.Revision
		for key, c := range p.Diff {
			f.Diff[key] = changeJSON(c)
		}
	case *events.Labeled:
		f.Label = p.Label
	case *events.Unlabeled:
		f.Label = p.Label
	case *events.Assigned:
		f.Owner, f.Expires = new(failure.Owner(p.Owner)), p.Expires
	case *events.Unassigned:
		f.Owner = new(failure.Owner(""))
	case *events.Renewed:
		f.Owner, f.Expires, f.OldExpires = new(failure.Owner(p.Owner)), p.Expires, p.OldExpires
	case *events.PrioritySet:
		f.Priority, f.OldPriority = &p.Priority, p.Old
	case *events.PriorityCleared:
		f.OldPriority = p.Old
	case *events.Reopened:
		f.ReopenedAt = e.At
	case *events.Deleted:
		f.DeletedAt = e.At
	case *events.Restored:
		f.RestoredAt = e.At
	default:
		return f, false
	}
	return f, true
}
