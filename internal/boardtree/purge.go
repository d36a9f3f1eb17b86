package boardtree

import (
	"errors"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
)

// Tombstone is the only record of a purged issue.
type Tombstone struct {
	By     string      `yaml:"by"`
	At     events.Time `yaml:"at"`
	Reason string      `yaml:"reason,omitempty"`
}

// PutTombstone replaces an issue with its tombstone.
func (e *Edit) PutTombstone(uid events.UID, tombstone Tombstone) error {
	data, err := events.Marshal(&tombstone)
	e.Put(gitstore.Change{Path: IssuePath(uid)})
	e.PutFile(TombstonePath(uid), data)
	return err
}

// PurgedSince lists the issues that this tree has a tombstone for, and the tree since has not.
func (t *Tree) PurgedSince(since gitstore.ID) (uids []events.UID, err error) {
	var dirs entryPair
	if dirs.new, err = gitstore.Lookup(t.objects, t.id, purgedDir); err != nil || dirs.new.ID == "" {
		return nil, err
	}
	if dirs.old, err = gitstore.Lookup(t.objects, since, purgedDir); err != nil || dirs.old == dirs.new {
		return nil, err
	}
	pairs, _, err := t.diffEntries(dirs)
	for _, p := range pairs {
		if uid, ok := parseUIDName(strings.TrimSuffix(p.name, ".yaml")); ok && p.old.ID == "" {
			uids = append(uids, uid)
		}
	}
	return uids, err
}

// TombstoneFiles returns the tombstone of each purged issue. Its name is what counts, so one that cannot be read is blank.
func (t *Tree) TombstoneFiles() (map[events.UID][]byte, error) {
	entries, err := t.listPath(purgedDir)
	files := make(map[events.UID][]byte, len(entries))
	for _, e := range entries {
		if uid, ok := parseUIDName(strings.TrimSuffix(e.Name, ".yaml")); ok && err == nil {
			err = t.decodeFile(TombstonePath(uid), e, func(data []byte) error {
				files[uid] = data
				return nil
			})
			if _, damaged := errors.AsType[*Problem](err); damaged {
				files[uid], err = []byte("{}\n"), nil
			}
		}
	}
	return files, err
}

// FindUIDsBySuffix returns the issues whose uid ends in a lower-case id, whether or not they can be read.
func (t *Tree) FindUIDsBySuffix(id string) (uids []events.UID, err error) {
	siblings, err := t.listPath(getShardPath(id))
	for _, dir := range filterBySuffix(siblings, id) {
		uid, _ := parseUIDName(dir.Name)
		uids = append(uids, uid)
	}
	return uids, err
}
