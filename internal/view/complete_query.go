package view

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
)

// Suggestion is one completion of a query.
type Suggestion struct {
	// Text is the whole query with the suggestion applied, and Term only the part that was completed.
	Text, Term  string
	Description string
	// Count is the number of open issues with this value, or 0 if it was not counted.
	Count int
}

// CompleteQuery returns up to limit completions of the last term of text, which is the query up to the cursor.
func CompleteQuery(ctx context.Context, b *board.Board, text string, limit int) (suggestions []Suggestion, err error) {
	site := query.FindCompletionSite(text)
	if site.Key == nil {
		for _, key := range query.ListKeys() {
			if key.Source != query.MetadataValueSource {
				key.Name += ":"
			}
			suggestions = append(suggestions, Suggestion{Term: key.Name, Description: key.Description})
		}
	} else {
		for _, value := range site.Key.Values {
			suggestions = append(suggestions, Suggestion{Term: value})
		}
		var fromBoard []Suggestion
		fromBoard, err = board.Read(ctx, b, func(s *storage.Snapshot) ([]Suggestion, error) { return listBoardValues(s, site, limit) })
		suggestions = append(suggestions, fromBoard...)
	}
	suggestions = slices.DeleteFunc(suggestions, func(s Suggestion) bool {
		return !strings.HasPrefix(strings.ToLower(s.Term), strings.ToLower(site.Prefix))
	})
	suggestions = suggestions[:min(len(suggestions), limit)]
	for i := range suggestions {
		s := &suggestions[i]
		if site.Key != nil {
			s.Term = query.Quote(s.Term)
		}
		if site.Key != nil && site.Key.Source == query.MetadataKeySource {
			s.Term += ":"
		}
		s.Text = text[:site.Start] + s.Term
	}
	return suggestions, err
}

// maxSuggestedValue is the length in bytes above which a metadata value is not suggested.
const maxSuggestedValue = 80

func listBoardValues(s *storage.Snapshot, site query.CompletionSite, limit int) (values []Suggestion, err error) {
	switch site.Key.Source {
	case query.NoSource:
		return nil, nil
	case query.SavedSource:
		saved, err := s.ListSavedQueries()
		for _, q := range saved {
			if q.Text != "" {
				values = append(values, Suggestion{Term: q.Name, Description: q.Text})
			}
		}
		return values, err
	case query.RefSource:
		selection, err := s.SelectFilter(query.Filter{Status: issue.Open, Prefix: strings.ToLower(site.Prefix)})
		if err != nil {
			return nil, err
		}
		for is, err := range selection.Scan(query.ByUpdated) {
			if err != nil || len(values) == limit {
				return values, err
			}
			values = append(values, Suggestion{Term: is.ShortID, Description: is.Title})
		}
		return values, nil
	}
	prefixes := map[query.ValueSource]issue.Term{
		query.LabelSource: issue.LabelTerm(""), query.OwnerSource: issue.OwnerTerm(""), query.AuthorSource: issue.AuthorTerm(""),
		query.MetadataKeySource: issue.MetaTerm(""), query.MetadataValueSource: issue.MetaValueTerm(site.MetadataKey, ""),
	}
	ix, err := s.LoadIndex()
	if err != nil {
		return nil, err
	}
	counts, err := ix.CountTerms(prefixes[site.Key.Source], index.Query{Status: issue.Open})
	for value, count := range counts {
		if len(value) <= maxSuggestedValue {
			values = append(values, Suggestion{Term: value, Count: count})
		}
	}
	slices.SortFunc(values, func(a, b Suggestion) int { return cmp.Or(b.Count-a.Count, strings.Compare(a.Term, b.Term)) })
	return values, err
}
