package boardtree

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
)

// Issue reads an issue's snapshot. It returns nil if the board has no such issue.
func (t *Tree) Issue(uid events.UID) (*issue.Issue, error) {
	if !uid.Valid() {
		return nil, nil
	}
	name := uid.Lower()
	siblings, err := t.listPath(getShardPath(name))
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(siblings, func(e gitstore.Entry) bool { return e.Dir && e.Name == name })
	if i < 0 {
		return nil, nil
	}
	return t.loadIssue(siblings[i], siblings)
}

// FindByShortID returns the issues that a lower-case short id or uid names. There is
// more than one only where a merge has brought two equal short ids together.
func (t *Tree) FindByShortID(id string) ([]*issue.Issue, error) {
	if len(id) < issue.MinShortLength {
		return nil, nil
	}
	siblings, err := t.listPath(getShardPath(id))
	if err != nil {
		return nil, err
	}
	var exact, longer []*issue.Issue
	for _, dir := range filterBySuffix(siblings, id) {
		is, err := t.loadIssue(dir, siblings)
		switch {
		case err != nil:
			return nil, err
		case is.OwnShortID() == id:
			exact = append(exact, is)
		case len(is.OwnShortID()) < len(id):
			longer = append(longer, is)
		}
	}
	if len(exact) > 0 {
		return exact, nil
	}
	return longer, nil
}

// IsShortIDTaken reports whether the short id of a new issue with this uid belongs to an issue, present or purged.
func (t *Tree) IsShortIDTaken(uid events.UID) (bool, error) {
	short := uid.Short()
	siblings, err := t.listPath(getShardPath(short))
	if err != nil || len(filterBySuffix(siblings, short)) > 0 {
		return true, err
	}
	purged, err := t.listPath(purgedDir)
	return slices.ContainsFunc(purged, func(e gitstore.Entry) bool { return strings.HasSuffix(e.Name, short+".yaml") }), err
}

// filterBySuffix picks the issue directories whose uid ends in suffix.
func filterBySuffix(entries []gitstore.Entry, suffix string) (dirs []gitstore.Entry) {
	for _, e := range entries {
		if e.Dir && strings.HasSuffix(e.Name, suffix) {
			if _, ok := parseUIDName(e.Name); ok {
				dirs = append(dirs, e)
			}
		}
	}
	return dirs
}

// loadIssue reads the issue in dir, and lengthens its short id if a sibling has the same.
func (t *Tree) loadIssue(dir gitstore.Entry, siblings []gitstore.Entry) (*issue.Issue, error) {
	is, err := t.readSnapshot(dir)
	if err != nil {
		return nil, err
	}
	own := is.OwnShortID()
	is.ShortID = own
	for _, other := range filterBySuffix(siblings, own) {
		if other.Name == dir.Name {
			continue
		}
		if sibling, err := t.readSnapshot(other); err == nil && sibling.OwnShortID() != own {
			continue
		}
		for strings.HasSuffix(other.Name, is.ShortID) {
			is.ShortID = is.UID.Tail(len(is.ShortID) + 1)
		}
	}
	return is, nil
}
