package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// MergeRequest merges the accepted work of a scope.
type MergeRequest struct {
	Scope
	CheckOptions
	Into string
	// Dry prints what would be merged, and writes nothing.
	Dry bool
}

// merger is the state of one merge.
type merger struct {
	*Fleet
	selection
	into    string
	checker *checker
	// isStanding marks a merge of a run. It checks each task's merge, and is silent about work that is not due.
	isStanding bool
	closesRoot bool
	// busy lists the tasks whose agents have not exited, which a run's merge leaves for the next.
	busy []events.UID
	// preview, if set, computes the merges without writing to the repository.
	preview *coderepo.MergePreview

	backlog *backlog
	// steps are the tasks to merge, each after those that it builds on.
	steps []*step
	// withdrawn are commits that one of the reworked tasks once handed off, and has since left out of its work.
	reworked  []*step
	withdrawn []requiredCommit
	// The branch was at from. base adds the work of other machines, and tip what has been merged so far.
	from, base, tip, sharedTip string
	// worktree has a detached HEAD. It is created for the first merge commit.
	worktree       coderepo.Git
	removeWorktree func()
	// unmergedClosed are the tasks that are closed as done, and whose commits the branch still lacks.
	unmergedClosed []*node
	// held lists the handoffs that were skipped for a hold, which a run merges once that ends.
	held []events.UID
	// warnings are those that a run prints only once.
	warnings []string
}

const mergeLockName = "merging"

