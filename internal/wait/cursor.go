package wait

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// cursorWaiter is a wait that reports each occurrence once, and returns a cursor.
type cursorWaiter struct {
	Request
	start time.Time
	// roots and hasHit are parallel to Refs.
	roots  []events.UID
	hasHit []bool
	cursor storage.WaitCursor
	hits   []Hit
	// waitForState is ForIssues without fetching, which the enclosing wait does.
	waitForState func(Request) (Result, error)
}

func waitWithCursor(ctx context.Context, b *board.Board, req Request) (Result, error) {
	if (req.Under == "") == (len(req.Refs) == 0) {
		return Result{}, failure.Usage.New("name the issues to wait for, or one with --under, but not both")
	}
	if req.Under != "" {
		req.Refs, req.Any = []string{req.Under}, true
	}
	if len(req.Until) == 0 {
		req.Until = []Condition{UntilClosed}
		if req.Under != "" {
			req.Until = listReportConditions()
		}
	}
	w := &cursorWaiter{Request: req, start: time.Now(), hasHit: make([]bool, len(req.Refs))}
	w.waitForState = func(req Request) (Result, error) { return ForIssues(ctx, b.WithSync(false), req) }
	err := b.Await(ctx, req.Timeout, req.Poll, strings.Join(req.Refs, ", "), w.processSnapshot)
	slices.SortStableFunc(w.hits, func(a, b Hit) int { return cmp.Compare(slices.Index(req.Refs, a.Ref), slices.Index(req.Refs, b.Ref)) })
	result := Result{Hits: w.hits, Cursor: w.cursor.String(), TimedOut: failure.Timeout.Is(err)}
	for i, ref := range req.Refs {
		if result.TimedOut && !w.hasHit[i] {
			result.Pending = append(result.Pending, ref)
		}
	}
	return result, err
}

func (w *cursorWaiter) processSnapshot(s *storage.Snapshot) (_ board.Continuation, err error) {
	if w.roots == nil {
		err = w.resolveRoots(s)
	}
	if err == nil && (s.IsRewrittenBetween(w.cursor.From.Commit, s.Tip) || s.IsRewrittenBetween(w.cursor.To.Commit, s.Tip)) {
		err = gitstore.ErrMissing
	}
	if err == nil {
		err = w.advanceCursor(s)
	}
	if errors.Is(err, gitstore.ErrMissing) && w.roots != nil {
		s.Warnf("the cursor's commit is gone, as after a purge, so the wait goes on from what holds now")
		w.cursor = storage.WaitCursor{IsInitial: true}
		err = w.advanceCursor(s)
	}
	if err != nil || w.isDone() {
		return board.Continuation{Done: true}, err
	}
	return storage.EvaluateRules(s, func(phases *workflow.Phases) (next board.Continuation, err error) {
		for i, uid := range w.roots {
			root, err := s.Resolve(string(uid))
			if err != nil {
				return next, err
			}
			// Only the current state counts: a planner must not be notified of a drain that it has since ended.
			isDrained := w.waitsFor(UntilDrained) && phases.IsDrained(root)
			if isDrained && !w.isDone() && !slices.Contains(w.cursor.Drained, uid.Short()) {
				err = w.addHit(s, i, root.UID, Hit{Reason: UntilDrained})
				w.cursor.SetDrained(uid, true)
			} else if !isDrained && w.waitsFor(UntilDrained) {
				w.cursor.SetDrained(uid, false)
			}
			if err != nil {
				return next, err
			}
			next.WakeBy(phases.NextChange(append(phases.ListDescendants(root), root)...))
		}
		next.Done = w.isDone()
		return next, nil
	})
}

func (w *cursorWaiter) resolveRoots(s *storage.Snapshot) (err error) {
	var roots []events.UID
	for _, ref := range w.Refs {
		is, err := s.Resolve(ref)
		if err != nil {
			return err
		}
		roots = append(roots, is.UID)
	}
	w.roots = roots
	w.cursor, err = s.ParseWaitCursor(w.After)
	if err != nil || w.cursor.From.Commit == "" || strings.HasPrefix(w.After, storage.WaitCursorPrefix) {
		return err
	}
	// An event cursor does not record which roots were drained.
	return evaluateAt(s, w.cursor.From, func(past *storage.Snapshot, phases *workflow.Phases) error {
		for _, uid := range roots {
			root := past.LookupIssue(uid)
			w.cursor.SetDrained(uid, root != nil && phases.IsDrained(root))
		}
		return nil
	})
}

