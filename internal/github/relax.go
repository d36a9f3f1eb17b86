package github

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/workflow"
)

// remoteLink is a parent or a blocker that GitHub has.
type remoteLink struct {
	from     *mirror
	to       events.UID
	isParent bool
}

// getField returns the link's field, and the value of that field while the link exists.
func (l remoteLink) getField() (field events.Field, value string) {
	if l.isParent {
		return events.FieldParent, string(l.to)
	}
	return events.FieldBlockedBy.WithKey(string(l.to)), valuePresent
}

// relaxLinks replaces a link from GitHub with a related link, on the board alone, while it is on a cycle or a deadlock.
// GitHub allows a child to be blocked by its parent, for example, and neither would ever be ready.
func (r *run) relaxLinks(pending []*mirror) {
	for cycles := r.findCycles(pending); len(cycles) > 0; cycles = r.findCycles(pending) {
		isChanged := false
		for _, cycle := range cycles {
			isChanged = r.breakCycle(cycle) || isChanged
		}
		if !isChanged {
			break
		}
	}
	for _, m := range pending {
		for _, link := range m.listRelaxedLinks() {
			r.restoreLink(link)
		}
	}
}

// breakCycle reports whether it relaxed a link. It prefers a blocker, and then the newest issue, so that all clones choose the same.
func (r *run) breakCycle(cycle []remoteLink) bool {
	var candidates []remoteLink
	for _, link := range cycle {
		field, value := link.getField()
		if link.from.getBoardValue(field) != value {
			return false // The link was relaxed for another cycle.
		}
		if link.from.isLinked() && link.from.bases[field].Value == value {
			candidates = append(candidates, link)
		}
	}
	if blockers := slices.DeleteFunc(slices.Clone(candidates), func(l remoteLink) bool { return l.isParent }); len(blockers) > 0 {
		candidates = blockers
	}
	if len(candidates) == 0 {
		return false // The board has made the cycle, and kata doctor reports it.
	}
	link := slices.MaxFunc(candidates, func(a, b remoteLink) int { return cmp.Compare(a.from.link.Number, b.from.link.Number) })
	r.storeLink(link, true)
	r.warnAbout(link.from, "would deadlock through its link to %s, so they are linked as related on the board; GitHub keeps the link", r.getMirror(link.to).ShortID)
	return true
}

// restoreLink undoes a relaxation if the link is no longer on a cycle.
func (r *run) restoreLink(link remoteLink) {
	m := link.from
	current, trial := m.Issue, *m.Issue
	if link.isParent {
		trial.Parent = link.to
	} else {
		trial.BlockedBy = slices.Sorted(slices.Values(append(slices.Clone(trial.BlockedBy), link.to)))
	}
	m.Issue = &trial
	cycles := r.findCycles([]*mirror{m})
	if m.Issue = current; len(cycles) > 0 {
		return
	}
	field, _ := link.getField()
	r.storeLink(link, false)
	r.addChange(m, Pulled, field)
}

// storeLink relaxes or restores a link, as a change that is not to be sent.
func (r *run) storeLink(link remoteLink, isRelaxed bool) {
	field, remote := link.getField()
	// The issue with the lower uid stores a related link.
	holder, related := r.getMirror(min(link.from.UID, link.to)), []events.UID{max(link.from.UID, link.to)}
	local, change := remote, &events.LinksChanged{RelatedRemoved: related}
	if isRelaxed {
		local, change = "", &events.LinksChanged{RelatedAdded: related}
	}
	e := link.from.NewEvent(link.from.newFieldPayload(field, local), bridgeActor, r.getNow())
	link.from.addEvent(e)
	link.from.recordBase(field, remote, local, e.UID)
	if holder != nil && issue.Has(holder.Related, related[0]) != isRelaxed {
		holder.addEvent(holder.NewEvent(change, bridgeActor, r.getNow()))
	}
}

