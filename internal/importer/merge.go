package importer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// threeWayMerge applies the differences between the last imported version of an issue
// and the record, except in fields that were edited on the board.
type threeWayMerge struct {
	*eventBuilder
	// base is the fold of the imported events, and local the fold of all events.
	base, local *issue.Issue
	previous    previousImports
}

// previousImports summarizes an issue's issue.imported events.
type previousImports struct {
	// imported holds the events that imports added, excluding new comments.
	imported map[events.UID]bool
	// updatedAt is the latest update time of any imported version.
	updatedAt events.Time
	format    Format
}

func findPreviousImports(existing []events.Event) previousImports {
	p := previousImports{imported: map[events.UID]bool{}}
	for _, e := range existing {
		mark, ok := e.Payload.(*events.Imported)
		if !ok {
			continue
		}
		p.imported[e.UID], p.updatedAt, p.format = true, max(p.updatedAt, mark.Updated), Format(mark.Source)
		for _, uid := range mark.Events {
			p.imported[uid] = true
		}
	}
	return p
}

// isNewerThan reports whether a version newer than r has been imported.
// If r has no update time or an equal one, r counts as newer.
func (p previousImports) isNewerThan(r *Record) bool {
	return r.getUpdateTime() != 0 && r.getUpdateTime() < p.updatedAt
}

// isOutdated reports whether the file has an older version of the issue uid than the board.
func (l *linker) isOutdated(uid events.UID) bool {
	e := l.byUID[uid]
	return e != nil && l.board.issues[uid] && findPreviousImports(l.board.readEvents(uid)).isNewerThan(e.Record)
}

// foldImported returns the issue as of the last import.
func (p previousImports) foldImported(uid events.UID, existing []events.Event) (*issue.Issue, error) {
	return issue.Fold(uid, slices.DeleteFunc(slices.Clone(existing), func(e events.Event) bool { return !p.imported[e.UID] }))
}

// buildUpdateEvents returns the events that update an issue with the existing events to the record.
func (h *eventBuilder) buildUpdateEvents(existing []events.Event) []events.Event {
	if isBridged(existing) {
		h.warnOmitted(omittedIssue, h.Record, "skipped, because it is linked to GitHub; run kata github sync to update it")
		return nil
	}
	u := threeWayMerge{eventBuilder: h, previous: findPreviousImports(existing)}
	var err error
	u.local, _ = issue.Fold(h.uid, existing) // It has all the events of the source.
	u.base, err = u.previous.foldImported(h.uid, existing)
	if source := u.previous.format; err != nil || source != h.format && (!source.isCSV() || !h.format.isCSV()) {
		h.warnOmitted(omittedIssue, h.Record, "skipped, because the board has this issue, and not from a %s import", h.format)
		return nil
	}
	h.entry = h.fillOmittedFields(u.base)
	u.mergeText()
	u.mergeOwner()
	u.mergePriority()
	u.mergeLabels()
	u.mergeLinks()
	u.mergeMetadata()
	u.mergeStatus()
	u.mergeComments(existing)
	if u.previous.isNewerThan(h.Record) {
		if h.diagnostics = (diagnostics{}); len(h.added) > 0 {
			h.warnOmitted(omittedIssue, h.Record, "skipped, because a newer version of it has been imported")
		}
		return nil
	}
	if len(h.added) == 0 && h.getUpdateTime() <= u.previous.updatedAt {
		return nil
	}
	return h.appendImportMarker(max(h.getUpdateTime(), u.previous.updatedAt), u.base.Fold.Last.Time(), u.base.Fold.Seq)
}

