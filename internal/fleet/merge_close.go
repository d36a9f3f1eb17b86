package fleet

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// maxMergeRetries limits the attempts that a run's merges grant, so that an agent that cannot resolve a conflict fails.
const maxMergeRetries = 4

// warnf prints a warning, or keeps it for the run, which prints each only once.
func (m *merger) warnf(format string, args ...any) {
	if m.isStanding {
		m.warnings = append(m.warnings, fmt.Sprintf(format, args...))
	} else {
		m.screen.Printf(progress.Urgent, format, args...)
	}
}

// closure is an issue to close, with the line that reports it.
type closure struct {
	*issue.Issue
	message, summary string
	evidence         []events.Evidence
}

// recordOutcomes writes each step's outcome to the board.
func (m *merger) recordOutcomes(ctx context.Context) error {
	m.warnOfOtherBase(ctx)
	m.warnOfClosed(ctx)
	var closures []closure
	for _, s := range m.steps {
		switch {
		case !s.IsOpen() && s.outcome == merged:
			m.screen.Printf(progress.Good, "%s: was closed earlier; merged %s", formatLabel(s.Issue), getHandoffCommit(s.Issue)[:7])
		case !s.IsOpen():
			m.unmergedClosed = append(m.unmergedClosed, s.node)
			m.warnf("%s: was closed earlier, and its commit %s is not in %s, since %s\nto have it merged, run: kata reopen %s",
				formatLabel(s.Issue), getHandoffCommit(s.Issue)[:7], m.into, s.reason, s.ShortID)
		case s.outcome == merged:
			closures = append(closures, m.prepareClosure(ctx, s))
		case s.outcome == rejected:
			if err := m.rejectStep(ctx, s); err != nil {
				return fmt.Errorf("%s: %w; run the command again to finish", formatLabel(s.Issue), err)
			}
		case !m.isStanding || s.isRefused:
			m.warnf("%s: skipped, since %s", formatLabel(s.Issue), s.reason)
		}
	}
	return m.closeIssues(ctx, closures)
}

func (m *merger) prepareClosure(ctx context.Context, s *step) closure {
	c := closure{s.Issue, "Accepted, with no commit to merge.", "closed with its report", []events.Evidence{{Type: events.EvidenceExternal, Value: "kata handoff " + string(s.Work.Handoff.ID)}}}
	if commit := getHandoffCommit(s.Issue); commit != "" {
		c = closure{s.Issue, "Merged into " + m.into + ".", "merged " + commit[:7] + " and closed", []events.Evidence{{Type: events.EvidenceCommit, Value: commit}}}
	}
	if i := slices.IndexFunc(s.reports, func(r issue.Report) bool { return r.ID == s.Work.Handoff.ID }); i >= 0 {
		c.message += "\n\n" + sanitize.Cut(s.reports[i].Text, issue.MaxText/8)
		if outside := s.reports[i].Outside; len(outside) > 0 {
			m.warnf("%s: changes files outside its paths: %s", formatLabel(s.Issue), strings.Join(outside, ", "))
		}
	}
	if j, err := m.readJob(s.UID); err == nil && !m.isStanding {
		j.label = formatLabel(s.Issue)
		m.warnOfLeftovers(ctx, j)
	}
	return c
}

// closeIssues closes the issues as done, in one commit if all can be. One with open children stays open, with a warning.
func (m *merger) closeIssues(ctx context.Context, closures []closure) error {
	if len(closures) == 0 {
		return nil
	}
	var operations []storage.Operation
	for _, c := range closures {
		evidence := slices.Clone(c.evidence)
		if m.checker.Check != "" && m.checker.hasPassed(m.tip) {
			evidence = append(evidence, events.Evidence{Type: events.EvidenceTest, Value: "kata-fleet merge --check passed at " + m.tip})
		}
		operations = append(operations, &ops.Close{Target: ops.Target{Ref: string(c.UID)}, Reason: events.Done, Message: c.message, Evidence: evidence, AllowDirty: true})
	}
	applied, err := m.applyAsFleet(ctx, operations...)
	switch {
	case failure.Conflict.Is(err) && len(closures) == 1:
		m.warnf("%s: stays open, since %v", formatLabel(closures[0].Issue), err)
	case failure.Conflict.Is(err):
		if err := m.closeIssues(ctx, closures[:len(closures)/2]); err != nil {
			return err
		}
		return m.closeIssues(ctx, closures[len(closures)/2:])
	case err != nil:
		return fmt.Errorf("closing the merged issues: %w; run the command again to finish", err)
	}
	for i, outcome := range applied.Outcomes {
		if outcome.Changed() {
			m.screen.Printf(progress.Good, "%s: %s", formatLabel(closures[i].Issue), closures[i].summary)
		}
	}
	return nil
}

