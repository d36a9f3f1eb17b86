package ops

import (
	"cmp"
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// SetMetadata sets keys in one event. An absent value removes its key.
type SetMetadata struct {
	Target
	Values map[string]events.Value
}

// Validate implements storage.Validator.
func (op *SetMetadata) Validate() error { return validateMetadata(op.Values) }

func validateMetadata(values map[string]events.Value) (err error) {
	for key, value := range values {
		err = cmp.Or(err, issue.CheckMetadata(key, value))
	}
	return err
}

// Apply implements storage.Operation.
func (op *SetMetadata) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.updateIssue(tx, func(is *issue.Issue) error { return setUserMetadata(tx, is, op.Values) })
}

// setUserMetadata is setMetadata for keys and values that a user typed.
func setUserMetadata(tx *storage.Transaction, is *issue.Issue, values map[string]events.Value) error {
	for key := range values {
		if err := checkLauncherKey(tx, is, key); err != nil {
			return err
		}
	}
	return cmp.Or(checkSpelling(is.Metadata, values), setMetadata(tx, is, values))
}

// checkSpelling allows a misspelled key that existing has, so that it can be changed or removed.
func checkSpelling(existing, values map[string]events.Value) (err error) {
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if existing[key] == "" || key == issue.AttentionKey {
			err = cmp.Or(err, issue.CheckSpelling(key, values[key]))
		}
	}
	return err
}

func setMetadata(tx *storage.Transaction, is *issue.Issue, values map[string]events.Value) error {
	p, err := is.SetMetadata(values)
	if p != nil {
		tx.Emit(is, p)
	}
	return err
}

// ParseValue parses a user's value for key: as a string, or as JSON other than null.
func ParseValue(key, text string, asJSON bool) (events.Value, error) {
	if err := issue.CheckText("value of "+key, text, issue.MaxValue); err != nil || !asJSON {
		return issue.NormalizeValue(key, events.Text(text)), err
	}
	value, err := events.ParseValue(text)
	switch {
	case err != nil:
		return "", failure.Validation.New("the value of %s is not one JSON value (%w); a string needs double quotes", key, err)
	case value == "":
		return "", failure.Validation.New("the value of %s is null; remove a key with kata meta unset", key)
	}
	return issue.NormalizeValue(key, value), nil
}
