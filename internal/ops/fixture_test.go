package ops_test

import (
	"testing"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/storage"
)

// fixture is a board with a clock that the test sets.
type fixture struct {
	*board.Board
	t    *testing.T
	repo *katatest.Repo
	now  time.Time
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, repo: katatest.NewRepo(t), now: time.Now()}
	var err error
	f.Board, err = board.Open(board.Options{Dir: f.repo.Dir, Env: f.repo.Env, Actor: "launcher", Now: func() time.Time { return f.now }})
	f.assertNoError(err)
	t.Cleanup(func() { f.assertNoError(f.Close()) })
	return f
}

func (f *fixture) assertNoError(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) mustApply(operation storage.Operation) storage.Outcome {
	f.t.Helper()
	return f.mustApplyAs("launcher", operation)
}

func (f *fixture) mustApplyAs(actor string, operation storage.Operation) storage.Outcome {
	f.t.Helper()
	outcome, err := f.WithActor(actor).ApplyOne(f.t.Context(), operation)
	f.assertNoError(err)
	return outcome
}

func (f *fixture) getItem(ref string) storage.Item {
	f.t.Helper()
	item, err := board.Read(f.t.Context(), f.Board, func(s *storage.Snapshot) (storage.Item, error) {
		is, err := s.ResolveAny(ref)
		if err != nil {
			return storage.Item{}, err
		}
		return s.GetItem(is)
	})
	f.assertNoError(err)
	return item
}
