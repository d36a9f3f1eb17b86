// Package wait blocks until the board meets a condition, and streams its changes.
package wait

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Request selects the issues and conditions of a wait. A closed issue meets every condition.
type Request struct {
	Refs []string
	// Under replaces Refs: the wait returns on the first hit among that issue's descendants, including ones added later.
	Under string
	// Query replaces Refs with the issues that match it when the wait starts.
	Query string
	// After is a Result.Cursor or an event cursor. If set, only later changes count.
	After string
	// Until lists alternative conditions. The default is UntilClosed.
	Until []Condition
	// Any returns after the first issue, instead of after all.
	Any bool
	// Timeout is zero for none, and Poll zero for the default.
	Timeout, Poll time.Duration
	// Resumable returns a cursor after a timeout if a second wait could otherwise miss a transient state.
	Resumable bool
	// Progress, if set, is called with each hit.
	Progress func(Hit)
}

// Hit is the result for one ref.
type Hit struct {
	// Ref is spelled as in the request.
	Ref                string
	Reason             Condition
	Attention, Message string
	Waited             time.Duration
	// Item and Report are set by a wait that has a cursor.
	Item   storage.Item
	Report *issue.Report
	// Err is why the ref was abandoned. Reason is then empty.
	Err error
	// lacksMessage marks an alarm that had no message of its own at the end of its interval.
	lacksMessage bool
}

// Result is the result of ForIssues. Its lists are in the order of Request.Refs.
type Result struct {
	Hits, Abandoned []Hit
	TimedOut        bool
	Pending         []string
	// Cursor is set if the request had Under, After or a report condition, and as Request.Resumable describes.
	Cursor string
}

// ForIssues evaluates every intermediate state of the issues, so that it detects a transient alarm.
// After a timeout it returns the partial result and a failure.Timeout.
func ForIssues(ctx context.Context, b *board.Board, req Request) (Result, error) {
	if req.Query != "" {
		return waitForMatches(ctx, b, req)
	}
	if req.Under != "" || req.After != "" || slices.ContainsFunc(listReportConditions(), req.waitsFor) {
		return waitWithCursor(ctx, b, req)
	}
	if len(req.Refs) == 0 {
		return Result{}, failure.Usage.New("there is nothing to wait for; name at least one issue")
	}
	w := &stateWaiter{Request: req, start: time.Now()}
	if err := b.Await(ctx, req.Timeout, req.Poll, "", w.processSnapshot); !failure.Timeout.Is(err) {
		return w.buildResult(), err
	}
	for _, t := range w.targets {
		t.graceDeadline = 0
	}
	if w.reportHits(0).Done {
		return w.buildResult(), nil
	}
	result := w.buildResult()
	result.TimedOut = true
	if isTransient := func(c Condition) bool { return c != UntilClosed }; req.Resumable && slices.ContainsFunc(req.Until, isTransient) && w.tree != "" {
		result.Cursor = storage.WaitCursor{From: w.checkpoint}.String()
	}
	for i, ref := range req.Refs {
		if i >= len(w.targets) || !w.targets[i].isReported {
			result.Pending = append(result.Pending, ref)
		}
	}
	return result, failure.Timeout.New("timed out after %s, still waiting for %s", req.Timeout, strings.Join(result.Pending, ", "))
}

func (req Request) waitsFor(c Condition) bool { return slices.Contains(req.Until, c) }

// stateWaiter is a wait without a cursor.
type stateWaiter struct {
	Request
	start   time.Time
	targets []*target
	// tree and checkpoint identify the last snapshot processed.
	tree       gitstore.ID
	checkpoint storage.Checkpoint
}

func (w *stateWaiter) processSnapshot(s *storage.Snapshot) (board.Continuation, error) {
	isFirst := w.targets == nil
	if isFirst {
		w.resolveTargets(s)
	} else if err := w.applyNewEvents(s); err != nil {
		return board.Continuation{}, err
	}
	w.tree, w.checkpoint = s.Tree.ID(), s.GetCheckpoint()
	var errs []error
	hasHit := false
	for _, t := range w.targets {
		if t.hit != nil && t.hit.Err != nil {
			errs = append(errs, t.hit.Err)
		} else if t.hit != nil {
			hasHit = true
		}
	}
	if len(errs) > 0 && (!w.Any || isFirst && !hasHit || len(errs) == len(w.targets)) {
		return board.Continuation{}, errs[0]
	}
	return w.reportHits(s.At), nil
}

func (w *stateWaiter) resolveTargets(s *storage.Snapshot) {
	for _, ref := range w.Refs {
		t := &target{ref: ref, until: w.Until, inboxAddress: s.InboxAddress()}
		w.targets = append(w.targets, t)
		is, err := s.Resolve(ref)
		if err != nil {
			t.hit = &Hit{Ref: ref, Err: err}
			continue
		}
		t.initialReply = is.GetInboxState(t.inboxAddress)
		t.evaluateState(is, min(is.UpdatedAt, s.At))
	}
}

// applyNewEvents passes each unreported target the events added since the last snapshot.
func (w *stateWaiter) applyNewEvents(s *storage.Snapshot) error {
	changes, err := s.Tree.Changed(w.tree)
	// A purge may have removed the previous tree; then only the current state can be evaluated.
	isTreeMissing := errors.Is(err, gitstore.ErrMissing)
	if err != nil && !isTreeMissing {
		return err
	}
	for _, t := range w.targets {
		if t.isReported || t.state == nil {
			continue
		}
		i := slices.IndexFunc(changes, func(c boardtree.Change) bool { return c.UID == t.state.UID })
		if i < 0 && !isTreeMissing {
			continue
		}
		var added []events.Event
		if i >= 0 {
			if added, err = readAddedEvents(s.Tree, changes[i]); err != nil {
				return err
			}
		}
		if err := t.applyEvents(s, added); err != nil {
			return err
		}
	}
	return nil
}

func readAddedEvents(tree *boardtree.Tree, c boardtree.Change) ([]events.Event, error) {
	files, err := tree.AddedTo(c)
	if err != nil {
		return nil, err
	}
	added, _, err := tree.Read(files)
	return added, err
}

// reportHits reports the hits whose grace period ended before now.
func (w *stateWaiter) reportHits(now events.Time) (next board.Continuation) {
	pendingCount := 0
	for _, t := range w.targets {
		switch {
		case t.isReported:
		case t.hit == nil || t.graceDeadline > now:
			pendingCount++
			next.WakeBy(t.graceDeadline)
		default:
			t.isReported, t.hit.Waited = true, time.Since(w.start)
			if w.Progress != nil {
				w.Progress(*t.hit)
			}
			if w.Any && t.hit.Err == nil {
				return board.Continuation{Done: true}
			}
		}
	}
	next.Done = pendingCount == 0 && len(w.targets) > 0
	return next
}

func (w *stateWaiter) buildResult() (r Result) {
	for _, t := range w.targets {
		if t.isReported && t.hit.Err != nil {
			r.Abandoned = append(r.Abandoned, *t.hit)
		} else if t.isReported {
			r.Hits = append(r.Hits, *t.hit)
		}
	}
	return r
}
