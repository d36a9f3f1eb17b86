package tui

import (
	"fmt"
	"math"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// renderTimeline draws an issue's events, oldest first. With brief set, it truncates their texts.
func renderTimeline(h view.IssueHistory, thread []boardtree.Comment, width int, brief bool) (lines []string) {
	entries, earlierCount := present.BuildTimeline(h, thread, math.MaxInt)
	if earlierCount > 0 {
		lines = append(lines, faint.applyTo(fmt.Sprintf("%s earlier; kata history %s has them all", present.FormatCount(earlierCount, "event"), h.ShortID)))
	}
	return append(lines, renderEntries(entries, width, brief)...)
}

func renderEntries(entries []present.TimelineEntry, width int, brief bool) (lines []string) {
	for _, e := range entries {
		action, text := joinNonEmpty(": ", e.Verb, e.Result), e.Text
		switch {
		case e.Result == "question" || e.Result == "answer":
			action = e.Verb
		case e.Edited:
			action += ", edited"
		case e.RepeatCount > 1:
			action += fmt.Sprintf(" (%d times)", e.RepeatCount)
		}
		if e.Result == "" && text == "" {
			lines = append(lines, justifyLine(faint.applyTo("· "+sanitizeLine(e.Actor+"  "+action)), faint.applyTo(formatShortAge(e.At)), width))
			continue
		}
		for _, evidence := range e.Evidence {
			text += "\n- " + evidence.String()
		}
		for _, file := range e.Outside {
			text += "\n- outside its paths: " + file
		}
		color := blue
		if e.Result != "" {
			color = getStyle(e.ResultBadge().Color)
		}
		lines = append(lines, justifyLine(color.applyTo("● ")+bold.applyTo(sanitizeLine(e.Actor))+"  "+color.applyTo(sanitizeLine(action)), faint.applyTo(joinNonEmpty("  ", e.Handle, formatShortAge(e.At))), width))
		if e.IsOutput && !brief {
			lines = append(lines, prefixLines("  ", wrapText(text, width-2))...)
		} else if brief && text != "" {
			lines = append(lines, prefixLines("  ", truncateLines(renderMarkdown(sanitize.Cut(text, previewText), width-2), 4))...)
		} else if text != "" {
			lines = append(lines, prefixLines("  ", renderMarkdown(text, width-2))...)
		}
		lines = append(lines, prefixLines(faint.applyTo("  │ "), renderEntries(e.Replies, width-4, brief))...)
	}
	return lines
}
