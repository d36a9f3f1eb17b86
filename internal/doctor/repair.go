package doctor

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

const repairSubject = "repair what kata doctor found"

// refoldIssue rewrites an issue's snapshot from its events.
type refoldIssue struct{ uid events.UID }

func (op refoldIssue) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	tx.Subject, tx.SkipStructureCheck = repairSubject, true
	list, _, err := tx.Tree.Events(op.uid)
	if err != nil {
		return nil, err
	}
	is, err := issue.Fold(op.uid, list)
	if err == nil {
		tx.PutIssue(is)
	}
	return nil, err
}

// removeDanglingLinks removes every link from uid to target, unless target has been merged in since the check.
type removeDanglingLinks struct{ uid, target events.UID }

func (op removeDanglingLinks) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	tx.Subject, tx.SkipStructureCheck = repairSubject, true
	if target, err := tx.GetIssue(op.target); target != nil || err != nil {
		return nil, err
	}
	is, err := tx.GetIssue(op.uid)
	if is == nil {
		return nil, err
	}
	if p := is.ChangeLinks(issue.Links{}, issue.Links{Parent: op.target, BlockedBy: []events.UID{op.target}, Related: []events.UID{op.target}}); p != nil {
		tx.Emit(is, p)
	}
	return nil, nil
}
