package view

import (
	"cmp"
	"context"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/words"
)

// DefaultHits is the default limit of a search.
const DefaultHits = 20

// maxWords bounds the work of one search.
const maxWords = 64

// SearchRequest asks for the issues that contain some words.
type SearchRequest struct {
	Query string
	query.Filter
	Deleted bool // include deleted issues
	Limit   int
	// Unranked returns the oldest first, which a Cursor can continue.
	Unranked bool
	Cursor   string
}

// SearchHit is an issue that a search found.
type SearchHit struct {
	Row
	index.Match
}

// SearchPage is part of what a search found.
type SearchPage struct {
	Found      []SearchHit
	Truncated  bool
	NextCursor string
}

// Search finds the issues that have every word of the query in their title, body or comments, best first.
// An issue that the query identifies, such as by an imported id, comes before all others.
func Search(ctx context.Context, b *board.Board, req SearchRequest) (SearchPage, error) {
	searchWords := words.Parse(req.Query)
	switch {
	case len(searchWords) == 0:
		return SearchPage{}, failure.Validation.New("the query %q has no word; search for letters or digits", strings.TrimSpace(req.Query))
	case len(searchWords) > maxWords:
		return SearchPage{}, failure.Validation.New("the query has %d words; keep at most %d", len(searchWords), maxWords)
	case req.Limit <= 0:
		return SearchPage{}, failure.Validation.New("the limit %d is not positive; use 1 or more", req.Limit)
	case req.Cursor != "" && !req.Unranked:
		return SearchPage{}, failure.Validation.New("ranked results have no cursor, because writes change their order; add --lexical")
	}
	return board.Read(ctx, b, func(s *storage.Snapshot) (SearchPage, error) { return searchSnapshot(s, searchWords, req) })
}

func searchSnapshot(s *storage.Snapshot, searchWords []words.Word, req SearchRequest) (page SearchPage, err error) {
	selection, err := s.SelectFilter(req.Filter)
	if err != nil {
		return page, err
	}
	order := selection.GetOrder(query.ByOldest)
	search := index.Search{Words: searchWords, Among: selection.IndexQuery(order), Unranked: req.Unranked || selection.HasOrder()}
	search.Among.Deleted = req.Deleted
	isAfterCursor, cursorErr := parseListCursor(req.Cursor, order)
	ix, indexErr := s.LoadSearchIndex()
	search.Identified, err = s.MatchIdentifier(req.Query)
	if err := cmp.Or(cursorErr, indexErr, err); err != nil {
		return page, err
	}
	s.WarnProblems(ix.Problems())
	for hit, err := range ix.Search(search) {
		if err != nil {
			return page, err
		}
		if ok, err := selection.MatchesCandidate(hit.Issue); err != nil {
			return page, err
		} else if !ok || !isAfterCursor(hit.Issue) {
			continue
		}
		if page.Truncated = len(page.Found) == req.Limit; page.Truncated {
			break
		}
		row, err := buildRow(s, hit.Issue)
		if err != nil {
			return page, err
		}
		page.Found = append(page.Found, SearchHit{row, hit.Match})
	}
	if page.Truncated && req.Unranked && isStableOrder(order) {
		page.NextCursor = formatListCursor(page.Found[len(page.Found)-1].Issue)
	}
	return page, nil
}
