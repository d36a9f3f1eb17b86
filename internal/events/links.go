package events

import (
	"slices"
	"strings"
)

// LinksChanged changes the links that this issue stores: its parent, its
// blockers, and the related issues whose uid is larger than its own.
type LinksChanged struct {
	ParentSet        UID   `yaml:"parent_set,omitempty"`
	ParentRemoved    UID   `yaml:"parent_removed,omitempty"`
	BlockedByAdded   []UID `yaml:"blocked_by_added,omitempty"`
	BlockedByRemoved []UID `yaml:"blocked_by_removed,omitempty"`
	RelatedAdded     []UID `yaml:"related_added,omitempty"`
	RelatedRemoved   []UID `yaml:"related_removed,omitempty"`
}

// Type implements Payload.
func (*LinksChanged) Type() Type { return "issue.links_changed" }

// Summary implements Payload.
func (p *LinksChanged) Summary() string {
	var parts []string
	addParts := func(action string, uids ...UID) {
		for _, uid := range uids {
			if uid != "" {
				parts = append(parts, action+" "+uid.Short())
			}
		}
	}
	addParts("remove parent", p.ParentRemoved)
	addParts("set parent", p.ParentSet)
	addParts("add blocker", p.BlockedByAdded...)
	addParts("remove blocker", p.BlockedByRemoved...)
	addParts("relate to", p.RelatedAdded...)
	addParts("unrelate from", p.RelatedRemoved...)
	return strings.Join(parts, ", ")
}

// ListLinkedIssues lists the other issues that a payload names.
func ListLinkedIssues(p Payload) []UID {
	var uids []UID
	switch p := p.(type) {
	case *Created:
		uids = slices.Concat([]UID{p.Parent}, p.BlockedBy, p.Related)
	case *LinksChanged:
		uids = slices.Concat([]UID{p.ParentSet, p.ParentRemoved}, p.BlockedByAdded, p.BlockedByRemoved, p.RelatedAdded, p.RelatedRemoved)
	case *Closed:
		uids = []UID{p.Parent}
	}
	return slices.DeleteFunc(uids, func(uid UID) bool { return uid == "" })
}
