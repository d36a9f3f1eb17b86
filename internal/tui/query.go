package tui

import (
	"context"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/view"
)

// maxSuggestions is more than fit on a line.
const maxSuggestions = 20

// issueFilter is what the Issues tab shows: one of the scopes, narrowed by the query that was typed after /.
type issueFilter struct {
	scope int
	text  editor
}

type scope struct {
	name   string
	search forms.Search
}

func listScopes() []scope {
	return []scope{
		{"open", forms.Search{DefaultOrder: query.ByPriority}},
		{"ready", forms.Search{Scope: "is:ready", DefaultOrder: query.ByPriority}},
		{"mine", forms.Search{Scope: "owner:@me", DefaultOrder: query.ByPriority}},
		{"closed", forms.Search{Status: "closed"}},
		{"all", forms.Search{Status: "all"}},
	}
}

func (q *issueFilter) newSource(b *board.Board) source {
	scopes := listScopes()
	chosen, text := scopes[q.scope%len(scopes)], q.text.String()
	var names []string
	for _, s := range scopes {
		if names = append(names, faint.applyTo(s.name)); s.name == chosen.name {
			names[len(names)-1] = blue.applyTo(bold.applyTo(s.name))
		}
	}
	caption := strings.Join(names, "  ")
	if strings.TrimSpace(text) != "" {
		caption += "   " + yellow.applyTo("/"+sanitizeLine(text))
	}
	return func(ctx context.Context, limit int) (listing, error) {
		search := chosen.search
		search.Text, search.Limit = text, limit
		result, err := forms.FindIssues(ctx, b, search)
		l := listing{
			caption: caption, more: result.Truncated, total: result.Total, query: result.Query, completedText: text,
			empty: []string{"No issues match.", "", faint.applyTo("f changes the filter, and / the search.")},
		}
		if result.IsClosedOnly {
			l.caption += faint.applyTo("   only closed ones match")
		} else if result.Status == "open" && result.ClosedCount > 0 {
			l.caption += faint.applyTo("   also " + strconv.Itoa(result.ClosedCount) + " closed")
		}
		for _, hit := range result.Found {
			it := newRowItem(hit.Row, present.NewStateBadge(hit.Row))
			if hit.Excerpt != "" {
				it.note = indentNote(faint.applyTo(sanitizeLine(hit.Excerpt)))
			}
			l.items = append(l.items, it)
		}
		if failure.Validation.Is(err) || failure.NotFound.Is(err) && failure.Of(err).Code != "project_not_initialized" {
			l.empty, err = wrapText(forms.ExplainError(err), 60), nil
		}
		if err == nil {
			l.suggestions, err = view.CompleteQuery(ctx, b, text, maxSuggestions)
		}
		return l, err
	}
}

// listSuggestions returns the completions of the term at the end of the query, while the cursor is there.
func (m *model) listSuggestions() (suggestions []view.Suggestion) {
	l, text := m.tabs[issuesTab], m.query.text.String()
	if l.completedText != text || m.query.text.cursor < len(m.query.text.text) {
		return nil
	}
	for _, s := range l.suggestions {
		if s.Text != text {
			suggestions = append(suggestions, s)
		}
	}
	return suggestions
}

// canComplete reports whether tab takes the first suggestion, which it does only within a term.
func (m *model) canComplete() bool {
	text := m.query.text.String()
	return text != "" && !strings.HasSuffix(text, " ") && len(m.listSuggestions()) > 0
}

func (m *model) renderSuggestions() string {
	line := ""
	for i, s := range m.listSuggestions() {
		term := sanitizeLine(s.Term)
		if i == 0 && m.canComplete() {
			term = bold.applyTo(term)
		}
		if line += "   " + cyan.applyTo(term); s.Count > 0 {
			line += faint.applyTo(" " + strconv.Itoa(s.Count))
		}
	}
	return line
}
