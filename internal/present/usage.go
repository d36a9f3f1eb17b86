package present

import (
	"fmt"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
)

// FormatUsage returns the reported parts of u, as in "$1.25, 48200 tokens in, 900 out, 3m10s", or "" if u is zero.
func FormatUsage(u events.Usage) string {
	if u.IsZero() {
		return ""
	}
	var parts []string
	if u.CostMicroUSD != nil {
		parts = append(parts, fmt.Sprintf("$%.2f", u.GetCostUSD()))
	}
	if u.InputTokens != nil && u.OutputTokens != nil {
		parts = append(parts, fmt.Sprintf("%d tokens in, %d out", *u.InputTokens, *u.OutputTokens))
	}
	return strings.Join(append(parts, u.GetDuration().Round(time.Second).String()), ", ")
}
