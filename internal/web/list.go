package web

import (
	"cmp"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// How much a list shows.
const pageSize, maxPages, maxSuggestions = 50, 100, 12

// filters is the form above a list or the board.
type filters struct {
	// Text is in the query language.
	Text string
	// Problem is its validation error.
	Problem string
}

// readFilters reads the parameter q. The parameters that links use, such as label, become terms of it.
func readFilters(r *http.Request) filters {
	text := r.FormValue("q")
	for _, key := range []string{"label", "owner", "parent", "priority"} {
		if value := r.FormValue(key); value != "" {
			text = key + ":" + query.Quote(value) + " " + text
		}
	}
	return filters{Text: text}
}

// captureError stores a validation error for display beside the form, and returns any other.
func (f *filters) captureError(err error) error {
	if !failure.Validation.Is(err) && (!failure.NotFound.Is(err) || failure.Of(err).Code == noBoard) {
		return err
	}
	f.Problem = forms.ExplainError(err)
	return nil
}

type listPage struct {
	filters
	forms.SearchResult
	// StatusParameter and Sort are the values of the controls. Lane is set if the list has one lane of the board.
	StatusParameter, Sort string
	Lane                  *lane
	Orders                []string
	Named                 []view.NamedQuery
	Actions               []forms.BulkAction
	// Previous and Next are URLs, and Cut is true if results exist that no page reaches.
	Previous, Next string
	Cut            bool
}

// FormatStatusURL returns the URL of the same search in another status.
func (p listPage) FormatStatusURL(status string) string {
	return "?" + url.Values{"q": {p.Text}, "sort": {p.Sort}, "status": {status}}.Encode()
}

func (s *Server) loadList(r *http.Request) (screen, error) {
	p := listPage{filters: readFilters(r), StatusParameter: r.FormValue("status"), Sort: r.FormValue("sort"), Orders: query.OrderNames(), Actions: forms.ListBulkActions()}
	page, pageErr := parseNumber(r, "page", 1, 1, maxPages)
	var err error
	if stage := view.Stage(r.FormValue("lane")); stage != "" {
		err = s.listLane(r, &p, stage, page*pageSize)
	} else {
		p.SearchResult, err = forms.FindIssues(r.Context(), s.board, forms.Search{Text: p.Text, Status: p.StatusParameter, Sort: p.Sort, Limit: page * pageSize})
	}
	p.Found = p.Found[min((page-1)*pageSize, len(p.Found)):]
	if page > 1 {
		p.Previous = replaceParameter(r, "page", page-1)
	}
	if p.Truncated && page < maxPages {
		p.Next = replaceParameter(r, "page", page+1)
	}
	p.Cut = p.Next == "" && p.Total > (page-1)*pageSize+len(p.Found)
	named, namedErr := view.NamedQueries(r.Context(), s.board, true)
	p.Named = slices.DeleteFunc(named, func(q view.NamedQuery) bool { return q.Text == "" })
	err = p.captureError(cmp.Or(pageErr, err, namedErr))
	return screen{"list", "Issues", p}, err
}

func (s *Server) listLane(r *http.Request, p *listPage, stage view.Stage, limit int) error {
	lanes, err := view.Lanes(r.Context(), s.board, query.Filter{Query: p.Text, AnyStatus: true}, limit)
	for _, l := range lanes {
		if l.Stage != stage {
			continue
		}
		p.Lane, p.Total, p.Truncated = new(newLane(l)), l.Count, l.Count > limit && len(l.Rows) == limit
		for _, row := range l.Rows {
			p.Found = append(p.Found, view.SearchHit{Row: row})
		}
	}
	return err
}

func (s *Server) listSuggestions(w http.ResponseWriter, r *http.Request) {
	type suggestion struct {
		Term      string `json:"term"`
		Note      string `json:"note"`
		Completed string `json:"completed"`
	}
	found, _ := view.CompleteQuery(r.Context(), s.board, r.FormValue("q"), maxSuggestions) // The page reports an unreadable board.
	var suggestions []suggestion
	for _, one := range found {
		if one.Count > 0 {
			one.Description = formatThousands(one.Count) + " open"
		}
		if one.Text != r.FormValue("q") {
			suggestions = append(suggestions, suggestion{sanitize.Line(one.Term), sanitize.Line(sanitize.Cut(one.Description, 60)), one.Text})
		}
	}
	writeJSON(w, suggestions)
}

func (s *Server) saveQuery(f submission) (actionResult, error) {
	operation := &ops.SaveQuery{Name: strings.TrimSpace(f.values["name"]), Text: f.values["query"]}
	_, err := s.writer.Apply(f.ctx, operation)
	return actionResult{message: "Saved as query:" + operation.Name, location: s.getBasePath() + "/issues"}, err
}

func (s *Server) applyBulkEdit(f submission) (actionResult, error) {
	operation, err := forms.NewBulkOperation(f.values)
	if err != nil {
		return actionResult{}, err
	}
	bulk := &ops.Bulk{Refs: f.request.PostForm["ref"], Operation: operation}
	if text, ok := f.values["all"]; ok {
		bulk.Refs, bulk.Query = nil, &text
	} else if len(bulk.Refs) == 0 {
		return actionResult{}, failure.Validation.New("no issue is selected; tick at least one")
	}
	result, err := s.writer.Apply(f.ctx, bulk)
	return actionResult{forms.SummarizeBulk(result), s.getBasePath() + "/issues", string(result.Commit)}, err
}

func (s *Server) undoCommit(f submission) (actionResult, error) {
	undo := &ops.Undo{Commit: f.values["commit"]}
	if err := issue.CheckNonBlank("commit", undo.Commit, issue.MaxName); err != nil {
		return actionResult{}, err
	}
	_, err := s.writer.Apply(f.ctx, undo)
	return actionResult{message: "Undid: " + undo.Result.Subject, location: s.getBasePath() + "/issues"}, err
}
