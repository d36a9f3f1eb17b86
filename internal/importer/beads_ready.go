package importer

import (
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// This file reproduces the rule of `bd ready`. It lists an issue whose status is open, that is neither pinned
// nor ephemeral nor of an infrastructure type, and that is not blocked or deferred to a date, itself or through
// its parent. A status is not inherited, so issue.NotReadyKey represents it.

const beadsStatusKey = "beads.status"

// describeNotReady returns why `bd ready` excludes an open issue regardless of its links and dates, or "".
func (in *beadsIssue) describeNotReady(status string) string {
	issueType := scalar(toValue(in.Unknown["issue_type"]).String()).toKeyword()
	for _, flag := range [...]string{"pinned", "ephemeral", "wisp", "is_template"} {
		if !isZeroValue(toValue(in.Unknown[flag])) {
			return "it has the beads flag " + flag
		}
	}
	switch {
	case slices.Contains([]string{"merge-request", "gate", "molecule", "message", "agent", "role", "rig"}, issueType):
		return "its beads type is " + issueType
	case status != "" && status != "open":
		return "its beads status is " + status
	}
	return ""
}

// deferBeadsLeaves marks each deferred issue that has no date and no children as someday, which children would inherit.
func (f *File) deferBeadsLeaves() {
	parents := map[string]bool{}
	for _, r := range f.Records {
		for _, link := range r.Links {
			if link.Type == Parent {
				parents[foldID(link.To)] = true
			}
		}
	}
	for _, r := range f.Records {
		if r.Metadata[beadsStatusKey] == `"deferred"` && r.Metadata[issue.ScheduledKey] == "" && !parents[foldID(r.ID)] {
			delete(r.Metadata, issue.NotReadyKey)
			r.setMetadata(issue.SomedayKey, "true")
		}
	}
}

// isPinned reports whether an issue of the file or of the board has the beads status pinned.
func (l *linker) isPinned(uid events.UID) bool {
	var metadata map[string]events.Value
	if e := l.byUID[uid]; e != nil {
		metadata = e.Metadata
	} else if is := l.board.GetIssue(uid); is != nil {
		metadata = is.Metadata
	}
	return l.format == Beads && metadata[beadsStatusKey] == `"pinned"`
}

// addGate maps a waits-for dependency, which waits for the children of spawner and not for spawner itself.
func (l *linker) addGate(e *entry, spawner events.UID, link Link) {
	l.addRelated(e, spawner, link.At)
	isClosed := map[events.UID]bool{}
	for _, child := range l.board.findChildren(spawner) {
		if l.byUID[child.UID] == nil {
			isClosed[child.UID] = !child.IsOpen()
		}
	}
	for _, child := range l.children[spawner] {
		isClosed[child.uid] = child.Closed != nil
	}
	if link.Type == AnyChild {
		if slices.Contains(slices.Collect(maps.Values(isClosed)), true) {
			return
		}
		l.warnAbout(e.Record, "it waits for any child of %s, and here waits for all of them", link.To)
	}
	for uid := range isClosed {
		if uid != e.uid && !l.isPinned(uid) {
			e.blockedBy = append(e.blockedBy, uid)
		}
	}
}

// findChildren is FindChildren, without a query for an issue that is new.
func (b boardState) findChildren(uid events.UID) []*issue.Issue {
	if !b.issues[uid] {
		return nil
	}
	return b.FindChildren(uid)
}
