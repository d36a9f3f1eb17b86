// Package fleet is the launcher behind kata-fleet. The board holds the state and the
// rules, and this package holds the worktrees and the processes.
//
// A run claims issues, checks handoffs and merges them. Each agent has a supervisor, a detached process
// that prepares the worktree, runs the command, renews the lease and ends the attempt. So
// the death of a run disturbs no agent, and the next run only has to monitor them again.
package fleet

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/fleet/progress"
	"github.com/git-kata/kata/internal/hooks"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Options selects the repository of a fleet.
type Options struct {
	Dir string
	Env storage.Env
	// Sync shares the board and the tasks' branches through the board's remote.
	Sync   bool
	Screen *progress.Screen
	// Warn receives warnings that are not part of a result.
	Warn func(string)
}

// Fleet is the agents of one clone.
type Fleet struct {
	// local never uses the network. A write to shared must be accepted by the remote, if there is one.
	local, shared *board.Board
	// remote is empty without Sync.
	remote string
	git    coderepo.Git
	screen *progress.Screen
	// stateDir is the directory of the jobs' records, briefs and logs.
	stateDir string
	// machineID and worktreeRoot are set by initializeState.
	machineID, worktreeRoot string
}

// Open finds the repository.
func Open(_ context.Context, options Options) (*Fleet, error) {
	// An agent may have started this process. Its task and its conversation are not those of the fleet's agents.
	env := removeVariables(hooks.RemoveConversationVariables(options.Env),
		"KATA_REF", "KATA_ATTEMPT", "KATA_TARGET", "KATA_TEAMMATE", "KATA_INBOX_USER",
		"KATA_BRIEF", "KATA_MODEL", "KATA_TASK", "KATA_ROLE", "KATA_WORKTREE")
	boardOptions := board.Options{Dir: options.Dir, Env: env, OnWarning: options.Warn}
	if options.Sync {
		boardOptions.Env = removeVariables(env, "CI") // Local writes are pushed later, so they need no warning.
	}
	b, err := board.Open(boardOptions)
	if err != nil {
		return nil, err
	}
	f := &Fleet{
		local: b, shared: b, screen: options.Screen, stateDir: filepath.Join(b.CommonDir(), "kata-fleet"),
		git: coderepo.Git{Dir: b.CommonDir(), Env: storage.Env(env).WithoutRepository(), Store: b.Session().Store},
	}
	if top := b.WorkTree(); top != "" && coderepo.IsWorktree(top) {
		f.git.Dir = top // A remote's path may be relative to it.
	}
	if options.Sync {
		err = f.enableSync()
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return f, nil
}

// Close releases the repository.
func (f *Fleet) Close() error { return f.local.Close() }

func removeVariables(env []string, names ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(names, name)
	})
}

// initializeState is for the commands that create or remove worktrees.
func (f *Fleet) initializeState(ctx context.Context) (err error) {
	if f.machineID, err = f.getMachineID(ctx); err != nil {
		return err
	}
	if f.worktreeRoot, err = f.ensureWorktreeRoot(ctx); err != nil {
		return err
	}
	return f.runExclusive(ctx, "worktrees", func() error { return f.relocateJobs(ctx) })
}

// getMachineID returns this clone's suffix in actor names. A copy of the repository gets a different one.
func (f *Fleet) getMachineID(ctx context.Context) (name string, err error) {
	path := filepath.Join(f.stateDir, "machine")
	err = f.runExclusive(ctx, "machine", func() error {
		seed, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			seed = []byte(rand.Text())
			err = atomic.WriteFile(path, strings.NewReader(string(seed)))
		}
		name = issue.Fingerprint(string(seed), f.stateDir)[:6]
		return err
	})
	return name, err
}

// applyAsFleet commits operations in the fleet's own name, and not the operator's or an agent's.
func (f *Fleet) applyAsFleet(ctx context.Context, operations ...storage.Operation) (board.Result, error) {
	return f.shared.WithActor(f.formatFleetActor()).Apply(ctx, operations...)
}

// fleetActorPrefix starts the actor's name in the fleet's own writes.
const fleetActorPrefix = "kata-fleet@"

func (f *Fleet) formatFleetActor() string { return fleetActorPrefix + f.machineID }

// sleepContext sleeps for duration, and returns false if ctx ends first.
func sleepContext(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// backoff delays retries: by 2s after the first failure in a row, and twice as long after each further one, up to 10m.
type backoff struct {
	delay   time.Duration
	retryAt time.Time
}

func (b *backoff) recordFailure() {
	b.delay = min(cmp.Or(2*b.delay, 2*time.Second), 10*time.Minute)
	b.retryAt = time.Now().Add(b.delay)
}

func (b backoff) isWaiting() bool { return time.Now().Before(b.retryAt) }
