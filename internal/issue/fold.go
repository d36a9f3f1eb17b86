package issue

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/events"
)

// ErrNoCreate means that a list of events has no issue.created to start from.
var ErrNoCreate = errors.New("the issue has no issue.created event")

// KeyLifetime is how long an idempotency key stays active after its issue is closed or deleted.
const KeyLifetime = 7 * 24 * time.Hour

// Fold makes an issue from all its events, which must be in fold order. Of
// events with one uid, the first counts.
func Fold(uid events.UID, list []events.Event) (*Issue, error) {
	is, log := &Issue{UID: uid}, &eventLog{list: list}
	for _, e := range list {
		if e.UID != is.Fold.Last {
			is.applyEvent(e, log)
		}
	}
	if is.Status == "" {
		return nil, ErrNoCreate
	}
	is.reconcileConflicts(log)
	is.ShortID = is.OwnShortID()
	return is, nil
}

// NewEvent returns an event that sorts after all of the issue's events, regardless of now.
func (is *Issue) NewEvent(p events.Payload, actor string, now events.Time) events.Event {
	var replaces []events.UID
	for _, write := range ListWrites(p) {
		if replaces = append(replaces, is.Heads(write.Field)...); is.Fold.Created != "" && write.Field != events.FieldOwner {
			replaces = append(replaces, is.Fold.Created)
		}
	}
	return events.Event{Payload: p, Header: events.Header{
		Type:        p.Type(),
		Actor:       actor,
		At:          now,
		UID:         events.NewUIDAfter(is.Fold.Last, now),
		Seq:         is.Fold.Seq + 1,
		FoldVersion: events.FoldVersion,
		Replaces:    makeSortedSet(replaces),
		Issue:       is.UID,
	}}
}

// Apply folds in one event, whose writer must have seen all those folded so far.
func (is *Issue) Apply(e events.Event) {
	is.Conflicts = slices.Clip(is.Conflicts)
	if is.applyEvent(e, nil); len(e.Replaces) > 0 || e.FoldVersion == 0 {
		is.removeResolvedConflicts()
	}
}

func (is *Issue) applyEvent(e events.Event, log *eventLog) {
	writes := ListWrites(e.Payload)
	is.countEvent(e, len(writes) > 0)
	if created, ok := e.Payload.(*events.Created); ok {
		is.applyCreated(e, created, log)
	} else if is.Status != "" {
		previous := is.Fold.Signal
		is.updateHeads(e, writes, log)
		is.applyPayload(e)
		is.foldWork(e)
		is.foldConversation(e)
		if log != nil {
			is.applyElections(e, writes, previous, log)
		}
	}
}

// countEvent updates the state that every event changes, whether or not it takes effect.
func (is *Issue) countEvent(e events.Event, overwrites bool) {
	// A snapshot without a version lacks heads, and stays without one.
	if is.Fold.Version > 0 || is.Fold.Last == "" {
		is.Fold.Version = min(max(is.Fold.Version, e.FoldVersion, 1), events.FoldVersion)
	}
	is.Fold.Seq, is.Fold.Last = max(is.Fold.Seq, e.Seq), e.UID
	is.UpdatedAt = max(is.UpdatedAt, e.At)
	if incrementsBaseRevision(e.Payload) {
		is.BaseRevision++
	} else if overwrites && is.Fold.Version > 1 {
		is.Fold.Edits++
	}
	is.ComputeRevision()
}

// ComputeRevision sets Revision from its stored parts.
func (is *Issue) ComputeRevision() { is.Revision = is.BaseRevision + is.Fold.Edits }

func incrementsBaseRevision(p events.Payload) bool {
	switch p := p.(type) {
	case *events.Created, *events.MetadataUpdated, *events.Closed, *events.Reopened,
		*events.Assigned, *events.Unassigned, *events.Renewed:
		return true
	case *events.Conflict:
		return p.Field == events.FieldOwner
	default:
		return false
	}
}

func (is *Issue) applyPayload(e events.Event) {
	switch p := e.Payload.(type) {
	case *events.Updated:
		is.applyUpdated(p)
	case *events.MetadataUpdated:
		is.updateSignal(e.Header, p)
		is.applyMetadata(p)
	case *events.Commented:
		is.Comments++
	case *events.CommentEdited:
		if p.DuplicateOf != "" {
			is.Comments = max(is.Comments-1, 0)
		}
	case *events.UsageRecorded:
		is.Usage, is.Fold.UsageAttempt = is.Usage.Add(p.Usage), p.Attempt
	case *events.Attached:
		is.setAttachment(p.Name, &Attachment{*p, Stamp{e.Actor, e.At}})
	case *events.Detached:
		is.setAttachment(p.Name, nil)
	case *events.PrioritySet:
		is.Priority = &p.Priority
	case *events.PriorityCleared:
		is.Priority = nil
	case *events.Labeled:
		is.Labels = insertSorted(is.Labels, p.Label)
		is.recordAddition(LabelTerm(p.Label), e.Header)
	case *events.Unlabeled:
		is.Labels = removeMatching(is.Labels, func(l string) bool { return l == p.Label })
		delete(is.Fold.Added, LabelTerm(p.Label))
	case *events.LinksChanged:
		is.applyLinks(e.Header, p)
	case *events.Closed:
		is.Status = Closed
		is.Close = &Close{Reason: p.Reason, Message: p.Message, Evidence: p.Evidence, Stamp: Stamp{e.Actor, e.At}}
		is.updateClaims(func(c *Claim) { c.Expires = 0 })
	case *events.Reopened:
		is.Status, is.Close, is.Fold.Signal.Actors = Open, nil, nil
	case *events.Deleted:
		is.DeletedAt = max(e.At, 1)
	case *events.Restored:
		is.DeletedAt = 0
	case *events.Assigned, *events.Unassigned:
		is.Fold.Signal.Actors = nil
		is.electOwner()
	case *events.Renewed:
		is.applyRenewed(p)
	case *events.Conflict:
		is.recordConflict(p)
	case *events.GitHubSynced:
		is.applyGitHubSynced(e.Header, p)
	case *events.GitHubApproved:
		is.applyGitHubApproved(p)
	}
}

