package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// Summary is the issue counts and alerts of a board.
type Summary struct {
	Project      string
	Open, Closed int
	// Alerts are the issues that need attention: the most urgent kind first, then the longest waiting.
	Alerts []Alert
	// MoreAlerts counts those that the limit left out.
	MoreAlerts int
}

// conflictValueWidth is the maximum width of the value that a conflict alert quotes.
const conflictValueWidth = 100

// AlertKind says why an issue needs attention.
type AlertKind string

// The kinds of alert.
const (
	AlertQuestion   AlertKind = "question"
	AlertStuck      AlertKind = issue.Stuck
	AlertFailed     AlertKind = "failed"
	AlertLost       AlertKind = "lost"
	AlertConflict   AlertKind = "conflict"
	AlertNeedsHuman AlertKind = issue.NeedsHuman
	AlertReview     AlertKind = "review"
	AlertHeld       AlertKind = "held"
	AlertOverdue    AlertKind = "overdue"
)

// AlertKinds lists the kinds, the most urgent first.
func AlertKinds() []AlertKind {
	return []AlertKind{AlertQuestion, AlertStuck, AlertFailed, AlertLost, AlertConflict, AlertNeedsHuman, AlertReview, AlertHeld, AlertOverdue}
}

// Alert is an issue that needs attention, for the most urgent of its reasons.
type Alert struct {
	Row
	Kind    AlertKind
	Message string
}

// Overview counts the issues, and lists up to limit of those that need attention; 0 is no limit.
func Overview(ctx context.Context, b *board.Board, limit int) (Summary, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (o Summary, err error) {
		ix, err := s.LoadIndex()
		if err != nil {
			return o, err
		}
		s.WarnProblems(ix.Problems())
		var openErr, closedErr error
		o.Project = s.Manifest.Project
		o.Open, openErr = ix.Count(index.Query{Status: issue.Open})
		o.Closed, closedErr = ix.Count(index.Query{Status: issue.Closed})
		if o.Alerts, err = ListAlerts(s); limit > 0 && len(o.Alerts) > limit {
			o.Alerts, o.MoreAlerts = o.Alerts[:limit], len(o.Alerts)-limit
		}
		for i := 0; i < len(o.Alerts) && err == nil; i++ {
			o.Alerts[i].Row, err = buildRow(s, o.Alerts[i].Issue)
		}
		return o, cmp.Or(openErr, closedErr, err)
	})
}

// GetRowAlert says why an issue needs attention. Its Kind is empty if it does not.
func GetRowAlert(r Row, now events.Time) Alert {
	kind, message := getAlert(r, now)
	return Alert{r, kind, message}
}

// ReadAlert returns the row of an issue in a snapshot, with its alert.
func ReadAlert(s *storage.Snapshot, is *issue.Issue) (Alert, error) {
	row, err := buildRow(s, is)
	return GetRowAlert(row, s.At), err
}

// GetIssueAlert is GetRowAlert for an issue of a snapshot.
func GetIssueAlert(s *storage.Snapshot, is *issue.Issue) (Alert, error) {
	row, err := buildStateRow(s, is)
	return GetRowAlert(row, s.At), err
}

// FindNextAlertTime returns when the next lease expires or deadline passes, or zero if none will.
func FindNextAlertTime(s *storage.Snapshot) (events.Time, error) {
	leased, errLeased := s.FindAll(index.Query{Status: issue.Open, Terms: []issue.Term{issue.LeasedTerm}})
	dated, errDated := s.FindAll(index.Query{Status: issue.Open, Terms: []issue.Term{issue.MetaTerm(issue.DeadlineKey)}})
	var next board.Continuation
	for _, is := range slices.Concat(leased, dated) {
		overdueAt, _ := is.GetOverdueTime() // Without a deadline it is in the past.
		for _, at := range []events.Time{is.Claim().Expires, overdueAt} {
			if at > s.At {
				next.WakeBy(at)
			}
		}
	}
	return next.WakeAt, cmp.Or(errLeased, errDated)
}

