package storage

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/sanitize"
)

// Limits that keep a commit's message readable in git log.
const (
	subjectWidth    = 72
	LineWidth       = 100
	maxListedEvents = 20
)

// WorktreeTrailer precedes the WorktreeID of an actor whose name others may share.
const WorktreeTrailer = "Kata-Worktree: "

// formatMessage describes the transaction's events for a reader of git log.
func (tx *Transaction) formatMessage() string {
	formatEvent := func(e events.Event, width int) string {
		return FormatHeadline(tx.GetShortID(e.Issue)+": "+e.Payload.Summary(), width)
	}
	var subject, body, trailers []string
	listed := tx.Events[:min(len(tx.Events), maxListedEvents)]
	if tx.Subject != "" {
		subject = []string{FormatHeadline(tx.Subject, subjectWidth)}
	} else {
		subject = []string{formatEvent(listed[0], subjectWidth)}
		if _, created := listed[0].Payload.(*events.Created); !created {
			body = []string{"On \"" + FormatHeadline(tx.loaded[listed[0].Issue].Title, LineWidth) + "\"."}
		}
	}
	for i, e := range listed {
		if i > 0 || tx.Subject != "" {
			body = append(body, "- "+formatEvent(e, LineWidth))
		}
		trailers = tx.appendTrailers(trailers, e)
	}
	if omittedCount := len(tx.Events) - len(listed); omittedCount > 0 {
		body, trailers = append(body, fmt.Sprintf("- and %d more events", omittedCount)), nil
	}
	if trailers = append(trailers, tx.Trailers...); !tx.Actor.IsExplicit() {
		trailers = append(trailers, WorktreeTrailer+tx.WorktreeID())
	}
	var paragraphs []string
	for _, lines := range [][]string{subject, body, trailers} {
		if len(lines) > 0 {
			paragraphs = append(paragraphs, strings.Join(lines, "\n"))
		}
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

func (tx *Transaction) appendTrailers(trailers []string, e events.Event) []string {
	if trailer := "Kata-Issue: " + tx.GetShortID(e.Issue); !slices.Contains(trailers, trailer) {
		trailers = append(trailers, trailer)
	}
	trailers = append(trailers, "Kata-Event: "+sanitize.Line(string(e.Type))+" "+string(e.UID))
	if p, ok := e.Payload.(*events.Closed); ok {
		trailers = append(trailers, "Kata-Closed: "+sanitize.Line(string(p.Reason)))
		for _, evidence := range p.Evidence {
			trailers = append(trailers, "Kata-Evidence: "+sanitize.Line(evidence.String()))
		}
	}
	return trailers
}

// FormatHeadline returns the start of text as one sanitized line of at most width characters.
func FormatHeadline(text string, width int) string {
	return strings.TrimSpace(sanitize.Cut(sanitize.Line(sanitize.Cut(text, width+1)), width))
}
