package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// enableSync sets a fleet up for --sync.
func (f *Fleet) enableSync() error {
	state, err := f.local.Replica().GetState()
	if err == nil && state.Remote == "" {
		return failure.Unavailable.New("--sync needs a remote; add one with git remote add origin URL, or pick one with git config kata.remote NAME").WithCode("no_remote")
	}
	f.remote, f.shared = state.Remote, f.local.WithSync(true)
	return err
}

// syncBoard exchanges the board with the remote, if there is one.
func (f *Fleet) syncBoard(ctx context.Context) (err error) {
	if f.remote != "" {
		_, err = f.local.Replica().Sync(ctx, replication.SyncRequest{})
	}
	return err
}

// syncInterval is the interval between the fetches of a run with --sync. Its own changes are pushed at once.
const syncInterval = 3 * time.Second

// followBoard signals each change of the board until ctx ends, and syncs it with the remote.
func (r *run) followBoard(ctx context.Context) <-chan struct{} {
	changed, unsent := make(chan struct{}, 1), make(chan struct{}, 1)
	r.background.Go(func() {
		// Without notifications the run still polls, and reports a board that cannot be read.
		_ = r.local.Follow(ctx, 0, func(*storage.Snapshot) (board.Continuation, error) {
			notifyChannel(changed)
			notifyChannel(unsent)
			return board.Continuation{}, nil
		})
	})
	r.background.Go(func() {
		for isFailing := false; r.remote != ""; {
			select {
			case <-ctx.Done():
				return
			case <-unsent:
			case <-time.After(syncInterval):
			}
			err := r.syncBoard(ctx)
			if err != nil && !isFailing && ctx.Err() == nil {
				r.screen.Printf(progress.Bad, "the board cannot be synced for now: %v", err)
			}
			isFailing = err != nil
		}
	})
	return changed
}

func notifyChannel(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// pushBranch publishes a job's commits for other machines, unless another attempt has the branch by now.
func (f *Fleet) pushBranch(ctx context.Context, j *job) error {
	if f.remote == "" || j.Role == verifier || j.Consult {
		return nil
	}
	if err := f.syncBoard(ctx); err != nil {
		return err
	}
	is, err := view.Metadata(ctx, f.local, string(j.Issue), "")
	tip := f.git.GetBranchTip(j.Branch)
	if err != nil || tip == "" || is.Work.Attempt == nil || is.Work.Attempt.ID != j.Attempt {
		return nil
	}
	// Others need the handoff's commit, wherever the agent has left the branch.
	if work := getHandoffCommit(is); work != "" && is.Work.Reported() && !f.git.Contains(ctx, tip, work) {
		tip = work
	}
	return f.git.PushFleetBranch(ctx, f.remote, tip, j.Branch)
}

// fetchBranches fetches the fleet's branches, if there is a remote.
func (f *Fleet) fetchBranches(ctx context.Context) error {
	if f.remote == "" {
		return nil
	}
	return f.runExclusive(ctx, "fetch", func() error { return f.git.FetchFleetBranches(ctx, f.remote) })
}

// commitArrivalTimeout is how long to wait for a commit whose handoff has reached the remote ahead of it.
const commitArrivalTimeout = 2 * time.Minute

// fetchCommits resolves the required commits. It fetches if one is missing, or if alwaysFetch is set.
func (f *Fleet) fetchCommits(ctx context.Context, required []requiredCommit, alwaysFetch bool) ([]requiredCommit, error) {
	found, err := f.resolveCommits(ctx, required)
	if f.remote == "" || !alwaysFetch && len(found) == len(required) {
		return found, err
	}
	for deadline := time.Now().Add(commitArrivalTimeout); ; {
		fetchErr := f.fetchBranches(ctx)
		if found, err = f.resolveCommits(ctx, required); err == nil && (fetchErr == nil || !alwaysFetch) {
			return found, nil
		}
		if fetchErr != nil {
			return nil, failure.NotFound.New("the fleet's branches could not be fetched: %v", fetchErr)
		}
		if time.Now().After(deadline) || !sleepContext(ctx, time.Second) {
			return nil, err
		}
	}
}

func (f *Fleet) resolveCommits(ctx context.Context, required []requiredCommit) (found []requiredCommit, err error) {
	for _, c := range slices.Clone(required) {
		if id := f.git.ResolveCommit(ctx, c.commit); id != "" {
			c.commit = id
			found = append(found, c)
		} else if !c.optional {
			return nil, failure.NotFound.New("this clone lacks %s, commit %s; run kata-fleet with --sync, here and where that work was done", c.description, c.commit)
		}
	}
	return found, nil
}
