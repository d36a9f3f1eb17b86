package fleet

import (
	"context"

	"github.com/git-kata/kata/internal/fleet/progress"
)

// previewMerge prints what Merge would do. It changes no ref, object, worktree or issue, and runs neither the check nor a hook.
func (m *merger) previewMerge(ctx context.Context, scope Scope) (err error) {
	if m.selection, err = m.resolveScope(ctx, scope); err != nil {
		return err
	}
	if m.preview, err = m.git.NewMergePreview(); err != nil {
		return err
	}
	defer m.preview.Close()
	m.git, m.from = m.preview.Git, m.git.GetBranchTip(m.into)
	m.base, m.tip = m.from, m.from
	if err := m.orderSteps(ctx); err != nil {
		return err
	}
	if err := m.mergeSteps(ctx, false); err != nil {
		return err
	}
	counts := map[stepOutcome]int{}
	for _, s := range m.steps {
		counts[s.outcome]++
		switch label, commit := formatLabel(s.Issue), getHandoffCommit(s.Issue); {
		case s.outcome == merged && commit == "":
			m.screen.Printf(progress.Good, "%s: would be closed with its report", label)
		case s.outcome == merged:
			m.screen.Printf(progress.Good, "%s: would merge %s", label, commit[:7])
		case s.outcome == rejected:
			m.screen.Printf(progress.Bad, "%s: would be sent back, since %s", label, s.reason)
		default:
			m.screen.Printf(progress.Urgent, "%s: would be skipped, since %s", label, s.reason)
		}
	}
	m.warnOfOtherBase(ctx)
	m.warnOfClosed(ctx)
	if err := m.git.CheckBranchMovable(m.into); err != nil {
		m.warnf("%v", err)
	}
	m.screen.Printf(progress.Plain, "dry run: %d to merge into %s, %d to send back, %d to skip; nothing was written, and no check was run",
		counts[merged], m.into, counts[rejected], counts[skipped])
	return nil
}
