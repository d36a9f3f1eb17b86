// Package issue holds one issue's state, the rules for changing it, and the
// fold that makes the state from events. It does no I/O.
package issue

import (
	"bytes"
	"maps"
	"reflect"
	"slices"

	"github.com/git-kata/kata/internal/events"
)

// Status says whether an issue is open.
type Status string

// The statuses.
const (
	Open   Status = "open"
	Closed Status = "closed"
)

// Issue is the fold of an issue's events, and the content of its issue.yaml.
type Issue struct {
	UID events.UID `yaml:"uid"`
	// ShortID depends on the other issues of the board, so whoever loads the issue sets it.
	ShortID     string                  `yaml:"-"`
	Title       string                  `yaml:"title"`
	Status      Status                  `yaml:"status"`
	Close       *Close                  `yaml:"close,omitempty"`
	Priority    *int                    `yaml:"priority,omitempty"`
	Owner       string                  `yaml:"owner,omitempty"`
	Labels      []string                `yaml:"labels,omitempty"`
	Parent      events.UID              `yaml:"parent,omitempty"`
	BlockedBy   []events.UID            `yaml:"blocked_by,omitempty"`
	Related     []events.UID            `yaml:"related,omitempty"`
	Metadata    map[string]events.Value `yaml:"metadata,omitempty"`
	Attachments []Attachment            `yaml:"attachments,omitempty"`
	References  []Reference             `yaml:"references,omitempty"`
	Mentions    []Mention               `yaml:"mentions,omitempty"`
	Conflicts   []events.Conflict       `yaml:"conflicts,omitempty"`
	Work        Work                    `yaml:"work,omitempty"`
	Usage       events.Usage            `yaml:"usage,omitempty"`
	Body        string                  `yaml:"body,omitempty"`
	Author      string                  `yaml:"author"`
	Aliases     []string                `yaml:"aliases,omitempty"`
	Key         events.Key              `yaml:"idempotency,omitempty"`
	CreatedAt   events.Time             `yaml:"created_at"`
	DeletedAt   events.Time             `yaml:"deleted_at,omitempty"`
	UpdatedAt   events.Time             `yaml:"updated_at"`
	// Revision changes with every value that a write can overwrite. It is BaseRevision plus Fold.Edits.
	Revision int `yaml:"-"`
	// BaseRevision is the revision as fold version 1 counts it.
	BaseRevision int       `yaml:"revision"`
	Comments     int       `yaml:"comments,omitempty"`
	Fold         FoldState `yaml:"fold"`
}

// Close is how a closed issue was closed.
type Close struct {
	Reason   events.Reason     `yaml:"reason"`
	Message  string            `yaml:"message,omitempty"`
	Evidence []events.Evidence `yaml:"evidence,omitempty"`
	Stamp    `yaml:",inline"`
}

// Stamp records the actor and time of a change.
type Stamp struct {
	By string      `yaml:"by"`
	At events.Time `yaml:"at"`
}

// FoldState summarizes the earlier events, so that a write never has to read them.
type FoldState struct {
	// Version is the highest fold version among the events. It is 0 in a snapshot that a kata of version 1 wrote.
	Version int `yaml:"version,omitempty"`
	// Edits counts the writes that BaseRevision omits, from the first event of version 2.
	Edits int `yaml:"edits,omitempty"`
	// IsOversized marks an issue that a merge made too large for a snapshot, and that is folded on every read.
	IsOversized bool `yaml:"-"`
	// Seq is the highest seq, and Last the highest event uid.
	Seq  int        `yaml:"seq"`
	Last events.UID `yaml:"last"`
	// Created is the create in effect, if another clone can have made one too. Every write replaces it.
	Created events.UID `yaml:"created,omitempty"`
	// These are the heads of the title, body, status and owner, and of every other field.
	Title  []events.UID                  `yaml:"title,omitempty"`
	Body   []events.UID                  `yaml:"body,omitempty"`
	Status []events.UID                  `yaml:"status,omitempty"`
	Claims []Claim                       `yaml:"claims,omitempty"`
	Heads  map[events.Field][]events.UID `yaml:"heads,omitempty"`
	Signal Signal                        `yaml:"attention,omitempty"`
	// Added stamps the labels and links that came after the create, by their terms.
	Added       map[Term]Stamp `yaml:"added,omitempty"`
	ShortLength int            `yaml:"short_id_length,omitempty"`
	// UsageAttempt is the attempt of the latest usage event.
	UsageAttempt events.UID `yaml:"usage_attempt,omitempty"`
}

// IsOpen reports whether the issue is neither closed nor deleted.
func (is *Issue) IsOpen() bool { return is.Status == Open && !is.Deleted() }

// Deleted reports whether the issue is hidden.
func (is *Issue) Deleted() bool { return is.DeletedAt != 0 }

// OwnShortID is the short id of the issue when no other has the same.
func (is *Issue) OwnShortID() string {
	if n := is.Fold.ShortLength; MinShortLength <= n && n <= events.UIDLength {
		return is.UID.Tail(n)
	}
	return is.UID.Short()
}

// MinShortLength is the length of the shortest id that an import keeps.
const MinShortLength = 4

// Text is the value of a metadata key if it is a string, and otherwise "".
func (is *Issue) Text(key string) string {
	s, _ := is.Metadata[key].Text()
	return s
}

// Added says who gave the issue a label or link, named by its term, and when.
func (is *Issue) Added(t Term) Stamp {
	if stamp, ok := is.Fold.Added[t]; ok {
		return stamp
	}
	return Stamp{By: is.Author, At: is.CreatedAt}
}

// Clone returns a copy that Apply can change without touching the original.
// Apply changes maps in place, but replaces slices and what pointers point to.
func (is *Issue) Clone() *Issue {
	c := *is
	c.Metadata = maps.Clone(is.Metadata)
	c.Fold.Added = maps.Clone(is.Fold.Added)
	c.Fold.Heads = maps.Clone(is.Fold.Heads)
	return &c
}

// MatchesSnapshot reports whether stored has this state, apart from the keys that its writer did not know.
func (is *Issue) MatchesSnapshot(stored *Issue) bool {
	expected := *is
	if stored.Fold.Version == 0 {
		expected.Fold.Version, expected.Fold.Heads = 0, nil
	}
	// Encoding is the definition, since it equates nil with empty, but it costs far more than this comparison.
	if expected.ShortID = stored.ShortID; reflect.DeepEqual(&expected, stored) {
		return true
	}
	first, _ := events.MarshalUnchecked(&expected)
	second, _ := events.MarshalUnchecked(stored)
	return bytes.Equal(first, second)
}

// insertSorted returns the sorted set with v in it.
func insertSorted[T ~string](set []T, v T) []T {
	i, found := slices.BinarySearch(set, v)
	if found {
		return set
	}
	return slices.Concat(set[:i], []T{v}, set[i:])
}

// removeMatching returns a copy of list without the items that match.
func removeMatching[T any](list []T, match func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(list), match)
}

// Has reports whether a sorted set holds v.
func Has[T ~string](set []T, v T) bool {
	_, found := slices.BinarySearch(set, v)
	return found
}

func makeSortedSet[T ~string](list []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(list)))
}
