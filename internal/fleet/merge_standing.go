package fleet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/github"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/workflow"
)

// mergeState is a run's state for --merge-into and --pr.
type mergeState struct {
	isRunning, hasRun bool
	// attempted has the handoffs that a merge has seen and left open.
	attempted map[events.UID]bool
	// closed lists the issues that were closed since the last merge began. Each may release or hide other work.
	closed []events.UID
	// err is why the last merge failed, and tip where the branch was then. It is repeated after retry, or once the branch has moved.
	err   error
	tip   string
	retry backoff
	// pollAt is when the pull requests are next read. isFetching means that tasks must wait for a base that has a new merge.
	pollAt     time.Time
	isFetching bool
}

// isDelivering reports whether the run merges accepted work, or has GitHub do so.
func (r *run) isDelivering() bool { return r.MergeInto != "" || r.pulls != nil }

// awaitsMerge reports whether a task is accepted, and no merge of this run has tried it yet.
func (r *run) awaitsMerge(n *node) bool {
	return r.isDelivering() && n.kind == taskNode && n.Phase == workflow.Accepted && n.heldBy == nil && !r.merges.attempted[n.Work.Handoff.ID]
}

// newMerger returns a merger, and the function that runs it.
func (r *run) newMerger() (*merger, func(context.Context) error) {
	m := &merger{Fleet: r.Fleet, selection: r.selection, into: r.MergeInto, checker: r.checks.checker, isStanding: true}
	if r.pulls == nil {
		return m, m.mergeExclusively
	}
	m.into, m.checker = r.pulls.base, r.newChecker(CheckOptions{})
	return m, publisher{m, r.pulls}.publishWork
}

// startMerge merges the accepted work in the background, and then removes the worktrees of the closed issues.
func (r *run) startMerge(ctx context.Context) (hasProgressed bool, err error) {
	state := &r.merges
	if !r.isDelivering() {
		state.closed = nil
	}
	if !r.isDelivering() || state.isRunning {
		return false, nil
	}
	isDue := !state.hasRun || len(state.closed) > 0 || state.err != nil && (!state.retry.isWaiting() || r.git.GetBranchTip(r.MergeInto) != state.tip)
	isDue = isDue || r.pulls != nil && state.err == nil && time.Now().After(state.pollAt)
	m, deliver := r.newMerger()
	var handoffs []events.UID
	for _, n := range r.backlog.tasks {
		if n.heldBy != nil && n.Work.Handoff != nil {
			delete(state.attempted, n.Work.Handoff.ID)
		}
		if r.active[n.UID] != nil {
			m.busy = append(m.busy, n.UID)
		} else if r.awaitsMerge(n) {
			handoffs, isDue = append(handoffs, n.Work.Handoff.ID), isDue || r.isResponsible(n)
		}
	}
	if !isDue {
		return false, nil
	}
	closed := state.closed
	state.isRunning, state.closed, state.isFetching = true, nil, r.pulls != nil && len(closed) > 0
	r.runInBackground(ctx, func() func() error {
		err := deliver(ctx)
		r.removeMergedWorktrees(ctx, closed)
		return func() error {
			for _, id := range handoffs {
				state.attempted[id] = !slices.Contains(m.held, id)
			}
			state.isRunning, state.hasRun, state.err, state.tip = false, true, err, r.git.GetBranchTip(r.MergeInto)
			state.pollAt, state.isFetching = time.Now().Add(max(r.getPullPollDelay(), github.GetRetryDelay(err))), false
			r.reportMerge(m)
			return nil
		}
	})
	return false, nil
}

func (r *run) reportMerge(m *merger) {
	state := &r.merges
	if state.err == nil {
		state.retry = backoff{}
		delete(r.reporting.lastMessages, "merge")
	} else {
		if state.retry.recordFailure(); github.GetRetryDelay(state.err) > 0 {
			state.retry.retryAt = state.pollAt
		}
		r.printOnce("merge", progress.Bad, "nothing can be merged for now: %v", state.err)
	}
	for _, warning := range m.warnings {
		r.printOnce(events.UID(warning), progress.Urgent, "%s", warning)
	}
}

