package wait

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// AlertRequest follows the issues that need a person.
type AlertRequest struct {
	// Filter limits the issues.
	Filter query.Filter
	// After is an earlier AlertUpdate's Cursor. Without it, the alerts that already exist are reported first.
	After string
	// Poll is zero for the default.
	Poll time.Duration
}

// AlertUpdate is a new alert or, with a nil Alert, only an advance of the cursor.
type AlertUpdate struct {
	Alert *view.Alert
	// ID is the same whenever one occurrence of an alert is reported again, so that a receiver can drop duplicates.
	ID string
	// Cursor continues after this update.
	Cursor string
}

// ForAlerts calls deliver once for each alert that appears or changes, until ctx ends or deliver fails.
// It evaluates every commit since the cursor, so an alarm that was cleared in the meantime is reported too.
func ForAlerts(ctx context.Context, b *board.Board, request AlertRequest, deliver func(AlertUpdate) error) (err error) {
	tracker := &alertTracker{filter: request.Filter, deliver: deliver}
	if tracker.cursor, err = b.Session().ParseWaitCursor(request.After); err != nil && !errors.Is(err, gitstore.ErrMissing) {
		return err
	}
	return b.Follow(ctx, request.Poll, tracker.visitTip)
}

type alertTracker struct {
	filter  query.Filter
	deliver func(AlertUpdate) error
	cursor  storage.WaitCursor
	// reported has the key of each issue's alert at cursor.From. It is nil until the first visit.
	reported map[events.UID]string
}

// getAlertKey distinguishes the alerts of one issue: the same kind and message about another question or attempt is a new alert.
func getAlertKey(alert view.Alert) string {
	var subject events.UID
	switch work := alert.Work; {
	case alert.Kind == "":
		return ""
	case alert.Kind == view.AlertQuestion:
		subject = work.Question.ID
	case alert.Kind == view.AlertReview && work.Handoff != nil:
		subject = work.Handoff.ID
	case (alert.Kind == view.AlertFailed || alert.Kind == view.AlertLost) && work.Attempt != nil:
		subject = work.Attempt.ID
	}
	return issue.Fingerprint(string(alert.Kind), alert.Message, string(subject))
}

func (t *alertTracker) visitTip(tip *storage.Snapshot) (next board.Continuation, err error) {
	if t.reported == nil {
		if err := t.restoreCursor(tip); err != nil {
			return next, err
		}
	}
	path := listCommitsBetween(tip.Store, t.cursor.From.Commit, tip.Tip)
	for i := 0; i+1 < len(path); i++ {
		if err := visitCheckpoint(tip, path[i], func(s *storage.Snapshot) error { return t.visitIntermediate(s, path[i+1].At) }); err != nil {
			return next, err
		}
	}
	alerts, err := t.selectAlerts(tip)
	if err != nil {
		return next, err
	}
	if next.WakeAt = t.findMessageDeadline(alerts, tip.At); next.WakeAt != 0 {
		return next, nil
	}
	if next.WakeAt, err = view.FindNextAlertTime(tip); err != nil {
		return next, err
	}
	return next, t.advanceTo(tip, alerts)
}

// restoreCursor recomputes what was reported up to the cursor, and completes a step that was interrupted.
func (t *alertTracker) restoreCursor(tip *storage.Snapshot) (err error) {
	t.reported = map[events.UID]string{}
	if t.cursor.From.Commit != "" {
		err = visitCheckpoint(tip, t.cursor.From, func(s *storage.Snapshot) error {
			alerts, err := t.selectAlerts(s)
			t.reported = indexAlerts(alerts)
			return err
		})
	}
	if err == nil && t.cursor.To.Commit != "" {
		err = visitCheckpoint(tip, t.cursor.To, t.reportChanges)
	}
	if errors.Is(err, gitstore.ErrMissing) {
		tip.Warnf("the cursor's commit is gone, as after a purge, so every current alert is reported")
		t.cursor, t.reported, err = storage.WaitCursor{}, map[events.UID]string{}, nil
	}
	return err
}

// visitIntermediate reports the alerts at a commit before the tip, if that commit changed the alert of one of its issues.
func (t *alertTracker) visitIntermediate(s *storage.Snapshot, nextCommitAt events.Time) error {
	commit, err := s.Store.Commit(s.Tip)
	if err != nil {
		return err
	}
	parent, err := boardtree.AtCommit(s.Store, cmp.Or(commit.Parents...))
	if err != nil {
		return err
	}
	changes, err := s.Tree.Changed(parent.ID())
	var changed []view.Alert
	for _, change := range changes {
		if is, _ := s.GetIssue(change.UID); is != nil && err == nil {
			var alert view.Alert
			if alert, err = view.GetIssueAlert(s, is); getAlertKey(alert) != t.reported[is.UID] {
				changed = append(changed, alert)
			}
		}
	}
	// Commit times have whole seconds, so the next commit's time is a lower bound.
	if err != nil || len(changed) == 0 || t.findMessageDeadline(changed, nextCommitAt) != 0 && t.isStillAlarmed(s, changed) {
		return err
	}
	return t.reportChanges(s)
}

