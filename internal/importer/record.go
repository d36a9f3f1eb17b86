// Package importer parses the exports of kata and of other trackers, converts them
// to events, and merges those into a board.
package importer

import (
	"github.com/git-kata/kata/internal/events"
)

// Format names a kind of file that Read understands.
type Format string

// The formats, as the import's report names them.
const (
	Native     Format = "kata"
	Upstream   Format = "kenn-io/kata"
	Beads      Format = "beads"
	GitHub     Format = "github"
	Jira       Format = "jira"
	Linear     Format = "linear"
	Sheet      Format = "csv"
	TaskMaster Format = "taskmaster"
	Backlog    Format = "backlog"
)

func (f Format) isCSV() bool { return f == Jira || f == Linear || f == Sheet }

// usesImportTime reports whether an undated record gets the time of the import, instead of 1970.
func (f Format) usesImportTime() bool { return f.isCSV() || f == TaskMaster || f == Backlog }

// Record is the state of one issue in another tracker.
type Record struct {
	Location
	// ID is the id in the source. It remains usable as a ref.
	ID string
	// IsAnonymous means that the source has no ids. ID is then derived from the title, and is not a ref.
	IsAnonymous bool
	// InternalID is a second id that links within the file may use.
	InternalID string
	// UID is set by a source whose ids are ULIDs already.
	UID events.UID

	Title, Body   string
	Author, Owner string
	// ClaimExpires is when the claim of Owner ends, or zero.
	ClaimExpires events.Time
	Priority     *int
	Labels       []string
	Metadata     map[string]events.Value
	Links        []Link
	Comments     []Comment

	Created, Updated events.Time
	// Closed and Deleted are nil for an open, live issue.
	Closed  *Closure
	Deleted *Attribution

	// Omits lists the fields that may be missing or incomplete in the file. An import can add to them, and removes nothing.
	Omits Fields
}

// Fields is a set of a record's fields.
type Fields uint

// The fields that a source can omit.
const (
	FieldBody Fields = 1 << iota
	FieldOwner
	FieldLabels
	FieldStatus
	FieldReason
	FieldCloseMessage
	FieldPriority
	FieldRelated
	FieldParent
	FieldBlockers
	// FieldMetadata means that only a key with the absent value is known to be unset.
	FieldMetadata

	fieldLinks = FieldParent | FieldBlockers | FieldRelated
)

// Attribution is the actor and time of a change. Either may be zero.
type Attribution struct {
	Actor string
	At    events.Time
}

// Closure describes how an issue was closed.
type Closure struct {
	Attribution
	Reason   events.Reason
	Message  string
	Evidence []events.Evidence
}

// Comment is one comment of a record.
type Comment struct {
	Attribution
	// ID is set where the source's id is the same in every export.
	ID             string
	Teammate, Body string
	Edited         events.Time
	// ReplyTo is the ID of an earlier comment of the record.
	ReplyTo   string
	ReplyKind events.ReplyKind
}

// LinkType is the role of a link's target.
type LinkType string

// The link types.
const (
	Parent    LinkType = "parent"
	BlockedBy LinkType = "blocker"
	Related   LinkType = "related issue"
	// Blocks is the inverse of BlockedBy.
	Blocks LinkType = "dependent"
	// AllChildren is BlockedBy on each child of the target. AnyChild is the same, unless one of them is closed.
	AllChildren LinkType = "all-children gate"
	AnyChild    LinkType = "any-children gate"
)

// Link points from a record to the issue whose ID is To.
type Link struct {
	Type LinkType
	To   string
	At   events.Time
}