// removeMergedWorktrees keeps a standing fleet from filling the disk. The logs stay until kata-fleet clean.
func (f *Fleet) removeMergedWorktrees(ctx context.Context, closed []events.UID) {
	for _, uid := range closed {
		if j, err := f.readJob(uid); err == nil && j.Worktree != "" {
			_, _, _ = f.cleanJob(ctx, j, true) // What it keeps, kata-fleet clean explains.
		}
	}
}

// errLostRace means that another machine or process changed the work or the branch during a merge.
var errLostRace = failure.Conflict.New("the branch or the work keeps changing during the merge, so nothing was merged; run the command again")

// mergeExclusively waits for the merge lock, and merges again after each lost race.
func (m *merger) mergeExclusively(ctx context.Context) error {
	return m.runExclusive(ctx, mergeLockName, func() (err error) {
		const maxTries = 10
		for range maxTries {
			if err = m.mergeOnce(ctx); !errors.Is(err, errLostRace) {
				break
			}
		}
		return err
	})
}

// With --sync, the machines merge into one history through a branch of the fleet's on the remote, which only
// ever moves by compare-and-swap. Each then fast-forwards its own branch. The remote's own branch is never pushed.

func (m *merger) isShared() bool { return m.isStanding && m.remote != "" }

func (m *merger) getSharedBranch() string { return coderepo.BranchPrefix + "into/" + m.into }

// getAppliedPath returns the file with the last commit of the shared branch that the local branch has had.
func (m *merger) getAppliedPath() string {
	return filepath.Join(m.stateDir, "merged-"+issue.Fingerprint(m.into)[:12])
}

// mergeSharedBranch makes tip contain what other machines have merged.
func (m *merger) mergeSharedBranch(ctx context.Context) error {
	if !m.isShared() {
		return nil
	}
	if err := m.fetchBranches(ctx); err != nil {
		return err
	}
	m.sharedTip = m.git.ResolveCommit(ctx, coderepo.FormatTrackingRef(m.getSharedBranch()))
	// If the local branch once had this commit and now lacks it, the user has rewritten the branch, and that stands.
	if applied, _ := os.ReadFile(m.getAppliedPath()); m.sharedTip == "" || m.sharedTip == string(applied) || m.git.Contains(ctx, m.tip, m.sharedTip) {
		return nil
	}
	m.checker.markPassed(m.sharedTip)
	merged, conflicts, err := m.mergeCommit(ctx, m.sharedTip, "the fleet's work from other machines", true)
	if err != nil {
		return err
	}
	res, err := m.checker.verifyCommit(ctx, merged, m.getLogPath())
	if err == nil && (conflicts != nil || !res.hasPassed()) {
		err = failure.Conflict.New("the work that other machines merged conflicts with %s or fails the check with it; merge commit %s into %[1]s by hand\n%[3]s",
			m.into, m.sharedTip, strings.Join(conflicts, ", ")+res.output)
	}
	m.tip = merged
	return err
}

// publishSharedBranch moves the shared branch to tip, if this merge has added work to it.
func (m *merger) publishSharedBranch(ctx context.Context) error {
	isNew := func(s *step) bool {
		commit := getHandoffCommit(s.Issue)
		return s.outcome == merged && commit != "" && (m.sharedTip == "" || !m.git.Contains(ctx, m.sharedTip, commit))
	}
	if !m.isShared() || !slices.ContainsFunc(m.steps, isNew) {
		return nil
	}
	err := m.git.SwapFleetBranch(ctx, m.remote, m.tip, m.getSharedBranch(), m.sharedTip)
	if err == nil {
		m.sharedTip = m.tip
	} else if m.fetchBranches(ctx) == nil && m.git.ResolveCommit(ctx, coderepo.FormatTrackingRef(m.getSharedBranch())) != m.sharedTip {
		return errLostRace
	}
	return err
}

func (m *merger) recordSharedTip() error {
	if applied, _ := os.ReadFile(m.getAppliedPath()); m.sharedTip == string(applied) || m.sharedTip == "" {
		return nil
	}
	return atomic.WriteFile(m.getAppliedPath(), strings.NewReader(m.sharedTip))
}
