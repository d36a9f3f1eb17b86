package ops

import (
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Target names the issue of an operation, with the options that every such operation accepts.
type Target struct {
	Ref string
	// IfMatch refuses the operation unless the issue has this revision.
	IfMatch *int
	// Comment is added in the same commit.
	Comment string
}

// ParseRevision parses a revision written as 7, rev-7 or "rev-7".
func ParseRevision(text string) (int, error) {
	revision, err := strconv.Atoi(strings.TrimPrefix(strings.Trim(strings.TrimSpace(text), `"`), "rev-"))
	if err != nil || revision < 0 {
		return 0, failure.Validation.New("%q is not a revision; write it as 7 or rev-7", text)
	}
	return revision, nil
}

// updateIssue resolves the target and calls applyGuarded.
func (t Target) updateIssue(tx *storage.Transaction, mutate func(*issue.Issue) error) (*issue.Issue, error) {
	is, err := tx.Resolve(t.Ref)
	if err != nil {
		return nil, err
	}
	return is, t.applyGuarded(tx, is, mutate)
}

// applyGuarded checks IfMatch, calls mutate, and adds Comment.
func (t Target) applyGuarded(tx *storage.Transaction, is *issue.Issue, mutate func(*issue.Issue) error) error {
	if t.IfMatch != nil && *t.IfMatch != is.Revision {
		return failure.Confirm.New("%s is at rev-%d, not rev-%d; read it again and retry", is.ShortID, is.Revision, *t.IfMatch).
			WithCode("revision_conflict").WithDetails(failure.Details{Revision: is.Revision})
	}
	if err := mutate(is); err != nil || t.Comment == "" {
		return err
	}
	tx.MarkComment()
	return addComment(tx, is, t.Comment, events.Key{})
}

// applyRule is updateIssue for a rule of package workflow.
func (t Target) applyRule(tx *storage.Transaction, rule func(*workflow.Phases, *issue.Issue) (workflow.Steps, error)) (*issue.Issue, error) {
	return t.updateIssue(tx, func(is *issue.Issue) error {
		return tx.EmitSteps(func(phases *workflow.Phases) (workflow.Steps, error) { return rule(phases, is) })
	})
}
