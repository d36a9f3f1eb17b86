package present

import (
	"fmt"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// Color is the colour of a state. Its values are also classes of the dashboard's style sheet.
type Color string

// The colours, by meaning.
const (
	Red    Color = "red"    // work has stopped
	Amber  Color = "amber"  // a person must decide
	Teal   Color = "teal"   // available
	Blue   Color = "blue"   // in progress
	Violet Color = "violet" // in review
	Green  Color = "green"  // succeeded
	Grey   Color = "grey"   // inactive
)

// Badge is a state's name with its colour.
type Badge struct {
	Text  string
	Color Color
}

// NewBadge colours a state, a phase, an alert kind or a close reason.
func NewBadge[Name ~string](name Name) Badge {
	color := Grey
	switch name {
	case "stuck", "failed", "lost", "fail":
		color = Red
	case "question", "awaiting", "needs-human", "conflict", "expired", "held", "overdue", "partial", "inconclusive":
		color = Amber
	case "open", "ready":
		color = Teal
	case "working", "answer":
		color = Blue
	case "handed-off", "review":
		color = Violet
	case "accepted", "success", "pass", "done":
		color = Green
	}
	return Badge{string(name), color}
}

// NewStateBadge returns the most significant state of an issue.
func NewStateBadge(r view.Row) Badge {
	switch {
	case r.Deleted():
		return NewBadge("deleted")
	case r.Status == issue.Closed:
		return NewBadge("closed")
	case r.IsShownByPhase():
		return NewBadge(r.Phase)
	case r.Attention() == issue.Stuck:
		return NewBadge(issue.Stuck)
	case r.Alarmed(): // work.attention may have any value.
		return Badge{sanitize.Cut(r.Attention(), 16), Amber}
	case len(r.Conflicts) > 0:
		return NewBadge("conflict")
	case r.Expired:
		return NewBadge("expired")
	case r.Blocked():
		return NewBadge("blocked")
	case r.Phase != "" && r.Work.Reported(): // A reply to a handoff sets work.attention to ok, but starts no work.
		return NewBadge(r.Phase)
	case r.Attention() == issue.OK:
		return NewBadge("working")
	default:
		return NewBadge("open")
	}
}

// NewCheckBadge returns the result of a check.
func NewCheckBadge(c *events.Check) Badge {
	duration := (time.Duration(c.DurationMS) * time.Millisecond).Round(100 * time.Millisecond)
	if c.ExitCode == 0 {
		return Badge{fmt.Sprintf("passed in %s", duration), Green}
	}
	return Badge{fmt.Sprintf("failed with status %d", c.ExitCode), Red}
}
