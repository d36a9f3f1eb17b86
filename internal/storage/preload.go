package storage

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/parallel"
)

// PreloadIssues reads issues from the tree in parallel, for GetIssue to return. GetIssue reports any error.
func (s *Snapshot) PreloadIssues(uids []events.UID) {
	issues := make([]*issue.Issue, len(uids))
	_ = parallel.For(len(uids), func(i int) error {
		if s.loaded[uids[i]] == nil {
			issues[i], _ = s.Tree.Issue(uids[i])
		}
		return nil
	})
	for _, is := range issues {
		if is != nil {
			s.loaded[is.UID] = is
		}
	}
}