// evaluateAt calls evaluate with the board at a checkpoint.
func evaluateAt(current *storage.Snapshot, checkpoint storage.Checkpoint, evaluate func(*storage.Snapshot, *workflow.Phases) error) error {
	return visitCheckpoint(current, checkpoint, func(past *storage.Snapshot) error {
		_, err := storage.EvaluateRules(past, func(phases *workflow.Phases) (struct{}, error) { return struct{}{}, evaluate(past, phases) })
		return err
	})
}

// advanceCursor reports occurrences until the cursor reaches s or the wait is done.
func (w *cursorWaiter) advanceCursor(s *storage.Snapshot) error {
	for !w.isDone() && w.cursor.From != s.GetCheckpoint() {
		if w.cursor.To.Commit == "" {
			w.cursor.To = s.GetCheckpoint()
		}
		err := evaluateAt(s, w.cursor.To, func(past *storage.Snapshot, phases *workflow.Phases) error {
			return w.reportInterval(s, interval{cursorWaiter: w, end: past, phases: phases})
		})
		if err != nil || w.isDone() {
			return err
		}
		w.cursor = storage.WaitCursor{From: w.cursor.To, Drained: w.cursor.Drained}
	}
	return nil
}

func (w *cursorWaiter) reportInterval(current *storage.Snapshot, in interval) error {
	if err := in.collectOccurrences(); err != nil {
		return err
	}
	slices.SortFunc(in.occurrences, func(a, b occurrence) int { return cmp.Compare(a.key, b.key) })
	for _, o := range in.occurrences {
		if o.key <= w.cursor.LastKey || w.isDone() {
			continue
		}
		hit, err := in.buildHit(o)
		if err == nil {
			err = w.addHit(current, o.rootIndex, o.is.UID, hit)
		}
		if err != nil {
			return err
		}
		w.cursor.LastKey = o.key
	}
	return nil
}

// addHit records a hit for a root. Hit.Item is the current state of the issue uid, however old the occurrence is.
func (w *cursorWaiter) addHit(current *storage.Snapshot, rootIndex int, uid events.UID, hit Hit) error {
	is, err := current.GetIssue(uid)
	if is != nil {
		w.fillMessage(&hit, is, current.At)
		hit.Item, err = current.GetItem(is)
	}
	if err != nil {
		return err
	}
	hit.Ref, hit.Waited = cmp.Or(hit.Ref, w.Refs[rootIndex]), time.Since(w.start)
	for i, root := range w.roots {
		w.hasHit[i] = w.hasHit[i] || root == w.roots[rootIndex]
	}
	if w.hits = append(w.hits, hit); w.Progress != nil {
		w.Progress(hit)
	}
	return nil
}

// fillMessage adds a message that was set after the alarm. For a recent alarm it waits up to messageGracePeriod.
func (w *cursorWaiter) fillMessage(hit *Hit, is *issue.Issue, now events.Time) {
	if hit.Reason != UntilAttention || !hit.lacksMessage || hit.Attention != is.Attention() {
		return
	}
	if is.Fold.Signal.Explained || now >= is.UpdatedAt.Add(messageGracePeriod) {
		hit.Message = cmp.Or(is.AttentionMessage(), hit.Message)
		return
	}
	later, _ := w.waitForState(Request{Refs: []string{string(is.UID)}, Until: []Condition{UntilAttention}, Timeout: messageGracePeriod, Poll: w.Poll})
	if len(later.Hits) > 0 && later.Hits[0].Attention == hit.Attention {
		hit.Message = cmp.Or(later.Hits[0].Message, hit.Message)
	}
}

func (w *cursorWaiter) isDone() bool {
	return w.Any && len(w.hits) > 0 || !slices.Contains(w.hasHit, false)
}