// listAlertTerms returns terms that cover every issue with an alert.
func listAlertTerms() []issue.Term {
	return []issue.Term{
		issue.QuestionTerm, issue.AlarmedTerm, issue.SetbackTerm, issue.DeliveredTerm, issue.LeasedTerm,
		issue.ConflictedTerm, issue.HeldTerm, issue.MetaTerm(issue.DeadlineKey),
	}
}

// ListAlerts returns the alerts, the most urgent first. It sets only the Item and Setback of each Row.
func ListAlerts(s *storage.Snapshot) (alerts []Alert, err error) {
	seen := map[events.UID]bool{}
	for _, term := range listAlertTerms() {
		q := index.Query{Status: issue.Open, Terms: []issue.Term{term}}
		if term == issue.ConflictedTerm {
			q.Status, q.Deleted = "", true
		}
		found, err := s.FindAll(q)
		for _, is := range found {
			if !seen[is.UID] && err == nil {
				var a Alert
				if a, err = GetIssueAlert(s, is); a.Kind != "" {
					alerts = append(alerts, a)
				}
			}
			seen[is.UID] = true
		}
		if err != nil {
			return nil, err
		}
	}
	kinds := AlertKinds()
	slices.SortFunc(alerts, func(a, b Alert) int {
		return cmp.Or(slices.Index(kinds, a.Kind)-slices.Index(kinds, b.Kind), -query.ByUpdated.Compare(a.Issue, b.Issue))
	})
	return alerts, nil
}

// getAlert returns why the issue needs attention, if it does. A task is classified by its phase
// first, so the attention that its handoff raised is no alarm.
func getAlert(it Row, now events.Time) (AlertKind, string) {
	if it.Deleted() && !it.HasConflict(events.FieldDeleted) {
		return "", ""
	} else if it.Deleted() {
		return AlertConflict, describeConflicts(it.Issue)
	}
	open, attempt := it.IsOpen(), it.Work.Attempt
	alarmed := it.Alarmed() && !it.IsShownByPhase()
	switch {
	case open && it.Work.Asking():
		return AlertQuestion, it.Work.Question.Excerpt
	case alarmed && it.Attention() == issue.Stuck:
		return AlertStuck, it.AttentionMessage()
	case it.NeedsReview:
		return AlertReview, it.Reason
	case it.IsTask() && it.Phase == workflow.Failed:
		return AlertFailed, describeFailedTask(it)
	case open && it.Claim().Expired(now) && (attempt == nil || attempt.IsActive()):
		return AlertLost, "the lease of " + it.Owner + " ran out"
	case it.IsTask() && it.Phase == workflow.Ready && attempt != nil && attempt.Outcome == events.Lost && !it.Setback.IsRetried:
		return AlertLost, it.Setback.Cause
	case open && len(it.Conflicts) > 0 || it.HasConflict(events.FieldStatus):
		return AlertConflict, describeConflicts(it.Issue)
	case alarmed && it.Attention() == issue.NeedsHuman:
		return AlertNeedsHuman, it.AttentionMessage()
	case alarmed:
		return AlertNeedsHuman, strings.TrimSuffix(it.Attention()+": "+it.AttentionMessage(), ": ")
	case open && it.Work.Hold != "":
		return AlertHeld, it.Work.Hold
	case open && it.Overdue(now):
		return AlertOverdue, "due " + it.Text(issue.DeadlineKey)
	}
	return "", ""
}

// describeConflicts quotes the first conflict, or the latest write that a delete or a close hides.
func describeConflicts(is *issue.Issue) string {
	c := is.Conflicts[0]
	for _, other := range is.Conflicts {
		if other.HiddenBy != "" && (c.HiddenBy == "" || other.Loser > c.Loser) {
			c = other
		}
	}
	message := fmt.Sprintf("the %s from %s lost a merge: %s", c.DescribeLoser(), c.By, storage.FormatHeadline(c.Value, conflictValueWidth))
	if project, _ := storage.SplitRef(is.Text(issue.MovedToKey)); project != "" && is.Deleted() {
		return "run kata move " + is.ShortID + " " + sanitize.Quote(project) + " again: " + message
	}
	return message
}
