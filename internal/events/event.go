// Package events defines the event types, their fold order and their YAML
// encoding. It does no I/O.
package events

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

// FoldVersion is the version of the rules by which this kata writes and folds events.
// A kata of an earlier version still reads, writes and merges the board.
const FoldVersion = 2

// Type names a kind of event.
type Type string

// Event is one change to one issue. It is immutable once stored.
type Event struct {
	Header
	Payload Payload
}

// Header holds the fields common to all events.
type Header struct {
	Type  Type   `yaml:"type"`
	Actor string `yaml:"actor"`
	// At is the writer's wall time, for display. UID determines the order.
	At  Time `yaml:"at"`
	UID UID  `yaml:"uid"`
	// Seq is one more than the highest that the writer saw on the issue.
	Seq int `yaml:"seq"`
	// FoldVersion is that of the writer's rules. It is 0 for version 1, in which Replaces covers only Field.IsVersion1.
	FoldVersion int `yaml:"fold_version,omitempty"`
	// Replaces lists the heads, as the writer saw them, of each field that the event sets.
	Replaces []UID `yaml:"replaces,omitempty"`
	// Mentions are the addresses that the event's text notifies, and References the other issues that it names.
	Mentions   []string `yaml:"mentions,omitempty"`
	References []UID    `yaml:"references,omitempty"`
	// Issue is derived from the file's path, and is not stored in the file.
	Issue UID `yaml:"-"`
}

// Payload is the part of an event that depends on its type: a pointer to one of this package's structs.
type Payload interface {
	Type() Type
	// Summary describes the event for a commit subject. It may contain users' text.
	Summary() string
}

// Unknown is the payload of a type that a newer kata wrote. It is stored, and has no effect on the fold.
type Unknown struct {
	Name Type `yaml:"-"`
}

// Type implements Payload.
func (p *Unknown) Type() Type { return p.Name }

// Summary implements Payload.
func (p *Unknown) Summary() string { return string(p.Name) }

// ListPayloads returns an empty payload of every known type.
func ListPayloads() []Payload {
	return append([]Payload{
		&Created{}, &MetadataUpdated{}, &Commented{}, &CommentEdited{}, &MentionsCleared{}, &Attached{}, &Detached{},
		&Updated{},
		&PrioritySet{}, &PriorityCleared{}, &Labeled{}, &Unlabeled{}, &LinksChanged{},
		&Closed{}, &Reopened{}, &Deleted{}, &Restored{},
		&Assigned{}, &Unassigned{}, &Renewed{}, &Conflict{}, &Imported{},
		&GitHubSynced{}, &GitHubApproved{},
	}, ListWorkPayloads()...)
}

// getPayloadTypes maps each known type to its payload's struct.
var getPayloadTypes = sync.OnceValue(func() map[Type]reflect.Type {
	types := map[Type]reflect.Type{}
	for _, p := range ListPayloads() {
		types[p.Type()] = reflect.TypeOf(p).Elem()
	}
	return types
})

// NewPayload returns the empty payload of a type, which is Unknown for an unknown type.
func NewPayload(t Type) Payload {
	if payloadType, ok := getPayloadTypes()[t]; ok {
		return reflect.New(payloadType).Interface().(Payload)
	}
	return &Unknown{Name: t}
}

// ShortName is the type without its "issue." prefix.
func (t Type) ShortName() string { return strings.TrimPrefix(string(t), "issue.") }

// Sort puts events in fold order.
func Sort(list []Event) {
	slices.SortFunc(list, func(a, b Event) int {
		return cmp.Or(cmp.Compare(a.UID, b.UID), cmp.Compare(a.Seq, b.Seq))
	})
}

// Encode returns an event's file, after checking that it round-trips.
func Encode(e Event) ([]byte, error) {
	data, err := EncodeUnchecked(e)
	if err != nil {
		return nil, err
	}
	decoded, err := Decode(data)
	if err != nil {
		return nil, errUnreadable(err)
	}
	reencoded, _ := EncodeUnchecked(decoded)
	return data, checkRoundTrip(data, reencoded)
}

// EncodeUnchecked is Encode without the round-trip check, which dominates its cost. It is for bulk writes.
func EncodeUnchecked(e Event) ([]byte, error) { return emitYAML(e.listFields()) }

func (e Event) listFields() []field {
	fields := appendFields(reflect.ValueOf(e.Header), make([]field, 0, 16))
	return appendFields(reflect.ValueOf(e.Payload).Elem(), fields)
}

// maxSeq is far above any real issue's, and keeps one more than it from overflowing.
const maxSeq = 1 << 30

// Decode reads an event's file. An unknown type gives an Unknown payload.
func Decode(data []byte) (Event, error) {
	if e, ok := decodeCanonicalEvent(data); ok {
		return e, e.validateHeader()
	}
	root, err := ParseYAML(data)
	if err != nil {
		return Event{}, err
	}
	return decodeNode(root)
}

func decodeNode(root *yaml.Node) (Event, error) {
	var e Event
	if err := root.Decode(&e.Header); err != nil {
		return e, err
	}
	if err := e.validateHeader(); err != nil {
		return e, err
	}
	e.Payload = NewPayload(e.Type)
	return e, root.Decode(e.Payload)
}

func (h Header) validateHeader() error {
	switch {
	case h.Type == "":
		return errors.New("the event has no type")
	case !h.UID.Valid():
		return fmt.Errorf("the event's uid %q is not an upper-case ULID", h.UID)
	case h.Seq < 1 || h.Seq > maxSeq:
		return fmt.Errorf("the event's seq %d is out of range", h.Seq)
	}
	return nil
}