// fillOmittedFields returns a copy of e in which each omitted field includes its value in base.
func (e *entry) fillOmittedFields(base *issue.Issue) *entry {
	filled := *e
	filled.Record = new(*e.Record)
	isOmitted := func(field Fields) bool { return e.omits&field != 0 }
	if isOmitted(FieldBody) {
		filled.Body = cmp.Or(e.Body, base.Body)
	}
	if isOmitted(FieldOwner) {
		filled.Owner = cmp.Or(e.Owner, base.Owner)
	}
	if isOmitted(FieldPriority) {
		filled.Priority = cmp.Or(e.Priority, base.Priority)
	}
	if isOmitted(FieldLabels) {
		filled.Labels = toSortedSet(slices.Concat(e.Labels, base.Labels))
	}
	if isOmitted(FieldParent) {
		filled.parent = cmp.Or(e.parent, base.Parent)
	}
	if isOmitted(FieldBlockers) {
		filled.blockedBy = toSortedSet(slices.Concat(e.blockedBy, base.BlockedBy))
	}
	if isOmitted(FieldRelated) {
		filled.related = toSortedSet(slices.Concat(e.related, base.Related))
	}
	if base.Close == nil || e.Closed == nil && !isOmitted(FieldStatus) {
		return &filled
	}
	filled.Closed = new(*cmp.Or(e.Closed, new(Closure)))
	if isOmitted(FieldReason) || e.Closed == nil {
		filled.Closed.Reason = base.Close.Reason
	}
	if isOmitted(FieldCloseMessage) || e.Closed == nil {
		filled.Closed.Message, filled.Closed.Evidence = base.Close.Message, base.Close.Evidence
	}
	return &filled
}

// appendChange adds an event that sorts after those of previous imports.
func (u *threeWayMerge) appendChange(p events.Payload, act Attribution) {
	next := u.base.NewEvent(p, "", 0)
	u.foldVersion = next.FoldVersion
	u.appendEvent(p, u.withDefaultTime(act), max(u.asOf, next.UID.Time()), next.Seq, next.Replaces)
}

// acceptChange reports whether to apply a field that changed in the source. A local
// edit wins, with a warning unless both values are equal.
func (u *threeWayMerge) acceptChange(name string, edited, agreed bool) bool {
	if edited && !agreed {
		u.warnOmitted(omittedEdit, u.Record, "its %s changed both in the file and here; kept the board's", name)
	}
	return !edited
}

// acceptValue is acceptChange for a comparable field with base, incoming and local values.
func acceptValue[T comparable](u *threeWayMerge, name string, base, incoming, local T) bool {
	field := events.Field(name)
	return base != incoming && u.acceptChange(name, local != base || !slices.Equal(u.local.Heads(field), u.base.Heads(field)), local == incoming)
}

func (u *threeWayMerge) mergeText() {
	if acceptValue(u, "title", u.base.Title, u.Title, u.local.Title) {
		u.appendChange(&events.Updated{Title: &u.Title}, Attribution{})
	}
	if acceptValue(u, "body", u.base.Body, u.Body, u.local.Body) {
		u.appendChange(&events.Updated{Body: &u.Body}, Attribution{})
	}
}

func (u *threeWayMerge) mergeOwner() {
	type claim struct {
		owner   string
		expires events.Time
	}
	getClaim := func(is *issue.Issue) claim { return claim{is.Owner, is.Claim().Expires} }
	switch {
	case !acceptValue(u, "owner", getClaim(u.base), claim{u.Owner, u.ClaimExpires}, getClaim(u.local)):
	case u.Owner == "":
		u.appendChange(&events.Unassigned{Previous: u.base.Owner}, Attribution{})
	default:
		u.appendChange(u.buildAssigned(), Attribution{})
	}
}

func (u *threeWayMerge) mergePriority() {
	term := issue.PriorityTerm
	switch {
	case !acceptValue(u, "priority", term(u.base.Priority), term(u.Priority), term(u.local.Priority)):
	case u.Priority == nil:
		u.appendChange(&events.PriorityCleared{Old: u.base.Priority}, Attribution{})
	default:
		u.appendChange(&events.PrioritySet{Priority: *u.Priority, Old: u.base.Priority}, Attribution{})
	}
}

func (u *threeWayMerge) mergeLabels() {
	for _, label := range subtractSet(u.Labels, u.base.Labels) {
		u.appendChange(&events.Labeled{Label: label}, Attribution{})
	}
	for _, label := range subtractSet(u.base.Labels, u.Labels) {
		u.appendChange(&events.Unlabeled{Label: label}, Attribution{})
	}
}