// listRelaxedLinks returns the links that GitHub has, and that the bridge has removed from the board.
func (m *mirror) listRelaxedLinks() (links []remoteLink) {
	for _, field := range m.listIssueFields() {
		kind, key := field.Split()
		b := m.bases[field]
		if kind != events.FieldParent && kind != events.FieldBlockedBy || b.Value == "" || b.getLocal() != "" || m.getBoardValue(field) != "" {
			continue
		}
		if synced, unsynced := m.splitHeads(field); len(synced) > 0 && len(unsynced) == 0 {
			links = append(links, remoteLink{m, events.UID(cmp.Or(key, b.Value)), kind == events.FieldParent})
		}
	}
	return links
}

// findCycles returns the links of the parent cycles, blocker cycles and deadlocks that are reachable from starts.
func (r *run) findCycles(starts []*mirror) (cycles [][]remoteLink) {
	source := mirrorSource{r, map[events.UID][]events.UID{}}
	for uid, m := range r.mirrors {
		if m != nil && m.Parent != "" {
			source.children[m.Parent] = append(source.children[m.Parent], uid)
		}
	}
	var startNodes, finishNodes []workflow.Milestone
	for _, m := range starts {
		startNodes, finishNodes = append(startNodes, workflow.Milestone{UID: m.UID}), append(finishNodes, workflow.Milestone{UID: m.UID, IsFinish: true})
	}
	for _, isParent := range []bool{true, false} {
		for _, path := range workflow.Cycles(startNodes, func(node workflow.Milestone) []workflow.Milestone { return source.listTargets(node.UID, isParent) }) {
			var cycle []remoteLink
			for i, to := range path[1:] {
				cycle = append(cycle, remoteLink{r.getMirror(path[i].UID), to.UID, isParent})
			}
			cycles = append(cycles, cycle)
		}
	}
	for _, path := range workflow.Cycles(finishNodes, workflow.NewPhases(source, 0).ListPrerequisites) {
		var cycle []remoteLink
		for i, to := range path[1:] {
			if from := path[i]; !from.IsFinish {
				cycle = append(cycle, remoteLink{r.getMirror(from.UID), to.UID, !to.IsFinish})
			} else if to.IsFinish {
				cycle = append(cycle, remoteLink{r.getMirror(to.UID), from.UID, true})
			}
		}
		cycles = append(cycles, cycle)
	}
	return cycles
}

// mirrorSource is a workflow.Source of the board with a run's changes.
type mirrorSource struct {
	run *run
	// children has those among the loaded mirrors, which the index may lack.
	children map[events.UID][]events.UID
}

// Get implements workflow.Source.
func (s mirrorSource) Get(uid events.UID) *issue.Issue {
	if uid == "" {
		return nil
	}
	if m := s.run.getMirror(uid); m != nil && !m.Deleted() {
		return m.Issue
	}
	return nil
}

// Issues implements workflow.Source for a ParentTerm.
func (s mirrorSource) Issues(term issue.Term) (children []*issue.Issue) {
	parent := events.UID(strings.TrimPrefix(string(term), string(issue.ParentTerm(""))))
	uids := slices.Clone(s.children[parent])
	for _, is := range s.run.findByTerm(term) {
		uids = append(uids, is.UID)
	}
	slices.Sort(uids)
	for _, uid := range slices.Compact(uids) {
		if child := s.Get(uid); child != nil && child.Parent == parent {
			children = append(children, child)
		}
	}
	return children
}

// listTargets returns an issue's parent if isParent, and otherwise its blockers.
func (s mirrorSource) listTargets(uid events.UID, isParent bool) (targets []workflow.Milestone) {
	is := s.Get(uid)
	if is == nil {
		return nil
	}
	if isParent {
		return []workflow.Milestone{{UID: is.Parent}}
	}
	for _, blocker := range is.BlockedBy {
		targets = append(targets, workflow.Milestone{UID: blocker})
	}
	return targets
}
