package e2e_test

import (
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/ops"
)

func TestUsageIsSummedInShowTreeAndDigest(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	epic := r.Kata("create", "epic", "--quiet")
	priced, unpriced := r.Kata("create", "priced", "--parent", epic, "--quiet"), r.Kata("create", "unpriced", "--parent", epic, "--quiet")
	b, err := board.Open(board.Options{Dir: r.Dir, Env: r.Env})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	tokens := events.Usage{InputTokens: new(int64(1000)), OutputTokens: new(int64(70)), DurationMS: 1500}
	firstAttempt := &ops.RecordUsage{Ref: priced, Attempt: events.NewUID(1), Usage: tokens.Add(events.Usage{CostMicroUSD: new(events.ToMicroUSD(0.1))})}
	secondAttempt := &ops.RecordUsage{Ref: priced, Attempt: events.NewUID(2), Usage: tokens.Add(events.Usage{CostMicroUSD: new(events.ToMicroUSD(0.2))})}
	for _, op := range []*ops.RecordUsage{firstAttempt, firstAttempt, secondAttempt, {Ref: unpriced, Harness: "codex", Usage: tokens}} {
		if _, err := b.ApplyOne(t.Context(), op); err != nil {
			t.Fatal(err)
		}
	}
	const total = `"usage":{"input_tokens":3000,"output_tokens":210,"cost_usd":0.3,"duration_seconds":4.5}`
	for command, expected := range map[string]string{
		"show --json " + priced:    `"usage":{"input_tokens":2000,"output_tokens":140,"cost_usd":0.3,"duration_seconds":3}`,
		"show --json " + unpriced:  `"usage":{"input_tokens":1000,"output_tokens":70,"duration_seconds":1.5}`,
		"tree --json " + epic:      total,
		"digest --json --since 1h": total,
		"events --json":            `"payload":{"harness":"codex","input_tokens":1000,"output_tokens":70,"duration_seconds":1.5}`,
		"show " + priced:           "$0.30, 2000 tokens in, 140 out, 3s",
		"show --agent " + unpriced: `Usage: "1000 tokens in, 70 out, 2s"`,
		"tree " + epic:             "$0.30, 3000 tokens in, 210 out, 5s",
		"digest --since 1h":        "$0.30, 3000 tokens in, 210 out, 5s",
	} {
		assertContainsAll(t, r.Kata(strings.Fields(command)...), expected)
	}
	if actual := r.Kata("create", "new", "--json"); strings.Contains(actual, `"usage"`) {
		t.Errorf("an issue without usage has the key: %s", actual)
	}
	r.Kata("doctor")
}
