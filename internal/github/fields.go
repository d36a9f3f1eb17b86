package github

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// Each exchanged field has one string form, in which the board's, GitHub's and the base value are compared.
// A label or a blocker is a field of its own, with the value valuePresent or "".
const valuePresent = "present"

// The values of the status. Those of a closed issue are GitHub's state reasons.
const (
	statusOpen       = "open"
	statusCompleted  = "completed"
	statusNotPlanned = "not_planned"
	statusDuplicate  = "duplicate"
)

func getDefaultValue(field events.Field) string {
	if field == events.FieldStatus {
		return statusOpen
	}
	return ""
}

func formatCloseReason(reason events.Reason) string {
	switch reason {
	case events.WontFix, events.Superseded:
		return statusNotPlanned
	case events.Duplicate:
		return statusDuplicate
	default:
		return statusCompleted
	}
}

func formatPresence(isPresent bool) string {
	if isPresent {
		return valuePresent
	}
	return ""
}

func getCommentField(uid events.UID) events.Field { return events.FieldComment.WithKey(string(uid)) }

// listIssueFields returns the fields, comments aside, that the board or a base has a value for.
func (m *mirror) listIssueFields() []events.Field {
	var members []events.Field
	for _, label := range m.Labels {
		members = append(members, events.FieldLabel.WithKey(label))
	}
	for _, uid := range m.BlockedBy {
		members = append(members, events.FieldBlockedBy.WithKey(string(uid)))
	}
	for _, field := range slices.AppendSeq(slices.Collect(maps.Keys(m.bases)), maps.Keys(m.Fold.Heads)) {
		if kind, _ := field.Split(); kind == events.FieldLabel || kind == events.FieldBlockedBy {
			members = append(members, field)
		}
	}
	slices.Sort(members)
	return append([]events.Field{events.FieldTitle, events.FieldBody, events.FieldOwner, events.FieldParent, events.FieldStatus}, slices.Compact(members)...)
}

// getBoardValue returns a field's value, including a link to an issue that is not on GitHub.
func (m *mirror) getBoardValue(field events.Field) string {
	switch kind, key := field.Split(); kind {
	case events.FieldTitle:
		return m.Title
	case events.FieldBody:
		return m.Body
	case events.FieldOwner:
		return m.Owner
	case events.FieldParent:
		return string(m.Parent)
	case events.FieldLabel:
		return formatPresence(issue.Has(m.Labels, key))
	case events.FieldBlockedBy:
		return formatPresence(issue.Has(m.BlockedBy, events.UID(key)))
	case events.FieldComment:
		return m.comments[events.UID(key)].Body
	}
	if m.Close == nil {
		return statusOpen
	}
	return formatCloseReason(m.Close.Reason)
}

// getWrittenValue returns the value that an event gives a field, if it writes that field.
func getWrittenValue(e events.Event, field events.Field) (value string, ok bool) {
	kind, key := field.Split()
	switch p := e.Payload.(type) {
	case *events.Created:
		created := mirror{Issue: &issue.Issue{Title: p.Title, Body: p.Body, Owner: p.Owner, Parent: p.Parent}}
		created.Labels, created.BlockedBy = slices.Sorted(slices.Values(p.Labels)), slices.Sorted(slices.Values(p.BlockedBy))
		return created.getBoardValue(field), kind != events.FieldComment
	case *events.Commented:
		return p.Body, kind == events.FieldComment && key == string(e.UID)
	case *events.Closed:
		return formatCloseReason(p.Reason), field == events.FieldStatus
	case *events.LinksChanged:
		if field == events.FieldParent {
			return string(p.ParentSet), p.ParentSet != "" || p.ParentRemoved != ""
		}
	}
	for _, write := range issue.ListWrites(e.Payload) {
		if write.Field == field && (kind == events.FieldLabel || kind == events.FieldBlockedBy) {
			return formatPresence(write.Value == "added"), true
		} else if write.Field == field {
			return write.Value, true
		}
	}
	return "", false
}

// newFieldPayload returns the event that gives a field GitHub's value.
func (m *mirror) newFieldPayload(field events.Field, value string) events.Payload {
	switch kind, key := field.Split(); {
	case kind == events.FieldTitle:
		return &events.Updated{Title: &value}
	case kind == events.FieldBody:
		return &events.Updated{Body: &value}
	case kind == events.FieldComment:
		return &events.CommentEdited{Comment: events.UID(key), Body: value}
	case kind == events.FieldOwner && value == "":
		return &events.Unassigned{Previous: m.Owner}
	case kind == events.FieldOwner:
		return &events.Assigned{Owner: value}
	case kind == events.FieldLabel && value == "":
		return &events.Unlabeled{Label: key}
	case kind == events.FieldLabel:
		return &events.Labeled{Label: key}
	case kind == events.FieldBlockedBy && value == "":
		return &events.LinksChanged{BlockedByRemoved: []events.UID{events.UID(key)}}
	case kind == events.FieldBlockedBy:
		return &events.LinksChanged{BlockedByAdded: []events.UID{events.UID(key)}}
	case kind == events.FieldParent && value == "":
		return &events.LinksChanged{ParentRemoved: cmp.Or(m.Parent, m.UID)} // A removal must name some issue to be a write.
	case kind == events.FieldParent:
		return &events.LinksChanged{ParentSet: events.UID(value)}
	case value == statusOpen:
		return &events.Reopened{}
	}
	reasons := map[string]events.Reason{statusCompleted: events.Done, statusNotPlanned: events.WontFix, statusDuplicate: events.Duplicate}
	return &events.Closed{
		Reason: reasons[value], Message: "Closed on GitHub.", Parent: m.Parent,
		Evidence: []events.Evidence{{Type: events.EvidenceExternal, Value: m.link.URL}},
	}
}

// getStatus returns GitHub's value of the status.
func (r *remoteIssue) getStatus() string {
	switch {
	case r.State != "closed":
		return statusOpen
	case r.StateReason == statusNotPlanned || r.StateReason == statusDuplicate:
		return r.StateReason
	default:
		return statusCompleted
	}
}

// chooseOwner returns the assignee who stands for the owner: the first of preferred who is assigned, else the first assignee.
func (r *remoteIssue) chooseOwner(preferred ...string) string {
	for _, name := range preferred {
		if slices.ContainsFunc(r.Assignees, func(u remoteUser) bool { return strings.EqualFold(u.Login, name) }) {
			return name
		}
	}
	if len(r.Assignees) == 0 {
		return ""
	}
	return r.Assignees[0].Login
}
