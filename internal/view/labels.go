package view

import (
	"context"
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Labels counts the issues, open or closed, that have each label.
func Labels(ctx context.Context, b *board.Board) (map[string]int, error) {
	return countTerms(ctx, b, issue.LabelTerm(""))
}

// MetadataKeys lists the keys that any issue has.
func MetadataKeys(ctx context.Context, b *board.Board) ([]string, error) {
	counts, err := countTerms(ctx, b, issue.MetaTerm(""))
	return slices.Sorted(maps.Keys(counts)), err
}

func countTerms(ctx context.Context, b *board.Board, prefix issue.Term) (map[string]int, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (map[string]int, error) {
		ix, err := s.LoadIndex()
		if err != nil {
			return nil, err
		}
		return ix.CountTerms(prefix, index.Query{})
	})
}
