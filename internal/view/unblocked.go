package view

import (
	"cmp"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// listUnblocked returns the short ids of the issues that became ready through a close.
// It evaluates the ready rule just before and just after the close, on the links that still exist.
func listUnblocked(s *storage.Snapshot, closeEvent events.Header) (shortIDs []string, err error) {
	ix, err := s.LoadIndex()
	if err != nil {
		return nil, err
	}
	if dependents, err := ix.Peers(issue.BlockedByTerm(closeEvent.Issue)); len(dependents) == 0 {
		return nil, err
	}
	return storage.EvaluateRules(s, func(*workflow.Phases) ([]string, error) {
		past := &pastSource{snapshot: s, closeEvent: closeEvent, isAfter: true}
		before := workflow.NewPhases(&pastSource{snapshot: s, closeEvent: closeEvent}, closeEvent.At)
		after, visited := workflow.NewPhases(past, closeEvent.At), map[events.UID]bool{}
		for _, dependent := range past.Issues(issue.BlockedByTerm(closeEvent.Issue)) {
			for _, is := range append([]*issue.Issue{dependent}, after.ListDescendants(dependent)...) {
				// Whatever has been done on the issue since is disregarded.
				unstarted := *is
				unstarted.Owner, unstarted.Fold.Claims, unstarted.Work = "", nil, issue.Work{Task: is.Work.Task, Hold: is.Work.Hold}
				if !visited[is.UID] && is.IsOpen() && before.IsBlocked(&unstarted) && after.GetReadiness(&unstarted).Phase == workflow.Ready {
					shortIDs = append(shortIDs, is.ShortID)
				}
				visited[is.UID] = true
			}
		}
		return shortIDs, nil
	})
}

// pastSource is a workflow.Source with each issue's status and links as they were just before or after a close.
type pastSource struct {
	snapshot   *storage.Snapshot
	closeEvent events.Header
	isAfter    bool
}

// Get implements workflow.Source.
func (p *pastSource) Get(uid events.UID) *issue.Issue {
	is, at := p.snapshot.LookupIssue(uid), p.closeEvent.At
	if is == nil || is.CreatedAt > at && uid != p.closeEvent.Issue {
		return nil
	}
	past := *is
	past.BlockedBy = slices.DeleteFunc(slices.Clone(is.BlockedBy), func(blocker events.UID) bool { return is.Added(issue.BlockedByTerm(blocker)).At > at })
	if is.Added(issue.ParentTerm(is.Parent)).At > at {
		past.Parent = ""
	}
	// Closes in one commit have equal times. They are ordered by issue, so that only one of them releases a dependent.
	wasClosed := is.Close != nil && cmp.Or(cmp.Compare(is.Close.At, at), cmp.Compare(uid, p.closeEvent.Issue)) < 0
	if uid == p.closeEvent.Issue {
		wasClosed = p.isAfter
	}
	if past.Status = issue.Open; wasClosed {
		past.Status = issue.Closed
	}
	return &past
}

// Issues implements workflow.Source.
func (p *pastSource) Issues(term issue.Term) (list []*issue.Issue) {
	for _, is := range p.snapshot.LookupIssues(term) {
		if past := p.Get(is.UID); past != nil && is.Added(term).At <= p.closeEvent.At {
			list = append(list, past)
		}
	}
	return list
}
