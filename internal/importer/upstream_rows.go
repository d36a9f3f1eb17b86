package importer

import (
	"encoding/json/jsontext"

	"github.com/git-kata/kata/internal/events"
)

// A kenn-io/kata export is a dump of a daemon's whole database, tokens and
// federation keys included. The structs here are the allow-list: the value of a
// kind or key that they do not name cannot reach the board or the report.

// envelope is a line of the export.
type envelope struct {
	Kind string         `json:"kind"`
	Data jsontext.Value `json:"data"`
}

type upstreamProject struct {
	ID   scalar `json:"id"`
	Name string `json:"name"`
}

type upstreamIssue struct {
	ID           scalar                    `json:"id"`
	UID          string                    `json:"uid"`
	ProjectID    scalar                    `json:"project_id"`
	ShortID      string                    `json:"short_id"`
	Title        string                    `json:"title"`
	Body         string                    `json:"body"`
	Status       scalar                    `json:"status"`
	ClosedReason scalar                    `json:"closed_reason"`
	Owner        string                    `json:"owner"`
	Priority     scalar                    `json:"priority"`
	Author       string                    `json:"author"`
	CreatedAt    timestamp                 `json:"created_at"`
	UpdatedAt    timestamp                 `json:"updated_at"`
	ClosedAt     timestamp                 `json:"closed_at"`
	DeletedAt    timestamp                 `json:"deleted_at"`
	Metadata     map[string]jsontext.Value `json:"metadata"`
	ClaimExpires timestamp                 `json:"assignment_expires_on"`
	RecurrenceID scalar                    `json:"recurrence_id"`
	// Unknown is only counted.
	Unknown map[string]jsontext.Value `json:",embed"`
}

type upstreamRecurrence struct {
	ID        scalar    `json:"id"`
	Rule      string    `json:"rrule"`
	Start     string    `json:"dtstart"`
	Timezone  string    `json:"timezone"`
	DeletedAt timestamp `json:"deleted_at"`
}

// upstreamPart is a comment, a label, a link or an event: a row about an issue.
type upstreamPart struct {
	IssueID   scalar    `json:"issue_id"`
	Type      string    `json:"type"`
	CreatedAt timestamp `json:"created_at"`

	UID       string    `json:"uid"`
	Author    string    `json:"author"`
	Teammate  string    `json:"teammate"`
	Body      string    `json:"body"`
	ReplyTo   string    `json:"reply_to_uid"`
	ReplyKind string    `json:"reply_kind"`
	EditedAt  timestamp `json:"edited_at"`

	Label string `json:"label"`

	FromID  scalar `json:"from_issue_id"`
	FromUID string `json:"from_issue_uid"`
	ToID    scalar `json:"to_issue_id"`
	ToUID   string `json:"to_issue_uid"`

	Actor   string         `json:"actor"`
	Payload jsontext.Value `json:"payload"`
}

// upstreamClose is the payload of issue.closed, the only source of these fields.
type upstreamClose struct {
	Message  string `json:"message"`
	Evidence []struct {
		Type      events.EvidenceType `json:"type"`
		SHA       string              `json:"sha"`
		URL       string              `json:"url"`
		Command   string              `json:"command"`
		Account   string              `json:"account"`
		Rationale string              `json:"rationale"`
		IssueRef  string              `json:"issue_ref"`
		Paths     []string            `json:"paths"`
	} `json:"evidence"`
}

// upstreamRow is a decoded line; its kind says which field is set.
type upstreamRow struct {
	Location
	kind    string
	project upstreamProject
	issue   *upstreamIssue
	part    *upstreamPart
	closing upstreamClose
	series  upstreamRecurrence
}

func parseUpstream(o object) (upstreamRow, error) {
	env, err := decodeJSON[envelope](o, o.text)
	row := upstreamRow{Location: o.Location, kind: env.Kind}
	if err != nil {
		return row, err
	}
	switch env.Kind {
	case "project":
		row.project, err = decodeJSON[upstreamProject](o, env.Data)
	case "recurrence":
		row.series, err = decodeJSON[upstreamRecurrence](o, env.Data)
	case "issue":
		row.issue, err = decodeJSON[*upstreamIssue](o, env.Data)
	case "comment", "issue_label", "link", "event":
		row.part, err = decodeJSON[*upstreamPart](o, env.Data)
	}
	if err != nil || row.part == nil || env.Kind != "event" {
		return row, err
	}
	payload := row.part.Payload
	row.part.Payload = nil
	switch {
	case row.part.Type == "issue.closed" && payload.Kind() == '{':
		row.closing, err = decodeJSON[upstreamClose](o, payload)
	case row.part.Type != "issue.closed" && row.part.Type != "issue.soft_deleted":
		row.part = nil
	}
	return row, err
}
