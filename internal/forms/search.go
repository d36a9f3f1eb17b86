package forms

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/view"
)

// Search is the input of a list of issues.
type Search struct {
	// Text is in the query language, and Scope is further terms that a control adds.
	Text, Scope string
	// Status is open, closed or all. If it is empty, Text decides.
	Status string
	// Sort is the name of an order. If it is empty, Text decides, then the best match of its words, then DefaultOrder.
	Sort         string
	DefaultOrder query.Order
	Limit        int
}

// SearchResult is the first page of a search, with its counts.
type SearchResult struct {
	view.SearchPage
	OpenCount, ClosedCount int
	// Status is open, closed or all, and Total counts the matches that have it.
	Status string
	Total  int
	// IsClosedOnly means that closed issues are shown because no open one matches.
	IsClosedOnly bool
	// Query selects all the matches, for a bulk edit.
	Query string
}

// FindIssues runs a search. An issue whose id is the whole text comes first, whatever the other conditions.
func FindIssues(ctx context.Context, b *board.Board, s Search) (result SearchResult, err error) {
	text := strings.TrimSpace(TrimUnfinishedTerm(s.Text))
	expr, err := query.Parse(TrimUnfinishedTerm(s.Text))
	if err != nil {
		return result, err
	}
	terms := s.Scope
	if text != "" {
		terms += " (" + text + ")"
	}
	if result, err = countMatches(ctx, b, terms, s.Status); err != nil {
		return result, err
	}
	if result.Total == 0 && result.ClosedCount > 0 && text != "" {
		result.Status, result.Total, result.IsClosedOnly = "closed", result.ClosedCount, true
		result.Query = terms + " is:closed"
	}
	filter := query.Filter{Query: result.Query}
	if s.Sort != "" {
		filter.Query += " sort:" + query.Quote(s.Sort)
	}
	if result.SearchPage, err = listMatches(ctx, b, filter, listWords(expr), s); err != nil || strings.ContainsAny(text, " :") || text == "" {
		return result, err
	}
	if named, err := view.Show(ctx, b, view.ShowRequest{Ref: text}); err == nil {
		others := slices.DeleteFunc(result.Found, func(hit view.SearchHit) bool { return hit.UID == named.UID })
		result.Found = slices.Insert(others, 0, view.SearchHit{Row: named.Row})
		result.Total = max(result.Total, len(result.Found))
	}
	return result, nil
}

// TrimUnfinishedTerm removes a last key that has no value yet, so that a query that is being typed is no error.
func TrimUnfinishedTerm(text string) string {
	if strings.HasSuffix(text, ":") {
		return text[:strings.LastIndexByte(text, ' ')+1]
	}
	return strings.TrimSuffix(text, ",")
}

func countMatches(ctx context.Context, b *board.Board, terms, status string) (result SearchResult, err error) {
	if strings.TrimSpace(terms) == "" {
		status = cmp.Or(status, "open")
	}
	if result.Query = terms; status != "" {
		if _, err := query.ParseStatus(status); err != nil {
			return result, err
		}
		result.Query += " is:" + status
	}
	count := func(filter query.Filter) int {
		n, countErr := view.Count(ctx, b, filter)
		err = cmp.Or(err, countErr)
		return n
	}
	result.OpenCount = count(query.Filter{Query: terms, Status: issue.Open, AnyStatus: true})
	result.ClosedCount = count(query.Filter{Query: terms, Status: issue.Closed, AnyStatus: true})
	switch result.Total = count(query.Filter{Query: result.Query}); {
	case status != "":
		result.Status = status
	case result.Total == result.OpenCount:
		result.Status = "open"
	case result.OpenCount == 0:
		result.Status = "closed"
	default:
		result.Status = "all"
	}
	return result, err
}

// listWords returns the words that every match must contain.
func listWords(expr query.Expr) (words []string) {
	for _, conjunct := range query.Conjuncts(expr) {
		if text, ok := conjunct.(query.Text); ok {
			words = append(words, text.Words)
		}
	}
	return words
}

func listMatches(ctx context.Context, b *board.Board, filter query.Filter, words []string, s Search) (view.SearchPage, error) {
	if words != nil {
		return view.Search(ctx, b, view.SearchRequest{Query: strings.Join(words, " "), Filter: filter, Limit: s.Limit})
	}
	page, err := view.List(ctx, b, view.ListRequest{Filter: filter, Order: s.DefaultOrder, Limit: s.Limit})
	found := view.SearchPage{Truncated: page.Truncated}
	for _, row := range page.Rows {
		found.Found = append(found.Found, view.SearchHit{Row: row})
	}
	return found, err
}
