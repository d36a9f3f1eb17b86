package issue

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
)

// Links are those that one issue stores.
type Links struct {
	Parent             events.UID
	BlockedBy, Related []events.UID
}

// CheckLinks refuses an issue that stores too many links for its snapshot to be read back.
func (is *Issue) CheckLinks() error {
	if len(is.BlockedBy)+len(is.Related) > MaxLinks {
		return failure.Validation.New("%s would pass the limit of %d blockers and related issues; group some under a parent, and link to that", is.ShortID, MaxLinks)
	}
	return nil
}

// ChangeLinks makes the event that adds and removes these links. It returns nil if nothing would change.
func (is *Issue) ChangeLinks(add, remove Links) *events.LinksChanged {
	selectLinks := func(kind events.Field, requested, stored []events.UID, isPresent bool) []events.UID {
		return removeMatching(requested, func(uid events.UID) bool {
			return Has(stored, uid) != isPresent && !is.HasConflict(kind.WithKey(string(uid)))
		})
	}
	p := events.LinksChanged{
		BlockedByAdded:   selectLinks(events.FieldBlockedBy, add.BlockedBy, is.BlockedBy, false),
		BlockedByRemoved: selectLinks(events.FieldBlockedBy, remove.BlockedBy, is.BlockedBy, true),
		RelatedAdded:     selectLinks(events.FieldRelated, add.Related, is.Related, false),
		RelatedRemoved:   selectLinks(events.FieldRelated, remove.Related, is.Related, true),
	}
	switch {
	case add.Parent != "" && add.Parent != is.Parent:
		p.ParentSet, p.ParentRemoved = add.Parent, is.Parent
	case add.Parent != "" && is.HasConflict(events.FieldParent):
		p.ParentSet = add.Parent
	case remove.Parent == is.Parent:
		p.ParentRemoved = is.Parent
	}
	if len(events.ListLinkedIssues(&p)) == 0 {
		return nil
	}
	return &p
}