// rejectStep fails a handoff, and grants one attempt that starts with the merged tip.
func (m *merger) rejectStep(ctx context.Context, s *step) error {
	if m.remote != "" && m.tip != m.sharedTip {
		if err := m.git.PushFleetBranch(ctx, m.remote, m.tip, coderepo.BranchPrefix+s.UID.Short()+".onto"); err != nil {
			return err
		}
	}
	outcome, err := m.applyAsFleet(ctx, &ops.RejectMerge{
		Ref: string(s.UID), Handoff: s.Work.Handoff.ID, Onto: m.tip, Grant: !m.isStanding || s.Work.Granted < maxMergeRetries,
		Text: fmt.Sprintf("The work was not merged, since %s\n\nMake it work together with commit %s, and hand it off again.", strings.TrimSpace(s.reason), m.tip),
	})
	if outcome.Changed {
		m.screen.Printf(progress.Bad, "%s: sent back, since %s", formatLabel(s.Issue), s.reason)
	}
	return err
}

func (m *merger) reloadBacklog(ctx context.Context) (err error) {
	m.backlog, err = board.Read(ctx, m.local, func(s *storage.Snapshot) (*backlog, error) { return m.readBacklog(s, 0, nil) })
	return err
}

// closeContainers closes each selected container whose children are all closed, innermost first.
func (m *merger) closeContainers(ctx context.Context) error {
	closures, err := board.Read(ctx, m.local, func(s *storage.Snapshot) ([]closure, error) {
		return storage.EvaluateRules(s, func(phases *workflow.Phases) (closures []closure, _ error) {
			isClosing := map[events.UID]bool{}
			for _, n := range slices.Backward(m.backlog.nodes) {
				if n.kind != containerNode || n.IsTask() || !n.IsOpen() || n.UID == m.root && !m.closesRoot {
					continue
				}
				children := phases.Children(n.Issue)
				isOpen := func(child *issue.Issue) bool { return child.IsOpen() && !isClosing[child.UID] }
				hidesWork := slices.ContainsFunc(m.unmergedClosed, func(closed *node) bool { return phases.IsDescendant(closed.Issue, n.UID) })
				if len(children) > 0 && !slices.ContainsFunc(children, isOpen) && !hidesWork {
					isClosing[n.UID] = true
					closures = append(closures, closure{n.Issue, m.formatContainerReport(children), "closed", []events.Evidence{{Type: events.EvidenceCommit, Value: m.tip}}})
				}
			}
			return closures, nil
		})
	})
	if err != nil {
		return err
	}
	return m.closeIssues(ctx, closures)
}

// formatContainerReport lists a container's children. It quotes none of them, so that a purge of one leaves no copy.
func (m *merger) formatContainerReport(children []*issue.Issue) string {
	lines := []string{"Every task is closed, and the accepted work is in " + m.into + ".", ""}
	for _, child := range children {
		reason := events.Done
		if child.Close != nil {
			reason = child.Close.Reason
		}
		lines = append(lines, fmt.Sprintf("- %s: %s", child.Name(), reason))
	}
	return sanitize.Cut(strings.Join(lines, "\n"), issue.MaxText/8)
}

// reportOpenIssues ends the merge command. It fails, with what to do next, unless the selection is closed and merged.
func (m *merger) reportOpenIssues(ctx context.Context) error {
	if err := m.reloadBacklog(ctx); err != nil {
		return err
	}
	root, position := m.backlog.root, fmt.Sprintf("%s is at %s", m.into, m.tip[:7])
	open := slices.DeleteFunc(slices.Clone(m.backlog.nodes), func(n *node) bool {
		return !n.IsOpen() || n == root && !n.IsTask() || root == nil && n.kind == otherNode
	})
	switch {
	case len(open) > 0:
		remedy := "go on with kata-fleet run " + m.arguments
		if !slices.ContainsFunc(m.backlog.tasks, func(n *node) bool { return !n.Phase.Done() }) {
			remedy = "close those that are no tasks or move them out with kata edit REF --remove-parent PARENT"
		}
		return failure.ChecksFailed.New("%s, and %s still open; see why with %s, %s, and merge again",
			position, formatCount(len(open), "issue is", "issues are"), m.formatListCommand(""), remedy)
	case len(m.unmergedClosed) > 0:
		return failure.ChecksFailed.New("%s, and lacks the work of %s; reopen each, and then merge again or close it with --wontfix",
			position, formatCount(len(m.unmergedClosed), "closed task", "closed tasks"))
	case root != nil && root.IsOpen() && len(m.backlog.nodes) == 1:
		return failure.Validation.New("%s has no tasks; give the root of a plan, an epic or --query", root.ShortID)
	}
	m.screen.Printf(progress.Plain, "%s; remove the worktrees with: kata-fleet clean", position)
	return nil
}
