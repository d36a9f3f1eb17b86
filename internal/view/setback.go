package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// Setback is why a task's latest attempt left no acceptable work. It is zero for any other issue.
type Setback struct {
	Cause string
	// IsRetried means that another attempt was granted since.
	IsRetried bool
}

// maxCauseLength bounds the text that a cause quotes from a report, in characters.
const maxCauseLength = 400

// buildStateRow returns a Row with only the fields that decide its alert: Item and Setback.
func buildStateRow(s *storage.Snapshot, is *issue.Issue) (r Row, err error) {
	if r.Item, err = s.GetItem(is); err == nil {
		r.Setback, err = readSetback(s, r.Item)
	}
	return r, err
}

// readSetback reads the reports of an open task that is between attempts.
func readSetback(s *storage.Snapshot, it storage.Item) (setback Setback, err error) {
	w := &it.Work
	if !it.IsOpen() || !it.IsTask() || it.Progress.Running || w.Handoff.IsSuccessful() || w.Attempt == nil && w.Handoff == nil {
		return setback, nil
	}
	reports, err := s.ReadReports(it.Issue)
	for _, r := range slices.Backward(reports) {
		if r.Late {
			continue
		}
		if setback.Cause = DescribeFailure(r); setback.Cause != "" || r.Kind == issue.QuestionReport {
			break
		}
		setback.IsRetried = setback.IsRetried || r.Kind == issue.RetryReport
	}
	return setback, err
}

// DescribeFailure returns the cause of the failure that a report records, on one line, or "" if it records none.
func DescribeFailure(r issue.Report) string {
	text := strings.Join(strings.Fields(r.Text), " ")
	var cause string
	switch {
	case r.Kind == issue.LostReport:
		cause = fmt.Sprintf("attempt %d of %s was lost", r.Attempt, r.Actor)
	case r.Check != nil && r.Status == string(events.Fail):
		if cause = fmt.Sprintf("the check exited with status %d", r.Check.ExitCode); r.Check.ExitCode < 0 {
			cause = "the check did not finish"
		}
		// The command's output follows a line that repeats the status, and has its error last.
		_, output, _ := strings.Cut(r.Text, "\n")
		text = strings.Join(strings.Fields(output), " ")
		if runes := []rune(text); len(runes) > maxCauseLength {
			text = "…" + string(runes[len(runes)-maxCauseLength+1:])
		}
	case r.Kind == issue.VerdictReport && r.Status == string(events.Fail):
		cause = r.Actor + " sent it back"
	case r.Kind == issue.HandoffReport && r.Status != string(events.Success) && r.Status != string(events.Pass) && r.Status != string(events.Fail):
		cause = r.Actor + " handed it off as " + r.Status
	default:
		return ""
	}
	return strings.TrimSuffix(cause+": "+sanitize.Cut(text, maxCauseLength), ": ")
}

func describeFailedTask(r Row) string {
	switch {
	case r.Setback.Cause == "":
		return r.Reason
	case r.Work.Blocked:
		return r.Setback.Cause
	}
	return "no attempt is left; " + r.Setback.Cause + r.DescribeStuckReason()
}
