package gitstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore/platform"
)

// refLockTimeout is how long git may hold a ref's lock before it is taken to be left behind.
const refLockTimeout = 3 * time.Second

// updateRef follows git's protocol: take "<ref>.lock", compare, and rename it over the ref.
//
// A lock left by a killed kata would look just like one that a live git holds.
// So kata's lock is a hard link to a file of its own, the draft. A writer that
// finds the two to be one file knows, since it holds the writers' lock, that
// their creator is dead.
func (r fileRefs) updateRef(name string, from, to ID) error {
	path, draft := r.refPath(name), r.store.statePath("draft")
	lock := path + ".lock"
	directories := []string{filepath.Dir(path)}
	if !pathExists(path) { // Then its directory may be new too.
		directories = append(directories, filepath.Dir(directories[0]))
	}
	fill := func(f *os.File) error { return writeFlushed(f, []byte(to+"\n")) }
	if err := removeStaleDraft(draft, lock); err != nil {
		return err
	}
	if err := r.store.writeNew(draft, 0o666, fill); err != nil {
		return err
	}
	defer os.Remove(draft)
	err := awaitLock(lock, func() error {
		err := r.store.createWithParents(lock, func() error { return os.Link(draft, lock) })
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return r.store.writeNew(lock, 0o666, fill) // The file system has no hard links.
		}
		return err
	})
	if err != nil {
		return err
	}
	current, err := r.readRef(name)
	if err == nil && current != from {
		err = ErrMoved
	}
	if err == nil {
		err = platform.RenameFile(lock, path)
	}
	if err != nil {
		_ = os.Remove(lock)
		return err
	}
	return platform.FlushDirectories(directories...)
}

// removeStaleDraft removes what a killed writer left.
func removeStaleDraft(draft, lock string) error {
	left, err := os.Stat(draft)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	if held, err := os.Stat(lock); err == nil && os.SameFile(left, held) {
		if err := os.Remove(lock); err != nil {
			return err
		}
	}
	return os.Remove(draft)
}

// awaitLock retries take while the lock file exists. The timeout
// runs from when the file was created, so that writers in a queue behind an
// abandoned lock do not each wait in full.
func awaitLock(lock string, take func() error) error {
	start := time.Now()
	for delay := 200 * time.Microsecond; ; delay = min(2*delay, 20*time.Millisecond) {
		if err := take(); !errors.Is(err, fs.ErrExist) {
			return err
		}
		waited := time.Since(start)
		info, err := os.Stat(lock)
		abandoned := err == nil && time.Since(info.ModTime()) > refLockTimeout
		if waited > 2*refLockTimeout || abandoned && waited > refLockTimeout/20 {
			return newRefLockedError(lock)
		}
		time.Sleep(delay)
	}
}

func newRefLockedError(lock string) error {
	return failure.Unavailable.New("the board is locked by %s; if no git command is running, delete that file and try again", lock).
		WithCode("ref_locked")
}