// Merge merges the accepted tasks' commits in a worktree of its own, fast-forwards the branch and
// closes their issues. Work that conflicts or fails the check is sent back. It fails if any task stays open.
func (f *Fleet) Merge(ctx context.Context, req MergeRequest) (err error) {
	if err := cmp.Or(req.validateScope(), req.validateSyntax()); err != nil {
		return err
	}
	switch {
	case req.Into == "":
		return failure.Usage.New("--into is missing; name the branch that the work goes into")
	case f.git.GetBranchTip(req.Into) == "":
		return newNoBranchError(req.Into)
	case req.CheckTimeout < 0:
		return failure.Validation.New("--check-timeout cannot be negative; use 0 for no limit")
	}
	m := &merger{Fleet: f, into: req.Into, checker: f.newChecker(req.CheckOptions), closesRoot: true}
	if req.Dry {
		return m.previewMerge(ctx, req.Scope)
	}
	if err := f.syncBoard(ctx); err != nil {
		return err
	}
	if m.selection, err = f.resolveScope(ctx, req.Scope); err != nil {
		return err
	}
	lock, err := f.acquireLock("merge", failure.Conflict.New("another kata-fleet merge is under way in this clone; wait for it to end"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := f.initializeState(ctx); err != nil {
		return err
	}
	if err := m.mergeExclusively(ctx); err != nil {
		return err
	}
	return m.reportOpenIssues(ctx)
}

// mergeOnce merges, moves the branch and closes the issues.
func (m *merger) mergeOnce(ctx context.Context) error {
	defer func() {
		if m.removeWorktree != nil {
			m.removeWorktree()
			m.removeWorktree = nil
		}
	}()
	if m.from = m.git.GetBranchTip(m.into); m.from == "" {
		return newNoBranchError(m.into)
	}
	m.tip, m.warnings, m.unmergedClosed = m.from, nil, nil
	if err := m.git.CheckBranchMovable(m.into); err != nil {
		return failure.Conflict.New("%w; nothing was merged or closed", err).WithCode("branch_in_use")
	}
	for _, do := range []func(context.Context) error{m.mergeSharedBranch, m.orderSteps, m.combineWork, m.advanceBranch, m.recordOutcomes, m.closeContainers} {
		if err := do(ctx); err != nil {
			return err
		}
	}
	return nil
}

// combineWork computes the tip and each step's outcome. A run checks each merge, so that every commit on the branch's
// first-parent line has passed. The command checks the whole, and only if that fails each merge, to find the failing one.
func (m *merger) combineWork(ctx context.Context) error {
	m.base = m.tip
	if err := m.mergeSteps(ctx, m.isStanding); err != nil || m.tip == m.base || m.isStanding {
		return err
	}
	if failureText, err := m.checkCommit(ctx, m.tip, "all the work"); failureText == "" || err != nil {
		return err
	}
	return m.mergeSteps(ctx, true)
}

// mergeSteps merges the steps in order, from base.
func (m *merger) mergeSteps(ctx context.Context, checksEach bool) error {
	m.tip = m.base
	for _, s := range m.steps {
		s.outcome, s.reason = undecided, ""
	}
	for _, s := range m.steps {
		if s.reason = m.getBlockingReason(ctx, s); s.reason != "" {
			s.outcome = skipped
		} else if err := m.mergeStep(ctx, s, checksEach); err != nil {
			return err
		}
	}
	return nil
}

func (m *merger) mergeStep(ctx context.Context, s *step, checks bool) error {
	commit := getHandoffCommit(s.Issue)
	if s.outcome = merged; commit == "" || m.git.Contains(ctx, m.tip, commit) {
		return nil
	}
	if s.reason = m.findWithdrawnAncestor(ctx, commit); s.reason != "" {
		s.outcome = rejected
		return nil
	}
	result, conflicts, err := m.mergeCommit(ctx, commit, s.Name(), m.mayFastForward(commit))
	if conflicts != nil {
		if resolved := m.tryDependentResolution(ctx, s); resolved != "" {
			result, conflicts = resolved, nil
		}
	}
	switch {
	case errors.Is(err, coderepo.ErrNotCommitted):
		// A hook may refuse every merge, so the task is not sent back.
		s.outcome, s.reason, s.isRefused = skipped, err.Error(), true
		return nil
	case conflicts != nil:
		s.reason = fmt.Sprintf("it conflicts with %s in %s", m.into, sanitize.Cut(strings.Join(conflicts, ", "), 2000))
	case checks && err == nil:
		s.reason, err = m.checkCommit(ctx, result, formatLabel(s.Issue))
	}
	if s.reason != "" {
		s.outcome = rejected
	} else if err == nil {
		m.tip = result
	}
	return err
}

// mayFastForward reports whether commit may become the tip itself. In a run only a single commit may,
// since the earlier ones of an attempt are unchecked, or have failed the check.
func (m *merger) mayFastForward(commit string) bool {
	return !m.isStanding || slices.Equal(m.git.GetParents(commit), []string{m.tip})
}

// mergeCommit returns the merge of commit into tip, or else the files that conflict. It does not change tip.
func (m *merger) mergeCommit(ctx context.Context, commit, description string, mayFastForward bool) (result string, conflicts []string, err error) {
	switch {
	case mayFastForward && m.git.Contains(ctx, commit, m.tip):
		return commit, nil, nil
	case m.preview != nil:
		return m.preview.Merge(ctx, m.tip, commit)
	case m.removeWorktree == nil:
		m.worktree, m.removeWorktree, err = m.createTemporaryWorktree(ctx, "merge", m.tip)
	case m.worktree.IsMerging() || m.worktree.GetWorktreeHead(ctx) != m.tip:
		_, err = m.worktree.Reset(ctx, m.tip)
	}
	if err == nil {
		conflicts, err = m.worktree.Merge(ctx, commit, formatMergeMessage(description, m.into), false)
	}
	return m.worktree.GetWorktreeHead(ctx), conflicts, err
}

// tryDependentResolution tries, for work that conflicts, the accepted tasks that build on it: one of them
// may have resolved just that. It returns the merge of the first that has no conflict, or "".
func (m *merger) tryDependentResolution(ctx context.Context, s *step) string {
	for _, later := range m.steps {
		commit := getHandoffCommit(later.Issue)
		if commit == "" || !slices.Contains(later.dependencies, s) || !later.isMergeable(map[*step]bool{}) {
			continue
		}
		if !m.git.Contains(ctx, commit, getHandoffCommit(s.Issue)) || m.findWithdrawnAncestor(ctx, commit) != "" {
			continue
		}
		if result, conflicts, err := m.mergeCommit(ctx, commit, later.Name(), m.mayFastForward(commit)); conflicts == nil && err == nil {
			return result
		}
	}
	return ""
}

func (m *merger) getLogPath() string { return getCheckLogPath(m.stateDir) }

// checkCommit returns the description of the check's failure on a merge, or "". It returns an error
// if the check fails on base too, since no task is then at fault.
func (m *merger) checkCommit(ctx context.Context, commit, description string) (failureText string, err error) {
	if m.checker.hasPassed(commit) {
		return "", nil
	}
	m.screen.Printf(progress.Faint, "checking with %s merged", description)
	res, err := m.checker.runCheck(ctx, commit, m.getLogPath())
	if err != nil || res.hasPassed() {
		return "", err
	}
	baseResult, err := m.checker.verifyCommit(ctx, m.base, m.getLogPath())
	switch {
	case err != nil:
		return "", err
	case baseResult.isUnstarted:
		return "", failure.Validation.New("the shell could not start --check, so nothing was merged; fix the command\n%s", baseResult.formatFailure())
	case !baseResult.hasPassed():
		return "", failure.ChecksFailed.New("the check fails with the work and also on %s alone, so no task is to blame and nothing was merged; "+
			"fix %[1]s or the check, which runs in a fresh worktree\n%s", m.into, baseResult.formatFailure())
	}
	return fmt.Sprintf("%s once it was merged into %s\n%s", res.summary, m.into, res.output), nil
}

// advanceBranch moves the branch, provided that neither it nor the merged tasks have changed during the checks.
func (m *merger) advanceBranch(ctx context.Context) error {
	if m.tip != m.base {
		if err := cmp.Or(m.syncBoard(ctx), m.checkStepsUnchanged(ctx)); err != nil {
			return err
		}
	}
	if m.git.GetBranchTip(m.into) != m.from {
		return errLostRace
	}
	if err := m.publishSharedBranch(ctx); err != nil {
		return err
	}
	if m.tip != m.from {
		// An interrupt between the update of the checkout and that of the branch would leave staged changes.
		if err := m.git.FastForward(context.WithoutCancel(ctx), m.into, m.from, m.tip); err != nil {
			return failure.Conflict.New("%s could not be moved, so nothing was merged or closed; commit or stash what is in the way, and run the command again\n%w", m.into, err)
		}
	}
	return m.recordSharedTip()
}

func (m *merger) checkStepsUnchanged(ctx context.Context) error {
	isUnchanged, err := board.Read(ctx, m.local, func(snapshot *storage.Snapshot) (bool, error) {
		return storage.EvaluateRules(snapshot, func(phases *workflow.Phases) (bool, error) {
			return !slices.ContainsFunc(m.steps, func(s *step) bool {
				is := snapshot.LookupIssue(s.UID)
				return s.outcome == merged && (is == nil || !isDelivered(phases, is) || m.findHold(phases.HeldBy(is), is) != nil || is.Work.Handoff.ID != s.Work.Handoff.ID)
			}), nil
		})
	})
	if err == nil && !isUnchanged {
		return errLostRace
	}
	return err
}
