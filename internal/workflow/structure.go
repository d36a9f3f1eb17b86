package workflow

import (
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// Shape is the part of an issue that the structural rules depend on.
type Shape struct {
	// IsNew means that the issue does not exist yet.
	IsNew, IsDeleted, IsOpen bool
	Parent                   events.UID
	BlockedBy                []events.UID
}

// GetShape returns an issue's current shape.
func GetShape(is *issue.Issue) Shape {
	return Shape{IsNew: is.Status == "", IsDeleted: is.Deleted(), IsOpen: is.IsOpen(), Parent: is.Parent, BlockedBy: is.BlockedBy}
}

// Change is a modified issue with its shape before the transaction.
type Change struct {
	Issue  *issue.Issue
	Before Shape
}

// StructuralRule identifies a rule that every operation must preserve.
type StructuralRule int

// The structural rules, named for their violations.
const (
	// ClosedParent: Issue is open, and Others are its closed ancestors, its parent first.
	ClosedParent StructuralRule = iota
	// OpenChildren: Issue is closed, and Others are its open children.
	OpenChildren
	// ParentCycle, BlockerCycle and Deadlock: Cycle has the path, with its first node at both ends.
	ParentCycle
	BlockerCycle
	Deadlock
)

// Violation is a structural rule that a change breaks.
type Violation struct {
	Rule   StructuralRule
	Issue  *issue.Issue
	Others []*issue.Issue
	Cycle  []Milestone
}

// Milestone is a node of the wait graph: the start of an issue, or its finish.
type Milestone struct {
	UID      events.UID
	IsFinish bool
}

// ListPrerequisites returns the edges of the wait graph of open issues, in which a cycle is a deadlock. An issue starts after
// its parent starts and its blockers finish, and finishes after it starts and its children finish. A blocker that is
// a descendant of the blocked issue is not inherited, so it adds no edge.
func (g *Phases) ListPrerequisites(m Milestone) (prerequisites []Milestone) {
	is := g.source.Get(m.UID)
	if is == nil || !is.IsOpen() {
		return nil
	}
	if m.IsFinish {
		prerequisites = []Milestone{{UID: is.UID}}
		for _, child := range g.ListOpenChildren(is) {
			prerequisites = append(prerequisites, Milestone{child.UID, true})
		}
		return prerequisites
	}
	for _, uid := range is.BlockedBy {
		if blocker := g.source.Get(uid); blocker != nil && blocker.IsOpen() && !g.IsDescendant(blocker, is.UID) {
			prerequisites = append(prerequisites, Milestone{uid, true})
		}
	}
	return append(prerequisites, g.listParentEdges(m)...)
}

// ListOpenChildren returns the children that prevent an issue from closing, oldest first.
func (g *Phases) ListOpenChildren(is *issue.Issue) []*issue.Issue {
	return slices.DeleteFunc(slices.Clone(g.Children(is)), func(child *issue.Issue) bool { return !child.IsOpen() })
}

func (g *Phases) listParentEdges(m Milestone) []Milestone {
	if is := g.source.Get(m.UID); is != nil && is.Parent != "" {
		return []Milestone{{UID: is.Parent}}
	}
	return nil
}

func (g *Phases) listBlockerEdges(m Milestone) (blockers []Milestone) {
	if is := g.source.Get(m.UID); is != nil {
		for _, uid := range is.BlockedBy {
			blockers = append(blockers, Milestone{UID: uid})
		}
	}
	return blockers
}

// FindViolation returns a rule that the changes newly break, or nil. A violation that a merge
// or an import left earlier prevents no unrelated change. The cost is linear in the reachable issues.
func (g *Phases) FindViolation(changes []Change) *Violation {
	var parentEdges, blockerEdges, waitEdges []edge[Milestone]
	for _, change := range changes {
		is, before := change.Issue, change.Before
		if is.Deleted() {
			continue
		}
		if violation := g.findStatusViolation(change); violation != nil {
			return violation
		}
		// Only a parent or another change can link to a new issue, and without blockers it adds no cycle.
		if before.IsNew && (len(is.BlockedBy) == 0 || is.Parent == "" && len(changes) == 1) {
			continue
		}
		start := Milestone{UID: is.UID}
		if is.Parent != "" && (is.Parent != before.Parent || before.IsDeleted) {
			parentEdges = append(parentEdges, edge[Milestone]{start, Milestone{UID: is.Parent}})
		}
		for _, uid := range is.BlockedBy {
			if before.IsDeleted || !issue.Has(before.BlockedBy, uid) {
				blockerEdges = append(blockerEdges, edge[Milestone]{start, Milestone{UID: uid}})
				waitEdges = append(waitEdges, edge[Milestone]{start, Milestone{uid, true}})
			}
		}
		if !before.IsNew && is.IsOpen() && (!before.IsOpen || is.Parent != before.Parent) {
			waitEdges = append(waitEdges, g.listSubtreeEdges(is)...)
		}
	}
	for _, graph := range []struct {
		rule           StructuralRule
		added          []edge[Milestone]
		listSuccessors func(Milestone) []Milestone
	}{{ParentCycle, parentEdges, g.listParentEdges}, {BlockerCycle, blockerEdges, g.listBlockerEdges}, {Deadlock, waitEdges, g.ListPrerequisites}} {
		if cycle := findCycleThroughEdges(graph.added, graph.listSuccessors); cycle != nil {
			return &Violation{Rule: graph.rule, Issue: g.source.Get(cycle[0].UID), Cycle: cycle}
		}
	}
	return nil
}

func (g *Phases) findStatusViolation(change Change) *Violation {
	is, before := change.Issue, change.Before
	switch {
	case is.IsOpen() && (!before.IsOpen || is.Parent != before.Parent):
		if parent := g.source.Get(is.Parent); parent != nil && !parent.IsOpen() {
			return &Violation{Rule: ClosedParent, Issue: is, Others: slices.DeleteFunc(slices.Clone(g.ListAncestors(is)), (*issue.Issue).IsOpen)}
		}
	case !is.IsOpen() && (before.IsOpen || before.IsDeleted):
		if children := g.ListOpenChildren(is); len(children) > 0 {
			return &Violation{Rule: OpenChildren, Issue: is, Others: children}
		}
	}
	return nil
}

// listSubtreeEdges returns the wait edges that leave root and its descendants.
func (g *Phases) listSubtreeEdges(root *issue.Issue) (edges []edge[Milestone]) {
	for _, is := range append([]*issue.Issue{root}, g.ListDescendants(root)...) {
		for _, from := range []Milestone{{is.UID, false}, {is.UID, true}} {
			for _, to := range g.ListPrerequisites(from) {
				edges = append(edges, edge[Milestone]{from, to})
			}
		}
	}
	return edges
}
