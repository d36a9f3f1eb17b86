package fleet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/git-kata/kata/internal/failure"
)

func (f *Fleet) createStateDir() error {
	if err := os.MkdirAll(f.stateDir, 0o777); err != nil {
		return failure.Unavailable.New("kata-fleet keeps its logs in the git directory, which must be writable: %w", err)
	}
	return nil
}

// acquireLock takes a lock of the whole clone, or fails with busy if another process has it.
func (f *Fleet) acquireLock(name string, busy error) (io.Closer, error) {
	if err := f.createStateDir(); err != nil {
		return nil, err
	}
	return lockForProcess(filepath.Join(f.stateDir, name+".lock"), busy)
}

// runExclusive calls do under the lock with this name, and waits for that lock.
func (f *Fleet) runExclusive(ctx context.Context, name string, do func() error) error {
	if err := f.createStateDir(); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(f.stateDir, name+".lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return do()
}

// isLocked reports whether a process holds the flock on path.
func isLocked(path string) bool {
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	locked, err := lock.TryRLock()
	return err == nil && !locked
}

// awaitRelease returns once no process holds the flock on path.
func awaitRelease(path string) {
	lock := flock.New(path)
	_ = lock.RLock() // It fails only if the directory is gone, and then nobody holds it.
	_ = lock.Close()
}

// runLaunchExclusive keeps the other runs of this clone from seeing a claim that has no job yet.
// do starts processes, so it needs a lock that a child does not share.
func (f *Fleet) runLaunchExclusive(ctx context.Context, do func() error) error {
	errBusy := errors.New("the lock is held")
	for {
		lock, err := f.acquireLock("launch", errBusy)
		if err == nil {
			defer lock.Close()
			return do()
		}
		if !errors.Is(err, errBusy) || !sleepContext(ctx, 5*time.Millisecond) {
			return cmp.Or(ctx.Err(), err)
		}
	}
}
