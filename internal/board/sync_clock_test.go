package board_test

import (
	"testing"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// openSkewedClone opens a new clone of a remote, on a machine whose clock is off.
func openSkewedClone(t *testing.T, remote *katatest.Repo, skew time.Duration, zoneHours int) *board.Board {
	t.Helper()
	r := remote.Clone()
	now := func() time.Time { return time.Now().Add(skew).In(time.FixedZone("", zoneHours*3600)) }
	b := must(board.Open(board.Options{Dir: r.Dir, Env: r.Env, Now: now}))
	t.Cleanup(func() { _ = b.Close() })
	return b
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func TestReopenOverridesObservedCloseDespiteClockSkew(t *testing.T) {
	ctx, remote := t.Context(), katatest.NewRemote(t)
	ahead, behind := openSkewedClone(t, remote, 24*time.Hour, 14).WithSync(true), openSkewedClone(t, remote, -24*time.Hour, -8).WithSync(true)
	target := ops.Target{Ref: must(ahead.ApplyOne(ctx, &ops.Create{Title: "work"})).ShortID}
	must(ahead.ApplyOne(ctx, &ops.Close{Target: target, Reason: events.WontFix, Message: "Nobody needs it."}))
	cursor := must(view.Events(ctx, ahead, storage.FirstCursor, 10)).Next
	must(behind.ApplyOne(ctx, &ops.Reopen{Target: target}))
	if it := must(view.Get(ctx, ahead, target.Ref)); !it.IsOpen() || len(it.Conflicts) > 0 {
		t.Errorf("the issue is %s, with conflicts %v", it.Status, it.Conflicts)
	}
	if entries := must(view.Events(ctx, ahead, cursor, 10)).Entries; len(entries) != 1 || entries[0].Type != "issue.reopened" {
		t.Errorf("the cursor delivered %v", entries)
	}
}

func TestCreateWithExpiredKeyIsOpenAfterMerge(t *testing.T) {
	ctx, remote := t.Context(), katatest.NewRemote(t)
	earlier, later := openSkewedClone(t, remote, -30*24*time.Hour, 0), openSkewedClone(t, remote, 0, 0)
	req := ops.Create{Title: "nightly run failed", Key: "nightly"}
	target := ops.Target{Ref: must(earlier.ApplyOne(ctx, &req)).ShortID}
	must(earlier.ApplyOne(ctx, &ops.Close{Target: target, Reason: events.WontFix, Message: "It was a flake."}))
	must(later.ApplyOne(ctx, &req))
	for _, b := range []*board.Board{earlier, later, earlier} {
		must(b.Replica().Sync(ctx, replication.SyncRequest{}))
	}
	if it := must(view.Get(ctx, earlier, target.Ref)); !it.IsOpen() || len(it.Conflicts) > 0 {
		t.Errorf("the issue is %s, with conflicts %v", it.Status, it.Conflicts)
	}
}

func TestSyncStateCountsEventsOffline(t *testing.T) {
	ctx, remote := t.Context(), katatest.NewRemote(t)
	b := openSkewedClone(t, remote, 0, 0)
	assertState := func(expected replication.State) {
		t.Helper()
		actual := must(b.Replica().GetState())
		expected.Remote, expected.FetchedAt = "origin", actual.FetchedAt
		if actual != expected || (actual.FetchedAt != 0) != expected.Published {
			t.Errorf("actual %+v, expected %+v", actual, expected)
		}
	}
	ref := must(b.ApplyOne(ctx, &ops.Create{Title: "work"})).ShortID
	assertState(replication.State{Unpushed: 1})
	must(ops.Run(ctx, b, &ops.Comment{Ref: ref, Body: "more"}))
	assertState(replication.State{Unpushed: 2})
	must(b.Replica().Sync(ctx, replication.SyncRequest{}))
	assertState(replication.State{Published: true})
	must(openSkewedClone(t, remote, 0, 0).WithSync(true).ApplyOne(ctx, &ops.Create{Title: "elsewhere"}))
	remote.At(b.WorkTree()).Git("fetch")
	assertState(replication.State{Published: true, Waiting: 1})
	must(b.Replica().Sync(ctx, replication.SyncRequest{Pull: true}))
	must(ops.Run(ctx, b, &ops.Purge{Ref: ref}))
	assertState(replication.State{Published: true, UnpushedPurge: true})
	must(b.Replica().Sync(ctx, replication.SyncRequest{}))
	assertState(replication.State{Published: true})
}
