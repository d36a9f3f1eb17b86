package gitstore

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Fetch updates the remote's tracking refs and nothing else, and returns once
// the objects are on disk. With deepen it gets all of the board's history.
func (l *Link) Fetch(ctx context.Context, deepen bool) (Heads, error) {
	args := []string{
		"-c", "core.fsync=objects", "-c", "core.fsyncMethod=batch",
		"-c", "advice.fetchShowForcedUpdates=false", "fetch", "--progress",
		"--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-maintenance", "--no-write-commit-graph",
		"--no-show-forced-updates", "--no-filter", "--prune", "--no-prune-tags", "--update-shallow", "--refmap=",
	}
	if deepen {
		args = append(args, "--depth=1000000000")
	}
	args = append(args, "--", l.source, l.Refspec(), "+"+BoardBranch+"*:"+l.Tracking(BoardBranch)+"*")
	for attempt := 1; ; attempt++ {
		before, err := l.store.Heads(l.Remote)
		if err != nil {
			return nil, err
		}
		start := time.Now()
		_, stderr, err := l.runTransfer(ctx, append([]string{"-c", l.store.getUnpackLimit()}, args...))
		after, readErr := l.store.Heads(l.Remote)
		if err == nil {
			l.responded = true
			return after, readErr
		}
		l.store.removePartialPack(start, stderr)
		if deepen && ctx.Err() == nil && !isStalled(err) {
			return l.Fetch(ctx, false) // With a depth, git fails where the remote has no board.
		}
		if attempt == 3 || ctx.Err() != nil || isStalled(err) {
			return nil, err
		}
		// Git names a tracking ref only once the transfer is over.
		arrived := strings.Contains(stderr, l.Tracking(BoardRef)) || strings.Contains(stderr, l.Tracking(BoardBranch))
		switch {
		case l.clearTrackingRefLocks():
			// The lock of a git that was killed may have blocked the fetch.
		case strings.Contains(stderr, "worktrees/"):
			// A fetch looks at every worktree, and fails on one that "git worktree add" has only half made.
			time.Sleep(time.Duration(attempt) * 100 * time.Millisecond)
		case arrived || !maps.Equal(before, after) || l.store.isGCRunning():
			// The user's own git may have blocked the fetch.
		default:
			return nil, err
		}
	}
}

func isStalled(err error) bool {
	failed, ok := errors.AsType[*LinkError](err)
	return ok && failed.Stalled
}

// clearTrackingRefLocks waits out any lock on the tracking refs, removes one that is
// abandoned, and reports whether there was any. The next fetch remakes what they guard.
func (l *Link) clearTrackingRefLocks() (found bool) {
	for _, name := range []string{BoardRef, BoardBranch} {
		lock := fileRefs{l.store}.refPath(l.Tracking(name)) + ".lock"
		err := awaitLock(lock, func() error {
			if !pathExists(lock) {
				return nil
			}
			found = true
			return os.ErrExist
		})
		if err != nil {
			_ = os.Remove(lock)
		}
	}
	return found
}

// removePartialPack removes the part of a pack that a failed fetch leaves. It is
// distinguished from that of another git by its age, and by the number of objects that git announced.
func (s *Store) removePartialPack(since time.Time, stderr string) {
	dir := filepath.Join(s.objectDir(), "pack")
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		info, err := file.Info()
		if err != nil || !strings.HasPrefix(file.Name(), "tmp_pack_") || info.ModTime().Before(since.Add(-time.Second)) {
			continue
		}
		path := filepath.Join(dir, file.Name())
		if count, ok := readPackObjectCount(path); ok && strings.Contains(stderr, fmt.Sprintf("/%d)", count)) {
			_ = os.Remove(path)
		}
	}
}

func readPackObjectCount(pack string) (uint32, bool) {
	f, err := os.Open(pack)
	if err != nil {
		return 0, false
	}
	defer f.Close()
	var header [12]byte
	_, err = io.ReadFull(f, header[:])
	return binary.BigEndian.Uint32(header[8:]), err == nil
}
