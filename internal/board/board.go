// Package board is the handle on one repository's board: Open, Read and Apply.
// Mutations are in package ops, and read models in package view.
package board

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/storage"
)

// Options selects a board and an actor.
type Options struct {
	// Dir is any directory of the repository.
	Dir string
	Env storage.Env
	// Actor and Teammate override those of the environment.
	Actor    string
	Teammate *string
	// Now is the clock. It defaults to time.Now.
	Now func() time.Time
	// OnWarning receives messages that are not part of a result. They may contain users' text.
	OnWarning func(string)
	// Detach starts a job in another process, which passes it to RunJob. Without it, jobs run in this process and Close waits for them.
	Detach func(commonDir string, job Job)
	// Sync makes a write conditional on the remote's accepting it. A read fetches first, and Follow fetches periodically.
	Sync bool
	// Prompt lets git ask for a password at the terminal.
	Prompt bool
	// Progress receives the status of a slow fetch or push, and "" when it ends.
	Progress func(string)
}

// Board is one repository's board, as one actor uses it. It is safe for concurrent use.
type Board struct {
	session  storage.Session
	options  Options
	isDryRun bool
	shared   *sharedState
}

// sharedState is common to the copies of a Board.
type sharedState struct {
	jobs sync.WaitGroup
	// fetcherCount is the number of Follow calls that fetch periodically.
	fetcherCount atomic.Int32
}

// Open finds the repository. Its board need not exist yet.
func Open(options Options) (*Board, error) {
	session, err := storage.OpenSession(options.Dir, options.Env)
	if err != nil {
		return nil, err
	}
	if options.Now != nil {
		session.Clock = options.Now
	}
	session.Actor, session.OnWarning = session.IdentifyActor(options.Actor, options.Teammate), options.OnWarning
	session.FindProjectRoots = func(name string) ([]string, error) { return findProjectRoots(session.Env, name) }
	session.FindCommitIssues = coderepo.FindCommitIssues
	return &Board{session: session, options: options, shared: new(sharedState)}, nil
}

// IdentifyActor returns the actor that the options select, inside a repository or not.
func IdentifyActor(options Options) storage.Actor {
	b, err := Open(options)
	if err != nil {
		return (&storage.Session{Env: options.Env}).IdentifyActor(options.Actor, options.Teammate)
	}
	defer b.Close()
	return b.Actor()
}

// Close waits for background jobs and releases the repository. The copies that With methods return need no Close.
func (b *Board) Close() error {
	b.shared.jobs.Wait()
	return b.session.Store.Close()
}

// WithActor returns a copy for another actor.
func (b *Board) WithActor(name string) *Board {
	other := *b
	other.session.Actor = b.session.IdentifyActor(name, b.options.Teammate)
	return &other
}

// WithSync returns a copy with Options.Sync set.
func (b *Board) WithSync(enabled bool) *Board {
	other := *b
	other.options.Sync = enabled
	return &other
}

// WithDryRun returns a copy whose Apply, if enabled, evaluates operations and writes nothing.
func (b *Board) WithDryRun(enabled bool) *Board {
	other := *b
	other.isDryRun = enabled
	return &other
}

// IsSyncing returns Options.Sync.
func (b *Board) IsSyncing() bool { return b.options.Sync }

// Session has the repository, the environment, the clock and the warning stream.
func (b *Board) Session() *storage.Session { return &b.session }

// Actor is the author of this board's writes.
func (b *Board) Actor() storage.Actor { return b.session.Actor }

// WorkTree is the top of the working tree that the board was opened from, or "" in a bare repository.
func (b *Board) WorkTree() string { return b.session.Store.WorkTree() }

// CommonDir is the git directory that all worktrees of the repository share.
func (b *Board) CommonDir() string { return b.session.Store.CommonDir() }

// Replica gives access to the board's remotes.
func (b *Board) Replica() *replication.Replica {
	return &replication.Replica{Session: b.session, AllowPrompt: b.options.Prompt, OnProgress: b.options.Progress, OnReceive: b.startMaintenance}
}
