package gitstore

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Change puts a file or a directory at a slash-separated path or, with no ID,
// removes what is there.
type Change struct {
	Path string
	ID   ID
	Dir  bool
}

// Edit applies changes to a tree, as if one after another, and returns the new
// tree. Directories are made as needed and vanish when emptied, so the result is ""
// if nothing is left.
func (b *Batch) Edit(tree ID, changes []Change) (ID, error) {
	for _, c := range changes {
		if !isValidPath(c.Path) || c.ID != "" && !b.store.format.isValidID(c.ID) {
			return "", fmt.Errorf("cannot store %q at the path %q", c.ID, c.Path)
		}
	}
	if len(changes) == 0 {
		return tree, nil
	}
	return b.editTree(tree, changes)
}

func isValidPath(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." || strings.EqualFold(name, ".git") {
			return false
		}
	}
	return !strings.Contains(path, "\x00")
}

// editTree applies changes whose paths are relative to tree.
func (b *Batch) editTree(tree ID, changes []Change) (ID, error) {
	before, err := b.Tree(tree)
	if err != nil {
		return "", err
	}
	groups := groupByName(changes)
	after := make([]Entry, len(groups), len(groups)+len(before))
	for _, e := range before {
		i, changed := slices.BinarySearchFunc(groups, e.Name, func(g changeGroup, name string) int { return strings.Compare(g.name, name) })
		if changed {
			after[i] = e
		} else {
			after = append(after, e)
		}
	}
	if err := b.applyGroups(groups, after, len(changes) >= parallelEditThreshold); err != nil {
		return "", err
	}
	after = slices.DeleteFunc(after, func(e Entry) bool { return e.ID == "" })
	slices.SortFunc(after, compareEntries)
	switch {
	case len(after) == 0:
		return "", nil
	case slices.Equal(after, before):
		return tree, nil
	default:
		return b.PutTree(after), nil
	}
}

// parallelEditThreshold is the number of changes from which a directory's subdirectories are
// edited concurrently.
const parallelEditThreshold = 2048

// applyGroups applies each group to the entry of the same index.
func (b *Batch) applyGroups(groups []changeGroup, entries []Entry, parallel bool) error {
	if parallel {
		var workers errgroup.Group
		for i, g := range groups {
			workers.Go(func() error { return b.applyGroup(g, &entries[i]) })
		}
		return workers.Wait()
	}
	for i, g := range groups {
		if err := b.applyGroup(g, &entries[i]); err != nil {
			return err
		}
	}
	return nil
}

func (b *Batch) applyGroup(g changeGroup, e *Entry) error {
	below := g.changes
	for i, c := range g.changes {
		if c.Path == "" {
			*e, below = Entry{Name: g.name, ID: c.ID, Dir: c.Dir}, g.changes[i+1:]
		}
	}
	puts := slices.ContainsFunc(below, func(c Change) bool { return c.ID != "" })
	if !e.Dir && puts {
		*e = Entry{Name: g.name, Dir: true}
	}
	if !e.Dir || len(below) == 0 {
		return nil
	}
	var err error
	e.ID, err = b.editTree(e.ID, below)
	return err
}

// changeGroup is the changes to one entry of a directory, in their order, with paths
// relative to that entry.
type changeGroup struct {
	name    string
	changes []Change
}

// groupByName splits changes by the first name in their paths, and sorts the
// groups by it. It is a counting sort, which is stable and takes linear time.
func groupByName(changes []Change) []changeGroup {
	counts := map[string]int{}
	for _, c := range changes {
		name, _, _ := strings.Cut(c.Path, "/")
		counts[name]++
	}
	groups := make([]changeGroup, 0, len(counts))
	for name := range counts {
		groups = append(groups, changeGroup{name: name})
	}
	slices.SortFunc(groups, func(a, b changeGroup) int { return strings.Compare(a.name, b.name) })
	space, position := make([]Change, len(changes)), counts
	for i, g := range groups {
		n := counts[g.name]
		groups[i].changes, space, position[g.name] = space[:0:n], space[n:], i
	}
	for _, c := range changes {
		var name string
		name, c.Path, _ = strings.Cut(c.Path, "/")
		g := &groups[position[name]]
		g.changes = append(g.changes, c)
	}
	return groups
}
