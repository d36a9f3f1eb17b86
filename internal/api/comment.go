package api

import (
	"cmp"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/view"
)

// Comment is the JSON form of a comment.
type Comment struct {
	UID         events.UID       `json:"uid"`
	Handle      string           `json:"handle"`
	Author      string           `json:"author"`
	Teammate    string           `json:"teammate,omitempty"`
	Body        string           `json:"body"`
	CreatedAt   events.Time      `json:"created_at"`
	EditedAt    events.Time      `json:"edited_at,omitempty"`
	ReplyTo     events.UID       `json:"reply_to_uid,omitempty"`
	ReplyHandle string           `json:"reply_to_handle,omitempty"`
	ReplyKind   events.ReplyKind `json:"reply_kind,omitempty"`
	Replies     []Reply          `json:"replies,omitempty"`
}

// Reply is the JSON form of a comment that answers another.
type Reply struct {
	UID    events.UID       `json:"uid"`
	Handle string           `json:"handle"`
	Author string           `json:"author"`
	Kind   events.ReplyKind `json:"reply_kind"`
}

// NewComment makes the JSON form of a comment.
func NewComment(c issue.Comment) Comment {
	return Comment{
		c.UID, cmp.Or(c.Handle, issue.FormatHandle(c.UID)), c.Author, c.Teammate, c.Body, c.At, c.EditedAt,
		c.ReplyTo, c.ReplyHandle, c.ReplyKind, MapSlice(c.Replies, func(r issue.Reply) Reply { return Reply(r) }),
	}
}

// Backlink is the JSON form of a text of another issue that names this one.
type Backlink struct {
	Issue Peer `json:"issue"`
	// Event is the comment or report that has the text, and is absent for the title and body.
	Event     events.UID  `json:"event_uid,omitempty"`
	Author    string      `json:"author"`
	CreatedAt events.Time `json:"created_at"`
}

// NewBacklink makes the JSON form of a backlink.
func NewBacklink(project string, b view.Backlink) Backlink {
	peer := NewPeer(project, view.Peer{UID: b.Source.UID, ShortID: b.Source.ShortID, Status: b.Source.Status})
	peer.Title = b.Source.Title
	return Backlink{peer, b.Event, b.By, b.At}
}
