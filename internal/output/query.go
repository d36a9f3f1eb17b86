package output

import (
	"cmp"
	"strconv"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/view"
)

// NamedQueries is the result of query list.
type NamedQueries struct {
	Queries []namedQuery `json:"queries"`
}

type namedQuery struct {
	Name string `json:"name"`
	queryVersion
	Count int    `json:"count"`
	Error string `json:"error,omitempty"`
	// Overruled lists the concurrent versions that lost a merge.
	Overruled []queryVersion `json:"overruled,omitempty"`
}

type queryVersion struct {
	// Query is empty in a deletion.
	Query     string      `json:"query"`
	UpdatedBy string      `json:"updated_by"`
	UpdatedAt events.Time `json:"updated_at"`
}

// NewNamedQueries makes the result of query list.
func NewNamedQueries(list []view.NamedQuery) *NamedQueries {
	convertVersion := func(v boardtree.QueryVersion) queryVersion { return queryVersion{v.Text, v.By, v.At} }
	return &NamedQueries{api.MapSlice(list, func(q view.NamedQuery) namedQuery {
		named := namedQuery{Name: q.Name, queryVersion: convertVersion(q.QueryVersion), Count: q.Count, Overruled: api.MapSlice(q.Overruled, convertVersion)}
		if q.Err != nil {
			named.Error = q.Err.Error()
		}
		return named
	})}
}

// Agent implements Result.
func (l *NamedQueries) Agent(t *Text) {
	t.OK("query list", Int("count", len(l.Queries)))
	for _, q := range l.Queries {
		t.Row(KV("name", q.Name), Int("count", q.Count), KV("query", q.Query))
	}
	l.writeNotes(t)
}

// Human implements Result.
func (l *NamedQueries) Human(t *Text) {
	t.Table("", 0, api.MapSlice(l.Queries, func(q namedQuery) []Span {
		return []Span{Plain.Of(q.Name), Faint.Of(strconv.Itoa(q.Count)), Plain.Of(cmp.Or(q.Query, "(deleted)"))}
	}))
	if len(l.Queries) == 0 {
		t.Notef("no query is named; name one with kata query save NAME QUERY")
	}
	l.writeNotes(t)
}

func (l *NamedQueries) writeNotes(t *Text) {
	for _, q := range l.Queries {
		if q.Error != "" {
			t.Notef("%s cannot be evaluated: %s", q.Name, q.Error)
		}
		for _, v := range q.Overruled {
			t.Notef("the version of %s from %s lost a merge: %s; save or delete the query to resolve this", q.Name, v.UpdatedBy, cmp.Or(v.Query, "(deleted)"))
		}
	}
}

// QuerySaved is the result of query save and query delete.
type QuerySaved struct {
	Name          string `json:"name"`
	Query         string `json:"query,omitempty"`
	PreviousQuery string `json:"previous_query,omitempty"`
	Changed       bool   `json:"changed"`
}

// NewQuerySaved makes the result of query save or query delete.
func NewQuerySaved(r ops.QuerySaved) *QuerySaved {
	return &QuerySaved{r.Name, r.Text, r.PreviousText, r.Changed}
}

// Agent implements Result.
func (r *QuerySaved) Agent(t *Text) {
	command := "query save"
	if r.Query == "" {
		command = "query delete"
	}
	t.OK(command, KV("name", r.Name), Bool("changed", r.Changed))
}

// Human implements Result.
func (r *QuerySaved) Human(t *Text) {
	switch {
	case t.Quiet:
	case r.Query == "":
		t.Linef("deleted %s", r.Name)
	default:
		t.Linef("saved %s; use it with kata list --query query:%[1]s", r.Name)
	}
	if r.Changed && r.PreviousQuery != "" {
		t.Notef("it was: %s", r.PreviousQuery)
	}
}
