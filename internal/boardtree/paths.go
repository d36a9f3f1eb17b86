package boardtree

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// Names in the board's tree.
const (
	manifestFile = "board.yaml"
	readmeFile   = "README.md"
	issuesDir    = "issues"
	purgedDir    = "purged"
	snapshotFile = "issue.yaml"
	// versionFile is empty. It marks an issue whose snapshot is valid only if it has a fold version.
	versionFile    = "fold-2"
	attachmentsDir = "attachments"
	eventsPrefix   = "events-"
)

// eventsPerDirectory keeps every tree narrow, so that a busy issue stays cheap to write to.
const eventsPerDirectory = 256

// getShardPath is the directory of every issue whose uid or short id ends as id does.
func getShardPath(id string) string {
	n := len(id)
	return issuesDir + "/" + id[n-2:n-1] + "/" + id[n-1:]
}

// IssuePath is the directory that holds an issue.
func IssuePath(uid events.UID) string {
	name := uid.Lower()
	return getShardPath(name) + "/" + name
}

// SnapshotPath is the file that holds an issue's present state.
func SnapshotPath(uid events.UID) string { return IssuePath(uid) + "/" + snapshotFile }

// EventPath is the file that holds an event. Its name carries the type, so that
// a reader finds an issue's comments without opening its other events.
func EventPath(h events.Header) string {
	word := h.Type.ShortName()
	if len(word) > 64 || strings.ContainsFunc(word, func(r rune) bool { return (r < 'a' || r > 'z') && r != '_' }) {
		word = "other"
	}
	return fmt.Sprintf("%s/%s%02d/%s-%s.yaml", IssuePath(h.Issue), eventsPrefix, h.Seq/eventsPerDirectory, h.UID.Lower(), word)
}

// TombstonePath is the file that says an issue was purged.
func TombstonePath(uid events.UID) string { return purgedDir + "/" + uid.Lower() + ".yaml" }

// parseUIDName reads a uid as paths spell it.
func parseUIDName(name string) (events.UID, bool) {
	uid, ok := events.ParseUID(name)
	return uid, ok && uid.Lower() == name
}

// parseEventName splits an event's file name. word is empty if the name does not give the type.
func parseEventName(name string) (uid events.UID, word string, ok bool) {
	stem, ok := strings.CutSuffix(name, ".yaml")
	if !ok {
		return "", "", false
	}
	id, word, _ := strings.Cut(stem, "-")
	uid, ok = parseUIDName(id)
	return uid, word, ok
}

// parseDirectoryNumber is the number of an events directory.
func parseDirectoryNumber(name string) (int, bool) {
	digits, ok := strings.CutPrefix(name, eventsPrefix)
	n, err := strconv.Atoi(digits)
	return n, ok && err == nil
}
