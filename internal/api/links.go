package api

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// Link is the JSON form of a link between two issues.
type Link struct {
	From      Peer          `json:"from"`
	To        Peer          `json:"to"`
	Type      view.Relation `json:"type"`
	Author    string        `json:"author"`
	CreatedAt events.Time   `json:"created_at"`
}

// LinkChanges is what a write did to links, from the viewpoint of its issue, whichever end stores them.
type LinkChanges struct {
	ParentSet        *Peer  `json:"parent_set,omitempty"`
	ParentRemoved    *Peer  `json:"parent_removed,omitempty"`
	BlocksAdded      []Peer `json:"blocks_added,omitempty"`
	BlocksRemoved    []Peer `json:"blocks_removed,omitempty"`
	BlockedByAdded   []Peer `json:"blocked_by_added,omitempty"`
	BlockedByRemoved []Peer `json:"blocked_by_removed,omitempty"`
	RelatedAdded     []Peer `json:"related_added,omitempty"`
	RelatedRemoved   []Peer `json:"related_removed,omitempty"`
}

// NewLinkChanges returns nil if no link changed.
func NewLinkChanges(o storage.Outcome) (c *LinkChanges) {
	for _, e := range o.Events {
		p, _ := e.Payload.(*events.LinksChanged)
		if created, ok := e.Payload.(*events.Created); ok {
			p = &events.LinksChanged{ParentSet: created.Parent, BlockedByAdded: created.BlockedBy, RelatedAdded: created.Related}
		}
		if p == nil {
			continue
		}
		if c == nil {
			c = new(LinkChanges)
		}
		c.addEvent(e, p, e.Issue == o.UID)
	}
	return c
}

func (c *LinkChanges) addEvent(e storage.Entry, p *events.LinksChanged, own bool) {
	peer := func(uid events.UID) Peer {
		if !own {
			uid = e.Issue
		}
		return NewPeer(e.Project, view.Peer{UID: uid, ShortID: e.Names[uid]})
	}
	if p.ParentSet != "" {
		c.ParentSet = new(peer(p.ParentSet))
	}
	if p.ParentRemoved != "" {
		c.ParentRemoved = new(peer(p.ParentRemoved))
	}
	added, removed := &c.BlocksAdded, &c.BlocksRemoved
	if own {
		added, removed = &c.BlockedByAdded, &c.BlockedByRemoved
	}
	*added = append(*added, MapSlice(p.BlockedByAdded, peer)...)
	*removed = append(*removed, MapSlice(p.BlockedByRemoved, peer)...)
	c.RelatedAdded = append(c.RelatedAdded, MapSlice(p.RelatedAdded, peer)...)
	c.RelatedRemoved = append(c.RelatedRemoved, MapSlice(p.RelatedRemoved, peer)...)
}
