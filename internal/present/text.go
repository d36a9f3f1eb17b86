// Package present holds what every front end displays identically: state names, colours, the timeline and short phrases.
package present

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// FormatAge returns the approximate distance of t from now.
func FormatAge(t, now events.Time) string {
	d := now.Sub(t)
	var amount string
	switch abs := d.Abs(); {
	case abs < time.Minute && d >= 0:
		return "just now"
	case abs < time.Minute:
		amount = strconv.Itoa(int(abs.Seconds())) + "s"
	case abs < time.Hour:
		amount = strconv.Itoa(int(abs.Minutes())) + "m"
	case abs < 48*time.Hour:
		amount = strconv.Itoa(int(abs.Hours())) + "h"
	case abs < 60*24*time.Hour:
		amount = strconv.Itoa(int(abs.Hours()/24)) + "d"
	default:
		return "on " + t.UTC().Format(time.DateOnly)
	}
	if d < 0 {
		return "in " + amount
	}
	return amount + " ago"
}

// FormatCount returns n followed by noun, in the plural unless n is 1.
func FormatCount(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return strconv.Itoa(n) + " " + noun + "s"
}

// FormatPriority returns a priority such as "P1", or "" for nil.
func FormatPriority(p *int) string {
	if p == nil {
		return ""
	}
	return "P" + strconv.Itoa(*p)
}

// FormatProgress returns the phase, its reason and the attempt count of a coordinated issue, and "" for any other.
func FormatProgress(it storage.Item) string {
	text := string(it.Phase)
	if it.Reason != "" {
		text += ": " + it.Reason
	}
	if it.IsTask() && !it.Phase.Done() {
		text += fmt.Sprintf(" (%d of %d attempts spent)", it.Spent, it.Allowed)
	}
	return text
}

// ListWarnings returns the inconsistencies in the work metadata of an open issue.
func ListWarnings(d view.Detail) (warnings []string) {
	if d.BranchGone {
		warnings = append(warnings, fmt.Sprintf("work.branch %s is not a branch in this clone", sanitize.Cut(d.Text(issue.BranchKey), 100)))
	}
	if d.SignalActors != nil {
		warnings = append(warnings, "work.attention was set by "+strings.Join(d.SignalActors, " and ")+"; give each agent its own issue")
	}
	return warnings
}
