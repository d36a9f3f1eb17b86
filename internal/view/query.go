package view

import (
	"context"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
)

// Count returns the number of issues that match. It decodes only those that the index cannot decide.
func Count(ctx context.Context, b *board.Board, filter query.Filter) (int, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (int, error) { return countMatches(s, filter) })
}

func countMatches(s *storage.Snapshot, filter query.Filter) (int, error) {
	selection, err := s.SelectFilter(filter)
	if err != nil {
		return 0, err
	}
	return selection.Count()
}

// NamedQuery is a named query with the number of issues that it matches.
type NamedQuery struct {
	storage.SavedQuery
	Count int
	// Err is why the query cannot be evaluated, such as a ref that no longer resolves.
	Err error
}

// NamedQueries lists the board's named queries by name. withCounts evaluates each.
func NamedQueries(ctx context.Context, b *board.Board, withCounts bool) ([]NamedQuery, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (list []NamedQuery, _ error) {
		saved, err := s.ListSavedQueries()
		for _, q := range saved {
			named := NamedQuery{SavedQuery: q}
			if withCounts && q.Text != "" {
				named.Count, named.Err = countMatches(s, query.Filter{Query: "query:" + query.Quote(q.Name)})
			}
			list = append(list, named)
		}
		return list, err
	})
}
