package web

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
)

// feed counts the board's changes, so that one watch serves every open page.
type feed struct {
	mu      sync.Mutex
	version int
	changed chan struct{}

	unreachable atomic.Pointer[error]
}

// getVersion returns the count so far, and a channel that the next change closes.
func (f *feed) getVersion() (int, <-chan struct{}) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.version, f.changed
}

func (f *feed) incrementVersion() {
	f.mu.Lock()
	defer f.mu.Unlock()
	close(f.changed)
	f.version, f.changed = f.version+1, make(chan struct{})
}

func (f *feed) setFetchError(err error) {
	f.unreachable.Store(&err)
	f.incrementVersion()
}

// getFetchError is why the remote cannot be fetched from, or nil.
func (f *feed) getFetchError() error {
	if err := f.unreachable.Load(); err != nil {
		return *err
	}
	return nil
}

// ServeHTTP sends the count as a server-sent event, at once and whenever it grows.
func (f *feed) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		version, moved := f.getVersion()
		_, err := fmt.Fprintf(w, "retry: 1000\ndata: %d\n\n", version)
		if err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-moved:
		case <-r.Context().Done():
			return
		}
	}
}
