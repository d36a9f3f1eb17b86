package events

import (
	"math"
	"reflect"
	"testing"
)

func TestUsageAdd(t *testing.T) {
	count := func(n int64) *int64 { return &n }
	for name, c := range map[string]struct{ a, b, expected Usage }{
		"unreported cost stays absent": {Usage{InputTokens: count(1)}, Usage{InputTokens: count(2), DurationMS: 5}, Usage{InputTokens: count(3), DurationMS: 5}},
		"reported zero stays present":  {Usage{}, Usage{CostMicroUSD: count(0)}, Usage{CostMicroUSD: count(0)}},
		"negative count is ignored":    {Usage{CostMicroUSD: count(7)}, Usage{CostMicroUSD: count(-9), DurationMS: -1}, Usage{CostMicroUSD: count(7)}},
		"overflow saturates":           {Usage{OutputTokens: count(2)}, Usage{OutputTokens: count(math.MaxInt64)}, Usage{OutputTokens: count(math.MaxInt64)}},
	} {
		if actual := c.a.Add(c.b); !reflect.DeepEqual(actual, c.expected) || !reflect.DeepEqual(c.b.Add(c.a), actual) {
			t.Errorf("%s: actual %+v, expected %+v", name, actual, c.expected)
		}
	}
}
