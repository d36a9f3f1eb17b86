package board_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/view"
)

func TestEditsShowWhenMergeExceedsSnapshotLimit(t *testing.T) {
	ctx, remote := t.Context(), katatest.NewRemote(t)
	left, right := openSkewedClone(t, remote, 0, 0), openSkewedClone(t, remote, 0, 0)
	syncAll := func() {
		for _, b := range []*board.Board{left, right, left} {
			must(b.Replica().Sync(ctx, replication.SyncRequest{}))
		}
	}
	target := ops.Target{Ref: must(left.ApplyOne(ctx, &ops.Create{Title: "large"})).ShortID}
	syncAll()
	newUpdate := func(prefix string, value events.Value) *ops.SetMetadata {
		update := &ops.SetMetadata{Target: target, Values: map[string]events.Value{}}
		for i := range 18 {
			update.Values[fmt.Sprint(prefix, i)] = value
		}
		return update
	}
	large := events.Text(strings.Repeat("x", issue.MaxValue-2))
	must(left.Apply(ctx, newUpdate("left", large), &ops.Edit{Target: target, Title: new("renamed")}))
	must(right.Apply(ctx, newUpdate("right", large), &ops.Edit{Target: target, Priority: new(1)}))
	if _, err := left.Apply(ctx, newUpdate("more", large)); !failure.Validation.Is(err) {
		t.Errorf("a write past the limit gave %v", err)
	}
	syncAll()
	if is := must(view.Get(ctx, left, target.Ref)); is.Title != "renamed" || is.Priority == nil || len(is.Metadata) != 36 {
		t.Fatalf("actual %q, %v, with %d keys", is.Title, is.Priority, len(is.Metadata))
	}
	// The issue takes writes, and gets a snapshot again once it fits.
	must(left.Apply(ctx, &ops.Comment{Ref: target.Ref, Body: "too large"}))
	must(left.Apply(ctx, newUpdate("right", "")))
	if is := must(view.Get(ctx, left, target.Ref)); is.Fold.IsOversized || is.Comments != 1 || len(is.Metadata) != 18 {
		t.Errorf("actual %+v, with %d keys", is.Fold.IsOversized, len(is.Metadata))
	}
}
