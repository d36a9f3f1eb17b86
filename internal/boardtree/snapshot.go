package boardtree

import (
	"errors"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
)

// statusOversized is the status of the placeholder that replaces a snapshot over the size limit.
// A kata of fold version 1 reports it as unreadable, and so shows no outdated values.
const statusOversized issue.Status = "oversized"

// encodeSnapshot returns the files of an issue's snapshot, with paths relative to its directory.
func (e *Edit) encodeSnapshot(is *issue.Issue, check bool) ([]gitstore.Change, error) {
	marshal := events.MarshalUnchecked[issue.Issue]
	if check {
		marshal = events.Marshal[issue.Issue]
	}
	data, err := marshal(is)
	isPlaceholder := is.Fold.IsOversized && errors.Is(err, events.ErrTooLarge)
	if isPlaceholder {
		data, err = marshal(&issue.Issue{UID: is.UID, Title: is.Title, Status: statusOversized})
	}
	if err != nil {
		return nil, err
	}
	changes := []gitstore.Change{{Path: snapshotFile, ID: e.batch.PutBlob(data)}}
	if isPlaceholder || is.Fold.Version > 1 {
		changes = append(changes, gitstore.Change{Path: versionFile, ID: e.getEmptyBlob()})
	}
	return changes, nil
}

// findEmptyBlob reuses an identity file of base if it can, which saves each write one flushed object.
func findEmptyBlob(batch *gitstore.Batch, base gitstore.ID) gitstore.ID {
	id := batch.HashBlob(nil)
	entries, _ := Open(batch, base).listPath(identityDir) // Without them the blob is written.
	if slices.ContainsFunc(entries, func(e gitstore.Entry) bool { return e.ID == id }) {
		return id
	}
	return batch.PutBlob(nil)
}

// readSnapshot returns the state of the issue in dir. It folds the events if the snapshot is outdated.
func (t *Tree) readSnapshot(dir gitstore.Entry) (*issue.Issue, error) {
	stored, isOutdated, err := t.decodeSnapshot(dir)
	if err != nil || !isOutdated {
		return stored, err
	}
	files, err := t.listEventFiles(stored.UID, dir)
	if err != nil {
		return nil, err
	}
	list, _, err := t.Read(files)
	if err != nil {
		return nil, err
	}
	is, err := issue.Fold(stored.UID, list)
	if err != nil {
		return nil, &Problem{SnapshotPath(stored.UID), err.Error()}
	}
	is.Fold.IsOversized = true // A kata of fold version 1 may have stored less than the whole state.
	return is, nil
}

// decodeSnapshot decodes the issue.yaml in dir. isOutdated means that it is a placeholder,
// or that a kata of fold version 1 rewrote it and dropped the state that it does not know.
func (t *Tree) decodeSnapshot(dir gitstore.Entry) (is *issue.Issue, isOutdated bool, err error) {
	uid := events.UID(strings.ToUpper(dir.Name))
	entries, err := t.readEntries(dir)
	if err != nil {
		return nil, false, err
	}
	findEntry := func(name string) int {
		return slices.IndexFunc(entries, func(e gitstore.Entry) bool { return e.Name == name })
	}
	index := findEntry(snapshotFile)
	if index < 0 {
		return nil, false, &Problem{SnapshotPath(uid), "it is missing"}
	}
	is = new(issue.Issue)
	err = t.decodeFile(SnapshotPath(uid), entries[index], func(data []byte) error {
		err := events.Unmarshal(data, is)
		isOutdated = is.Fold.Version == 0 && findEntry(versionFile) >= 0
		switch {
		case err != nil:
			return err
		case is.UID != uid:
			return errors.New("its uid is not that of its directory")
		case !isOutdated && (is.Status != issue.Open || is.Close != nil) && (is.Status != issue.Closed || is.Close == nil):
			return errors.New("its status is neither open, nor closed with a reason")
		}
		return nil
	})
	is.ComputeRevision()
	return is, isOutdated, err
}

// listEventFiles lists the events in an issue's directory, in fold order.
func (t *Tree) listEventFiles(uid events.UID, dir gitstore.Entry) ([]EventFile, error) {
	return t.AddedTo(Change{UID: uid, dirs: entryPair{new: dir}})
}
