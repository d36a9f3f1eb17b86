package ops

import (
	"cmp"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/storage"
)

// SaveQuery stores a named query on the board, or with Delete removes it.
type SaveQuery struct {
	Name, Text string
	Delete     bool

	result QuerySaved
}

// QuerySaved is the result of SaveQuery. Text is empty after a deletion.
type QuerySaved struct {
	Name, Text, PreviousText string
	Changed                  bool
}

// Validate implements storage.Validator.
func (op *SaveQuery) Validate() error {
	if _, err := query.ParseSavedName(op.Name); err != nil || op.Delete {
		return err
	}
	_, err := query.Parse(op.Text)
	return cmp.Or(issue.CheckNonBlank("query", op.Text, query.MaxLength), err)
}

// Apply implements storage.Operation.
func (op *SaveQuery) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	name, _ := query.ParseSavedName(op.Name)
	previous, err := tx.GetSavedQuery(name)
	if err != nil {
		return nil, err
	}
	op.result = QuerySaved{Name: name, PreviousText: previous.Text}
	if !op.Delete {
		op.result.Text, err = strings.TrimSpace(op.Text), op.checkMeaning(tx, name)
	} else if len(previous.Overruled) == 0 {
		_, err = tx.GetSavedQueryText(name)
	}
	if err != nil || op.result.Text == previous.Text && len(previous.Overruled) == 0 {
		return nil, err
	}
	if op.result.Changed, tx.Subject = true, "save the query "+name; op.Delete {
		tx.Subject = "delete the query " + name
	}
	return nil, putQueryVersion(tx, name, op.result.Text, previous)
}

// putQueryVersion adds a version that replaces every head of previous. An empty text deletes the query.
func putQueryVersion(tx *storage.Transaction, name, text string, previous storage.SavedQuery) error {
	version := boardtree.QueryVersion{Name: name, Text: text, By: tx.Actor.Name, At: tx.At, UID: events.NewUID(tx.At)}
	if previous.UID != "" {
		// As with events, a version sorts after those that its writer saw, whatever the clocks say.
		version.UID, version.Replaces = events.NewUID(max(tx.At, previous.UID.Time()+1)), []events.UID{previous.UID}
	}
	for _, overruled := range previous.Overruled {
		version.Replaces = append(version.Replaces, overruled.UID)
	}
	return tx.Edit.PutQueryVersion(version)
}

// checkMeaning refuses a query that would use itself, an unknown named query or an unknown ref.
func (op *SaveQuery) checkMeaning(tx *storage.Transaction, name string) error {
	env := tx.GetQueryEnvironment()
	env.GetSaved = func(other string) (string, error) {
		if other == name {
			return op.Text, nil
		}
		return tx.GetSavedQueryText(other)
	}
	expanded, _, err := query.Expand(query.Saved(name), env)
	if err == nil {
		_, err = tx.Select(expanded)
	}
	return err
}

// BuildResult implements ResultBuilder.
func (op *SaveQuery) BuildResult(storage.Outcome) QuerySaved { return op.result }
