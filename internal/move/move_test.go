package move

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/exporter"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/importer"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
)

type testBoard struct {
	*board.Board
	repo *katatest.Repo
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openBoard(t *testing.T) testBoard {
	repo := katatest.NewRepo(t)
	b, err := board.Open(board.Options{Dir: repo.Dir, Env: repo.Env, Actor: "planner"})
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, b.Close()) })
	return testBoard{b, repo}
}

func (b testBoard) applyOperation(t *testing.T, operation storage.Operation) storage.Outcome {
	t.Helper()
	outcome, err := b.ApplyOne(t.Context(), operation)
	requireNoError(t, err)
	return outcome
}

// newFullBoard returns a board with a named query, and an issue that has every kind of content.
func newFullBoard(t *testing.T) (b testBoard, ref string) {
	b = openBoard(t)
	b.applyOperation(t, &ops.NameProject{Project: "shop"})
	ref = b.applyOperation(t, &ops.Create{Title: "Card widget", Metadata: map[string]events.Value{
		issue.ForeignBlockerKey("vault", "k3x9m2"): events.Text("01KJM6A10000000000AAK3X9M2"), issue.RecurrenceKey: events.Text("FREQ=WEEKLY"),
	}}).ShortID
	question := b.applyOperation(t, &ops.Comment{Ref: ref, Body: "Which cards, @agent-a?"}).Events[0].UID
	b.applyOperation(t, &ops.Comment{Ref: ref, Body: "Diners is not accepted, as the contract with the bank says.", ReplyTo: "c:" + question.Short(), ReplyKind: events.ReplyRefute})
	b.applyOperation(t, &ops.Attach{Target: ops.Target{Ref: ref}, Files: []ops.File{{Name: "screen.png", Content: []byte("\x89PNG\x00\xff")}}})
	b.applyOperation(t, &ops.RecordUsage{Ref: ref, Harness: "codex", Usage: events.Usage{InputTokens: new(int64(1200)), OutputTokens: new(int64(0)), DurationMS: 900}})
	b.applyOperation(t, &ops.SaveQuery{Name: "bugs", Text: "label:bug"})
	return b, ref
}

// listFiles returns the object id and path of each file under the directories.
func (b testBoard) listFiles(directories ...string) []string {
	return strings.Split(b.repo.Git(append([]string{"ls-tree", "-r", gitstore.BoardRef, "--"}, directories...)...), "\n")
}

func TestExportAndImportPreserveEveryFile(t *testing.T) {
	source, _ := newFullBoard(t)
	var export bytes.Buffer
	_, err := exporter.Export(t.Context(), source.Board, &export)
	requireNoError(t, err)
	destination := openBoard(t)
	_, err = importer.Import(t.Context(), destination.Board, importer.Request{From: &export})
	requireNoError(t, err)
	if expected, actual := source.listFiles("issues", "queries"), destination.listFiles("issues", "queries"); !slices.Equal(actual, expected) || len(expected) < 8 {
		t.Errorf("actual\n%s\nexpected\n%s", strings.Join(actual, "\n"), strings.Join(expected, "\n"))
	}
}

func TestMoveCopiesEveryFileOfTheIssueAndNoNamedQuery(t *testing.T) {
	source, ref := newFullBoard(t)
	expected := source.listFiles("issues")
	destination := openBoard(t)
	destination.applyOperation(t, &ops.NameProject{Project: "widgets"})
	_, err := Move(t.Context(), source.Board, destination.Board, Request{Ref: ref})
	requireNoError(t, err)
	actual := destination.listFiles("issues", "queries")
	for _, file := range expected {
		if !slices.Contains(actual, file) && !strings.HasSuffix(file, "/issue.yaml") {
			t.Errorf("the destination lacks %s", file)
		}
	}
	if slices.ContainsFunc(actual, func(file string) bool { return strings.Contains(file, "queries/") }) {
		t.Errorf("the destination has %q", actual)
	}
}

func TestWriteDuringMoveIsNotLost(t *testing.T) {
	source, ref := newFullBoard(t)
	destination := openBoard(t)
	destination.applyOperation(t, &ops.NameProject{Project: "widgets"})
	request := Request{Ref: ref}
	planned, err := board.Read(t.Context(), source.Board, func(s *storage.Snapshot) (*transfer, error) { return planTransfer(s, request, "widgets") })
	requireNoError(t, err)
	source.applyOperation(t, &ops.Comment{Ref: ref, Body: "Written after the copy was read."})
	if _, err := planned.commitTransfer(t.Context(), source.Board, destination.Board); !errors.Is(err, errSourceChanged) {
		t.Fatalf("the stale move gave %v", err)
	}
	_, err = Move(t.Context(), source.Board, destination.Board, request)
	requireNoError(t, err)
	moved, err := board.Read(t.Context(), destination.Board, func(s *storage.Snapshot) (*issue.Issue, error) { return s.Resolve(ref) })
	if requireNoError(t, err); moved.Comments != 3 {
		t.Errorf("the moved issue has %d comments, expected 3", moved.Comments)
	}
}
