package replication

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
)

// autoPushInterval limits background pushes to six a minute.
const autoPushInterval = 10 * time.Second

// The locks and notes of background pushes. One queued job holds queuedPushLock, and the running one runningPushLock.
const (
	queuedPushLock       = "push-next"
	runningPushLock      = "push"
	lastPushNote         = "push-time"
	pushFailureNote      = "push-failure"
	deferredWarningsNote = "push-news"
)

func (r *Replica) isAutoPush() bool { return strings.EqualFold(r.Store.Config("kata.sync"), "auto") }

// NeedsAutoPush reports whether a local commit should start RunAutoPush. A queued job will push that commit too.
func (r *Replica) NeedsAutoPush() bool {
	if !r.isAutoPush() {
		return false
	}
	release, _ := r.Store.TryNamedLock(queuedPushLock)
	if release != nil {
		release()
	}
	return release != nil
}

// RunAutoPush waits until autoPushInterval has passed since the last push, and then syncs.
func (r *Replica) RunAutoPush(ctx context.Context) error {
	leaveQueue, err := r.Store.TryNamedLock(queuedPushLock)
	if leaveQueue == nil {
		return err
	}
	release, err := r.Store.AcquireNamedLock(ctx, runningPushLock)
	if err != nil {
		leaveQueue()
		return err
	}
	defer release()
	lastPush, _ := events.ParseTime(r.Store.Note(lastPushNote))
	time.Sleep(min(autoPushInterval, autoPushInterval-time.Since(lastPush.UTC())))
	leaveQueue()
	background := *r
	background.AllowPrompt, background.OnProgress, background.OnWarning = false, nil, r.deferWarning
	_ = r.Store.SetNote(lastPushNote, events.TimeOf(time.Now()).String()) // If nothing can be written, Sync fails too.
	result, err := background.Sync(ctx, SyncRequest{})
	if err != nil {
		return cmp.Or(r.Store.SetNote(pushFailureNote, err.Error()), err)
	}
	background.reportMerge(&result.MergeReport)
	return nil
}

// deferWarning saves a warning for the next command that has an OnWarning.
func (r *Replica) deferWarning(line string) {
	const maxBytes = 4 << 10
	if saved := r.Store.Note(deferredWarningsNote); len(saved) < maxBytes {
		_ = r.Store.SetNote(deferredWarningsNote, saved+line+"\n") // kata status shows conflicts too.
	}
}

// emitDeferredWarnings also repeats the last background push's error until a sync succeeds.
func (r *Replica) emitDeferredWarnings() {
	if r.OnWarning == nil {
		return
	}
	if reason := r.Store.Note(pushFailureNote); reason != "" {
		r.WarnOnce(reason, func() string { return "the last background push failed: " + reason })
	}
	if saved := r.Store.Note(deferredWarningsNote); saved != "" && r.Store.SetNote(deferredWarningsNote, "") == nil {
		for line := range strings.Lines(saved) {
			r.OnWarning(strings.TrimSpace(line))
		}
	}
}
