package board_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/doctor"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/view"
)

// TestClonesConvergeWhateverTheyDo runs random commands and syncs on clones with
// skewed clocks. For a longer search, pass -rapid.checks and -rapid.seed.
func TestClonesConvergeWhateverTheyDo(t *testing.T) {
	for name, value := range map[string]string{"rapid.checks": "10", "rapid.shrinktime": "1ms", "rapid.seed": "1", "rapid.nofailfile": "true"} {
		if f := flag.Lookup(name); f.Value.String() == f.DefValue {
			t.Cleanup(func() { _ = f.Value.Set(f.DefValue) })
			if err := f.Value.Set(value); err != nil {
				t.Fatal(err)
			}
		}
	}
	env := katatest.Env(t)
	isFirstRun := true
	rapid.Check(t, func(rt *rapid.T) {
		w := newWorld(t, rt, env)
		if isFirstRun {
			isFirstRun = false
			w.applyEveryOperation(w.clones[0])
			w.applyEveryOperation(w.clones[1])
		}
		for range rapid.IntRange(40, 70).Draw(rt, "steps") {
			w.step()
		}
		w.converge()
		w.checkEvents()
		w.checkIssues()
	})
}

// world is some clones, their remote, and the writes that were acknowledged.
type world struct {
	*rapid.T
	ctx    context.Context
	clones []*clone
	clock  time.Time
	// refs are the issues that the commands work on: few, so that they collide.
	refs  []events.UID
	acked map[events.UID]write
}

// write is an acknowledged event, with those of its issue that its clone had seen.
type write struct {
	events.Event
	saw []events.UID
	// values are those that the event changed in its clone.
	values map[events.Field]string
}

type clone struct {
	*board.Board
	repo  *katatest.Repo
	store *gitstore.Store
	// cursor follows the clone's stream, and delivered counts what that gave.
	cursor    string
	delivered map[events.UID]int
}

func newWorld(t *testing.T, rt *rapid.T, env []string) *world {
	w := &world{T: rt, ctx: t.Context(), clock: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), acked: map[events.UID]write{}}
	remote := katatest.NewRemote(t)
	for i := range rapid.IntRange(3, 5).Draw(rt, "clones") {
		skew := rapid.SampledFrom([]time.Duration{0, time.Millisecond, -time.Minute, 26 * time.Hour, -26 * time.Hour, 600_000 * time.Hour}).Draw(rt, "skew")
		c := &clone{repo: remote.Clone(), delivered: map[events.UID]int{}}
		var err error
		c.Board, err = board.Open(board.Options{Dir: c.repo.Dir, Env: env, Actor: fmt.Sprintf("agent-%d", i), Now: func() time.Time { return w.clock.Add(skew) }})
		w.ok(err)
		c.store, err = gitstore.Open(c.repo.Dir, env)
		w.ok(err)
		rt.Cleanup(func() { _, _, _ = c.Close(), c.store.Close(), os.RemoveAll(c.repo.Dir) })
		w.clones = append(w.clones, c)
		// Every clone starts a board of its own, with the same keyed issues.
		w.refs = w.createIssues(c)
	}
	return w
}

