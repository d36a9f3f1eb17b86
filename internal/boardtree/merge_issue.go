package boardtree

import (
	"errors"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
)

// refoldIssue writes the snapshot for the union of an issue's events, and
// a conflict event for each value that they overrule.
func (m *merger) refoldIssue(uid events.UID, union gitstore.Entry, sides [2]gitstore.Entry) (gitstore.Entry, error) {
	completeSides, err := m.selectCompleteSides(union, sides)
	if err != nil {
		return union, err
	}
	files, err := m.listEventFiles(uid, union)
	if err != nil || len(files) == 0 {
		return union, err
	}
	// Usually one side is simply ahead, and has folded every event. Fold version 1 may have left conflicts unrecorded.
	if len(completeSides) == 1 {
		if is, _ := m.tryReadSnapshot(completeSides[0]); is != nil && is.Fold.Version > 0 && is.Fold.Last == files[len(files)-1].UID {
			return completeSides[0], nil
		}
	}
	list, problems, err := m.Read(files)
	if err != nil {
		return union, err
	}
	is, conflicts := FoldWithConflicts(uid, slices.Clip(list))
	if is != nil && !is.IsOpen() && len(completeSides) == 0 {
		list = slices.Concat(list, conflicts)
		events.Sort(list)
		hidden, err := m.deriveHiddenConflicts(is, list, sides)
		if err != nil {
			return union, err
		}
		if len(hidden) > 0 {
			conflicts, list = append(conflicts, hidden...), append(list, hidden...)
			events.Sort(list)
			is, _ = issue.Fold(uid, list)
		}
	}
	m.recordResult(len(conflicts), problems...)
	if is == nil {
		return union, nil
	}
	if side, ok := m.selectValidSide(completeSides, is); ok && len(conflicts) == 0 {
		return side, nil
	}
	return m.writeIssue(union, is, conflicts)
}

// deriveHiddenConflicts returns the conflicts for the writes of either side that the other's delete or close hides. is is the fold of list.
func (m *merger) deriveHiddenConflicts(is *issue.Issue, list []events.Event, sides [2]gitstore.Entry) (conflicts []events.Event, err error) {
	isOnSide := [2]map[events.UID]bool{{}, {}}
	for i, side := range sides {
		files, err := m.listEventFiles(is.UID, side)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			isOnSide[i][file.UID] = true
		}
	}
	for i := range sides {
		side := slices.DeleteFunc(slices.Clone(list), func(e events.Event) bool { return !isOnSide[i][e.UID] })
		conflicts = append(conflicts, is.DeriveHiddenConflicts(list, side, func(uid events.UID) bool { return isOnSide[1-i][uid] })...)
	}
	return conflicts, nil
}

// FoldWithConflicts folds sorted events, adding conflicts until every overruled head has one. It returns nil without a create event.
func FoldWithConflicts(uid events.UID, list []events.Event) (is *issue.Issue, conflicts []events.Event) {
	for {
		if is, _ = issue.Fold(uid, list); is == nil {
			return nil, nil
		}
		derived := is.DeriveConflicts(list)
		if len(derived) == 0 {
			return is, conflicts
		}
		conflicts, list = append(conflicts, derived...), append(list, derived...)
		events.Sort(list)
	}
}

// selectCompleteSides picks the sides that differ from the union in nothing but the snapshot.
func (m *merger) selectCompleteSides(union gitstore.Entry, sides [2]gitstore.Entry) (completeSides []gitstore.Entry, err error) {
	for _, side := range sides {
		pairs, _, err := m.diffEntries(entryPair{old: side, new: union})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(pairs, func(p entryPair) bool { return p.name != snapshotFile }) {
			completeSides = append(completeSides, side)
		}
	}
	return completeSides, nil
}

// selectValidSide returns a side from which a reader gets folded. Keeping it preserves the keys of a newer kata.
// A snapshot of fold version 1 is preferred: its writer would restore it, and two clones would never converge.
func (m *merger) selectValidSide(sides []gitstore.Entry, folded *issue.Issue) (selected gitstore.Entry, ok bool) {
	for _, side := range sides {
		stored, isOutdated := m.tryReadSnapshot(side)
		switch isValid := isOutdated || stored != nil && folded.MatchesSnapshot(stored); {
		case isValid && stored.Fold.Version == 0:
			return side, true
		case isValid && !ok:
			selected, ok = side, true
		}
	}
	return selected, ok
}

// tryReadSnapshot is decodeSnapshot, with nil for a snapshot that cannot be read.
func (m *merger) tryReadSnapshot(dir gitstore.Entry) (_ *issue.Issue, isOutdated bool) {
	is, isOutdated, err := m.decodeSnapshot(dir)
	if problem, ok := errors.AsType[*Problem](err); ok {
		m.recordResult(0, *problem)
	}
	if err != nil {
		return nil, false
	}
	return is, isOutdated
}

func (m *merger) writeIssue(dir gitstore.Entry, is *issue.Issue, conflicts []events.Event) (gitstore.Entry, error) {
	is.Fold.IsOversized = true // Each side was within the limit, and a merge must not fail.
	changes, err := NewEdit(m.batch, "").encodeSnapshot(is, false)
	if err != nil {
		return dir, err
	}
	for _, e := range conflicts {
		data, err := events.EncodeUnchecked(e)
		if err != nil {
			return dir, err
		}
		changes = append(changes, gitstore.Change{Path: strings.TrimPrefix(EventPath(e.Header), IssuePath(e.Issue)+"/"), ID: m.batch.PutBlob(data)})
	}
	dir.ID, err = m.batch.Edit(dir.ID, changes)
	return dir, err
}
