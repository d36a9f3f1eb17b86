package storage

import (
	"cmp"
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/query"
)

// SavedQuery is the current state of a named query. Its Text is empty if it is deleted or was never saved.
type SavedQuery struct {
	boardtree.QueryVersion
	// Overruled holds the concurrent versions that lost a merge, until the query is saved again.
	Overruled []boardtree.QueryVersion
}

// GetSavedQuery reads a named query. Of the versions that none replaces, the latest wins.
func (s *Snapshot) GetSavedQuery(name string) (saved SavedQuery, err error) {
	versions, problems, err := s.Tree.ReadQueryVersions(name)
	s.WarnProblems(problems)
	replaced := map[events.UID]bool{}
	for _, version := range slices.Backward(versions) {
		if saved.UID == "" {
			saved.QueryVersion = version
		} else if !replaced[version.UID] {
			saved.Overruled = append(saved.Overruled, version)
		}
		for _, uid := range version.Replaces {
			replaced[uid] = true
		}
	}
	return saved, err
}

// ListSavedQueries returns the named queries by name. A deleted one is included only if its deletion overruled a version.
func (s *Snapshot) ListSavedQueries() (list []SavedQuery, err error) {
	names, err := s.Tree.ListQueryNames()
	for _, name := range names {
		saved, err := s.GetSavedQuery(name)
		if err != nil {
			return nil, err
		}
		saved.Overruled = slices.DeleteFunc(saved.Overruled, func(v boardtree.QueryVersion) bool { return v.Text == saved.Text })
		if saved.Text != "" || len(saved.Overruled) > 0 {
			list = append(list, saved)
		}
	}
	return list, err
}

// GetSavedQueryText returns the text of a named query, which must exist.
func (s *Snapshot) GetSavedQueryText(name string) (string, error) {
	saved, err := s.GetSavedQuery(name)
	if saved.Text != "" || err != nil {
		return saved.Text, err
	}
	list, err := s.ListSavedQueries()
	var names []string
	for _, other := range list {
		if other.Text != "" {
			names = append(names, other.Name)
		}
	}
	return "", cmp.Or[error](err, failure.NotFound.New("no named query %q%s; list them with kata query list, or fetch with kata sync", name, failure.Suggest(name, names)).
		WithCode("query_not_found"))
}

// GetQueryEnvironment returns what query.Expand needs of the snapshot.
func (s *Snapshot) GetQueryEnvironment() query.Environment {
	return query.Environment{Actor: s.Actor.Name, Now: s.At.UTC().In(s.Clock().Location()), GetSaved: s.GetSavedQueryText}
}
