package ops_test

import (
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
)

func TestIdempotencyKeyExpiresSevenDaysAfterClose(t *testing.T) {
	f := newFixture(t)
	createAfter := func(days int) storage.Outcome {
		f.now = f.now.AddDate(0, 0, days)
		return f.mustApply(&ops.Create{Title: "nightly", Key: "k"})
	}
	first := createAfter(0)
	if retry := createAfter(100); retry.Changed() || retry.UID != first.UID {
		t.Fatal("the key expired while its issue was open")
	}
	f.mustApply(&ops.Close{Target: ops.Target{Ref: first.ShortID}, Reason: events.WontFix, Message: "Not tonight."})
	if retry := createAfter(6); retry.Changed() || retry.IsOpen() {
		t.Fatal("the key expired within seven days of the close")
	}
	second := createAfter(2)
	if !second.IsOpen() || second.UID == first.UID || createAfter(0).UID != second.UID {
		t.Fatalf("after seven days the key returned %+v", second.Issue)
	}
}
