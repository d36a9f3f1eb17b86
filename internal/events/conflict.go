package events

import (
	"cmp"
	"strings"
)

// Field identifies one value of an issue that an event can overwrite: a name,
// or for a member of a collection, a kind and a key joined by a colon.
type Field string

// The fields that an issue has one of.
const (
	FieldTitle    Field = "title"
	FieldBody     Field = "body"
	FieldStatus   Field = "status"
	FieldOwner    Field = "owner"
	FieldPriority Field = "priority"
	FieldParent   Field = "parent"
	FieldDeleted  Field = "deleted"
	FieldHold     Field = "hold"
	FieldPlan     Field = "plan"
	FieldTask     Field = "task"
)

// The kinds of field that take a key.
const (
	FieldLabel      Field = "label"
	FieldMetadata   Field = "meta"
	FieldBlockedBy  Field = "blocked_by"
	FieldRelated    Field = "related"
	FieldAttachment Field = "attachment"
	FieldComment    Field = "comment"
)

// WithKey returns the field of this kind that has key.
func (f Field) WithKey(key string) Field { return f + ":" + Field(key) }

// Split returns the field's kind and its key, which is "" if it takes none.
func (f Field) Split() (kind Field, key string) {
	name, key, _ := strings.Cut(string(f), ":")
	return Field(name), key
}

// Describe names the field in a sentence, after "the". The result may contain users' text.
func (f Field) Describe() string {
	switch kind, key := f.Split(); kind {
	case FieldDeleted:
		return "deletion state"
	case FieldMetadata:
		return "value of " + key
	case FieldBlockedBy:
		return "blocker " + UID(key).Short()
	case FieldRelated:
		return "link to " + UID(key).Short()
	case FieldComment:
		return "text of c:" + UID(key).Short()
	default:
		return strings.TrimSpace(string(kind) + " " + key)
	}
}

// IsVersion1 reports whether fold version 1 tracks the field's heads and conflicts.
func (f Field) IsVersion1() bool {
	return f == FieldTitle || f == FieldBody || f == FieldStatus || f == FieldOwner
}

// Conflict records a value that lost a merge.
type Conflict struct {
	Field Field `yaml:"field"`
	// Loser is the event that was overruled, and By is its actor.
	Loser UID    `yaml:"loser"`
	By    string `yaml:"by"`
	// Value is "" if the loser cleared the field.
	Value string `yaml:"value"`
	// HiddenBy is set if Loser did not write Field. It is the concurrent delete or close, a head of Field, that hides Loser.
	HiddenBy UID `yaml:"hidden_by,omitempty"`
}

// DescribeLoser names what lost the merge in a sentence, after "the". The result may contain users' text.
func (p Conflict) DescribeLoser() string {
	switch {
	case p.HiddenBy == "":
		return p.Field.Describe()
	case p.Field == FieldDeleted:
		return "write to the deleted issue"
	}
	return "alarm on the closed issue"
}

// GetHead returns the head of Field whose replacement resolves the conflict.
func (p Conflict) GetHead() UID { return cmp.Or(p.HiddenBy, p.Loser) }

// Type implements Payload.
func (*Conflict) Type() Type { return "issue.conflict" }

// Summary implements Payload.
func (p *Conflict) Summary() string { return "overrule the " + p.DescribeLoser() + " from " + p.By }

// NewConflict returns the event that records loser's value for field as overruled.
// It is derived from loser alone, so every clone writes the same file.
func NewConflict(loser Header, field Field, value string) Event {
	p := &Conflict{Field: field, Loser: loser.UID, By: loser.Actor, Value: value}
	e := Event{Payload: p, Header: Header{
		Type:  p.Type(),
		Actor: "kata",
		At:    loser.At,
		UID:   DeriveUIDAt(loser.UID.Time()+1, "conflict", string(loser.UID), string(field)),
		Seq:   loser.Seq + 1,
		Issue: loser.Issue,
	}}
	if !field.IsVersion1() {
		e.FoldVersion = FoldVersion
	}
	return e
}

// NewHiddenConflict returns the event that records loser as hidden by winner, a concurrent write of field.
// It is derived from the two alone, and sorts after both.
func NewHiddenConflict(loser, winner Header, field Field, value string) Event {
	e := NewConflict(loser, field, value)
	e.Payload.(*Conflict).HiddenBy = winner.UID
	e.UID = DeriveUIDAt(max(loser.UID.Time(), winner.UID.Time())+1, "hidden", string(loser.UID), string(winner.UID))
	e.Seq, e.FoldVersion = max(loser.Seq, winner.Seq)+1, FoldVersion
	return e
}
