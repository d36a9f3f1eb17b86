package workflow

import (
	"fmt"

	"github.com/git-kata/kata/internal/issue"
)

// FindUnapproved returns the nearest issue, this or an open ancestor, whose text a member has yet to approve.
func (g *Phases) FindUnapproved(is *issue.Issue) *issue.Issue {
	if is.IsUnapproved() {
		return is
	}
	return g.source.Get(g.findRestricted(is.Parent, byApproval))
}

// DescribeUnapproved says why an issue must not reach an agent.
func DescribeUnapproved(is *issue.Issue) string {
	author, _ := is.GetUnapproved()
	return fmt.Sprintf("%s has text by %s, who has no write access on GitHub; a member reads it, and runs kata github approve %[1]s", is.ShortID, author)
}
