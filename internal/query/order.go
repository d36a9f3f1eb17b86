package query

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// Order is a sort order of issues. Ties are broken by ascending uid.
type Order int

// The orders.
const (
	ByUpdated  Order = iota // most recently changed first
	ByNewest                // most recently created first
	ByOldest                // first created first
	ByPriority              // 0 to 4, then none; oldest first within each
	ByStale                 // least recently changed first
)

// OrderNames returns the name of each Order, indexed by it.
func OrderNames() []string {
	return []string{ByUpdated: "updated", ByNewest: "created", ByOldest: "oldest", ByPriority: "priority", ByStale: "stale"}
}

// ParseOrder parses the name of an order. The empty name is ByUpdated.
func ParseOrder(text string) (Order, error) {
	names := OrderNames()
	// These are GitHub's names.
	aliases := map[string]Order{"updated-desc": ByUpdated, "updated-asc": ByStale, "created-desc": ByNewest, "created-asc": ByOldest, "priority-asc": ByPriority}
	if order, ok := aliases[strings.ToLower(text)]; ok {
		return order, nil
	}
	name, err := failure.Choose("order", cmp.Or(text, names[ByUpdated]), names...)
	return Order(slices.Index(names, name)), err
}

// Compare is negative if a sorts before b.
func (o Order) Compare(a, b *issue.Issue) int {
	getRank := func(is *issue.Issue) int { return *cmp.Or(is.Priority, new(issue.LowestPriority+1)) }
	result := cmp.Compare(a.CreatedAt, b.CreatedAt)
	switch o {
	case ByUpdated:
		result = cmp.Compare(b.UpdatedAt, a.UpdatedAt)
	case ByStale:
		result = cmp.Compare(a.UpdatedAt, b.UpdatedAt)
	case ByNewest:
		result = -result
	case ByPriority:
		result = cmp.Or(cmp.Compare(getRank(a), getRank(b)), result)
	}
	return cmp.Or(result, cmp.Compare(a.UID, b.UID))
}
