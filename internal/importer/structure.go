package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/workflow"
)

// enforceStructure makes the entries satisfy the structural rules of package workflow, by demoting links of the file to
// related links. The file is checked alone first, so that all clones agree, and then merged with the board.
func (l *linker) enforceStructure() {
	(&projection{linker: l}).enforceRules()
	if len(l.board.issues) > 0 {
		(&projection{linker: l, includesBoard: true}).enforceRules()
	}
}

// projection is a workflow.Source of the links and statuses that issues will have after the import.
type projection struct {
	*linker
	includesBoard bool
	issues        map[events.UID]*projectedIssue
}

// projectedIssue is an issue after the import. before is its shape on the board.
type projectedIssue struct {
	*issue.Issue
	before workflow.Shape
}

func (p *projection) enforceRules() {
	p.issues = map[events.UID]*projectedIssue{}
	var changed []*entry
	for _, e := range p.entries {
		if e.parent == "" && len(e.blockedBy) == 0 && !p.includesBoard {
			continue
		}
		if is := p.projectIssue(e.uid); !is.hasShape(is.before) {
			changed = append(changed, e)
		}
	}
	var starts []workflow.Milestone
	for _, e := range changed {
		starts = append(starts, workflow.Milestone{UID: e.uid})
	}
	p.breakLinkCycles(starts, Parent)
	p.breakLinkCycles(starts, BlockedBy)
	for _, e := range changed {
		p.keepParentOpen(e)
	}
	for _, e := range changed {
		p.detachFromClosedParent(e)
	}
	for isStale := true; isStale; {
		isStale = p.breakDeadlocks(starts)
	}
}

func (is *projectedIssue) hasShape(shape workflow.Shape) bool {
	return !shape.IsNew && is.IsOpen() == shape.IsOpen && is.Deleted() == shape.IsDeleted && is.Parent == shape.Parent && slices.Equal(is.BlockedBy, shape.BlockedBy)
}

// projectIssue returns an issue as the import would leave it. One that does not exist has no links and no status.
func (p *projection) projectIssue(uid events.UID) *projectedIssue {
	if cached := p.issues[uid]; cached != nil {
		return cached
	}
	is := &projectedIssue{&issue.Issue{UID: uid}, workflow.Shape{IsNew: true}}
	p.issues[uid] = is
	e := p.byUID[uid]
	if e != nil {
		is.Parent, is.BlockedBy, is.Status = e.parent, e.blockedBy, issue.Open
		if e.Closed != nil {
			is.Status = issue.Closed
		}
		if e.Deleted != nil {
			is.DeletedAt = 1
		}
	}
	if !p.includesBoard || !p.board.issues[uid] {
		return is
	}
	local := p.board.GetIssue(uid)
	if local == nil {
		return is
	}
	if is.before = workflow.GetShape(local); e == nil || is.hasShape(is.before) {
		is.Issue = local
		return is
	}
	existing := p.board.readEvents(uid)
	builder := eventBuilder{entry: e, format: p.format, linker: p.linker}
	all := append(existing, builder.buildUpdateEvents(existing)...)
	events.Sort(all)
	merged, _ := issue.Fold(uid, all)
	is.Issue = cmp.Or(merged, local)
	return is
}

// Get implements workflow.Source.
func (p *projection) Get(uid events.UID) *issue.Issue {
	if is := p.projectIssue(uid); is.Status != "" && !is.Deleted() {
		return is.Issue
	}
	return nil
}

// Issues implements workflow.Source for a ParentTerm.
func (p *projection) Issues(term issue.Term) (children []*issue.Issue) {
	parent := events.UID(strings.TrimPrefix(string(term), string(issue.ParentTerm(""))))
	var uids []events.UID
	for _, e := range p.children[parent] {
		uids = append(uids, e.uid)
	}
	if p.includesBoard {
		for _, child := range p.board.findChildren(parent) {
			uids = append(uids, child.UID)
		}
	}
	for _, uid := range toSortedSet(uids) {
		if child := p.Get(uid); child != nil && child.Parent == parent {
			children = append(children, child)
		}
	}
	return children
}

// keepParentOpen cancels the close of an issue that has an open child on the board, and then those of its ancestors.
func (p *projection) keepParentOpen(e *entry) {
	for ; e != nil; e = p.byUID[p.projectIssue(e.uid).Parent] {
		is := p.projectIssue(e.uid)
		if !is.before.IsOpen || is.Status != issue.Closed || is.Deleted() || e.isStatusFrozen {
			return
		}
		children := p.Issues(issue.ParentTerm(e.uid))
		i := slices.IndexFunc(children, (*issue.Issue).IsOpen)
		if i < 0 {
			return
		}
		p.freezeStatus(e, "it has an open child here, %s, so it stays open", p.getDisplayID(children[i].UID))
	}
}

