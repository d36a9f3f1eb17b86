package wait

import (
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
)

// Condition is what a wait is for, and the reason that it ended.
type Condition string

// The conditions. Both attention levels are reported as UntilAttention.
const (
	UntilClosed     Condition = "closed"
	UntilAttention  Condition = "attention"
	UntilNeedsHuman Condition = issue.NeedsHuman
	UntilStuck      Condition = issue.Stuck
	UntilReply      Condition = "reply"
	UntilQuestion   Condition = Condition(issue.QuestionReport)
	UntilHandoff    Condition = Condition(issue.HandoffReport)
	UntilVerdict    Condition = Condition(issue.VerdictReport)
	UntilLost       Condition = Condition(issue.LostReport)
	UntilDrained    Condition = "drained"
)

// listReportConditions returns the conditions that depend on agents' reports.
func listReportConditions() []Condition {
	return []Condition{UntilQuestion, UntilHandoff, UntilVerdict, UntilLost, UntilDrained}
}

// ListConditions returns every condition.
func ListConditions() []Condition {
	return append([]Condition{UntilClosed, UntilAttention, UntilNeedsHuman, UntilStuck, UntilReply}, listReportConditions()...)
}

// ParseConditions parses a comma-separated list.
func ParseConditions(text string) (list []Condition, err error) {
	for name := range strings.SplitSeq(text, ",") {
		c, err := failure.Choose("condition", name, ListConditions()...)
		if err != nil {
			return nil, err
		}
		list = append(list, c)
	}
	return list, nil
}
