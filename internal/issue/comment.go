package issue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// Comment is a comment with its edits applied.
type Comment struct {
	UID, Issue events.UID
	Author     string
	Teammate   string
	Body       string
	At         events.Time
	EditedAt   events.Time
	// Untrusted comments stay out of briefs.
	Untrusted bool
	// ReplyTo is the comment that this one answers, and ReplyIssue its issue if that is another.
	ReplyTo, ReplyIssue events.UID
	ReplyKind           events.ReplyKind
	// These depend on other issues, so a read model sets them. ReplyHandle is the handle of ReplyTo.
	Handle, ReplyHandle string
	Replies             []Reply
}

// Reply summarizes a comment that answers another.
type Reply struct {
	UID            events.UID
	Handle, Author string
	Kind           events.ReplyKind
}

// NewComment returns the comment that an event adds.
func NewComment(h events.Header, p *events.Commented) Comment {
	return Comment{
		UID: h.UID, Issue: h.Issue, Author: h.Actor, Teammate: p.Teammate, Body: p.Body, At: h.At, Untrusted: p.Untrusted,
		ReplyTo: p.ReplyTo, ReplyIssue: p.ReplyIssue, ReplyKind: p.ReplyKind,
	}
}

// FormatHandle returns the handle of a comment on its own issue.
func FormatHandle(comment events.UID) string { return "c:" + comment.Short() }

// GetAddress returns the inbox address of the comment's author.
func (c Comment) GetAddress() string { return strings.TrimSuffix(c.Author+"/"+c.Teammate, "/") }

// FoldComments returns the comments among list, which must be in fold order, with the edits in list applied.
func FoldComments(list []events.Event) []Comment {
	comments := make([]Comment, 0, len(list))
	edits, log := &Issue{}, &eventLog{list: list}
	originals, untrusted := map[events.UID]events.UID{}, map[events.UID]bool{}
	for _, e := range list {
		switch p := e.Payload.(type) {
		case *events.Commented:
			comments = append(comments, NewComment(e.Header, p))
		case *events.CommentEdited:
			edits.updateHeads(e, ListWrites(p), log)
			originals[p.Comment], untrusted[p.Comment] = cmp.Or(originals[p.Comment], p.DuplicateOf), untrusted[p.Comment] || p.Untrusted
		}
	}
	for i := 0; i < len(comments) && edits.Fold.Heads != nil; i++ {
		comments[i].ReplyTo = cmp.Or(originals[comments[i].ReplyTo], comments[i].ReplyTo)
		comments[i].Untrusted = comments[i].Untrusted || untrusted[comments[i].UID]
		winner := edits.electHead(events.FieldComment.WithKey(string(comments[i].UID)), log)
		if p, ok := winner.Payload.(*events.CommentEdited); ok {
			comments[i].Body, comments[i].EditedAt = p.Body, winner.At
		}
	}
	return slices.DeleteFunc(comments, func(c Comment) bool { return originals[c.UID] != "" })
}
