package view

import (
	"context"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// readIssue resolves a ref, deleted or not if allowDeleted is set, and calls read with its issue.
func readIssue[T any](ctx context.Context, b *board.Board, ref string, allowDeleted bool, read func(*storage.Snapshot, *issue.Issue) (T, error)) (T, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (zero T, _ error) {
		is, err := resolveRef(s, ref, allowDeleted)
		if err != nil {
			return zero, err
		}
		return read(s, is)
	})
}

func resolveRef(s *storage.Snapshot, ref string, allowDeleted bool) (*issue.Issue, error) {
	if allowDeleted {
		return s.ResolveAny(ref)
	}
	return s.Resolve(ref)
}

// Get reads only an issue's state, deleted or not.
func Get(ctx context.Context, b *board.Board, ref string) (storage.Item, error) {
	return readIssue(ctx, b, ref, true, (*storage.Snapshot).GetItem)
}

// Reports lists an issue's questions, answers, handoffs and verdicts, oldest first.
func Reports(ctx context.Context, b *board.Board, ref string) ([]issue.Report, error) {
	return readIssue(ctx, b, ref, true, (*storage.Snapshot).ReadReports)
}

// Ownership describes who holds an issue.
type Ownership struct {
	storage.Item
	Actor storage.Actor
	// Mine means that the actor holds it, and Expired that the owner's lease has expired.
	Mine, Expired bool
}

// Holding returns the ownership of an issue, relative to the actor.
func Holding(ctx context.Context, b *board.Board, ref string) (Ownership, error) {
	return readIssue(ctx, b, ref, false, func(s *storage.Snapshot, is *issue.Issue) (Ownership, error) {
		item, err := s.GetItem(is)
		return Ownership{item, s.Actor, s.ActorHolds(is), is.Claim().Expired(s.At)}, err
	})
}

// Metadata reads an issue for its metadata. If key is not empty, the issue must have it.
func Metadata(ctx context.Context, b *board.Board, ref, key string) (*issue.Issue, error) {
	return readIssue(ctx, b, ref, false, func(_ *storage.Snapshot, is *issue.Issue) (*issue.Issue, error) {
		if key != "" && is.Metadata[key] == "" {
			return nil, failure.NotFound.New("%s has no metadata key %q; kata meta get %[1]s lists its keys", is.ShortID, key)
		}
		return is, nil
	})
}

// QuestionText returns the full text of the question whose excerpt is in the issue's state.
func QuestionText(ctx context.Context, b *board.Board, is *issue.Issue) (string, error) {
	question := is.Work.Question
	if question == nil {
		return "", nil
	}
	return board.Read(ctx, b, func(s *storage.Snapshot) (string, error) {
		payload, err := s.ReadPayload(is, question.ID)
		if asked, ok := payload.(*events.Asked); ok {
			return asked.Text, err
		}
		return question.Excerpt, err
	})
}

// BuildsOn lists, for each ref, the issues whose commits its branch may contain; see workflow.Phases.BuildsOn.
func BuildsOn(ctx context.Context, b *board.Board, refs ...string) ([][]storage.Item, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) ([][]storage.Item, error) {
		return storage.EvaluateRules(s, func(phases *workflow.Phases) ([][]storage.Item, error) {
			lists := make([][]storage.Item, len(refs))
			for i, ref := range refs {
				is, err := s.Resolve(ref)
				if err != nil {
					return nil, err
				}
				for _, base := range phases.BuildsOn(is) {
					lists[i] = append(lists[i], storage.Item{Issue: base, Project: s.Manifest.Project, Progress: storage.Progress{Standing: phases.Of(base)}})
				}
			}
			return lists, nil
		})
	})
}
