package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// stepOutcome is what a merge does with a task.
type stepOutcome int

const (
	undecided stepOutcome = iota
	merged
	// rejected work conflicts or fails the check, and skipped work is not ready to be tried.
	rejected
	skipped
)

// step is a task in a merge: one that is open, or one that was closed by hand before its work was merged.
type step struct {
	*node
	// parent is the subplanner whose task it is a part of.
	parent *step
	// dependencies are the unmerged tasks that it builds on. Those outside the selection are steps that stay skipped.
	dependencies []*step
	// isDelivered means that its handoff has all the evidence. reports are read only then.
	isDelivered bool
	reports     []issue.Report
	outcome     stepOutcome
	reason      string
	// isRefused means that git did not commit its merge.
	isRefused bool
}

// orderSteps reads the selected tasks into steps, and fetches their commits.
func (m *merger) orderSteps(ctx context.Context) error {
	steps, err := board.Read(ctx, m.local, func(s *storage.Snapshot) ([]*step, error) {
		return storage.EvaluateRules(s, func(phases *workflow.Phases) ([]*step, error) { return m.readSteps(ctx, s, phases) })
	})
	if err != nil {
		return err
	}
	m.steps = nil
	var required []requiredCommit
	visited := map[*step]bool{}
	var visit func(*step)
	visit = func(s *step) {
		if visited[s] || s.outcome == skipped {
			return
		}
		visited[s] = true
		for _, dependency := range s.dependencies {
			visit(dependency)
		}
		if m.steps = append(m.steps, s); s.isDelivered && getHandoffCommit(s.Issue) != "" {
			// A run merges the rest meanwhile, and a dry merge fetches nothing.
			required = append(required, requiredCommit{getHandoffCommit(s.Issue), "the work of " + s.Name(), m.isStanding || m.preview != nil || !s.IsOpen()})
		}
	}
	for _, s := range steps {
		visit(s)
	}
	if m.preview == nil {
		_, err = m.fetchCommits(ctx, required, false)
	}
	m.withdrawn = nil
	for _, s := range m.reworked {
		m.findWithdrawn(ctx, s)
	}
	return err
}

func (m *merger) readSteps(ctx context.Context, snapshot *storage.Snapshot, phases *workflow.Phases) (steps []*step, err error) {
	closed, err := m.listClosedByHand(snapshot)
	if err != nil {
		return nil, err
	}
	if m.backlog, err = m.readBacklog(snapshot, 0, closed); err != nil {
		return nil, err
	}
	byUID := map[events.UID]*step{}
	m.reworked = nil
	for _, n := range m.backlog.nodes {
		if !n.IsTask() || n.isOrdinary {
			continue
		}
		s := &step{node: n, isDelivered: isDelivered(phases, n.Issue) && !slices.Contains(m.busy, n.UID)}
		isStep := n.IsOpen() || s.isDelivered && m.isUnmerged(ctx, n)
		// A withdrawn commit takes at least two handoffs.
		if isStep && s.isDelivered || n.Work.Handoff.IsSuccessful() && n.Work.Reports > 1 && (n.IsOpen() || !m.isStanding) {
			if s.reports, err = snapshot.ReadReports(n.Issue); err != nil {
				return nil, err
			}
			m.reworked = append(m.reworked, s)
		}
		if isStep {
			if parent := byUID[n.Parent]; parent != nil && !parent.IsAdopted() {
				s.parent = parent
			}
			steps, byUID[n.UID] = append(steps, s), s
		}
	}
	for _, s := range steps {
		if s.isDelivered {
			s.dependencies = listDependencySteps(phases, s, byUID)
		}
	}
	return steps, nil
}

func listDependencySteps(phases *workflow.Phases, s *step, byUID map[events.UID]*step) (dependencies []*step) {
	for _, on := range phases.BuildsOn(s.Issue) {
		if dependency := byUID[on.UID]; dependency != nil {
			dependencies = append(dependencies, dependency)
		} else if on.IsOpen() && on.IsTask() {
			outside := &node{Item: storage.Item{Issue: on, Progress: storage.Progress{Standing: phases.Of(on)}}}
			dependencies = append(dependencies, &step{node: outside, isDelivered: isDelivered(phases, on), outcome: skipped})
		}
	}
	return dependencies
}

