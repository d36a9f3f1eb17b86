package forms

import (
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/query"
)

// BulkAction is one choice of the bulk form. Hint describes its value.
type BulkAction struct{ Name, Label, Hint string }

// ListBulkActions returns the choices of the bulk form's action field.
func ListBulkActions() []BulkAction {
	return []BulkAction{
		{"label", "Add labels", "Labels"},
		{"unlabel", "Remove labels", "Labels"},
		{"priority", "Set the priority", "0 to 4, or none"},
		{"assign", "Assign", "A name, @me, or empty for nobody"},
		{"parent", "Set the parent", "An id"},
		{"done", "Close as done", "What happened"},
		{"wontfix", "Close as wontfix", "Why"},
		{"reopen", "Reopen", "An optional comment"},
	}
}

// NewBulkOperation returns the operation for the fields action, value and evidence, to apply with ops.Bulk.
func NewBulkOperation(values map[string]string) (ops.TargetOperation, error) {
	action, value := values["action"], strings.TrimSpace(values["value"])
	if value == "" && action != "assign" && action != "reopen" {
		return nil, failure.Validation.New("the value is empty; fill it in")
	}
	switch action {
	case "label":
		return &ops.Label{Add: SplitList(value)}, nil
	case "unlabel":
		return &ops.Label{Remove: SplitList(value)}, nil
	case "priority":
		priority, err := query.ParsePriority(value)
		return &ops.Edit{Priority: priority, ClearPriority: priority == nil}, err
	case "assign":
		return &ops.Edit{Owner: &value}, nil
	case "parent":
		return &ops.Edit{Add: ops.Links{Parent: value}}, nil
	case "reopen":
		return &ops.Reopen{Target: ops.Target{Comment: value}}, nil
	}
	rule, err := issue.ParseReason(action)
	operation := &ops.Close{Reason: rule.Reason, Message: value}
	if evidence := strings.TrimSpace(values["evidence"]); evidence != "" && len(rule.Needs) > 0 {
		operation.Evidence = []events.Evidence{rule.Evidence(evidence)}
	}
	return operation, err
}

// SummarizeBulk returns the status message of a bulk edit.
func SummarizeBulk(result board.Result) string {
	changedCount := 0
	for _, outcome := range result.Outcomes {
		if outcome.Changed() {
			changedCount++
		}
	}
	summary := "Changed " + present.FormatCount(changedCount, "issue")
	if unchangedCount := len(result.Outcomes) - changedCount; unchangedCount > 0 {
		summary += "; " + present.FormatCount(unchangedCount, "other") + " needed no change"
	}
	return summary
}
