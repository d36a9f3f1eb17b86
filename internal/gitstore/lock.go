package gitstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/gofrs/flock"
)

// Lock is exclusive among kata's writers, across processes and goroutines.
// The kernel releases it if its holder is killed. Git knows nothing of it, so
// the ref can still move meanwhile.
type Lock struct {
	store *Store
	file  *flock.Flock
}

// Lock waits for the writers' lock until ctx ends.
func (s *Store) Lock(ctx context.Context) (*Lock, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	select {
	case s.writerQueue <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	file, held, err := s.tryFlock("queue")
	if err != nil {
		<-s.writerQueue
		return nil, s.classifyWriteError(err)
	}
	l := &Lock{store: s, file: file}
	if held {
		return l, nil
	}
	return l.waitForFlock(ctx)
}

// waitForFlock blocks in the kernel. That cannot be interrupted, so a wait that is
// cancelled continues in the background, and unlocks as soon as it succeeds.
func (l *Lock) waitForFlock(ctx context.Context) (*Lock, error) {
	done := make(chan error)
	go func() {
		select {
		case done <- l.file.Lock():
		case <-ctx.Done():
			l.Release()
		}
	}()
	select {
	case err := <-done:
		if err != nil {
			l.Release()
			return nil, l.store.classifyWriteError(err)
		}
		return l, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// TryLock takes the writers' lock if it is free and the repository is writable.
func (s *Store) TryLock() (*Lock, bool) {
	select {
	case s.writerQueue <- struct{}{}:
	default:
		return nil, false
	}
	file, held, _ := s.tryFlock("queue")
	if !held {
		<-s.writerQueue
		return nil, false
	}
	return &Lock{store: s, file: file}, true
}

// tryFlock opens a lock file for writing, which is how a read-only repository
// shows itself, and takes the lock if it is free.
func (s *Store) tryFlock(name string) (file *flock.Flock, held bool, err error) {
	path := s.statePath(name)
	file = flock.New(path, flock.SetFlag(os.O_RDWR))
	if held, err = file.TryLock(); errors.Is(err, fs.ErrNotExist) {
		if err = s.touchFile(path); err == nil {
			held, err = file.TryLock()
		}
	}
	return file, held, err
}

// Move points BoardRef at to, if it is still at from ("" for absent), and
// returns once that is on disk. Otherwise it fails with ErrMoved. The objects
// must have been flushed.
func (l *Lock) Move(from, to ID) error {
	if l.file == nil || !l.store.format.isValidID(to) {
		return fmt.Errorf("cannot move %s to %q: that needs the lock and a commit", BoardRef, to)
	}
	return l.store.classifyWriteError(l.store.refs.updateRef(BoardRef, from, to))
}

// Release unblocks the next writer. Releasing twice is harmless.
func (l *Lock) Release() {
	if l.file != nil {
		l.store.removeKeepFiles()
		_ = l.file.Unlock()
		l.file = nil
		<-l.store.writerQueue
	}
}
