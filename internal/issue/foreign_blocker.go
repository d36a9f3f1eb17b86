package issue

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// ForeignDependentTerm finds the issues that have a blocker in another project.
const ForeignDependentTerm Term = "is:foreign_dependent"

// foreignBlockerPrefix starts the metadata key of a blocker in another project. As metadata, such
// a link merges, exports and reverts like any other value, and an older kata preserves it.
const foreignBlockerPrefix = "blocked_by."

// MovedToKey is the metadata key of a deleted issue that holds the qualified ref of its copy in another project.
const MovedToKey = "moved_to"

// ForeignBlocker is a blocker on another project's board.
type ForeignBlocker struct {
	Project, ShortID string
	// UID is empty if that board could not be read when the link was added.
	UID events.UID
}

// ForeignBlockerKey is the metadata key of a blocker in another project. Its value is the blocker's uid, if known.
func ForeignBlockerKey(project, shortID string) string {
	return foreignBlockerPrefix + strings.ToLower(project+"#"+shortID)
}

// String returns the blocker's qualified ref.
func (b ForeignBlocker) String() string { return b.Project + "#" + b.ShortID }

// ListForeignBlockers returns the issue's blockers in other projects, sorted by ref.
func (is *Issue) ListForeignBlockers() (blockers []ForeignBlocker) {
	for key := range is.Metadata {
		ref, isBlocker := strings.CutPrefix(key, foreignBlockerPrefix)
		if i := strings.LastIndexByte(ref, '#'); isBlocker && i > 0 {
			blocker := ForeignBlocker{Project: ref[:i], ShortID: ref[i+1:]}
			if uid, ok := events.ParseUID(is.Text(key)); ok {
				blocker.UID = uid
			}
			blockers = append(blockers, blocker)
		}
	}
	slices.SortFunc(blockers, func(a, b ForeignBlocker) int { return strings.Compare(a.String(), b.String()) })
	return blockers
}
