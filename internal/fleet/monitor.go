package fleet

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

const (
	// monitorDelay passes before a supervisor follows the board, so that a short job does not pay for the file watch.
	monitorDelay = 200 * time.Millisecond
	// boardPollInterval is how often a supervisor reads the board where file notifications are missed or unavailable.
	boardPollInterval = 10 * time.Second
	// An agent that has reported has exitTimeout to exit. An interactive one never does, and is stopped after terminalIdleTimeout without output.
	exitTimeout         = 2 * time.Minute
	terminalIdleTimeout = 5 * time.Second
)

// monitorIssue returns why the board's state stops the command, or nil once ctx ends.
func (s *supervisor) monitorIssue(ctx context.Context) error {
	var reportedAt time.Time
	var cause error
	visit := func(snapshot *storage.Snapshot) (next board.Continuation, _ error) {
		is, err := snapshot.Resolve(string(s.Issue))
		switch {
		case failure.NotFound.Is(err):
			cause = &stopCause{Reason: "it was stopped, since its issue is deleted", Refund: true}
		case err != nil || s.Attempt == "":
		case s.isDisplaced(is):
			cause = &stopCause{Reason: "it was stopped, since its attempt was ended by someone else", Refund: true}
		case is.Work.Attempt.IsActive():
		case reportedAt.IsZero():
			reportedAt = time.Now()
			_ = s.pushBranch(ctx, s.job) // Dependents may be waiting. The push is repeated at the end.
		case time.Since(reportedAt) > exitTimeout || s.Socket != "" && min(time.Since(reportedAt), getIdleTime(s.getLog().Path)) > terminalIdleTimeout:
			cause = &stopCause{Reason: "it was stopped after its report"}
		}
		if next.Done = cause != nil; !reportedAt.IsZero() {
			next.WakeBy(getNow().Add(stopPollInterval))
		}
		return next, nil
	}
	// Follow fails while the board cannot be read.
	for delay := monitorDelay; cause == nil && sleepContext(ctx, delay); delay = pollInterval {
		_ = s.local.Follow(ctx, boardPollInterval, visit)
	}
	return cause
}

// isDisplaced reports whether something other than the agent's own report has ended the attempt.
func (s *supervisor) isDisplaced(is *issue.Issue) bool {
	a := is.Work.Attempt
	return a == nil || a.ID != s.Attempt || a.Outcome != events.Reported && (a.Displaced || !is.IsOpen())
}

// monitorProcess returns why a stop file or a timeout stops the command, or nil once ctx ends.
func (s *supervisor) monitorProcess(ctx context.Context) error {
	lastActivity := time.Now()
	for sleepContext(ctx, s.getMonitorInterval()) {
		if reason, err := os.ReadFile(s.getStopPath()); err == nil {
			return &stopCause{Reason: string(reason), Refund: true, Stopped: true}
		}
		if s.Timeout > 0 && time.Since(s.Started) > s.Timeout {
			return &stopCause{Reason: "it was stopped at its time limit of " + s.Timeout.String(), Failed: true}
		}
		if s.StallTimeout == 0 || time.Since(lastActivity) <= s.StallTimeout {
			continue
		}
		if lastActivity = s.findLastActivity(ctx); time.Since(lastActivity) > s.StallTimeout {
			return &stopCause{Reason: "it was stopped, since it stalled: it showed no activity for " + s.StallTimeout.String(), Failed: true}
		}
	}
	return nil
}

// getMonitorInterval grows with the job's age, so that many idle supervisors use little CPU, and stays small beside each timeout.
func (s *supervisor) getMonitorInterval() time.Duration {
	const maxInterval = 3 * time.Second
	interval := min(time.Since(s.Started)/3, maxInterval)
	for _, timeout := range []time.Duration{s.Timeout, s.StallTimeout} {
		if timeout > 0 {
			interval = min(interval, timeout/10)
		}
	}
	return max(interval, stopPollInterval)
}

// findLastActivity returns when the agent last wrote output, changed a file, committed, or wrote to its issue.
// An agent that waits for a person is active.
func (s *supervisor) findLastActivity(ctx context.Context) time.Time {
	idleTime := getIdleTime(s.getLog().Path)
	if idleTime <= s.StallTimeout {
		return time.Now().Add(-idleTime)
	}
	_, _ = board.Read(ctx, s.local, func(snapshot *storage.Snapshot) (_ struct{}, err error) {
		is, err := snapshot.Resolve(string(s.Issue))
		if err != nil {
			return
		}
		if is.Work.Asking() || is.Attention() == issue.NeedsHuman {
			idleTime = s.StallTimeout / 2 // This leaves it at least as long again after the answer.
		}
		list, _, err := snapshot.Tree.Events(is.UID)
		for _, e := range list {
			if _, isRenewal := e.Payload.(*events.Renewed); e.Actor == s.Actor && !isRenewal {
				idleTime = min(idleTime, getNow().Sub(e.At))
			}
		}
		return
	})
	git := s.git.In(s.Worktree)
	reflog, _ := git.Run(ctx, "rev-parse", "--absolute-git-dir")
	changed, _ := git.Run(ctx, "ls-files", "-z", "--modified", "--others", "--exclude-standard")
	paths := []string{filepath.Join(reflog, "logs", "HEAD"), filepath.Join(reflog, "index")}
	for file := range strings.SplitSeq(changed, "\x00") {
		paths = append(paths, filepath.Join(s.Worktree, file))
	}
	for _, path := range paths {
		if info, err := os.Lstat(path); err == nil {
			idleTime = min(idleTime, time.Since(info.ModTime()))
		}
	}
	return time.Now().Add(-max(idleTime, 0))
}

// getIdleTime returns the time since a log was last written.
func getIdleTime(path string) time.Duration {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return time.Since(info.ModTime())
}

// renewLease keeps the lease from expiring until ctx ends. If it expires all the
// same, another machine may take the task, so the command must be stopped.
func (s *supervisor) renewLease(ctx context.Context) error {
	b := s.shared.WithActor(s.Actor)
	retryDelay := min(s.Lease/10, 5*time.Second)
	// The delay is bounded, since a timer does not count the time that the machine sleeps.
	const maxDelay = 30 * time.Second
	for delay := min(monitorDelay, retryDelay); sleepContext(ctx, delay); {
		delay = retryDelay
		is, err := view.Metadata(ctx, s.local, string(s.Issue), "")
		if err != nil || !is.Work.Attempt.IsActive() || is.Work.Attempt.ID != s.Attempt {
			continue
		}
		expires := is.Claim().Expires
		if untilDue := expires.Sub(getNow()) - s.Lease*2/3; untilDue > 0 {
			delay = min(untilDue, maxDelay)
			continue
		}
		limited, cancel := context.WithTimeout(ctx, max(expires.Sub(getNow()), 10*time.Second))
		_, err = b.Apply(limited, &ops.RenewAttempt{Ref: string(s.Issue), Attempt: s.Attempt, TTL: s.Lease})
		cancel()
		if failure.Conflict.Is(err) {
			_ = s.syncBoard(ctx) // This shows monitorIssue how the attempt ended.
		} else if err != nil && expires <= getNow() && ctx.Err() == nil {
			return &stopCause{Reason: "it was stopped, since its lease could not be renewed: " + err.Error(), Refund: true}
		}
	}
	return nil
}
