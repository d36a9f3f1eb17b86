package ops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/storage"
)

// queryChange is a version of a named query that a commit added, with the text that the query had before.
type queryChange struct {
	boardtree.QueryVersion
	previousText string
}

// readQueryChange returns the version that a commit of SaveQuery added, or nil for any other commit.
func readQueryChange(before, after *boardtree.Tree) (*queryChange, error) {
	names, err := after.ListQueryNames()
	for _, name := range names {
		oldVersions, _, oldErr := before.ReadQueryVersions(name)
		newVersions, _, newErr := after.ReadQueryVersions(name)
		if err := cmp.Or(oldErr, newErr); err != nil {
			return nil, err
		}
		if len(newVersions) > len(oldVersions) {
			change := &queryChange{QueryVersion: newVersions[len(newVersions)-1]}
			if len(oldVersions) > 0 {
				change.previousText = oldVersions[len(oldVersions)-1].Text
			}
			return change, nil
		}
	}
	return nil, err
}

// revertQuery restores the earlier text of the commit's named query, or describes the later change that prevents it.
func (c *commitChange) revertQuery(tx *storage.Transaction) (isReverted bool, obstacles []string, err error) {
	name := c.query.Name
	current, err := tx.GetSavedQuery(name)
	if err != nil || current.Text == c.query.previousText {
		return false, nil, err
	}
	versions, _, err := tx.Tree.ReadQueryVersions(name)
	seen, _, seenErr := c.after.ReadQueryVersions(name)
	if err := cmp.Or(err, seenErr); err != nil {
		return false, nil, err
	}
	if current.Text != c.query.Text {
		return false, []string{fmt.Sprintf("%s changed the named query %s", current.By, name)}, nil
	}
	if len(current.Overruled) > 0 {
		return false, []string{fmt.Sprintf("a version of the named query %s from %s lost a merge", name, current.Overruled[0].By)}, nil
	}
	for _, version := range versions {
		if slices.ContainsFunc(seen, func(other boardtree.QueryVersion) bool { return other.UID == version.UID }) {
			continue
		}
		if isForeign, err := c.isForeignWrite(tx, version.UID, version.By); isForeign || err != nil {
			return false, []string{fmt.Sprintf("%s changed the named query %s", version.By, name)}, err
		}
	}
	return true, nil, putQueryVersion(tx, name, c.query.previousText, current)
}