func (w *world) ok(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func pick[T any](w *world, what string, from ...T) T { return rapid.SampledFrom(from).Draw(w.T, what) }

// step has one clone sync, read its stream, or write.
func (w *world) step() {
	w.clock = w.clock.Add(pick(w, "pause", 0, time.Millisecond, time.Second, time.Hour))
	// Drawn numbers lean to the small, so a remainder spreads the choices.
	n := rapid.IntRange(0, 1<<20).Draw(w.T, "step")
	c := w.clones[n%len(w.clones)]
	switch n / 5 % 16 {
	case 1, 2:
		w.sync(c, replication.SyncRequest{})
	case 3:
		w.sync(c, replication.SyncRequest{Remote: pick(w, "peer", w.clones...).repo.Dir, Pull: pick(w, "only pull", true, false)})
	case 4, 5:
		w.follow(c, pick(w, "limit", 1, 3))
	default:
		uid := w.refs[n/80%len(w.refs)]
		operations := w.listOperations(c, uid, n/1000)
		w.applyOperation(c, operations[(n/1000+len(w.acked))%len(operations)])
	}
}

func (w *world) sync(c *clone, req replication.SyncRequest) {
	_, err := c.Replica().Sync(w.ctx, req)
	w.ok(err)
}

// follow reads on in a clone's stream, and reports whether there was anything.
func (w *world) follow(c *clone, limit int) bool {
	feed, err := view.Events(w.ctx, c.Board, c.cursor, limit)
	w.ok(err)
	for _, e := range feed.Entries {
		c.delivered[e.UID]++
	}
	c.cursor = feed.Next
	return len(feed.Entries) > 0
}

func (w *world) tip(c *clone) gitstore.ID {
	tip, err := c.store.Ref(gitstore.BoardRef)
	w.ok(err)
	return tip
}

func (w *world) tree(c *clone) *boardtree.Tree {
	tree, err := boardtree.AtCommit(c.store, w.tip(c))
	w.ok(err)
	return tree
}

func (w *world) eventsIn(c *clone, uid events.UID) []events.Event {
	list, _, err := w.tree(c).Events(uid)
	w.ok(err)
	return list
}

// converge syncs every clone twice, and checks that they agree and that a further sync makes no commit.
func (w *world) converge() {
	w.checkMergeIsSymmetric(w.clones[0], w.clones[1])
	for _, c := range slices.Concat(w.clones, w.clones) {
		w.sync(c, replication.SyncRequest{})
	}
	settled := w.tip(w.clones[0])
	for _, c := range w.clones {
		if w.sync(c, replication.SyncRequest{}); w.tip(c) != settled {
			w.Fatalf("%s is at %s, and the others settled at %s", c.Actor().Name, w.tip(c), settled)
		}
	}
}

func (w *world) checkMergeIsSymmetric(a, b *clone) {
	a.repo.Git("fetch", "--quiet", b.repo.Dir, gitstore.BoardRef)
	batch, ours, theirs := a.store.NewBatch(), w.tree(a).ID(), w.tree(b).ID()
	merge := func(x, y gitstore.ID) gitstore.ID {
		merged, err := boardtree.Merge(batch, x, y)
		w.ok(err)
		return merged.ID()
	}
	if both := merge(ours, theirs); both != merge(theirs, ours) || both != merge(both, ours) {
		w.Fatal("the merge depends on its order, or changes when it is repeated")
	}
}

// checkEvents checks that nothing acknowledged is lost, and that each cursor gave every event once.
func (w *world) checkEvents() {
	files, err := w.tree(w.clones[0]).Added("")
	w.ok(err)
	once := map[events.UID]int{}
	for _, f := range files {
		once[f.UID] = 1
	}
	for uid, e := range w.acked {
		if once[uid] == 0 {
			w.Fatalf("the acknowledged %s is lost", e.Type)
		}
	}
	for _, c := range w.clones {
		for w.follow(c, 7) {
			continue
		}
		if !maps.Equal(c.delivered, once) {
			w.Fatalf("the cursor of %s delivered %v, and the board has %v", c.Actor().Name, c.delivered, once)
		}
	}
}

func (w *world) checkIssues() {
	c := w.clones[0]
	diagnosis, err := doctor.Run(w.ctx, c.Board, false)
	w.ok(err)
	for _, f := range diagnosis.Findings {
		if f.Check == doctor.CheckSnapshots || f.Check == doctor.CheckEvents || f.Check == doctor.CheckCache {
			w.Fatal(f.Message)
		}
	}
	for _, uid := range w.refs {
		is, err := w.tree(c).Issue(uid)
		w.ok(err)
		list := w.eventsIn(c, uid)
		w.checkValues(is)
		w.checkOwner(is, list)
	}
}

// unseen picks the acknowledged events of a kind that no later one of that kind saw.
func (w *world) unseen(list []events.Event, counts func(events.Payload) bool) []events.Event {
	list = slices.DeleteFunc(slices.Clone(list), func(e events.Event) bool { return !counts(e.Payload) })
	return slices.DeleteFunc(slices.Clone(list), func(e events.Event) bool {
		return slices.ContainsFunc(list, func(later events.Event) bool {
			return slices.Contains(w.acked[later.UID].saw, e.UID) || slices.Contains(later.Replaces, e.UID)
		})
	})
}

func conflictOn(list []events.Event, field events.Field, loser events.UID) bool {
	return slices.ContainsFunc(list, func(e events.Event) bool {
		c, ok := e.Payload.(*events.Conflict)
		return ok && c.Field == field && c.Loser == loser
	})
}

// checkOwner checks that the latest accepted claim wins, else the earliest, and that every other is recorded as lost.
func (w *world) checkOwner(is *issue.Issue, list []events.Event) {
	var expected string
	claims := w.unseen(list, func(p events.Payload) bool { return p.Type() == "issue.assigned" || p.Type() == "issue.unassigned" })
	for _, e := range claims {
		if p, ok := e.Payload.(*events.Assigned); ok && !conflictOn(list, events.FieldOwner, e.UID) && (expected == "" || p.Accepted) {
			expected = p.Owner
		}
	}
	if is.Owner != expected {
		w.Fatalf("the owner is %q, expected %q", is.Owner, expected)
	}
	for _, e := range claims {
		p, ok := e.Payload.(*events.Assigned)
		if ok && p.Owner != is.Owner && !conflictOn(list, events.FieldOwner, e.UID) {
			w.Fatalf("the claim of %s was overruled in silence", p.Owner)
		}
		// An accepted claim loses only to another, and that has seen it.
		if ok && p.Accepted && p.Owner != is.Owner {
			w.Fatalf("the accepted claim of %s lost to %q", p.Owner, is.Owner)
		}
	}
}
