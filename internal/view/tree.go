package view

import (
	"context"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// TreeRequest asks for an issue and its descendants.
type TreeRequest struct {
	Ref string
	// Reports reads each issue's events for the text of its reports. The state alone is in Work.
	Reports bool
}

// Node is one issue of a Subtree. It has a phase whether or not it is a task.
type Node struct {
	storage.Item
	// Depth is 0 for the root.
	Depth   int
	Reports []issue.Report
}

// Subtree is an issue and its descendants.
type Subtree struct {
	// Nodes starts with the root. Each parent is followed by its children, in the order of their plan.
	Nodes []Node
	// Counts has the number of descendants in each phase.
	Counts map[workflow.Phase]int
	// Drained means that no descendant is ready or working, and Done that all are accepted or closed.
	Drained, Done bool
	// Limits are those of the root's plan, with the defaults filled in.
	Limits events.Limits
	// Usage is the sum over the root and its descendants.
	Usage events.Usage
	// Cursor lets a wait continue from this state.
	Cursor string
}

// Tree reads a subtree with its phases.
func Tree(ctx context.Context, b *board.Board, req TreeRequest) (Subtree, error) {
	return readIssue(ctx, b, req.Ref, false, func(s *storage.Snapshot, root *issue.Issue) (Subtree, error) {
		return storage.EvaluateRules(s, func(phases *workflow.Phases) (Subtree, error) { return buildTree(s, phases, root, req.Reports) })
	})
}

func buildTree(s *storage.Snapshot, phases *workflow.Phases, root *issue.Issue, withReports bool) (t Subtree, err error) {
	t = Subtree{Counts: map[workflow.Phase]int{}, Drained: phases.IsDrained(root), Done: true}
	t.Limits = workflow.Settings(append([]*issue.Issue{root}, phases.ListAncestors(root)...)).Limits
	cursor := storage.WaitCursor{From: s.GetCheckpoint()}
	cursor.SetDrained(root.UID, t.Drained)
	t.Cursor = cursor.String()
	all := append([]*issue.Issue{root}, phases.ListDescendants(root)...)
	depth, isInCycle := map[events.UID]int{}, phases.FindCyclicIssues(all)
	for _, is := range all {
		n := Node{Item: storage.Item{Issue: is, Project: s.Manifest.Project}}
		if n.Progress, err = s.GetProgress(is); err == nil && withReports {
			n.Reports, err = s.ReadReports(is)
		}
		if err != nil {
			return t, err
		}
		t.Usage = t.Usage.Add(is.Usage)
		if is != root {
			n.Depth = depth[is.Parent] + 1
			t.Counts[n.Phase]++
			t.Done = t.Done && n.Phase.Done()
		}
		if n.Phase == workflow.Ready && is.IsTask() {
			n.Reason = phases.DescribeLimit(is)
		} else if isInCycle[is.UID] {
			n.Reason += ", which in turn waits for it; remove a link with kata edit --remove-blocked-by"
		}
		depth[is.UID], t.Nodes = n.Depth, append(t.Nodes, n)
	}
	return t, nil
}

// Plans returns the subtrees of up to limit issues that a plan was applied to, and counts the others. Open ones are
// newest first, and closed ones last changed first. Subplanners' tasks are left out.
func Plans(ctx context.Context, b *board.Board, status issue.Status, limit int) (trees []Subtree, moreCount int, err error) {
	q := index.Query{Status: status, Terms: []issue.Term{issue.PlanTerm}, Without: []issue.Term{issue.TaskTerm}}
	if status == issue.Open {
		q.Order = query.ByNewest
	}
	trees, err = board.Read(ctx, b, func(s *storage.Snapshot) ([]Subtree, error) {
		roots, err := s.FindAll(q)
		if moreCount = max(len(roots)-limit, 0); err != nil {
			return nil, err
		}
		return storage.EvaluateRules(s, func(phases *workflow.Phases) (trees []Subtree, err error) {
			for _, root := range roots[:len(roots)-moreCount] {
				tree, err := buildTree(s, phases, root, false)
				if err != nil {
					return nil, err
				}
				trees = append(trees, tree)
			}
			return trees, nil
		})
	})
	return trees, moreCount, err
}
