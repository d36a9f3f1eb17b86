package replication

import (
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/parallel"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// warnOfViolations names the structural rules that merged breaks and before did not. Each side was valid, and a merge must not fail.
func warnOfViolations(merged *storage.Snapshot, before *boardtree.Tree) error {
	changes, err := listShapeChanges(merged.Tree, before)
	for count := 0; err == nil && len(changes) > 0; count++ {
		var violation *workflow.Violation
		violation, err = storage.EvaluateRules(merged, func(phases *workflow.Phases) (*workflow.Violation, error) { return phases.FindViolation(changes), nil })
		if violation == nil || err != nil {
			break
		}
		if count == storage.MaxListedIssues {
			merged.Warnf("a merge broke more links; kata doctor lists them")
			break
		}
		merged.Warnf("%s", merged.DescribeMergeViolation(violation))
		changes = slices.DeleteFunc(changes, func(change workflow.Change) bool { return isInViolation(change.Issue, violation) })
	}
	return err
}

func isInViolation(is *issue.Issue, violation *workflow.Violation) bool {
	return is.UID == violation.Issue.UID ||
		slices.ContainsFunc(violation.Others, func(other *issue.Issue) bool { return other.UID == is.UID }) ||
		slices.ContainsFunc(violation.Cycle, func(m workflow.Milestone) bool { return m.UID == is.UID })
}

// listShapeChanges returns the readable issues whose links or status differ from those in before.
func listShapeChanges(tree, before *boardtree.Tree) ([]workflow.Change, error) {
	changed, err := tree.Changed(before.ID())
	changes := make([]workflow.Change, len(changed))
	_ = parallel.For(len(changed), func(i int) error {
		if changed[i].Removed {
			return nil
		}
		is, _ := tree.Load(changed[i]) // The merge reports an unreadable issue.
		if is == nil {
			return nil
		}
		old, shape := workflow.Shape{IsNew: true}, workflow.GetShape(is)
		if previous, _ := before.Issue(is.UID); previous != nil {
			old = workflow.GetShape(previous)
		}
		if old.IsNew || old.IsDeleted != shape.IsDeleted || old.IsOpen != shape.IsOpen || old.Parent != shape.Parent || !slices.Equal(old.BlockedBy, shape.BlockedBy) {
			changes[i] = workflow.Change{Issue: is, Before: old}
		}
		return nil
	})
	return slices.DeleteFunc(changes, func(change workflow.Change) bool { return change.Issue == nil }), err
}
