package fleet

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/fleet/progress"
)

// runLockPrefix starts the names of a run's files in the state directory.
const runLockPrefix = "run-"

// stopPollInterval is how often a run, and at first a supervisor, tests for its stop file.
const stopPollInterval = 500 * time.Millisecond

var errStopRequested = errors.New("kata-fleet stop was called")

// operatorStopReason is the content of a stop file that Stop wrote.
const operatorStopReason = "it was stopped with kata-fleet stop"

// Stop ends the agents of these issues, and refunds their attempts. Without refs it ends
// every run and every agent of this clone. It returns once they are gone.
func (f *Fleet) Stop(ctx context.Context, refs []string) (err error) {
	jobs := make([]*job, len(refs))
	for i := 0; i < len(refs) && err == nil; i++ {
		jobs[i], err = f.findJob(ctx, refs[i])
	}
	if len(refs) == 0 {
		if err = f.stopRuns(ctx); err == nil {
			jobs, err = f.readJobs()
		}
	}
	if err != nil {
		return err
	}
	if jobs = slices.DeleteFunc(jobs, func(j *job) bool { return j.Result != nil }); len(jobs) == 0 {
		f.screen.Printf(progress.Plain, "no agent is at work")
		return nil
	}
	// The records of a copied repository name the original's processes.
	if err := f.initializeState(ctx); err != nil {
		return err
	}
	for _, j := range jobs {
		if err := j.requestStop(operatorStopReason); err != nil {
			return err
		}
	}
	for _, j := range jobs {
		if _, err := f.awaitEnd(ctx, j); err != nil {
			return err
		}
		f.screen.Printf(progress.Plain, "%s: stopped", j.formatLabel())
	}
	return nil
}

// stopRuns asks each live run to end, and waits until it has.
func (f *Fleet) stopRuns(ctx context.Context) error {
	entries, _ := os.ReadDir(f.stateDir) // Without the directory there is no run.
	for _, entry := range entries {
		name, isLock := strings.CutSuffix(entry.Name(), ".lock")
		if !isLock || !strings.HasPrefix(name, runLockPrefix) {
			continue
		}
		stopPath := filepath.Join(f.stateDir, name+".stop")
		for wasRunning := false; ; wasRunning = true {
			lock, err := f.acquireLock(name, errStopRequested)
			if err == nil {
				if _ = errors.Join(os.Remove(stopPath), lock.Close()); wasRunning {
					f.screen.Printf(progress.Plain, "a run was ended")
				}
				break
			}
			if errors.Is(err, errStopRequested) {
				err = os.WriteFile(stopPath, nil, 0o600)
			}
			if err != nil || !sleepContext(ctx, 20*time.Millisecond) {
				return errors.Join(err, ctx.Err())
			}
		}
	}
	return nil
}

func (r *run) getStopPath() string { return filepath.Join(r.stateDir, runLockPrefix+r.key+".stop") }

func (r *run) isStopRequested() bool {
	_, err := os.Stat(r.getStopPath())
	return err == nil
}

// monitorStopRequest cancels the run once Stop asks for that.
func (r *run) monitorStopRequest(ctx context.Context, cancel context.CancelCauseFunc) {
	_ = os.Remove(r.getStopPath()) // An interrupted Stop leaves one, and a live one writes it again.
	r.background.Go(func() {
		for sleepContext(ctx, stopPollInterval) {
			if r.isStopRequested() {
				cancel(errStopRequested)
			}
		}
	})
}