// isStillAlarmed reports whether every one of the alarms has the same level at the tip, where it is then reported with its message.
func (t *alertTracker) isStillAlarmed(s *storage.Snapshot, alerts []view.Alert) bool {
	tip, _ := s.Store.Ref(gitstore.BoardRef) // On an error the alarms are reported now.
	tree, err := boardtree.AtCommit(s.Store, tip)
	return err == nil && !slices.ContainsFunc(alerts, func(alert view.Alert) bool {
		current, _ := tree.Issue(alert.UID)
		return current == nil || !current.Alarmed() || current.Attention() != alert.Attention()
	})
}

// findMessageDeadline returns when a new alarm that has no message yet is reported without one, or zero if there is no such alarm.
func (t *alertTracker) findMessageDeadline(alerts []view.Alert, now events.Time) events.Time {
	var next board.Continuation
	for _, alert := range alerts {
		isAlarm := alert.Kind == view.AlertStuck || alert.Kind == view.AlertNeedsHuman
		// A time in the future comes from another machine's clock, and is not waited for.
		if deadline := alert.UpdatedAt.Add(messageGracePeriod); isAlarm && !alert.Fold.Signal.Explained &&
			getAlertKey(alert) != t.reported[alert.UID] && now < deadline && deadline <= now.Add(time.Second+messageGracePeriod) {
			next.WakeBy(deadline)
		}
	}
	return next.WakeAt
}

func (t *alertTracker) reportChanges(s *storage.Snapshot) error {
	alerts, err := t.selectAlerts(s)
	if err != nil {
		return err
	}
	return t.advanceTo(s, alerts)
}

// selectAlerts returns the alerts that match the filter, ordered by uid, which is the order of the cursor's keys.
func (t *alertTracker) selectAlerts(s *storage.Snapshot) ([]view.Alert, error) {
	selection, errFilter := s.SelectFilter(t.filter)
	if failure.NotFound.Is(errFilter) && s.IsHistorical {
		return nil, nil // The filter names an issue that did not exist yet.
	}
	alerts, err := view.ListAlerts(s)
	if err := cmp.Or(errFilter, err); err != nil {
		return nil, err
	}
	alerts = slices.DeleteFunc(alerts, func(alert view.Alert) bool {
		matches, errMatch := selection.Matches(alert.Issue)
		err = cmp.Or(err, errMatch)
		return !matches
	})
	slices.SortFunc(alerts, func(a, b view.Alert) int { return cmp.Compare(a.UID, b.UID) })
	return alerts, err
}

// advanceTo delivers the alerts of s that differ from those reported, and moves the cursor to s.
func (t *alertTracker) advanceTo(s *storage.Snapshot, alerts []view.Alert) error {
	current, end := indexAlerts(alerts), storage.WaitCursor{From: s.GetCheckpoint()}
	alerts = slices.DeleteFunc(alerts, func(alert view.Alert) bool {
		return current[alert.UID] == t.reported[alert.UID] || string(alert.UID) <= t.cursor.LastKey
	})
	for i, alert := range alerts {
		cursor := storage.WaitCursor{From: t.cursor.From, To: end.From, LastKey: string(alert.UID)}
		if i == len(alerts)-1 {
			cursor = end
		}
		if alert.Kind == view.AlertQuestion {
			payload, _ := s.ReadPayload(alert.Issue, alert.Work.Question.ID) // On an error the excerpt is reported.
			if asked, ok := payload.(*events.Asked); ok {
				alert.Message = asked.Text
			}
		}
		id := issue.Fingerprint(string(alert.Fold.Last), current[alert.UID])
		if err := t.deliver(AlertUpdate{Alert: &alert, ID: id, Cursor: cursor.String()}); err != nil {
			return err
		}
	}
	if t.cursor, t.reported = end, current; len(alerts) > 0 {
		return nil
	}
	return t.deliver(AlertUpdate{Cursor: end.String()})
}

func indexAlerts(alerts []view.Alert) map[events.UID]string {
	keys := map[events.UID]string{}
	for _, alert := range alerts {
		keys[alert.UID] = getAlertKey(alert)
	}
	return keys
}
