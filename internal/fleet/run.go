package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// run is the state of one Run. Only the goroutine of runLoop uses it.
type run struct {
	*Fleet
	RunRequest
	selection
	// base is the revision that tasks start from, unless their plan names another.
	base      string
	startTime time.Time
	backlog   *backlog
	// pulls is nil without --pr.
	pulls *pullTarget
	// active has the jobs that are running.
	active map[events.UID]*activeJob
	// completions receives a function from each goroutine that ends. background counts those that the run must wait for.
	completions chan func() error
	background  sync.WaitGroup
	// skipped has the tasks that this run cannot start or check.
	skipped map[events.UID]skip
	// claimUncertain is set once a claim has failed on its way to the remote, which may have accepted it.
	claimUncertain bool
	// remoteRetry delays claims while the remote is unavailable.
	remoteRetry backoff
	recovery    recoveryState
	budget      budgetState
	checks      checkState
	merges      mergeState
	planners    plannerState
	reporting   reportState
}

// skip is why a run passes over a task.
type skip struct {
	reason string
	// until is zero for the rest of the run.
	until time.Time
}

func (r *run) getSkipReason(uid events.UID) string {
	if s := r.skipped[uid]; s.until.IsZero() || time.Now().Before(s.until) {
		return s.reason
	}
	return ""
}

// skipUnavailable skips a task for a cause that may end, such as a commit that this clone lacks. Only --watch tries again.
func (r *run) skipUnavailable(uid events.UID, reason string) {
	s := skip{reason: reason}
	if r.Watch {
		s.until = time.Now().Add(time.Minute)
	}
	r.skipped[uid] = s
}

// pollInterval is the polling interval for changes that send no notification.
const pollInterval = 2 * time.Second

// Run claims the selected issues as they become ready and starts an agent on each, until nothing more can
// be done. It fails unless every task is then done. The end of ctx leaves the agents running.
func (f *Fleet) Run(ctx context.Context, req RunRequest) (err error) {
	r := &run{
		Fleet: f, RunRequest: req, startTime: time.Now(),
		active: map[events.UID]*activeJob{}, completions: make(chan func() error), skipped: map[events.UID]skip{},
		recovery:  recoveryState{pauses: map[string]*pause{}, refunds: map[events.UID]int{}},
		checks:    checkState{checker: f.newChecker(req.CheckOptions), running: map[string]bool{}, baseFailures: map[string]string{}},
		merges:    mergeState{attempted: map[events.UID]bool{}},
		planners:  plannerState{late: map[events.UID]lateHandoffs{}},
		reporting: reportState{lastMessages: map[events.UID]string{}, open: map[events.UID]bool{}},
	}
	if err := r.validateRequest(ctx); err != nil {
		return err
	}
	if r.Pull {
		if err := r.connectPullRequests(ctx); err != nil {
			return err
		}
	}
	if r.selection, err = f.resolveRunScope(ctx, req.Scope, req.Planner != ""); err != nil {
		return err
	}
	if err := r.selectSingleIssue(ctx); err != nil {
		return err
	}
	lock, err := f.acquireLock(runLockPrefix+r.key,
		failure.Conflict.New("another kata-fleet is running %s in this clone; see its agents with kata-fleet ls, or stop it first", r.arguments))
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := cmp.Or(f.initializeState(ctx), r.openBudget()); err != nil {
		return err
	}
	switch err = r.runLoop(ctx); {
	case errors.Is(err, errStopRequested):
		return failure.ChecksFailed.New("the run was ended by kata-fleet stop; run the same command to go on")
	case ctx.Err() != nil:
		return failure.ChecksFailed.New("the run was stopped%s", r.formatRunningAgents())
	}
	if err = cmp.Or(err, f.syncBoard(ctx)); err != nil {
		return fmt.Errorf("%w%s", err, r.formatRunningAgents())
	}
	return r.reportResult(ctx)
}

// selectSingleIssue makes a root without children the run's one task, unless a planner is to split it.
func (r *run) selectSingleIssue(ctx context.Context) error {
	if err := r.reloadBacklog(ctx); err != nil {
		return err
	}
	switch b := r.backlog; {
	case b.root == nil || len(b.tasks) > 0 || r.Planner != "":
	case len(b.nodes) == 1 && b.root.IsOpen() && !b.root.IsTask() && b.root.Work.Plan == nil && !r.Watch:
		r.adoptsRoot, r.backlog = true, nil
		return r.reloadBacklog(ctx)
	case !r.Watch && b.root.IsOpen() && !slices.ContainsFunc(b.nodes[1:], func(n *node) bool { return !n.IsOpen() }):
		return failure.Validation.New("%s has no tasks that a fleet can take; see kata tree %s, or give a --planner to write some", b.root.Name(), b.root.ShortID)
	}
	return nil
}

func (r *run) reloadBacklog(ctx context.Context) (err error) {
	b, err := board.Read(ctx, r.local, func(s *storage.Snapshot) (*backlog, error) {
		if r.backlog.isCurrent(s) {
			return r.backlog, nil
		}
		return r.readBacklog(s, r.MaxAttempts, slices.Sorted(maps.Keys(r.reporting.open)))
	})
	if err == nil {
		r.backlog = b
	}
	return err
}

