package api

import "github.com/git-kata/kata/internal/events"

// Usage is the JSON form of the resources that agents consumed. A count that no harness reported is absent.
type Usage struct {
	InputTokens     *int64   `json:"input_tokens,omitempty"`
	OutputTokens    *int64   `json:"output_tokens,omitempty"`
	CostUSD         *float64 `json:"cost_usd,omitempty"`
	DurationSeconds float64  `json:"duration_seconds"`
}

// NewUsage makes the JSON form of u, or nil if u is zero.
func NewUsage(u events.Usage) *Usage {
	if u.IsZero() {
		return nil
	}
	out := &Usage{InputTokens: u.InputTokens, OutputTokens: u.OutputTokens, DurationSeconds: float64(u.DurationMS) / 1000}
	if u.CostMicroUSD != nil {
		out.CostUSD = new(u.GetCostUSD())
	}
	return out
}

type usageRecordedJSON struct {
	Attempt events.UID `json:"attempt,omitempty"`
	Harness string     `json:"harness,omitempty"`
	*Usage
}
