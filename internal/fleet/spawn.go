package fleet

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/fleet/shell"
	"github.com/git-kata/kata/internal/ops"
)

// activeJob is a job that a run monitors.
type activeJob struct {
	*job
	spec *events.TaskSpec
	// adopted marks one that an earlier run started.
	adopted   bool
	startTime time.Time
	// isStopping means that this run has asked its supervisor to stop.
	isStopping bool
}

// startJob writes the job and starts its supervisor. If that fails, the attempt is refunded.
func (r *run) startJob(ctx context.Context, j *job, spec *events.TaskSpec) error {
	// An interrupt must not come between the claim and the start.
	uninterruptible := context.WithoutCancel(ctx)
	var exited <-chan struct{}
	err := j.saveRecord()
	if err == nil {
		exited, err = r.spawnSupervisor(uninterruptible, j, false)
	}
	if err != nil {
		_, _ = r.local.WithActor(j.Actor).Apply(uninterruptible, &ops.EndAttempt{Ref: string(j.Issue), Attempt: j.Attempt, Reason: err.Error(), Spare: true})
		return fmt.Errorf("starting the agent of %s: %w", j.formatLabel(), err)
	}
	r.trackJob(ctx, &activeJob{job: j, spec: spec}, exited)
	return nil
}

// spawnSupervisor starts a supervisor. The channel is closed on its exit, and is nil for one in a terminal.
func (f *Fleet) spawnSupervisor(ctx context.Context, j *job, recovering bool) (<-chan struct{}, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	log, err := os.OpenFile(j.getLog().Path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	args := []string{
		"supervise", "--workspace", f.git.Dir, "--sync=" + strconv.FormatBool(f.remote != ""),
		"--recover=" + strconv.FormatBool(recovering), string(j.Issue), strconv.Itoa(j.Serial),
	}
	if j.Socket != "" && !recovering {
		return nil, f.getTerminal(j).Start(ctx, log.Name(), append([]string{self}, args...)...)
	}
	cmd := exec.Command(self, args...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = f.local.CommonDir(), f.git.Env, log, log
	return shell.Detach(cmd)
}

// trackJob monitors a job, and has runLoop call handleExit at its end.
func (r *run) trackJob(ctx context.Context, active *activeJob, exited <-chan struct{}) {
	active.startTime = cmp.Or(active.Started, time.Now())
	r.active[active.Issue] = active
	// The run does not wait for this goroutine, which blocks for as long as the agent runs.
	go func() {
		if exited != nil {
			<-exited
		} else if !active.adopted {
			r.awaitStart(ctx, active.job)
		}
		j, err := r.awaitEnd(ctx, active.job)
		r.sendCompletion(ctx, func() error {
			if err != nil {
				return err
			}
			j.label = active.label
			return r.handleExit(ctx, active, j)
		})
	}()
}

// awaitStart returns once a supervisor in a terminal has taken its job, or has had 30 seconds for that.
func (f *Fleet) awaitStart(ctx context.Context, j *job) {
	for deadline := time.Now().Add(30 * time.Second); time.Now().Before(deadline) && sleepContext(ctx, 10*time.Millisecond); {
		if current, err := f.readJob(j.Issue); j.isAlive() || err == nil && !current.Started.IsZero() {
			return
		}
	}
}

// awaitEnd returns a job's record once it has a result. A supervisor that dies without one is replaced.
func (f *Fleet) awaitEnd(ctx context.Context, j *job) (*job, error) {
	const maxRecoveries = 3
	for recoveries := 0; ; recoveries++ {
		awaitRelease(j.getSupervisorLock())
		current, err := f.readJob(j.Issue)
		switch {
		case err != nil || ctx.Err() != nil:
			return nil, cmp.Or(err, ctx.Err())
		case current.Serial != j.Serial:
			current = new(*j)
			current.Result = &result{Reason: "another run has taken over"}
			return current, nil
		case current.Result != nil:
			return current, nil
		case recoveries == maxRecoveries:
			return nil, fmt.Errorf("the supervisor of %s keeps failing%s", j.formatLabel(), j.formatLogTail())
		}
		exited, err := f.spawnSupervisor(ctx, j, true)
		if err != nil {
			return nil, err
		}
		<-exited
	}
}

// adoptJobs monitors the jobs of an earlier run, and releases its claims that have no agent.
func (r *run) adoptJobs(ctx context.Context) error {
	if err := r.reloadBacklog(ctx); err != nil {
		return err
	}
	r.reportStart()
	jobs, err := r.readJobs()
	if err != nil {
		return err
	}
	for _, j := range jobs {
		n := r.backlog.byUID[j.Issue]
		if n != nil {
			j.label = formatLabel(n.Issue)
		}
		switch {
		case j.Result == nil && (n != nil || j.Selection == r.key):
			if j.isAlive() {
				r.screen.Printf(progress.Plain, "%s: adopted its agent", j.formatLabel())
			}
			active := &activeJob{job: j, adopted: true}
			if n != nil {
				active.spec = n.Work.Task
			}
			r.trackJob(ctx, active, nil)
		case j.Result == nil:
		case n != nil && n.IsOpen():
			r.restorePause(j)
			if !j.Pushed {
				err = cmp.Or(err, r.pushBranch(ctx, j))
			}
		case j.Selection == r.key && j.Worktree != "" && r.isDelivering():
			r.merges.closed = append(r.merges.closed, j.Issue)
		}
	}
	for _, n := range r.backlog.nodes {
		if err == nil && r.isOrphanedClaim(n) {
			err = r.releaseClaim(ctx, n)
		}
	}
	return err
}

// isOrphanedClaim reports whether this clone holds an issue that no job is for.
func (r *run) isOrphanedClaim(n *node) bool {
	if !n.Work.Attempt.IsActive() || !isFromMachine(r.machineID, n.Work.Attempt) || r.active[n.UID] != nil {
		return false
	}
	j, err := r.readJob(n.UID)
	return err == nil && (j.Attempt != n.Work.Attempt.ID || j.Result != nil)
}

func (r *run) releaseClaim(ctx context.Context, n *node) error {
	a := n.Work.Attempt
	_, err := r.local.WithActor(a.Actor).Apply(ctx, &ops.EndAttempt{Ref: string(n.UID), Attempt: a.ID, Reason: "it was claimed, and no agent was started", Spare: true})
	return err
}

// releaseUncertainClaim releases a claim that the remote accepted although it seemed to fail.
func (r *run) releaseUncertainClaim(ctx context.Context) (hasProgressed bool, err error) {
	for _, n := range r.backlog.nodes {
		if r.claimUncertain && r.isOrphanedClaim(n) {
			return true, r.releaseClaim(ctx, n)
		}
	}
	return false, nil
}

// stopDeselectedAgents stops the agents whose issues have left the selection. A supervisor notices a close by itself.
func (r *run) stopDeselectedAgents() error {
	for uid, active := range r.active {
		if r.backlog.byUID[uid] == nil && !active.isStopping {
			active.isStopping = true
			if err := active.requestStop("it was stopped, since its issue is no longer selected"); err != nil {
				return err
			}
		}
	}
	return nil
}
