package output

import (
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/view"
)

// Attachments is the result of attachment without a name.
type Attachments struct {
	Ref         string           `json:"ref"`
	Attachments []api.Attachment `json:"attachments"`
	list        []issue.Attachment
}

// NewAttachments lists an issue's attachments.
func NewAttachments(is *issue.Issue) *Attachments {
	return &Attachments{is.ShortID, api.MapSlice(is.Attachments, api.NewAttachment), is.Attachments}
}

// Agent implements Result.
func (a *Attachments) Agent(t *Text) {
	t.OK("attachment", Word(a.Ref), Int("count", len(a.list)))
	writeAgentAttachments(t, a.list)
}

// Human implements Result.
func (a *Attachments) Human(t *Text) {
	if writeHumanAttachments(t, "", a.list); len(a.list) == 0 {
		t.Notef("%s has no attachments", a.Ref)
	}
}

func writeAgentAttachments(t *Text, list []issue.Attachment) {
	for _, a := range list {
		t.Row(KV("name", a.Name), Int("size", a.Size), KV("media_type", a.MediaType), KV("author", a.By))
	}
}

func writeHumanAttachments(t *Text, indent string, list []issue.Attachment) {
	t.Table(indent, 2, api.MapSlice(list, func(a issue.Attachment) []Span {
		return []Span{Cyan.Of(a.Name), Plain.Of(a.Describe()), Faint.Of(a.By + ", " + present.FormatAge(a.At, t.now))}
	}))
}

// AttachmentContent is the result of reading one attachment. It has Path, Text or Content.
type AttachmentContent struct {
	Attachment api.Attachment `json:"attachment"`
	Path       string         `json:"path,omitempty"`
	Text       string         `json:"text,omitempty"`
	Content    []byte         `json:"content_base64,omitempty"`
	// NextOffset is set if Text is not the end of the content.
	NextOffset int `json:"next_offset,omitzero"`
}

// NewAttachmentContent makes the result for an attachment that was saved to path or, if that is "", is to be printed.
func NewAttachmentContent(a view.AttachmentContent, path string) *AttachmentContent {
	result := &AttachmentContent{Attachment: api.NewAttachment(a.Attachment), Path: path}
	switch {
	case path != "":
	case a.IsText():
		result.Text = string(a.Content)
	default:
		result.Content = a.Content
	}
	return result
}

// Agent implements Result.
func (a *AttachmentContent) Agent(t *Text) {
	t.OK("attachment", KV("name", a.Attachment.Name), Int("size", a.Attachment.Size), Opt("path", a.Path))
	if a.Path == "" {
		t.Fence(a.Text)
	}
}

// Human implements Result.
func (a *AttachmentContent) Human(t *Text) {
	if a.Path == "" {
		t.Block("", strings.TrimSuffix(a.Text, "\n"))
	} else if !t.Quiet {
		t.Linef("wrote %s to %s", a.Attachment.Name, a.Path)
	}
}
