package output

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

func formatRevision(n int) string { return "rev-" + strconv.Itoa(n) }

// MetaWrite is the result of a command that writes metadata keys.
type MetaWrite struct {
	*Mutation
	keys []string
}

// NewMetaWrite makes the result of a command such as "meta set".
func NewMetaWrite(command string, o storage.Outcome, keys []string) *MetaWrite {
	return &MetaWrite{NewMutation(command, "", o), keys}
}

// Agent implements Result.
func (m *MetaWrite) Agent(t *Text) {
	revision, changed := KV("revision", formatRevision(m.item.Revision)), Bool("changed", m.Changed)
	t.OK(m.verb, Word(m.item.ShortID), KV("key", strings.Join(m.keys, ",")), revision, changed, Flag("dry_run", m.Dry))
	for _, key := range m.keys {
		t.Row(KV("ref", m.item.ShortID), KV("key", key), revision, changed)
	}
}

// Human implements Result.
func (m *MetaWrite) Human(t *Text) {
	var note Span
	if m.Dry {
		note = Faint.Of("dry run")
	} else if !m.Changed {
		note = Faint.Of("unchanged")
	}
	if !t.Quiet {
		t.Line(Plain.Of(m.verb), Cyan.Of(m.item.ShortID), Plain.Of(strings.Join(m.keys, ",")), Faint.Of(formatRevision(m.item.Revision)), note)
	}
}

// Meta is the result of meta get.
type Meta struct {
	Ref      string                  `json:"ref"`
	Revision int                     `json:"revision"`
	Key      string                  `json:"key,omitempty"`
	Value    events.Value            `json:"value,omitempty"`
	Metadata map[string]events.Value `json:"metadata,omitzero"`
}

// NewMeta makes the result for one key, or for all if key is empty.
func NewMeta(is *issue.Issue, key string) *Meta {
	if key == "" {
		return &Meta{Ref: is.ShortID, Revision: is.Revision, Metadata: api.NonNilMap(is.Metadata)}
	}
	return &Meta{Ref: is.ShortID, Revision: is.Revision, Key: key, Value: is.Metadata[key]}
}

// Agent implements Result.
func (m *Meta) Agent(t *Text) {
	values := m.Metadata
	if m.Key != "" {
		values = map[string]events.Value{m.Key: m.Value}
	}
	t.OK("meta get", Word(m.Ref), Int("count", len(values)), KV("revision", formatRevision(m.Revision)))
	for _, key := range slices.Sorted(maps.Keys(values)) {
		t.Row(KV("key", key), KV("value", string(values[key])))
	}
}

// Human implements Result.
func (m *Meta) Human(t *Text) {
	switch {
	case m.Key != "":
		t.Block("", m.Value.String()+"\n")
	case len(m.Metadata) == 0:
		t.Linef("no metadata")
	}
	for _, key := range slices.Sorted(maps.Keys(m.Metadata)) {
		t.Linef("%s = %s", key, string(m.Metadata[key]))
	}
}
