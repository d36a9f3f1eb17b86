package storage

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/workflow"
)

// checkStructure refuses a transaction whose events break a structural rule of package workflow.
func (tx *Transaction) checkStructure() error {
	if tx.SkipStructureCheck {
		return nil
	}
	var changes []workflow.Change
	for _, uid := range slices.Sorted(maps.Keys(tx.initialShapes)) {
		changes = append(changes, workflow.Change{Issue: tx.loaded[uid], Before: tx.initialShapes[uid]})
	}
	violation, err := EvaluateRules(tx.Snapshot, func(phases *workflow.Phases) (*workflow.Violation, error) { return phases.FindViolation(changes), nil })
	if violation == nil || err != nil {
		return err
	}
	id := violation.Issue.ShortID
	switch violation.Rule {
	case workflow.ClosedParent:
		parent := violation.Others[0]
		var ids []string
		for _, ancestor := range violation.Others {
			ids = append(ids, ancestor.ShortID)
		}
		return failure.Conflict.New("an open issue cannot have a closed parent, and %s is closed; choose another parent, or first run: kata reopen %s",
			DescribeIssues(violation.Others[:1]), strings.Join(ids, " ")).WithCode("parent_closed").WithDetails(failure.Details{Candidate: tx.NewCandidate(parent)})
	case workflow.OpenChildren:
		return tx.NewOpenChildrenError(violation.Issue, violation.Others)
	case workflow.ParentCycle:
		return newCycleError(id+" would be its own ancestor", tx.listCycleIDs(violation.Cycle), " -> ")
	case workflow.BlockerCycle:
		return newCycleError(id+" would wait for itself", tx.listCycleIDs(violation.Cycle), " -> ")
	}
	return newCycleError(id+" could never finish", tx.describeWaits(violation.Cycle), ", ")
}

// DescribeMergeViolation is the warning for a structural rule that a merge of two valid boards broke.
func (s *Snapshot) DescribeMergeViolation(violation *workflow.Violation) string {
	const openChild = "a merge left %s open under the closed issue %s; run kata reopen %[2]s, or give it another parent"
	const cycle = "a merge made %s: %s; remove one of those links with kata edit"
	switch violation.Rule {
	case workflow.ClosedParent:
		return fmt.Sprintf(openChild, violation.Issue.ShortID, violation.Others[0].ShortID)
	case workflow.OpenChildren:
		return fmt.Sprintf(openChild, violation.Others[0].ShortID, violation.Issue.ShortID)
	case workflow.ParentCycle:
		return fmt.Sprintf(cycle, "a cycle of parents", joinCycle(s.listCycleIDs(violation.Cycle), " -> "))
	case workflow.BlockerCycle:
		return fmt.Sprintf(cycle, "a cycle of blockers", joinCycle(s.listCycleIDs(violation.Cycle), " -> "))
	}
	return fmt.Sprintf(cycle, "a deadlock", joinCycle(s.describeWaits(violation.Cycle), ", "))
}

// NewOpenChildrenError is the error for closing an issue that has open children.
func (s *Snapshot) NewOpenChildrenError(parent *issue.Issue, children []*issue.Issue) error {
	return failure.Conflict.New("%s has open children; close or move them first: %s", parent.ShortID, DescribeIssues(children)).
		WithCode("parent_has_open_children").WithDetails(failure.Details{Candidates: s.NewCandidates(children)})
}

func (s *Snapshot) listCycleIDs(cycle []workflow.Milestone) (ids []string) {
	for _, m := range cycle {
		ids = append(ids, s.LookupIssue(m.UID).ShortID)
	}
	return ids
}

// describeWaits names the link behind each edge of a deadlock.
func (s *Snapshot) describeWaits(cycle []workflow.Milestone) (waits []string) {
	ids := s.listCycleIDs(cycle)
	for i, to := range cycle[1:] {
		switch from := cycle[i]; {
		case from.IsFinish && to.IsFinish:
			waits = append(waits, ids[i]+" waits for its child "+ids[i+1])
		case to.IsFinish:
			waits = append(waits, ids[i]+" is blocked by "+ids[i+1])
		case !from.IsFinish:
			waits = append(waits, ids[i]+" inherits the blockers of its parent "+ids[i+1])
		}
	}
	return waits
}

func newCycleError(problem string, steps []string, separator string) error {
	return failure.Validation.New("%s: %s; remove one of those links first", problem, joinCycle(steps, separator)).WithCode("link_cycle")
}

func joinCycle(steps []string, separator string) string {
	if len(steps) > MaxListedIssues+2 {
		steps = slices.Replace(steps, MaxListedIssues, len(steps)-2, "…")
	}
	return strings.Join(steps, separator)
}
