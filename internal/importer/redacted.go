package importer

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/redaction"
)

// mayRevertRedaction reports whether the issue has redactions that the file lacks, and added could carry the text.
func (a *issueImport) mayRevertRedaction(existing []events.Event, added []encodedEvent) bool {
	boardCount := 0
	for _, e := range existing {
		boardCount += countPlaceholders(e)
	}
	mayHaveText := func(e encodedEvent) bool {
		_, isLink := e.Payload.(*events.LinksChanged)
		return !isLink
	}
	if boardCount == 0 || !slices.ContainsFunc(added, mayHaveText) {
		return false
	}
	incoming, _ := a.buildEvents(nil)
	for _, e := range incoming {
		boardCount -= countPlaceholders(e.Event)
	}
	return boardCount > 0
}

func countPlaceholders(e events.Event) (count int) {
	for part := range strings.SplitAfterSeq(string(events.AppendJSON(nil, e)), "]") {
		if redaction.CountPlaceholders(part) > 0 {
			count++
		}
	}
	return count
}
