package fleet

import (
	"cmp"
	"context"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/hooks"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
)

// recoveryState separates the failures of an agent's command from those of its task.
type recoveryState struct {
	// pauses has an entry for each command whose last job met an outage.
	pauses map[string]*pause
	// failures are the latest results, while each of them is a startup failure.
	failures []*job
	// hasSucceeded means that an agent of this run has worked, so that its command is not mistyped.
	hasSucceeded bool
	// refunds counts the startup failures that were refunded to each issue.
	refunds map[events.UID]int
}

// pause keeps a command from being started.
type pause struct {
	backoff
	// startTime is when the pause was last extended. A job that started earlier met the same outage.
	startTime time.Time
	cause     string
}

// maxConsecutiveFailures is the number of startup failures in a row that opens the breaker.
const maxConsecutiveFailures = 3

// handleExit processes the end of a job.
func (r *run) handleExit(ctx context.Context, active *activeJob, j *job) error {
	delete(r.active, j.Issue)
	if err := cmp.Or(r.reloadBacklog(ctx), r.reloadUsage()); err != nil {
		return err
	}
	r.reportEnd(ctx, j)
	state := &r.recovery
	switch res := j.Result; {
	case res.Stopped:
		// A stop of the whole fleet has ended the run by now.
		if !active.adopted && !active.isStopping {
			r.skipped[j.Issue] = skip{reason: res.Reason}
		}
		return nil
	case res.Outage != nil && res.Outage.Kind == hooks.Authentication && !active.adopted:
		return failure.Unavailable.New("%s is not logged in, so the run has stopped and the attempt is not spent; log in or set its key, and run it again\n%s",
			j.Harness, res.Outage.Message).WithCode("harness_unauthenticated")
	case res.Outage != nil:
		r.pauseCommand(j.Command, active.startTime, describeOutage(j), res.Outage.ResetAt)
		return nil
	case active.adopted:
		// It ran an earlier run's command, and says nothing of this one's.
	case res.MissingCommit:
		r.skipUnavailable(j.Issue, res.Reason)
	case j.failedOnStartup():
		state.failures = append(state.failures, j)
	case !r.isBreakerOpen():
		state.failures, state.hasSucceeded = nil, state.hasSucceeded || !res.Failed
		if p := state.pauses[j.Command]; p != nil && active.startTime.After(p.startTime) {
			delete(state.pauses, j.Command)
		}
	}
	return r.checkPlannerResult(j)
}

func describeOutage(j *job) string {
	return cmp.Or(j.Harness, "the "+string(j.Role)+"'s command") + " is unavailable (" + string(j.Result.Outage.Kind) + ")"
}

// pauseCommand pauses a command until resetAt or, where that is earlier, for the next backoff.
func (r *run) pauseCommand(command string, jobStart time.Time, cause string, resetAt time.Time) {
	p := cmp.Or(r.recovery.pauses[command], &pause{})
	r.recovery.pauses[command] = p
	previous := p.retryAt
	if jobStart.After(p.startTime) {
		p.recordFailure()
		p.startTime = time.Now()
	}
	if p.cause = cause; resetAt.After(p.retryAt) {
		p.retryAt = resetAt
	}
	if p.retryAt.After(previous) {
		r.screen.Printf(progress.Urgent, "paused: %s; no attempt is spent, and the run goes on at %s (in %s)",
			cause, p.retryAt.Local().Format(time.TimeOnly), time.Until(p.retryAt).Round(time.Second))
	}
}

// restorePause continues the pause of an earlier run, where the harness gave a reset time.
func (r *run) restorePause(j *job) {
	if outage := j.Result.Outage; outage != nil && time.Now().Before(outage.ResetAt) {
		r.pauseCommand(j.Command, j.Started, describeOutage(j), outage.ResetAt)
	}
}

func (r *run) isPaused(command string) bool {
	p := r.recovery.pauses[command]
	return p != nil && p.isWaiting()
}

// getPollDelay returns the time until the next pause, lease or schedule ends, and at most pollInterval.
func (r *run) getPollDelay() time.Duration {
	delay := min(pollInterval, max(r.backlog.expiresAt.Sub(getNow()), time.Millisecond))
	for _, p := range r.recovery.pauses {
		if p.isWaiting() {
			delay = min(delay, time.Until(p.retryAt))
		}
	}
	return delay
}

// failedOnStartup reports whether a job failed within seconds and left nothing, as after a typo.
func (j *job) failedOnStartup() bool {
	res := j.Result
	return res.FailedFast && (j.Consult || res.Outcome == events.Lost || res.Outcome == events.Released)
}

func (r *run) isBreakerOpen() bool { return len(r.recovery.failures) >= maxConsecutiveFailures }

// handleOpenBreaker waits for the commands that may be about to fail in the same way, and refunds the
// failures' attempts. It then stops the run, or only pauses a standing fleet whose command has worked before.
func (r *run) handleOpenBreaker(ctx context.Context) error {
	for _, active := range r.active {
		if time.Since(active.startTime) < fastFailureWindow {
			return nil
		}
	}
	state := &r.recovery
	var refunds []storage.Operation
	for _, j := range state.failures {
		// Issues that crash every agent must fail in the end, even if they are the only ones left.
		if state.refunds[j.Issue]++; state.refunds[j.Issue] <= maxConsecutiveFailures && r.backlog.byUID[j.Issue] != nil {
			refunds = append(refunds, &ops.RefundAttempt{Ref: string(j.Issue), Attempt: j.Attempt, Reason: "other commands failed at once too, so the task is not to blame"})
		}
	}
	if _, err := r.local.WithActor(r.formatFleetActor()).Apply(ctx, refunds...); err != nil {
		return err
	}
	if err := r.syncBoard(ctx); err != nil {
		r.screen.Printf(progress.Bad, "the board was not synced: %v", err)
	}
	count, last := len(state.failures), state.failures[len(state.failures)-1]
	if r.Watch && state.hasSucceeded {
		for _, j := range state.failures {
			if j.Result.Refund {
				r.skipUnavailable(j.Issue, j.Result.Reason) // It would otherwise be started again at once, without end.
			}
		}
		state.failures = nil
		r.pauseCommand(last.Command, time.Now(), formatCount(count, "command", "commands")+" in a row failed within seconds", time.Time{})
		return nil
	}
	return failure.Unavailable.New("%d commands in a row failed within seconds, so the run has stopped and their attempts are not spent; "+
		"fix the cause and run it again\n%s: %s%s", count, last.formatLabel(), last.Result.Reason, last.formatLogTail()).WithCode("commands_failing")
}
