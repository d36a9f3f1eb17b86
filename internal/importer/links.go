package importer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// entry is a record with its uid and the uids of its link targets.
type entry struct {
	*Record
	uid                events.UID
	parent             events.UID
	blockedBy, related []events.UID
	// asOf is the record's version time, including the related links that it stores for other issues.
	asOf events.Time
	// importTime dates an undated record. It is zero unless the format usesImportTime.
	importTime events.Time
	// omits is Record.Omits, with the link types of which one could not be resolved.
	omits Fields
	// isStatusFrozen keeps the board's status, because the record's would violate a structural rule.
	isStatusFrozen bool
}

// boardState describes the board before the import.
type boardState struct {
	Target
	issues map[events.UID]bool
	purged []events.UID
}

// linker resolves the ids of a file.
type linker struct {
	format  Format
	board   boardState
	entries []*entry
	byID    map[string][]events.UID
	byUID   map[events.UID]*entry
	// children lists the entries by their parent in the file.
	children map[events.UID][]*entry
	// external holds the events for issues that are not in the file.
	external map[events.UID]nativeIssue
	diagnostics
}

// resolveLinks assigns each record its uid, and resolves its links to issues in the file or on the board.
func (f *File) resolveLinks(board boardState) *linker {
	n := len(f.Records)
	l := &linker{format: f.Format, board: board, byID: make(map[string][]events.UID, n), byUID: make(map[events.UID]*entry, n)}
	l.external = map[events.UID]nativeIssue{}
	for i, r := range f.Records {
		e := &entry{Record: r, uid: l.assignUID(r), asOf: r.getVersionTime(), omits: r.Omits}
		if r.Created == 0 && f.Format.usesImportTime() {
			e.importTime = max(board.Now-events.Time(n-i), 1) // The offset keeps the order of the file.
		}
		if e.uid == "" {
			l.warnOmitted(omittedIssue, r, "skipped, because the board has that id with another URL, and only creation times can distinguish them; export again with createdAt")
			continue
		}
		if duplicate := l.byUID[e.uid]; duplicate != nil {
			l.warnOmitted(omittedIssue, r, "skipped for %s, which is the same issue", duplicate.Location)
			continue
		}
		l.entries = append(l.entries, e)
		l.byID[foldID(r.ID)], l.byUID[e.uid] = append(l.byID[foldID(r.ID)], e.uid), e
	}
	for _, e := range l.entries {
		if id := foldID(e.InternalID); id != "" && l.byID[id] == nil {
			l.byID[id] = []events.UID{e.uid}
		}
	}
	// Which link of a cycle is demoted must not depend on the file's order.
	slices.SortFunc(l.entries, func(a, b *entry) int { return cmp.Compare(a.uid, b.uid) })
	l.addLinks(func(kind LinkType) bool { return kind == Parent })
	l.children = map[events.UID][]*entry{}
	for _, e := range l.entries {
		if e.parent != "" {
			l.children[e.parent] = append(l.children[e.parent], e)
		}
	}
	l.addLinks(func(kind LinkType) bool { return kind != Parent })
	for _, e := range l.entries {
		e.blockedBy = toSortedSet(e.blockedBy)
	}
	l.enforceStructure()
	for _, e := range l.entries {
		e.related = toSortedSet(e.related)
	}
	return l
}

// resolveID returns the issues with this id in the file, or else on the board.
func (l *linker) resolveID(id string) []events.UID {
	if found := l.byID[foldID(id)]; found != nil {
		return found
	}
	if uid, ok := events.ParseUID(id); ok && (l.byUID[uid] != nil || l.board.issues[uid]) {
		return []events.UID{uid}
	}
	return slices.Collect(maps.Keys(l.board.FindByAlias(id)))
}

func (l *linker) addLinks(isSelected func(LinkType) bool) {
	for _, e := range l.entries {
		for _, link := range e.Links {
			if isSelected(link.Type) {
				l.addLink(e, link)
			}
		}
	}
}

func (l *linker) addLink(e *entry, link Link) {
	found := l.resolveID(link.To)
	switch to := cmp.Or(found...); {
	case len(found) == 0:
		l.warnOmitted(omittedLink, e.Record, "skipped the link to its %s %q, which is not in the file or on the board", link.Type, link.To)
	case len(found) > 1:
		// A previous import may have made this link while the id was unique.
		e.omits |= fieldLinks
		l.warnOmitted(omittedLink, e.Record, "skipped the link to its %s %q, since %d issues have that id", link.Type, link.To, len(found))
	case to == e.uid:
		l.warnOmitted(omittedLink, e.Record, "skipped a link to itself")
	case link.Type == Blocks:
		l.addDependent(e, to, link)
	case link.Type == AllChildren || link.Type == AnyChild:
		l.addGate(e, to, link)
	case link.Type == BlockedBy && (l.isPinned(to) || l.isPinned(e.uid)):
		l.warnAbout(e.Record, "a pinned issue neither blocks nor is blocked, so its blocker %s is linked as related", link.To)
		l.addRelated(e, to, link.At)
	case link.Type == BlockedBy:
		e.blockedBy = append(e.blockedBy, to)
	case link.Type == Parent && (e.parent == "" || e.parent == to):
		e.parent = to
	case link.Type == Parent:
		l.warnAbout(e.Record, "an issue has one parent, so %s is linked as related", link.To)
		fallthrough
	default:
		l.addRelated(e, to, link.At)
	}
}

// addDependent makes e a blocker of the issue uid, if that is in the file.
func (l *linker) addDependent(e *entry, uid events.UID, link Link) {
	if dependent := l.byUID[uid]; dependent != nil {
		dependent.blockedBy = append(dependent.blockedBy, e.uid)
	} else if is := l.board.GetIssue(uid); is == nil || !issue.Has(is.BlockedBy, e.uid) {
		l.warnOmitted(omittedLink, e.Record, "skipped the link to its %s %q, which is not in the file; import both together", link.Type, link.To)
	}
}

// addRelated stores a related link on the issue with the smaller uid.
func (l *linker) addRelated(e *entry, to events.UID, at events.Time) {
	switch other := l.byUID[to]; {
	case to < e.uid && other == nil:
		l.addExternalRelated(to, e)
		return
	case to < e.uid:
		e, to = other, e.uid
	}
	e.related, e.asOf = append(e.related, to), max(e.asOf, at)
}

// addExternalRelated adds a related link to a board issue that is not in the file.
// The event is deterministic, so a repeated import does not restore a removed link.
func (l *linker) addExternalRelated(ownerID events.UID, e *entry) {
	h := eventBuilder{entry: &entry{Record: new(Record), uid: ownerID}, format: l.format}
	at := max(e.Created, e.uid.Time()) + second
	event := h.newEvent(&events.LinksChanged{RelatedAdded: []events.UID{e.uid}}, Attribution{At: at}, at, 2, nil)
	outside := l.external[ownerID]
	outside.Location, outside.uid, outside.events = e.Location, ownerID, append(outside.events, encodedEvent{Event: event})
	l.external[ownerID] = outside
}
