package fleet

import (
	"context"
	"fmt"
	"slices"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/ops"
)

// findWithdrawn adds the commits that a task handed off, that a later attempt rewrote, and that the branch lacks.
// A dependent may have been started on one.
func (m *merger) findWithdrawn(ctx context.Context, s *step) {
	// What a task started from is another's work, even if the task once handed it off.
	kept := slices.DeleteFunc([]string{getHandoffCommit(s.Issue), s.Text(ops.StartKey)}, func(id string) bool { return !coderepo.IsID(id) })
	if len(kept) == 0 || m.git.ResolveCommit(ctx, kept[0]) == "" {
		return
	}
	kept = append(kept, m.tip)
	for _, r := range s.reports {
		isEarlier := r.Status == string(events.Success) && coderepo.IsID(r.Commit) && r.Commit != getHandoffCommit(s.Issue)
		if isEarlier && !slices.ContainsFunc(kept, func(tip string) bool { return m.git.Contains(ctx, tip, r.Commit) }) {
			m.withdrawn = append(m.withdrawn, requiredCommit{commit: r.Commit, description: s.Name()})
		}
	}
}

// findWithdrawnAncestor returns why a commit would bring in work that was withdrawn, or "".
func (m *merger) findWithdrawnAncestor(ctx context.Context, commit string) string {
	for _, c := range m.withdrawn {
		if m.git.Contains(ctx, commit, c.commit) {
			return fmt.Sprintf("it holds commit %s, which %s has since replaced; its own commits must be made again without that one, as by git reset and cherry-pick",
				c.commit[:12], c.description)
		}
	}
	return ""
}

// warnOfOtherBase warns of commits that no task made, and that came into the branch because the tasks started from them.
func (m *merger) warnOfOtherBase(ctx context.Context) {
	seen := map[string]bool{} // Most tasks start from one commit.
	for _, s := range m.steps {
		start := s.Text(ops.StartKey)
		if s.outcome != merged || len(s.dependencies) > 0 || getHandoffCommit(s.Issue) == "" || !coderepo.IsID(start) || seen[start] {
			continue
		}
		if seen[start] = true; m.git.Contains(ctx, m.base, start) || !m.git.Contains(ctx, m.tip, start) {
			continue
		}
		if count, _ := m.git.Run(ctx, "rev-list", "--count", "--no-merges", m.base+".."+start, "--"); count != "" && count != "0" {
			m.warnf("%s: started from %s, which %s did not have; see what came with it: git log %s..%[2]s", formatLabel(s.Issue), start[:7], m.into, m.base[:7])
			return
		}
	}
}

// warnOfClosed warns of each task that was closed by hand, where the branch contradicts its close.
func (m *merger) warnOfClosed(ctx context.Context) {
	for _, n := range m.backlog.nodes {
		commit := getHandoffCommit(n.Issue)
		if commit == "" || n.Close == nil || slices.ContainsFunc(m.steps, func(s *step) bool { return s.node == n }) {
			continue
		}
		switch isDone := n.Close.Reason == events.Done; {
		case isDone && n.Work.Handoff.IsSuccessful() && m.isUnmerged(ctx, n):
			m.unmergedClosed = append(m.unmergedClosed, n)
			m.warnf("%s: was closed before its work was accepted, and its commit %s is not in %s; to have it merged, reopen it", formatLabel(n.Issue), commit[:7], m.into)
		case !isDone && m.git.Contains(ctx, m.tip, commit) && !m.git.Contains(ctx, m.base, commit):
			m.warnf("%s: was closed as %s, and yet its commit %s came into %s with work that builds on it; revert it if it should not be there",
				formatLabel(n.Issue), n.Close.Reason, commit[:7], m.into)
		}
	}
}
