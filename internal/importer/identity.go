package importer

import (
	"cmp"
	"strconv"

	"github.com/git-kata/kata/internal/events"
)

const second events.Time = 1000

// withinOneSecond reports whether a and b may be the same time, rounded differently.
func withinOneSecond(a, b events.Time) bool { return max(a-b, b-a) < second }

// maxZoneDifference is the largest difference between two time zones, plus rounding to the minute.
const maxZoneDifference = (26*60 + 1) * 60 * second

// isSameTime reports whether two exports in this format may give one instant as a and b.
// A CSV file has local times without a zone, and a spreadsheet may drop their seconds.
func (f Format) isSameTime(a, b events.Time) bool {
	return withinOneSecond(a, b) || f.isCSV() && max(a-b, b-a) <= maxZoneDifference
}

// checkSameSource rejects an undated file whose ids match board issues that all have other titles.
// Ids such as 1, 2 and 3 recur in unrelated files, and the import would overwrite those issues.
func (l *linker) checkSameSource() error {
	var mismatch *entry
	for _, e := range l.entries {
		if e.importTime == 0 || e.UID != "" || !l.board.issues[e.uid] {
			continue
		}
		existing := l.board.readEvents(e.uid)
		base, err := findPreviousImports(existing).foldImported(e.uid, existing)
		if err != nil || base.Title == e.Title {
			return nil //nolint:nilerr // buildUpdateEvents reports it.
		}
		mismatch = cmp.Or(mismatch, e)
	}
	if mismatch == nil || len(l.entries) == 1 {
		return nil
	}
	return mismatch.newError("the board has the id %s from an earlier import, and no issue with an id of this file has the same title, so this seems to be another list; "+
		"import it with --id-prefix, or leave one title as it was", mismatch.ID)
}

// assignUID returns a record's uid, or "" if a different issue has that uid. An existing or
// purged issue with the same id is the same issue if the creation times differ only by
// rounding, or if one of the times is missing and the URLs agree.
func (l *linker) assignUID(r *Record) events.UID {
	if r.UID != "" {
		return r.UID
	}
	if published := l.findPublished(r); published != "" {
		return published
	}
	uid := l.deriveUID(r, r.Created/second*second)
	var matches []events.UID
	taken := false
	for other, at := range l.board.FindByAlias(r.ID) {
		switch undated := r.Created == 0 || other.Time() == 0; {
		case undated && l.hasDifferentURL(r, other):
			taken = taken || other == uid
		case undated || l.format.isSameTime(at, r.Created):
			matches = append(matches, other)
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0]
	case taken:
		return ""
	case len(matches) > 0:
		return uid
	}
	// A tombstone stores only the uid, which encodes the creation time in seconds.
	for _, purgedUID := range l.board.purged {
		createdAt := purgedUID.Time()
		if (r.Created == 0 || createdAt == 0 || l.format.isSameTime(createdAt, r.Created) || l.format.isSameTime(createdAt+second, r.Created)) && purgedUID == l.deriveUID(r, createdAt) {
			return purgedUID
		}
	}
	return uid
}

// deriveUID includes the creation time, so that gh-1 of two repositories gives two uids.
func (l *linker) deriveUID(r *Record, createdAt events.Time) events.UID {
	return events.DeriveUIDAt(createdAt, "import", string(l.format), foldID(r.ID), strconv.FormatInt(int64(createdAt), 10))
}

// hasDifferentURL reports whether r and the issue uid have different source URLs.
func (l *linker) hasDifferentURL(r *Record, uid events.UID) bool {
	is, address := l.board.GetIssue(uid), r.Metadata[githubURLKey]
	return is != nil && address != "" && is.Metadata[githubURLKey] != "" && is.Metadata[githubURLKey] != address
}