func (u *threeWayMerge) mergeLinks() {
	var p events.LinksChanged
	if acceptValue(u, "parent", u.base.Parent, u.parent, u.local.Parent) {
		p.ParentSet, p.ParentRemoved = u.parent, u.base.Parent
	}
	p.BlockedByAdded, p.BlockedByRemoved = subtractSet(u.blockedBy, u.base.BlockedBy), subtractSet(u.base.BlockedBy, u.blockedBy)
	p.RelatedAdded = slices.DeleteFunc(subtractSet(u.related, u.base.Related), u.linker.isOutdated)
	// Either issue may declare the link, so only a file with current versions of both can remove it.
	p.RelatedRemoved = slices.DeleteFunc(subtractSet(u.base.Related, u.related), func(uid events.UID) bool {
		other := u.linker.byUID[uid]
		return other == nil || other.omits&FieldRelated != 0 || u.linker.isOutdated(uid)
	})
	if p.Summary() != "" {
		u.appendChange(&p, Attribution{})
	}
}

func (u *threeWayMerge) mergeMetadata() {
	keys := slices.Collect(maps.Keys(u.Metadata))
	if u.Omits&FieldMetadata == 0 {
		keys = slices.AppendSeq(keys, maps.Keys(u.base.Metadata))
	}
	diff := map[string]events.Change{}
	for _, key := range toSortedSet(keys) {
		if base, incoming := u.base.Metadata[key], u.Metadata[key]; acceptValue(u, "metadata "+key, base, incoming, u.local.Metadata[key]) {
			diff[key] = events.Change{From: base, To: incoming}
		}
	}
	if len(diff) > 0 {
		u.appendChange(&events.MetadataUpdated{Diff: diff}, Attribution{})
	}
}

func (u *threeWayMerge) mergeStatus() {
	type state struct {
		reason  events.Reason
		message string
	}
	stateOf := func(is *issue.Issue) state {
		if is.Close == nil {
			return state{}
		}
		return state{is.Close.Reason, is.Close.Message}
	}
	var incoming state
	if u.Closed != nil {
		incoming = state{u.Closed.Reason, u.Closed.Message}
	}
	switch {
	case u.isStatusFrozen || !acceptValue(u, "status", stateOf(u.base), incoming, stateOf(u.local)):
	case u.Closed == nil:
		u.appendChange(&events.Reopened{}, Attribution{})
	default:
		u.appendChange(u.buildClosed(), u.Closed.Attribution)
	}
	switch {
	case u.base.Deleted() == (u.Deleted != nil):
	case u.Deleted == nil:
		u.appendChange(&events.Restored{}, Attribution{})
	default:
		u.appendChange(&events.Deleted{}, *u.Deleted)
	}
}

// mergeComments adds the new comments, and edits those whose text has changed.
func (u *threeWayMerge) mergeComments(existing []events.Event) {
	source, local := map[events.UID]string{}, map[events.UID]string{}
	timesByBody := map[string][]events.Time{}
	for _, e := range existing {
		switch p := e.Payload.(type) {
		case *events.Commented:
			timesByBody[p.Body] = append(timesByBody[p.Body], e.At)
			source[e.UID], local[e.UID] = p.Body, p.Body
		case *events.CommentEdited:
			if local[p.Comment] = p.Body; u.previous.imported[e.UID] {
				source[p.Comment] = p.Body
			}
		}
	}
	// A CSV export has the local times of the user who made it.
	zoneShift := u.Created - u.base.CreatedAt
	for i, e := range u.buildComments() {
		c := u.Comments[i]
		base, known := source[e.UID]
		switch {
		case slices.ContainsFunc(timesByBody[c.Body], func(at events.Time) bool { return withinOneSecond(at, e.At) || withinOneSecond(at+zoneShift, e.At) }) && !known:
		case !known:
			u.added = append(u.added, e)
		case acceptValue(u, "comment c:"+e.UID.Short(), base, c.Body, local[e.UID]):
			u.appendChange(&events.CommentEdited{Comment: e.UID, Body: c.Body}, Attribution{c.Actor, cmp.Or(c.Edited, u.asOf)})
		}
	}
}

// subtractSet returns the members of a that the sorted set b lacks.
func subtractSet[T ~string](a, b []T) []T {
	return slices.DeleteFunc(slices.Clone(a), func(v T) bool { return issue.Has(b, v) })
}
