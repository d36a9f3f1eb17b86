package events

import (
	"github.com/git-kata/kata/internal/failure"
)

// Commented adds a comment, identified by the event's uid.
type Commented struct {
	Teammate string `yaml:"teammate,omitempty"`
	Key      Key    `yaml:"idempotency,omitempty"`
	// ReplyTo is the comment that this one answers, and ReplyAuthor is the address of its author.
	ReplyTo     UID       `yaml:"reply_to,omitempty"`
	ReplyKind   ReplyKind `yaml:"reply_kind,omitempty"`
	ReplyAuthor string    `yaml:"reply_author,omitempty"`
	// ReplyIssue has ReplyTo, if that is on another issue.
	ReplyIssue UID `yaml:"reply_issue,omitempty"`
	// Untrusted marks a comment by a GitHub user without write access.
	Untrusted bool   `yaml:"untrusted,omitempty"`
	Body      string `yaml:"body"`
}

// ReplyKind is how a reply relates to the comment that it answers.
type ReplyKind string

// The kinds of reply.
const (
	ReplyPlain     ReplyKind = "reply"
	ReplyConfirm   ReplyKind = "confirm"
	ReplyRefute    ReplyKind = "refute"
	ReplySupersede ReplyKind = "supersede"
)

// ListReplyKinds returns every kind of reply.
func ListReplyKinds() []ReplyKind {
	return []ReplyKind{ReplyPlain, ReplyConfirm, ReplyRefute, ReplySupersede}
}

// ParseReplyKind returns the kind that text names.
func ParseReplyKind(text string) (ReplyKind, error) {
	return failure.Choose("kind of reply", text, ListReplyKinds()...)
}

// Describe returns the kind as a verb before the handle of the comment that is answered.
func (k ReplyKind) Describe() string {
	if k == ReplyConfirm || k == ReplyRefute || k == ReplySupersede {
		return string(k) + "s"
	}
	return "replies to"
}

// Type implements Payload.
func (*Commented) Type() Type { return "issue.commented" }

// Summary implements Payload.
func (p *Commented) Summary() string { return "comment: " + p.Body }

// CommentEdited replaces a comment's text.
type CommentEdited struct {
	Comment UID `yaml:"comment"`
	// DuplicateOf removes Comment from the issue, because it is a copy of that comment.
	DuplicateOf UID `yaml:"duplicate_of,omitempty"`
	// Untrusted sets Commented.Untrusted, for a comment that was imported, or whose author has since lost write access.
	Untrusted bool   `yaml:"untrusted,omitempty"`
	Body      string `yaml:"body"`
}

// Type implements Payload.
func (*CommentEdited) Type() Type { return "issue.comment_edited" }

// Summary implements Payload.
func (p *CommentEdited) Summary() string {
	if p.DuplicateOf != "" {
		return "remove comment c:" + p.Comment.Short() + ", a copy of c:" + p.DuplicateOf.Short()
	}
	return "edit comment c:" + p.Comment.Short() + ": " + p.Body
}

// MentionsCleared removes events from the inbox of the address To.
type MentionsCleared struct {
	To     string `yaml:"to"`
	Events []UID  `yaml:"events,omitempty"`
}

// Type implements Payload.
func (*MentionsCleared) Type() Type { return "issue.mentions_cleared" }

// Summary implements Payload.
func (p *MentionsCleared) Summary() string { return "clear the mentions of " + p.To }
