package boardtree

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/parallel"
)

// Merged is the union of two boards.
type Merged struct {
	*Tree
	// ConflictCount counts the conflict events that neither side had.
	ConflictCount int
	// Problems are the unreadable files that the merge came across.
	Problems []Problem
}

// Merge computes the union of two trees, and puts the new objects in batch. It needs no
// common ancestor, is commutative, and reads only what differs.
// Purged issues must have been removed from both.
func Merge(batch *gitstore.Batch, ours, theirs gitstore.ID) (Merged, error) {
	m := &merger{Tree: Open(batch, ours), batch: batch}
	root, err := m.mergeEntry("", gitstore.Entry{ID: ours, Dir: true}, gitstore.Entry{ID: theirs, Dir: true})
	return Merged{Tree: Open(batch, root.ID), ConflictCount: m.conflictCount, Problems: m.problems}, err
}

type merger struct {
	*Tree
	batch *gitstore.Batch

	mu            sync.Mutex
	conflictCount int
	problems      []Problem
}

// mergeEntry merges what the two sides have at a path. Nothing is ever taken to be deleted.
func (m *merger) mergeEntry(path string, a, b gitstore.Entry) (gitstore.Entry, error) {
	switch {
	case a == b || b.ID == "" || a.ID != "" && a.Dir && !b.Dir:
		return a, nil
	case a.ID == "" || b.Dir && !a.Dir:
		return b, nil
	case a.ID > b.ID:
		a, b = b, a
	}
	if !a.Dir {
		return m.mergeFile(path, a, b)
	}
	union, err := m.mergeDirectory(path, a, b)
	if uid, ok := parseUIDName(a.Name); ok && err == nil && path == IssuePath(uid) {
		return m.refoldIssue(uid, union, [2]gitstore.Entry{a, b})
	}
	return union, err
}

func (m *merger) mergeDirectory(path string, a, b gitstore.Entry) (gitstore.Entry, error) {
	pairs, entries, err := m.diffEntries(entryPair{old: a, new: b})
	if err != nil {
		return a, err
	}
	merged := make([]gitstore.Entry, len(pairs))
	forEach := parallel.For
	if path != issuesDir {
		forEach = runSequentially
	}
	err = forEach(len(pairs), func(i int) (err error) {
		merged[i], err = m.mergeEntry(strings.TrimPrefix(path+"/"+pairs[i].name, "/"), pairs[i].old, pairs[i].new)
		return err
	})
	if err != nil {
		return a, err
	}
	// Of two entries with one name, the merged one comes first and stays.
	merged = append(merged, entries...)
	slices.SortStableFunc(merged, func(x, y gitstore.Entry) int { return strings.Compare(x.Name, y.Name) })
	a.ID = m.batch.PutTree(slices.CompactFunc(merged, func(x, y gitstore.Entry) bool { return x.Name == y.Name }))
	return a, nil
}

func runSequentially(n int, do func(i int) error) (err error) {
	for i := 0; i < n && err == nil; i++ {
		err = do(i)
	}
	return err
}

// mergeFile keeps the one with the smaller id, unless only the other is a valid event.
func (m *merger) mergeFile(path string, smaller, larger gitstore.Entry) (gitstore.Entry, error) {
	if path == manifestFile {
		return m.mergeManifest(smaller, larger)
	}
	uid, _, isEvent := parseEventName(smaller.Name)
	if !isEvent || !strings.HasPrefix(path, issuesDir+"/") {
		return smaller, nil
	}
	for _, file := range []gitstore.Entry{smaller, larger} {
		_, err := m.Event(EventFile{Issue: uid, UID: uid, Blob: file.ID})
		if _, invalid := errors.AsType[*Problem](err); !invalid {
			return file, err
		}
	}
	return smaller, nil
}

// mergeManifest keeps the one that has been renamed more often, so that a stale clone
// does not undo a rename, and gives it the higher format.
func (m *merger) mergeManifest(a, b gitstore.Entry) (gitstore.Entry, error) {
	first, errFirst := m.readManifest(a)
	second, errSecond := m.readManifest(b)
	if err := cmp.Or(errFirst, errSecond); err != nil {
		return a, err
	}
	if cmp.Or(len(second.Formerly)-len(first.Formerly), strings.Compare(first.Project, second.Project)) > 0 {
		a, first, second = b, second, first
	}
	if first.Format >= second.Format {
		return a, nil
	}
	first.Format = second.Format
	data, err := events.Marshal(&first)
	a.ID = m.batch.PutBlob(data)
	return a, err
}

func (m *merger) recordResult(created int, problems ...Problem) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.conflictCount += created
	m.problems = append(m.problems, problems...)
}
