package ops

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Approve accepts an issue's present title and body, which a GitHub user without write access wrote.
type Approve struct{ Target }

// Apply implements storage.Operation.
func (op *Approve) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.updateIssue(tx, func(is *issue.Issue) error {
		if _, synced := is.GetUnapproved(); is.IsUnapproved() {
			tx.Emit(is, &events.GitHubApproved{Synced: synced})
		}
		return nil
	})
}
