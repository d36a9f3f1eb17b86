package events

import (
	"math"
	"time"
)

// Usage is the resources that agents consumed. A nil count was not reported, which differs from zero.
// All counts are integers, so that sums are exact in any order.
type Usage struct {
	// InputTokens includes the tokens read from and written to a prompt cache.
	InputTokens *int64 `yaml:"input_tokens,omitempty"`
	// OutputTokens includes reasoning tokens.
	OutputTokens *int64 `yaml:"output_tokens,omitempty"`
	CostMicroUSD *int64 `yaml:"cost_micro_usd,omitempty"`
	DurationMS   int64  `yaml:"duration_ms,omitempty"`
}

const microUSDPerUSD = 1e6

// ToMicroUSD converts US dollars to the unit of Usage.CostMicroUSD.
func ToMicroUSD(usd float64) int64 { return int64(math.Round(usd * microUSDPerUSD)) }

// IsZero reports whether u has no counts and no duration.
func (u Usage) IsZero() bool { return u == Usage{} }

// Add returns the sum of u and v. A count is nil only if it is nil in both.
func (u Usage) Add(v Usage) Usage {
	addOptional := func(a, b *int64) *int64 {
		if a == nil && b == nil {
			return nil
		}
		return new(addCounts(getCount(a), getCount(b)))
	}
	return Usage{
		addOptional(u.InputTokens, v.InputTokens), addOptional(u.OutputTokens, v.OutputTokens),
		addOptional(u.CostMicroUSD, v.CostMicroUSD), addCounts(u.DurationMS, v.DurationMS),
	}
}

// addCounts ignores a negative count and saturates on overflow, so that no event can lower a sum.
func addCounts(a, b int64) int64 {
	a, b = max(a, 0), max(b, 0)
	return a + min(b, math.MaxInt64-a)
}

func getCount(count *int64) int64 {
	if count == nil {
		return 0
	}
	return *count
}

// CountTokens returns the sum of the reported input and output tokens.
func (u Usage) CountTokens() int64 {
	return addCounts(getCount(u.InputTokens), getCount(u.OutputTokens))
}

// GetCostUSD returns the cost in US dollars, or 0 if none was reported.
func (u Usage) GetCostUSD() float64 { return float64(getCount(u.CostMicroUSD)) / microUSDPerUSD }

// GetDuration returns DurationMS as a time.Duration.
func (u Usage) GetDuration() time.Duration {
	return time.Duration(min(u.DurationMS, math.MaxInt64/int64(time.Millisecond))) * time.Millisecond
}

// UsageRecorded adds the usage of one launch of an agent to an issue.
type UsageRecorded struct {
	// Attempt is empty for a launch without a claim.
	Attempt UID `yaml:"attempt,omitempty"`
	// Harness is empty for a shell command.
	Harness string `yaml:"harness,omitempty"`
	Usage   `yaml:",inline"`
}

// Type implements Payload.
func (*UsageRecorded) Type() Type { return "issue.usage_recorded" }

// Summary implements Payload.
func (*UsageRecorded) Summary() string { return "record usage" }
