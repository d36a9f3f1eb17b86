package wait

import (
	"context"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
)

// waitForMatches is ForIssues for a request with a Query. If nothing matches, every issue has met the condition.
func waitForMatches(ctx context.Context, b *board.Board, req Request) (Result, error) {
	if len(req.Refs) > 0 || req.Under != "" {
		return Result{}, failure.Usage.New("give refs, under or a query, but only one of them; a query can hold under:REF")
	}
	expr, err := query.Parse(req.Query)
	if err != nil {
		return Result{}, err
	}
	req.Refs, err = board.Read(ctx, b, func(s *storage.Snapshot) (refs []string, _ error) {
		selection, err := s.Select(expr)
		if err != nil {
			return nil, err
		}
		for is, err := range selection.Scan(selection.GetOrder(query.ByOldest)) {
			if err != nil {
				return nil, err
			}
			refs = append(refs, is.ShortID)
		}
		return refs, nil
	})
	if err == nil && len(req.Refs) == 0 && req.Any {
		err = failure.NotFound.New("no issue matches the query, so none can meet the condition; check it with kata list --query")
	}
	if err != nil || len(req.Refs) == 0 {
		return Result{}, err
	}
	req.Query = ""
	return ForIssues(ctx, b, req)
}
