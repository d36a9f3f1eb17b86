package boardtree

import (
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/parallel"
)

// entryPair is one name in two versions of a directory. A side that lacks it is the zero Entry.
type entryPair struct {
	name     string
	old, new gitstore.Entry
}

// diffEntries returns the entries that differ between two directories, and all those of the new one.
func (t *Tree) diffEntries(dirs entryPair) (pairs []entryPair, current []gitstore.Entry, err error) {
	before, err := t.readEntries(dirs.old)
	if err != nil {
		return nil, nil, err
	}
	if current, err = t.readEntries(dirs.new); err != nil {
		return nil, nil, err
	}
	old := make(map[string]gitstore.Entry, len(before))
	for _, e := range before {
		old[e.Name] = e
	}
	for _, e := range current {
		if old[e.Name] != e {
			pairs = append(pairs, entryPair{e.Name, old[e.Name], e})
		}
		delete(old, e.Name)
	}
	for _, e := range before {
		if _, removed := old[e.Name]; removed {
			pairs = append(pairs, entryPair{name: e.Name, old: e})
		}
	}
	return pairs, current, nil
}

// Change identifies an issue that differs from an earlier tree.
type Change struct {
	UID     events.UID
	Removed bool

	dirs     entryPair
	siblings []gitstore.Entry
}

// WithoutBase returns the change as if the earlier tree lacked the issue.
func (c Change) WithoutBase() Change {
	c.dirs.old = gitstore.Entry{}
	return c
}

// Changed lists the issues that differ from those of the tree since; an empty
// since gives them all. It includes an issue whose short id may have changed
// because another came or went.
func (t *Tree) Changed(since gitstore.ID) ([]Change, error) {
	shards, err := t.diffShards(since)
	if err != nil {
		return nil, err
	}
	changes := make([][]Change, len(shards))
	err = parallel.For(len(shards), func(i int) (err error) {
		changes[i], err = t.diffShard(shards[i])
		return err
	})
	return slices.Concat(changes...), err
}

// diffShards returns the shards that differ, each named by its path.
func (t *Tree) diffShards(since gitstore.ID) ([]entryPair, error) {
	top := entryPair{name: issuesDir}
	var err error
	if top.old, err = gitstore.Lookup(t.objects, since, issuesDir); err != nil {
		return nil, err
	}
	if top.new, err = gitstore.Lookup(t.objects, t.id, issuesDir); err != nil || top.old == top.new {
		return nil, err
	}
	level := []entryPair{top}
	for range 2 {
		var below []entryPair
		for _, dirs := range level {
			pairs, _, err := t.diffEntries(dirs)
			if err != nil {
				return nil, err
			}
			for _, p := range pairs {
				below = append(below, entryPair{dirs.name + "/" + p.name, p.old, p.new})
			}
		}
		level = below
	}
	return level, nil
}

func (t *Tree) diffShard(dirs entryPair) ([]Change, error) {
	pairs, siblings, err := t.diffEntries(dirs)
	var changes []Change
	listed := make(map[string]bool, len(pairs))
	add := func(p entryPair) {
		if uid, ok := parseUIDName(p.name); ok && getShardPath(p.name) == dirs.name && !listed[p.name] {
			listed[p.name] = true
			changes = append(changes, Change{UID: uid, Removed: !p.new.Dir, dirs: p, siblings: siblings})
		}
	}
	for _, p := range pairs {
		add(p)
	}
	if dirs.old.ID == "" {
		return changes, err
	}
	for _, c := range changes {
		for _, e := range filterBySuffix(siblings, c.UID.Tail(issue.MinShortLength)) {
			add(entryPair{e.Name, e, e})
		}
	}
	return changes, err
}

// Load reads the issue of a change that is not Gone.
func (t *Tree) Load(c Change) (*issue.Issue, error) { return t.loadIssue(c.dirs.new, c.siblings) }

// AddedTo lists, in fold order, the events that a change brought to its issue.
func (t *Tree) AddedTo(c Change) ([]EventFile, error) {
	if c.dirs.old == c.dirs.new {
		return nil, nil
	}
	directories, _, err := t.diffEntries(c.dirs)
	if err != nil {
		return nil, err
	}
	var files []EventFile
	for _, directory := range directories {
		if !isEventDirectory(directory.new) {
			continue
		}
		pairs, _, err := t.diffEntries(directory)
		if err != nil {
			return nil, err
		}
		var added []gitstore.Entry
		for _, p := range pairs {
			if p.old.ID == "" {
				added = append(added, p.new)
			}
		}
		files = append(files, parseEventFiles(c.UID, directory.name, added)...)
	}
	SortFiles(files)
	return files, nil
}

// Added lists, in fold order, the events that this tree has and the tree since has not.
func (t *Tree) Added(since gitstore.ID) ([]EventFile, error) {
	changes, err := t.Changed(since)
	if err != nil {
		return nil, err
	}
	files := make([][]EventFile, len(changes))
	err = parallel.For(len(changes), func(i int) (err error) {
		files[i], err = t.AddedTo(changes[i])
		return err
	})
	all := slices.Concat(files...)
	SortFiles(all)
	return all, err
}
