package fleet

import (
	"cmp"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// nodeKind is what the fleet does with a selected issue.
type nodeKind int

const (
	// otherNode is not run: a person has it, or it is beneath a plan that did not create it.
	otherNode nodeKind = iota
	// taskNode is a task, or an ordinary issue that its first claim adopts.
	taskNode
	// containerNode is the root, or an issue whose work is its children. A merge closes it after them.
	containerNode
)

// node is a selected issue. The Item of an ordinary taskNode shows it as it will be once adopted.
type node struct {
	storage.Item
	kind       nodeKind
	isOrdinary bool
	// isClaimable means that it is ready and within its plan's limits. Otherwise a ready node's Reason names the limit.
	isClaimable bool
	// heldBy is the issue whose hold applies to an accepted task, or nil.
	heldBy *issue.Issue
}

// backlog is the state of a selection at one commit of the board.
type backlog struct {
	// root is nil for a query.
	root *node
	// nodes has each parent before its children, and tasks those of kind taskNode. A query selects only open issues.
	nodes, tasks []*node
	byUID        map[events.UID]*node
	limits       events.Limits
	boundQuery
	// tip and expiresAt say when it must be read again.
	tip       gitstore.ID
	expiresAt events.Time
}

// readBacklog evaluates the selection. extra names issues to include although they are closed.
func (sel selection) readBacklog(s *storage.Snapshot, maxAttempts int, extra []events.UID) (*backlog, error) {
	return storage.EvaluateRules(s, func(phases *workflow.Phases) (*backlog, error) {
		bound, err := sel.bindQuery(s)
		if err != nil {
			return nil, err
		}
		b := &backlog{byUID: map[events.UID]*node{}, limits: workflow.Settings(nil).Limits, boundQuery: bound, tip: s.Tip, expiresAt: s.At.Add(time.Minute)}
		list, err := sel.listIssues(s, phases, b)
		if err != nil {
			return nil, err
		}
		for _, uid := range extra {
			if is := s.LookupIssue(uid); sel.root == "" && is != nil && !is.IsOpen() {
				list = append(list, is)
			}
		}
		// Beneath a plan's own root, only its tasks are run.
		adopts := sel.root == "" || !list[0].IsTask() && (list[0].Work.Plan == nil || sel.root != workflow.RootUID(list[0].Work.Plan.Slug))
		isCyclic := phases.FindCyclicIssues(list)
		for _, is := range list {
			n := &node{Item: storage.Item{Issue: is, Project: s.Manifest.Project}}
			if n.Progress, err = s.GetProgress(is); err != nil {
				return nil, err
			}
			if n.kind = sel.classifyIssue(phases, n, adopts, b.isAvailable(is, s.At)); n.kind == taskNode && !is.IsTask() {
				n.Issue, n.isOrdinary = is.AsTask(workflow.NewAdoptedSpec(is, maxAttempts)), true
				n.Standing = phases.PredictStanding(n.Issue)
			}
			if n.Phase == workflow.Accepted {
				n.heldBy = phases.HeldBy(is)
			}
			if n.kind == taskNode && n.Phase == workflow.Ready {
				n.Reason = phases.DescribeLimit(n.Issue)
				n.isClaimable = n.Reason == ""
			} else if isCyclic[is.UID] {
				n.Reason += ", which in turn waits for it; remove a link with kata edit --remove-blocked-by"
			}
			if b.nodes, b.byUID[is.UID] = append(b.nodes, n), n; n.kind == taskNode {
				b.tasks = append(b.tasks, n)
			}
		}
		b.root = b.byUID[sel.root]
		b.expireBy(phases.NextChange(slices.Concat(list, phases.Running())...))
		return b, nil
	})
}

func (sel selection) listIssues(s *storage.Snapshot, phases *workflow.Phases, b *backlog) (list []*issue.Issue, err error) {
	if sel.root != "" {
		root, err := s.Resolve(string(sel.root))
		if err != nil {
			return nil, err
		}
		b.limits = workflow.Settings(append([]*issue.Issue{root}, phases.ListAncestors(root)...)).Limits
		return append([]*issue.Issue{root}, phases.ListDescendants(root)...), nil
	}
	matches, err := s.Select(query.And{b.expr, query.Status(issue.Open)})
	if err != nil {
		return nil, err
	}
	for is, err := range matches.Scan(query.ByOldest) {
		if err != nil {
			return nil, err
		}
		list = append(list, is)
	}
	slices.SortStableFunc(list, func(a, b *issue.Issue) int { return len(phases.ListAncestors(a)) - len(phases.ListAncestors(b)) })
	next, err := matches.NextChange()
	b.expireBy(next)
	return list, err
}

// expireBy makes the backlog expire no later than deadline. Zero has no effect.
func (b *backlog) expireBy(deadline events.Time) {
	b.expiresAt = min(b.expiresAt, cmp.Or(deadline, b.expiresAt))
}

// isAvailable reports whether an ordinary issue has no owner, or is only assigned to one that the query names.
func (bound boundQuery) isAvailable(is *issue.Issue, now events.Time) bool {
	holder := is.Holder(now)
	return holder == "" || slices.Contains(bound.assignees, holder) && !is.Claim().Claimed
}

func (sel selection) classifyIssue(phases *workflow.Phases, n *node, adopts, isAvailable bool) nodeKind {
	isRoot := n.UID == sel.root
	switch {
	case n.IsTask() && (!isRoot || n.IsAdopted()):
		return taskNode
	case isRoot && !sel.adoptsRoot:
		return containerNode
	case !adopts:
		return otherNode
	case n.Work.Plan != nil, slices.ContainsFunc(phases.Children(n.Issue), func(child *issue.Issue) bool { return child.IsOpen() || child.IsTask() }):
		return containerNode
	case isAvailable && n.IsOpen() && n.Phase != workflow.HandedOff:
		return taskNode
	}
	return otherNode
}

// isCurrent reports whether the backlog still describes the snapshot.
func (b *backlog) isCurrent(s *storage.Snapshot) bool {
	return b != nil && b.tip == s.Tip && s.At < b.expiresAt
}

// needsPerson reports whether a task waits for an answer, a verdict, or the end of a hold.
func (n *node) needsPerson() bool {
	return n.Phase == workflow.Awaiting || n.NeedsReview || n.Phase == workflow.Pending && n.On != nil && n.On.Work.Hold != ""
}

// isLeased reports whether a launcher, here or elsewhere, has a running attempt on the issue.
func (n *node) isLeased() bool { return n.Issue.Running(getNow()) && n.Claim().Expires != 0 }
