package ops_test

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// describeFields returns the fields of every live issue that undo must restore.
func (f *fixture) describeFields(refs []string) map[string]string {
	described := map[string]string{}
	list, err := board.Read(f.t.Context(), f.Board, func(s *storage.Snapshot) (list []*issue.Issue, err error) {
		for _, ref := range refs {
			is, readErr := s.ResolveAny(ref)
			list, err = append(list, is), cmp.Or(err, readErr)
		}
		return list, err
	})
	f.assertNoError(err)
	for _, is := range list {
		if is.Deleted() {
			continue
		}
		closure := *cmp.Or(is.Close, &issue.Close{})
		described[is.ShortID] = fmt.Sprint(is.Title, "|", is.Body, "|", is.Status, closure.Reason, closure.Message, closure.Evidence, "|", *cmp.Or(is.Priority, new(-1)),
			"|", is.Owner, is.Claim().Expires, "|", is.Labels, is.Parent, is.BlockedBy, is.Related, is.Metadata, is.Work.Hold)
	}
	return described
}

func generateOperation(random *rand.Rand, refs []string) storage.Operation {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	target := ops.Target{Ref: pick(refs...), Comment: pick("", "", "a comment")}
	links := []ops.Links{{Parent: pick(refs...)}, {Blocks: []string{pick(refs...)}}, {BlockedBy: []string{pick(refs...)}}, {Related: []string{pick(refs...)}}}[random.IntN(4)]
	label, message := []string{pick("a", "b", "c")}, pick("Not needed any more.", "Out of scope for now.")
	operations := []ops.TargetOperation{
		&ops.Edit{Target: target, Title: new(pick("one", "two")), Body: new(pick("", "text")), Owner: new(pick("", "x", "y"))},
		&ops.Edit{Target: target, Priority: new(random.IntN(3)), AddLabels: label},
		&ops.Edit{Target: target, ClearPriority: true},
		&ops.Edit{Target: target, Add: links},
		&ops.Edit{Target: target, Remove: links},
		&ops.Label{Target: target, Add: label, Remove: []string{pick("a", "b")}},
		&ops.SetMetadata{Target: target, Values: map[string]events.Value{pick("k", "l"): events.Value(pick("", `"v"`, "1")), issue.AttentionKey: events.Text(pick("ok", "stuck"))}},
		&ops.Close{Target: target, Reason: events.WontFix, Message: message},
		&ops.Reopen{Target: target},
		&ops.Assign{Target: target, Owner: pick("x", "y")},
		&ops.Unassign{Target: target},
		&ops.Claim{Target: target, Force: true, TTL: time.Duration(random.IntN(2)) * time.Hour},
		&ops.Hold{Target: target, Reason: message},
		&ops.ClearHold{Target: target},
		&ops.Delete{Target: target},
		&ops.Restore{Target: target},
	}
	operation := operations[random.IntN(len(operations))]
	switch random.IntN(12) {
	case 0:
		return &ops.Create{Title: "new", ForceNew: true, Links: links}
	case 1:
		return &ops.RenameLabel{Old: label[0], New: pick("a", "d")}
	case 2, 3:
		return &ops.Bulk{Refs: []string{pick(refs...), pick(refs...), pick(refs...)}, Operation: operation}
	}
	return operation
}

// TestUndoRestoresFields applies random operations, undoes half of them at once, and finally undoes the rest in reverse order.
func TestUndoRestoresFields(t *testing.T) {
	undoCount := 0
	for seed := range uint64(3) {
		f, random := newFixture(t), rand.New(rand.NewPCG(seed, 0))
		var refs []string
		for i := range 4 {
			refs = append(refs, f.mustApplyAs("setup", &ops.Create{Title: fmt.Sprint("issue ", i)}).ShortID)
		}
		var history []map[string]string
		undoLast := func() {
			t.Helper()
			f.now = f.now.Add(300 * time.Millisecond)
			operation := &ops.Undo{}
			_, err := f.Apply(t.Context(), operation)
			f.assertNoError(err)
			if actual, expected := f.describeFields(refs), history[len(history)-1]; !maps.Equal(actual, expected) {
				t.Fatalf("seed %d, after undoing %q:\nactual   %q\nexpected %q", seed, operation.Result.Subject, actual, expected)
			}
			history = history[:len(history)-1]
			undoCount++
		}
		for range 80 {
			before := f.describeFields(refs)
			result, err := f.Apply(t.Context(), generateOperation(random, refs))
			if failure.Internal.Is(err) {
				t.Fatal(err)
			}
			if result.Changed && result.Outcomes[0].Issue != nil && !slices.Contains(refs, result.Outcomes[0].ShortID) {
				refs = append(refs, result.Outcomes[0].ShortID)
			}
			if !maps.Equal(before, f.describeFields(refs)) || result.Changed && hasComment(result) {
				if history = append(history, before); random.IntN(2) == 0 {
					undoLast()
				}
			} else if result.Changed {
				t.Fatalf("seed %d: a commit changed no field: %+v", seed, result.Outcomes)
			}
		}
		for len(history) > 0 {
			undoLast()
		}
	}
	if undoCount < 100 {
		t.Errorf("only %d changes were undone", undoCount)
	}
}

func hasComment(result board.Result) bool {
	return slices.ContainsFunc(result.Outcomes, func(o storage.Outcome) bool { return o.HasComment })
}

func TestUndoOfTaskClaimRefundsTheAttempt(t *testing.T) {
	f := newTaskFixture(t)
	f.startAttempt()
	_, err := f.WithActor("agent-a").Apply(t.Context(), &ops.Undo{})
	f.assertNoError(err)
	f.assertPhase(workflow.Ready)
}
