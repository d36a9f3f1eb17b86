package gitstore

import (
	"io/fs"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"
)

// Watch signals when the board's ref or a tracking ref may have changed.
type Watch struct {
	store    *Store
	hints    chan struct{}
	notifier *fsnotify.Watcher // nil when only polling
	closing  sync.Once
	stop     chan struct{}
	stopped  chan struct{}
}

// Watch gives a hint every poll, if that is positive, and with notify also as
// soon as the system reports a change. Start it before reading the refs, and no
// change is missed. It writes nothing.
func (s *Store) Watch(poll time.Duration, notify bool) *Watch {
	w := &Watch{store: s, hints: make(chan struct{}, 1), stop: make(chan struct{}), stopped: make(chan struct{})}
	if notify {
		w.notifier, _ = fsnotify.NewWatcher() // Past the user's limit on watchers, polling has to do.
	}
	if !w.watchRefDirectories() && poll <= 0 {
		poll = time.Second
	}
	go w.forwardEvents(poll)
	return w
}

// Hints delivers a value when the refs are worth reading again. Hints that come
// while one is waiting are merged into it.
func (w *Watch) Hints() <-chan struct{} { return w.hints }

// Close ends the watch. Closing twice is harmless.
func (w *Watch) Close() {
	w.closing.Do(func() {
		close(w.stop)
		<-w.stopped
		if w.notifier == nil {
			return
		}
		// Linux blocks for milliseconds to close a notifier whose watches have not
		// been gone for a while, and a process that is about to exit should not wait.
		for _, dir := range w.notifier.WatchList() {
			_ = w.notifier.Remove(dir)
		}
		time.AfterFunc(100*time.Millisecond, func() { _ = w.notifier.Close() })
	})
}

func (w *Watch) forwardEvents(poll time.Duration) {
	defer close(w.stopped)
	var events <-chan fsnotify.Event
	var overflows <-chan error
	if w.notifier != nil {
		events, overflows = w.notifier.Events, w.notifier.Errors
	}
	ticks := time.Tick(poll)
	for {
		select {
		case <-w.stop:
			return
		case <-ticks:
		case <-overflows: //nolint:errcheck // Any error means that events were dropped.
			w.watchRefDirectories()
		case event := <-events:
			if strings.HasSuffix(event.Name, ".lock") || event.Op == fsnotify.Chmod {
				continue
			}
			if event.Name != (fileRefs{w.store}).refPath(BoardRef) {
				w.watchRefDirectories()
			}
		}
		select {
		case w.hints <- struct{}{}:
		default:
		}
	}
}

// watchRefDirectories watches the directories that hold the refs, since git replaces a ref's
// file and a watch on that would die. Each is watched before it is listed, so
// that a directory made meanwhile is seen one way or the other.
func (w *Watch) watchRefDirectories() bool {
	if w.notifier == nil {
		return false
	}
	if w.store.format.reftable {
		return w.notifier.Add(filepath.Join(w.store.commonDir, "reftable")) == nil
	}
	refs := filepath.Join(w.store.commonDir, "refs")
	ok := w.notifier.Add(refs) == nil
	for _, name := range []string{"kata", "kata-remotes"} {
		_ = filepath.WalkDir(filepath.Join(refs, name), func(path string, d fs.DirEntry, _ error) error {
			if d != nil && d.IsDir() {
				ok = w.notifier.Add(path) == nil && ok
			}
			return nil
		})
	}
	return ok
}