// runLoop schedules agents, checks and merges until the run ends.
func (r *run) runLoop(ctx context.Context) (err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer r.screen.Animate()()
	defer r.background.Wait()
	defer cancel(nil)
	r.monitorStopRequest(ctx, cancel)
	changed := r.followBoard(ctx)
	err = r.runLaunchExclusive(ctx, func() error { return r.adoptJobs(ctx) })
	if err == nil {
		err = r.checkFirstBase(ctx)
	}
	for err == nil {
		var hasProgressed bool
		if hasProgressed, err = r.scheduleNext(ctx); err != nil || hasProgressed {
			continue
		}
		if r.isFinished() {
			return nil
		}
		select {
		case complete := <-r.completions:
			err = complete()
		case <-changed:
		case <-time.After(r.getPollDelay()):
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return cmp.Or(context.Cause(ctx), err)
}

// runInBackground calls work in a goroutine, and then the function that it returns in runLoop's.
func (r *run) runInBackground(ctx context.Context, work func() (complete func() error)) {
	r.background.Go(func() { r.sendCompletion(ctx, work()) })
}

func (r *run) sendCompletion(ctx context.Context, complete func() error) {
	select {
	case r.completions <- complete:
	case <-ctx.Done():
	}
}

// scheduleNext reads the board and starts what can be started. If it has changed the board, it must be called again.
func (r *run) scheduleNext(ctx context.Context) (hasProgressed bool, err error) {
	if err := cmp.Or(ctx.Err(), r.reloadBacklog(ctx)); err != nil {
		return false, err
	}
	r.reportChanges(ctx)
	if err := r.stopDeselectedAgents(); err != nil {
		return false, err
	}
	if r.isBreakerOpen() {
		return false, r.handleOpenBreaker(ctx)
	}
	if r.remoteRetry.isWaiting() {
		return false, nil
	}
	for _, step := range []func(context.Context) (bool, error){
		r.releaseUncertainClaim, r.imposeRequirements, r.startChecks, r.startMerge, r.launchNext, r.consultPlanner,
	} {
		if hasProgressed, err = step(ctx); hasProgressed || err != nil {
			break
		}
	}
	// A remote that is temporarily unavailable must not end a standing fleet, or the monitoring of running agents.
	if r.remote != "" && failure.Unavailable.Is(err) && (r.Watch || len(r.active) > 0) {
		r.claimUncertain = true
		r.remoteRetry = backoff{retryAt: time.Now().Add(syncInterval)}
		r.printOnce("remote", progress.Bad, "nothing can be claimed for now: %v", err)
		return false, nil
	}
	return hasProgressed, err
}

// isFinished reports whether the run has nothing more to wait for.
func (r *run) isFinished() bool {
	b := r.backlog
	switch {
	case len(r.checks.running) > 0 || r.merges.isRunning || r.isBreakerOpen():
		return false
	case len(r.active) > 0:
		return r.NoWait && r.allAwaitAnswers()
	case b.root != nil && !b.root.IsOpen(), r.isBudgetSpent():
		return true
	case r.Watch, b.root != nil && b.root.isLeased() && !b.root.IsTask(), r.planners.isWaiting:
		return false
	}
	return !slices.ContainsFunc(b.tasks, r.expectsProgress)
}

// expectsProgress reports whether a task may still advance, by this run, another machine or a person.
func (r *run) expectsProgress(n *node) bool {
	switch {
	case n.Progress.Running:
		return true
	case r.getSkipReason(n.UID) != "":
		return false
	case (r.pulls != nil || r.MergeInto != "" && n.heldBy != nil) && n.Phase == workflow.Accepted && !r.NoWait:
		return true
	case n.NeedsReview:
		return r.Review && !r.NoWait
	case n.Phase == workflow.Ready:
		return r.checks.blocked[n.UID] == ""
	}
	return n.NeedsCheck && r.Check != "" || r.awaitsMerge(n) || !r.NoWait && n.needsPerson()
}

// allAwaitAnswers reports whether every running agent waits for an answer.
// One that has only just asked may be about to exit, and free its slot for a task that is ready.
func (r *run) allAwaitAnswers() bool {
	hasReady := slices.ContainsFunc(r.backlog.tasks, func(n *node) bool { return n.Phase == workflow.Ready })
	return !slices.ContainsFunc(r.backlog.nodes, func(n *node) bool {
		active := r.active[n.UID]
		if active == nil {
			return n.IsTask() && n.Phase == workflow.Working
		}
		return active.Consult || !n.Work.Asking() || hasReady && time.Since(n.Work.Question.ID.Time().UTC()) < fastFailureWindow
	})
}

// isResponsible reports whether this run checks and merges a task's handoff. That falls to the machine
// that made it, and after a lease's time to any.
func (r *run) isResponsible(n *node) bool {
	return r.remote == "" || isFromMachine(r.machineID, n.Work.Attempt) || time.Since(n.Work.Handoff.ID.Time().UTC()) > r.Lease
}

func (r *run) formatRunningAgents() string {
	if len(r.active) == 0 {
		return ""
	}
	return fmt.Sprintf("\n%s still at work: run the same command to go on, or end them with kata-fleet stop", formatCount(len(r.active), "agent is", "agents are"))
}

func formatCount(count int, singular, plural string) string {
	if count == 1 {
		return "1 " + singular
	}
	return fmt.Sprintf("%d %s", count, plural)
}

func getNow() events.Time { return events.TimeOf(time.Now()) }
