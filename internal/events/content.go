package events

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Created holds everything that a create sets.
type Created struct {
	Title     string           `yaml:"title"`
	Priority  *int             `yaml:"priority,omitempty"`
	Owner     string           `yaml:"owner,omitempty"`
	Labels    []string         `yaml:"labels,omitempty"`
	Parent    UID              `yaml:"parent,omitempty"`
	BlockedBy []UID            `yaml:"blocked_by,omitempty"`
	Related   []UID            `yaml:"related,omitempty"`
	Metadata  map[string]Value `yaml:"metadata,omitempty"`
	Key       Key              `yaml:"idempotency,omitempty"`
	// Aliases are the ids that an imported issue had at its source.
	Aliases []string `yaml:"aliases,omitempty"`
	// ShortLength is the length of an imported short id. Zero means the usual length.
	ShortLength int `yaml:"short_id_length,omitempty"`
	// Task is set when a plan creates the issue.
	Task *TaskSpec `yaml:"task,omitempty"`
	Body string    `yaml:"body,omitempty"`
}

// Key is an idempotency key, with the fingerprint of the request that it came with.
type Key struct {
	Key         string `yaml:"key,omitempty"`
	Fingerprint string `yaml:"fingerprint,omitempty"`
}

// Type implements Payload.
func (*Created) Type() Type { return "issue.created" }

// Summary implements Payload.
func (p *Created) Summary() string { return "create " + p.Title }

// Updated sets the title, the body, or both.
type Updated struct {
	Title *string `yaml:"title,omitempty"`
	Body  *string `yaml:"body,omitempty"`
}

// Type implements Payload.
func (*Updated) Type() Type { return "issue.updated" }

// Summary implements Payload.
func (p *Updated) Summary() string {
	switch {
	case p.Title == nil:
		return "edit the body"
	case p.Body == nil:
		return "retitle to " + *p.Title
	default:
		return "edit the title and body"
	}
}

// MetadataUpdated sets and removes metadata keys.
type MetadataUpdated struct {
	Diff map[string]Change `yaml:"diff"`
	// Revision is the revision after this event, as its writer saw it.
	Revision int `yaml:"revision,omitempty"`
	// Implied marks a write that is a side effect of another event, not requested by the actor.
	Implied bool `yaml:"implied,omitempty"`
}

// Change is a key's value before and after. An absent To removes the key.
type Change struct {
	From Value `yaml:"from,omitempty"`
	To   Value `yaml:"to,omitempty"`
}

// Type implements Payload.
func (*MetadataUpdated) Type() Type { return "issue.metadata_updated" }

// Summary implements Payload.
func (p *MetadataUpdated) Summary() string {
	var parts []string
	for _, key := range slices.Sorted(maps.Keys(p.Diff)) {
		if to := p.Diff[key].To; to == "" {
			parts = append(parts, "unset "+key)
		} else {
			parts = append(parts, "set "+key+" to "+to.String())
		}
	}
	return strings.Join(parts, ", ")
}

// PrioritySet sets the priority, from 0 (highest) to 4.
type PrioritySet struct {
	Priority int  `yaml:"priority"`
	Old      *int `yaml:"old_priority,omitempty"`
}

// Type implements Payload.
func (*PrioritySet) Type() Type { return "issue.priority_set" }

// Summary implements Payload.
func (p *PrioritySet) Summary() string { return "set priority " + strconv.Itoa(p.Priority) }

// PriorityCleared removes the priority.
type PriorityCleared struct {
	Old *int `yaml:"old_priority,omitempty"`
}

// Type implements Payload.
func (*PriorityCleared) Type() Type { return "issue.priority_cleared" }

// Summary implements Payload.
func (*PriorityCleared) Summary() string { return "clear the priority" }

// Labeled adds a label.
type Labeled struct {
	Label string `yaml:"label"`
}

// Type implements Payload.
func (*Labeled) Type() Type { return "issue.labeled" }

// Summary implements Payload.
func (p *Labeled) Summary() string { return "add label " + p.Label }

// Unlabeled removes a label.
type Unlabeled struct {
	Label string `yaml:"label"`
}

// Type implements Payload.
func (*Unlabeled) Type() Type { return "issue.unlabeled" }

// Summary implements Payload.
func (p *Unlabeled) Summary() string { return "remove label " + p.Label }

// GetIdempotencyKey is the idempotency key that a payload was written with, if any.
func GetIdempotencyKey(p Payload) Key {
	switch p := p.(type) {
	case *Created:
		return p.Key
	case *Commented:
		return p.Key
	case *Closed:
		return p.Key
	default:
		return Key{}
	}
}
