package view

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
)

// PeriodOutcomes is what the work of a period came to. Each list is oldest first.
type PeriodOutcomes struct {
	// Merged has the issues that were closed as done with a commit, and Closed the other closes. Neither has an issue that was then reopened.
	Merged, Closed []Outcome
	// Failed has every lost attempt, failed check or verdict, and handoff without success.
	Failed []Outcome
	Usage  events.Usage
}

// Outcome is one event of PeriodOutcomes.
type Outcome struct {
	*Activity
	// Summary is the first line of a close's message, or the cause of a failure.
	Summary string
	Commit  string
	// Usage sums the issue's usage in the period.
	Usage events.Usage
	// IsRecovered marks a failure after which the issue was closed as done within the period.
	IsRecovered bool
}

// SummarizeOutcomes classifies the activities of a Digest.
func SummarizeOutcomes(activities []*Activity) (o PeriodOutcomes) {
	usage, finalStatus := map[events.UID]events.Usage{}, map[events.UID]*Activity{}
	for _, a := range activities {
		switch p := a.Payload.(type) {
		case *events.UsageRecorded:
			o.Usage, usage[a.Issue] = o.Usage.Add(p.Usage), usage[a.Issue].Add(p.Usage)
		case *events.Closed, *events.Reopened:
			finalStatus[a.Issue] = a
		}
	}
	for _, a := range activities {
		outcome, final := Outcome{Activity: a, Usage: usage[a.Issue]}, finalStatus[a.Issue]
		if p, ok := a.Payload.(*events.Closed); ok && a == final {
			firstLine, _, _ := strings.Cut(p.Message, "\n")
			outcome.Summary = sanitize.Cut(firstLine, maxCauseLength)
			if i := slices.IndexFunc(p.Evidence, func(e events.Evidence) bool { return e.Type == events.EvidenceCommit }); i >= 0 && p.Reason == events.Done {
				outcome.Commit = p.Evidence[i].Value
				o.Merged = append(o.Merged, outcome)
			} else {
				outcome.Summary = string(p.Reason) + ": " + outcome.Summary
				o.Closed = append(o.Closed, outcome)
			}
		} else if outcome.Summary = describeFailureEvent(a.Event); outcome.Summary != "" {
			if final != nil {
				p, isClosed := final.Payload.(*events.Closed)
				outcome.IsRecovered = isClosed && p.Reason == events.Done && final.At >= a.At
			}
			o.Failed = append(o.Failed, outcome)
		}
	}
	return o
}

func describeFailureEvent(e events.Event) string {
	switch p := e.Payload.(type) {
	case *events.AttemptEnded:
		if p.Outcome == events.Lost {
			return strings.TrimSuffix("an attempt was lost: "+sanitize.Cut(p.Reason, maxCauseLength), ": ")
		}
	case *events.HandedOff, *events.Judged:
		return DescribeFailure(issue.NewReport(e, new(issue.Work)))
	}
	return ""
}
