package output

import (
	"fmt"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/storage"
)

// maxListedReplies is how many replies to one comment the text formats name.
const maxListedReplies = 10

// formatReplies lists the latest replies to a comment, each as its kind and handle.
func formatReplies(c api.Comment, separator, between string) string {
	latest := c.Replies[max(len(c.Replies)-maxListedReplies, 0):]
	return strings.Join(api.MapSlice(latest, func(r api.Reply) string { return string(r.Kind) + between + r.Handle }), separator)
}

func (s *Show) writeAgentConversation(t *Text) {
	if len(s.Comments) > 0 {
		t.Fields("Comments:")
	}
	for _, c := range s.Comments {
		t.Row(KV("uid", string(c.UID)), KV("author", c.Author), KV("created_at", c.CreatedAt.String()), Opt("teammate", c.Teammate),
			KV("handle", c.Handle), Opt("reply_to", c.ReplyHandle), Opt("reply_kind", string(c.ReplyKind)), Opt("replies", formatReplies(c, ",", "/")))
		t.Fence(s.truncateText(c.Body))
	}
	if attachments := s.detail.Attachments; len(attachments) > 0 {
		t.Fields("Attachments:")
		writeAgentAttachments(t, attachments)
	}
	if len(s.Backlinks) > 0 {
		t.Fields("Backlinks:")
	}
	for _, b := range s.Backlinks {
		t.Row(KV("issue", b.Issue.ShortID), KV("status", string(b.Issue.Status)), KV("author", b.Author), KV("title", s.truncateValue(b.Issue.Title)))
	}
}

func (s *Show) writeHumanConversation(t *Text) {
	if attachments := s.detail.Attachments; len(attachments) > 0 {
		t.Heading("Attachments")
		writeHumanAttachments(t, "  ", attachments)
	}
	if len(s.Comments) > 0 {
		t.Heading(fmt.Sprintf("Comments (%d)", len(s.Comments)+s.detail.CommentsLeft))
	}
	for _, c := range s.Comments {
		when, relation := present.FormatAge(c.CreatedAt, t.now), ""
		if c.EditedAt != 0 {
			when += ", edited"
		}
		if c.ReplyTo != "" {
			relation = c.ReplyKind.Describe() + " " + c.ReplyHandle
		}
		t.Line(Plain.Of(" "), Cyan.Of(storage.Actor{Name: c.Author, Teammate: c.Teammate}.Address()), Faint.Of(when), Faint.Of(c.Handle), Yellow.Of(relation))
		t.Block("    ", s.truncateText(c.Body))
		if len(c.Replies) > 0 {
			t.Line(Plain.Of("   "), Faint.Of("answered by: "+formatReplies(c, ", ", " ")))
		}
	}
	if len(s.Backlinks) > 0 {
		t.Heading("Mentioned in")
		t.Table("  ", 2, api.MapSlice(s.Backlinks, func(b api.Backlink) []Span {
			return []Span{Cyan.Of(b.Issue.ShortID), Plain.Of(string(b.Issue.Status)), Plain.Of(b.Issue.Title), Faint.Of(b.Author + ", " + present.FormatAge(b.CreatedAt, t.now))}
		}))
	}
}

// MentionsCleared is the result of inbox --clear.
type MentionsCleared struct {
	Recipient string `json:"recipient"`
	Cleared   int    `json:"cleared"`
}

// NewMentionsCleared makes the result of inbox --clear.
func NewMentionsCleared(cleared ops.MentionsCleared) *MentionsCleared {
	return &MentionsCleared{cleared.Address, cleared.Count}
}

// Agent implements Result.
func (m *MentionsCleared) Agent(t *Text) {
	t.OK("inbox", Int("cleared", m.Cleared), KV("for", m.Recipient))
}

// Human implements Result.
func (m *MentionsCleared) Human(t *Text) {
	if !t.Quiet {
		t.Linef("cleared %s from the inbox of %s", present.FormatCount(m.Cleared, "mention"), m.Recipient)
	}
}