// applyCreated starts the issue. A second create, from another clone with the same
// idempotency key, changes nothing, unless the key had expired: then it is new
// work, and the issue starts again.
func (is *Issue) applyCreated(e events.Event, p *events.Created, log *eventLog) {
	if is.Status != "" && (p.Key.Key == "" || is.IsKeyActive(e.At)) {
		is.addDuplicateCreate(e, log)
		return
	}
	if log != nil {
		log.created = e.UID
	}
	*is = Issue{
		UID: is.UID, ShortID: is.ShortID, Title: p.Title, Body: p.Body, Status: Open,
		Priority: p.Priority, Owner: p.Owner, Labels: makeSortedSet(p.Labels),
		Parent: p.Parent, BlockedBy: makeSortedSet(p.BlockedBy), Related: makeSortedSet(p.Related),
		Metadata: maps.Clone(p.Metadata), Author: e.Actor, Aliases: p.Aliases, Key: p.Key,
		Work: Work{Task: p.Task}, CreatedAt: e.At, UpdatedAt: is.UpdatedAt,
		Revision: is.Revision, BaseRevision: is.BaseRevision, Comments: is.Comments,
		Fold: FoldState{Version: is.Fold.Version, Edits: is.Fold.Edits, Seq: is.Fold.Seq, Last: is.Fold.Last, ShortLength: p.ShortLength},
	}
	// A random uid has the time of its create. Only a derived one can be created twice.
	if e.FoldVersion > 0 && is.UID.Time() != e.At {
		is.Fold.Created = e.UID
	}
	is.foldConversation(e)
	maps.DeleteFunc(is.Metadata, func(_ string, v events.Value) bool { return v == "" })
	is.Fold.Signal.Explained = is.Metadata[AttentionMessageKey] != ""
}

// IsKeyActive reports whether a create at now, with the issue's idempotency key, refers to this issue.
func (is *Issue) IsKeyActive(now events.Time) bool {
	ended := is.DeletedAt
	if is.Close != nil {
		ended = max(ended, is.Close.At)
	}
	return ended == 0 || now <= ended.Add(KeyLifetime)
}

func (is *Issue) applyUpdated(p *events.Updated) {
	if p.Title != nil {
		is.Title = *p.Title
	}
	if p.Body != nil {
		is.Body = *p.Body
	}
}

func (is *Issue) applyMetadata(p *events.MetadataUpdated) {
	if is.Metadata == nil {
		is.Metadata = make(map[string]events.Value, len(p.Diff))
	}
	for key, change := range p.Diff {
		if change.To == "" {
			delete(is.Metadata, key)
		} else {
			is.Metadata[key] = change.To
		}
	}
}

func (is *Issue) applyLinks(h events.Header, p *events.LinksChanged) {
	if p.ParentSet != "" || p.ParentRemoved == is.Parent {
		delete(is.Fold.Added, ParentTerm(is.Parent))
		if is.Parent = p.ParentSet; is.Parent != "" {
			is.recordAddition(ParentTerm(is.Parent), h)
		}
	}
	change := func(set, added, removed []events.UID, term func(events.UID) Term) []events.UID {
		for _, uid := range removed {
			delete(is.Fold.Added, term(uid))
		}
		for _, uid := range added {
			is.recordAddition(term(uid), h)
		}
		if len(removed) > 0 {
			removed = makeSortedSet(removed)
			set = removeMatching(set, func(uid events.UID) bool { return Has(removed, uid) })
		}
		switch len(added) {
		case 0:
			return set
		case 1:
			return insertSorted(set, added[0])
		}
		return makeSortedSet(slices.Concat(set, added))
	}
	is.BlockedBy = change(is.BlockedBy, p.BlockedByAdded, p.BlockedByRemoved, BlockedByTerm)
	is.Related = change(is.Related, p.RelatedAdded, p.RelatedRemoved, RelatedTerm)
}

func (is *Issue) recordAddition(t Term, h events.Header) {
	if is.Fold.Added == nil {
		is.Fold.Added = map[Term]Stamp{}
	}
	is.Fold.Added[t] = Stamp{h.Actor, h.At}
}
