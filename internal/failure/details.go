package failure

import "encoding/json"

// Details are the facts behind an error, and the "data" of its JSON form.
type Details struct {
	Candidate
	Candidates    []Candidate `json:"candidates,omitempty"`
	ExpectedOwner string      `json:"expected_owner,omitempty"`
	CurrentOwner  *Owner      `json:"current_owner,omitempty"`
	Revision      int         `json:"revision,omitempty"`
	// Position is the 1-based column of an error in a query.
	Position int `json:"position,omitempty"`
}

// Candidate names an issue that an error is about.
type Candidate struct {
	UID         string `json:"uid,omitempty"`
	ShortID     string `json:"short_id,omitempty"`
	QualifiedID string `json:"qualified_id,omitempty"`
	Title       string `json:"title,omitempty"`
}

// Owner is an actor's name, or empty for nobody.
type Owner string

// MarshalJSON writes nobody as null.
func (o Owner) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(o))
}