// isUnmerged reports whether a closed task has a commit that the branch lacks. A run leaves
// alone what a fleet has closed, since the user may have rewritten the branch since.
func (m *merger) isUnmerged(ctx context.Context, n *node) bool {
	commit := getHandoffCommit(n.Issue)
	return commit != "" && n.Text(pullKey) == "" && (!m.isStanding || !strings.HasPrefix(n.Close.By, fleetActorPrefix)) && !m.git.Contains(ctx, m.tip, commit)
}

// listClosedByHand returns the closed issues of a query whose worktrees this clone still has. Others may be years old.
func (m *merger) listClosedByHand(s *storage.Snapshot) (uids []events.UID, err error) {
	if m.root != "" {
		return nil, nil
	}
	jobs, err := m.readJobs()
	if err != nil {
		return nil, err
	}
	bound, err := m.bindQuery(s)
	if err != nil {
		return nil, err
	}
	matches, err := s.Select(bound.expr)
	for _, j := range jobs {
		if j.Worktree == "" || err != nil {
			continue
		}
		if is := s.LookupIssue(j.Issue); is != nil && is.Close != nil && !strings.HasPrefix(is.Close.By, fleetActorPrefix) {
			var isMatch bool
			if isMatch, err = matches.Matches(is); isMatch || j.Selection == m.key {
				uids = append(uids, is.UID)
			}
		}
	}
	return uids, err
}

// isMergeable reports whether nothing so far prevents the merge of a step, its planners or anything that it builds on.
func (s *step) isMergeable(visited map[*step]bool) bool {
	if s == nil || visited[s] {
		return true
	}
	visited[s] = true
	return s.isDelivered && s.outcome != rejected && s.outcome != skipped && s.parent.isMergeable(visited) &&
		!slices.ContainsFunc(s.dependencies, func(dependency *step) bool { return !dependency.isMergeable(visited) })
}

// getBlockingReason returns why a step is not to be merged now, or "".
func (m *merger) getBlockingReason(ctx context.Context, s *step) string {
	if !s.isDelivered {
		return strings.TrimSuffix("it is "+string(s.Phase)+": "+s.Reason, ": ")
	}
	if held := m.findHold(s.heldBy, s.Issue); held != nil {
		m.held = append(m.held, s.Work.Handoff.ID)
		return held.Name() + " is on hold; to go on, run: kata hold " + held.ShortID + " --clear"
	}
	if commit := getHandoffCommit(s.Issue); commit != "" && m.git.ResolveCommit(ctx, commit) == "" {
		s.isRefused = true
		return "this clone lacks its commit " + commit[:7] + "; run kata-fleet with --sync, here and where that work was done"
	}
	for ancestor := s.parent; ancestor != nil; ancestor = ancestor.parent {
		if !ancestor.isDelivered {
			return fmt.Sprintf("it is a part of %s, which is %s", ancestor.Name(), ancestor.Phase)
		}
	}
	for _, dependency := range s.dependencies {
		if dependency.outcome != merged && m.dependsOn(ctx, s, dependency) {
			return "it builds on " + dependency.Name() + ", which is not merged"
		}
	}
	return ""
}

// dependsOn reports whether a step cannot be merged without another. A subplanner may have
// given up on one of its tasks, and that holds nothing back unless its commit would come along.
func (m *merger) dependsOn(ctx context.Context, s, dependency *step) bool {
	if dependency.isDelivered && !s.IsAdopted() || dependency.UID == s.Work.Target() || slices.Contains(s.BlockedBy, dependency.UID) {
		return true
	}
	own, other := getHandoffCommit(s.Issue), getHandoffCommit(dependency.Issue)
	return own != "" && other != "" && m.git.Contains(ctx, own, other) && !m.git.Contains(ctx, m.tip, other)
}

// findHold returns heldBy if its hold keeps an open task from being merged. An ancestor's
// stops only a run, so that a person can hold a plan and then merge what it has so far.
func (m *merger) findHold(heldBy, task *issue.Issue) *issue.Issue {
	if heldBy == nil || !task.IsOpen() || !m.isStanding && heldBy.UID != task.UID {
		return nil
	}
	return heldBy
}
