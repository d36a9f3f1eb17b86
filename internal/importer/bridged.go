package importer

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// isBridged reports whether the GitHub bridge has synced an issue. The bridge has its own merge base,
// so an import would add the board's comments a second time, and send outdated values to GitHub.
func isBridged(existing []events.Event) bool {
	return slices.ContainsFunc(existing, func(e events.Event) bool {
		_, isSynced := e.Payload.(*events.GitHubSynced)
		return isSynced
	})
}

// findPublished returns the existing or purged issue that the bridge published as r, or "". Its creation time is not r's.
func (l *linker) findPublished(r *Record) events.UID {
	if !strings.HasPrefix(r.ID, "gh-") {
		return ""
	}
	hasMarker := func(uid events.UID) bool { return strings.Contains(r.Body, "<!-- kata:"+string(uid)+" -->") }
	for uid := range l.board.FindByAlias(r.ID) {
		is, address := l.board.GetIssue(uid), r.Metadata[githubURLKey]
		if is != nil && (hasMarker(uid) || address != "" && is.Metadata[githubURLKey] == address) && isBridged(l.board.readEvents(uid)) {
			return uid
		}
	}
	if i := slices.IndexFunc(l.board.purged, hasMarker); i >= 0 {
		return l.board.purged[i]
	}
	return ""
}
