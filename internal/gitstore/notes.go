package gitstore

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"
)

// Note reads a small file that kata's processes leave for each other. It is "" if there is none.
func (s *Store) Note(name string) string {
	data, _ := os.ReadFile(s.statePath(name))
	return string(data)
}

// SetNote replaces a note, or with "" removes it. It is not flushed.
func (s *Store) SetNote(name, text string) error {
	if text != "" {
		return s.replaceFile(s.statePath(name), func(w io.Writer) error {
			_, err := io.WriteString(w, text)
			return err
		})
	}
	if err := os.Remove(s.statePath(name)); !errors.Is(err, fs.ErrNotExist) {
		return s.classifyWriteError(err)
	}
	return nil
}

// TryNamedLock takes the lock of this name if it is free, and otherwise returns nil. A kill releases it too.
func (s *Store) TryNamedLock(name string) (release func(), err error) {
	file, held, err := s.tryFlock(name + ".turn")
	if !held {
		return nil, s.classifyWriteError(err)
	}
	return func() { _ = file.Unlock() }, nil
}

// AcquireNamedLock waits for the lock of this name until ctx ends.
func (s *Store) AcquireNamedLock(ctx context.Context, name string) (release func(), err error) {
	for {
		if release, err = s.TryNamedLock(name); release != nil || err != nil {
			return release, err
		}
		select {
		case <-time.After(5 * time.Millisecond):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}
