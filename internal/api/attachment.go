package api

import (
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// Attachment is the JSON form of an attachment, without its content.
type Attachment struct {
	Name      string      `json:"name"`
	Size      int         `json:"size"`
	MediaType string      `json:"media_type"`
	Author    string      `json:"author"`
	CreatedAt events.Time `json:"created_at"`
}

// NewAttachment makes the JSON form of an attachment.
func NewAttachment(a issue.Attachment) Attachment {
	return Attachment{a.Name, a.Size, a.MediaType, a.By, a.At}
}
