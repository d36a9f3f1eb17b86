package coderepo

import (
	"context"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/gitstore"
)

// ListConflictMarkerFiles returns the files in which commit has conflict markers that base lacks.
// As in "git diff --check", the attribute conflict-marker-size exempts a file that is meant to hold markers.
func ListConflictMarkerFiles(ctx context.Context, store *gitstore.Store, base, commit string) (marked []string) {
	// Both commands exit with a nonzero status as their result.
	problems, _ := store.Git(ctx, "diff", "--check", "--no-color", "--no-ext-diff", "--no-relative", base, commit, "--")
	for line := range strings.Lines(problems) {
		location, isMarker := strings.CutSuffix(strings.TrimSpace(line), ": leftover conflict marker")
		file := location[:max(strings.LastIndexByte(location, ':'), 0)]
		if isMarker && !slices.Contains(marked, file) {
			marked = append(marked, file)
		}
	}
	// Git also reports a line of seven equals signs, which underlines a heading.
	return slices.DeleteFunc(marked, func(file string) bool {
		_, err := store.Git(ctx, "grep", "--quiet", "-E", "^(<{7,}|>{7,})( |\r?$)", commit, "--", ":(top,literal)"+file)
		return err != nil
	})
}
