package api

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/storage"
)

// Event is the JSON form of an event. uid and event_uid are the same.
type Event struct {
	EventID      string      `json:"event_id,omitempty"`
	EventUID     events.UID  `json:"event_uid"`
	UID          events.UID  `json:"uid"`
	Type         events.Type `json:"type"`
	ProjectName  string      `json:"project_name"`
	IssueUID     events.UID  `json:"issue_uid"`
	IssueShortID string      `json:"issue_short_id"`
	Actor        string      `json:"actor"`
	Payload      payload     `json:"payload"`
	CreatedAt    events.Time `json:"created_at"`

	// Source is the stored event, for text output.
	Source storage.Entry `json:"-"`
}

// NewEvent makes the JSON form of an event.
func NewEvent(e storage.Entry) Event {
	return Event{e.Cursor, e.UID, e.UID, e.Type, e.Project, e.Issue, e.ShortID(), e.Actor, newPayload(e), e.At, e}
}
