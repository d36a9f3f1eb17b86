package view

import (
	"cmp"
	"slices"

	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Backlink is a text of another issue that names the issue shown.
type Backlink struct {
	// Source has the text.
	Source *issue.Issue
	issue.Reference
}

// listBacklinks returns the references to an issue, oldest first.
func listBacklinks(s *storage.Snapshot, is *issue.Issue) (backlinks []Backlink, err error) {
	sources, err := s.FindAll(index.Query{Terms: []issue.Term{issue.ReferenceTerm(is.UID)}})
	for _, source := range sources {
		for _, reference := range source.References {
			if reference.Issue == is.UID {
				backlinks = append(backlinks, Backlink{source, reference})
			}
		}
	}
	slices.SortStableFunc(backlinks, func(a, b Backlink) int { return cmp.Compare(a.At, b.At) })
	return backlinks, err
}

// keepLatestBacklinks returns the latest backlink of each source issue, at most limit, and the number of sources omitted.
func keepLatestBacklinks(backlinks []Backlink, limit int) (kept []Backlink, omittedCount int) {
	seen := map[*issue.Issue]bool{}
	for _, backlink := range slices.Backward(backlinks) {
		if !seen[backlink.Source] && len(kept) < limit {
			kept = append(kept, backlink)
		}
		seen[backlink.Source] = true
	}
	slices.Reverse(kept)
	return kept, len(seen) - len(kept)
}