// detachFromClosedParent demotes the parent link of an open issue whose parent is closed.
// If that link was made on the board, it cancels the issue's reopening instead.
func (p *projection) detachFromClosedParent(e *entry) {
	hasClosedParent := func() bool {
		is := p.projectIssue(e.uid)
		parent := p.Get(is.Parent)
		return is.IsOpen() && parent != nil && !parent.IsOpen() && (!is.before.IsOpen || is.Parent != is.before.Parent)
	}
	if parent := p.projectIssue(e.uid).Parent; hasClosedParent() && parent == e.parent {
		p.demoteLink(e, Parent, parent, "is closed")
	}
	if hasClosedParent() {
		p.freezeStatus(e, "its parent here is closed, so its status stays")
	}
}

func (p *projection) freezeStatus(e *entry, format string, args ...any) {
	e.isStatusFrozen = true
	delete(p.issues, e.uid)
	p.warnOmitted(omittedEdit, e.Record, format, args...)
}

// breakLinkCycles breaks the cycles that consist of links of one type.
func (p *projection) breakLinkCycles(starts []workflow.Milestone, kind LinkType) {
	listTargets := func(node workflow.Milestone) (targets []workflow.Milestone) {
		is := p.projectIssue(node.UID)
		uids := is.BlockedBy
		if kind == Parent {
			uids = []events.UID{is.Parent}
		}
		for _, uid := range uids {
			if uid != "" {
				targets = append(targets, workflow.Milestone{UID: uid})
			}
		}
		return targets
	}
	breakCycles(slices.Clip(starts), listTargets, func(cycle []graphEdge) int {
		for i, edge := range slices.Backward(cycle) {
			if p.demoteAddedLink(edge.from.UID, kind, edge.to.UID, "would make a cycle") {
				return i
			}
		}
		return -1
	})
}

// breakDeadlocks demotes a blocker on each cycle of the wait graph. If the file adds none, it demotes a
// parent link and returns true: that changes other edges, so the search must be repeated.
func (p *projection) breakDeadlocks(starts []workflow.Milestone) (isStale bool) {
	const problem = "would make a deadlock"
	var finishes []workflow.Milestone
	for _, start := range starts {
		if is := p.projectIssue(start.UID); is.IsOpen() && (len(is.BlockedBy) > 0 || !is.before.IsNew || p.includesBoard) {
			finishes = append(finishes, workflow.Milestone{UID: start.UID, IsFinish: true})
		}
	}
	breakCycles(finishes, workflow.NewPhases(p, 0).ListPrerequisites, func(cycle []graphEdge) int {
		for i, edge := range slices.Backward(cycle) {
			if !isStale && !edge.from.IsFinish && edge.to.IsFinish && p.demoteAddedLink(edge.from.UID, BlockedBy, edge.to.UID, problem) {
				return i
			}
		}
		for _, edge := range cycle {
			child, parent := edge.from.UID, edge.to.UID
			if edge.from.IsFinish {
				child, parent = parent, child
			}
			isStale = isStale || edge.from.IsFinish == edge.to.IsFinish && p.demoteAddedLink(child, Parent, parent, problem)
		}
		return -1
	})
	return isStale
}

// demoteAddedLink demotes a link if the file adds it, and reports whether it did.
func (p *projection) demoteAddedLink(from events.UID, kind LinkType, to events.UID, problem string) bool {
	e, before := p.byUID[from], p.projectIssue(from).before
	isAdded := e != nil && (kind == Parent && e.parent == to && before.Parent != to ||
		kind == BlockedBy && issue.Has(e.blockedBy, to) && !issue.Has(before.BlockedBy, to))
	if isAdded {
		p.demoteLink(e, kind, to, problem)
	}
	return isAdded
}

func (p *projection) demoteLink(e *entry, kind LinkType, to events.UID, problem string) {
	if kind == Parent {
		e.parent = ""
	} else {
		e.blockedBy = subtractSet(e.blockedBy, []events.UID{to})
	}
	delete(p.issues, e.uid)
	p.addRelated(e, to, 0)
	p.warnAbout(e.Record, "its %s %s %s, so they are linked as related", kind, p.getDisplayID(to), problem)
}

func (l *linker) getDisplayID(uid events.UID) string {
	if e := l.byUID[uid]; e != nil {
		return e.ID
	}
	return uid.Short()
}
