package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// minFindingLength is the minimum number of characters in a reply that confirms or refutes.
const minFindingLength = 40

// Comment adds a comment, to a closed issue too. With a Key, a retry adds no second one.
type Comment struct {
	Ref, Body, Key string
	// ReplyTo is the handle of the comment that this one answers, and ReplyKind defaults to a plain reply.
	ReplyTo   string
	ReplyKind events.ReplyKind
	// Force allows a second reply of one kind to one comment from the actor.
	Force bool

	added issue.Comment
}

// Commented is the result of Comment and EditComment.
type Commented struct {
	storage.Outcome
	Comment issue.Comment
}

// Validate implements storage.Validator. It normalizes ReplyKind.
func (op *Comment) Validate() (err error) {
	switch {
	case op.ReplyTo == "" && op.ReplyKind != "":
		return failure.Validation.New("a reply of kind %q needs the comment that it answers; give its handle, such as c:7d2k9q", op.ReplyKind)
	case op.ReplyTo == "":
		return nil
	}
	if op.ReplyKind, err = events.ParseReplyKind(string(cmp.Or(op.ReplyKind, events.ReplyPlain))); err != nil {
		return err
	}
	if (op.ReplyKind == events.ReplyConfirm || op.ReplyKind == events.ReplyRefute) && utf8.RuneCountInString(strings.TrimSpace(op.Body)) < minFindingLength {
		return failure.Validation.New("to %s a comment, say in %d or more characters what you checked and found", op.ReplyKind, minFindingLength)
	}
	return nil
}

// Prepare implements storage.Preparer.
func (op *Comment) Prepare(_ context.Context, snapshot *storage.Snapshot) error {
	return snapshot.PrepareText(op.Body)
}

// Apply implements storage.Operation.
func (op *Comment) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref}.updateIssue(tx, func(is *issue.Issue) error {
		p, request := &events.Commented{Body: op.Body, Teammate: tx.Actor.Teammate}, []string{op.Body}
		if op.ReplyTo != "" {
			holder, parent, err := tx.ResolveComment(is, op.ReplyTo)
			if err != nil {
				return err
			}
			p.ReplyTo, p.ReplyKind, p.ReplyAuthor = parent.UID, op.ReplyKind, parent.GetAddress()
			if request = append(request, string(p.ReplyTo), string(p.ReplyKind)); holder.UID != is.UID {
				p.ReplyIssue = holder.UID
			}
		}
		if op.Key != "" {
			p.Key = events.Key{Key: op.Key, Fingerprint: issue.Fingerprint(request...)}
		}
		op.added = issue.NewComment(events.Header{}, p)
		if p.ReplyTo != "" {
			op.added.ReplyHandle = tx.FormatHandle(is.UID, p.ReplyIssue, p.ReplyTo)
		}
		if found, err := tx.FindReplay(is, p.Type(), p.Key); found || err != nil {
			return err
		}
		if err := cmp.Or(issue.CheckNonBlank("comment", op.Body, issue.MaxText), op.checkReply(tx, is, p)); err != nil {
			return err
		}
		tx.Emit(is, p)
		return clearAnsweredRequests(tx, is, op.added.ReplyHandle)
	})
}

func (op *Comment) checkReply(tx *storage.Transaction, is *issue.Issue, p *events.Commented) error {
	switch {
	case p.ReplyTo == "":
		return nil
	case !is.IsOpen():
		return failure.Conflict.New("%s is closed, and takes no replies; add a plain comment, or run: kata reopen %[1]s", is.ShortID).WithCode("issue_closed")
	case op.Force:
		return nil
	}
	earlier, err := tx.ReadEvents(is.UID, p.Type())
	index := slices.IndexFunc(earlier, func(e events.Event) bool {
		other, ok := e.Payload.(*events.Commented)
		return ok && e.Actor == tx.Actor.Name && other.Teammate == p.Teammate && other.ReplyTo == p.ReplyTo && other.ReplyKind == p.ReplyKind
	})
	if index < 0 {
		return err
	}
	return failure.Conflict.New("your comment %s already %s that one; change it with kata comment edit %s %[1]s, or add --force",
		issue.FormatHandle(earlier[index].UID), p.ReplyKind.Describe(), is.ShortID).WithCode("duplicate_reply")
}

// BuildResult implements ResultBuilder.
func (op *Comment) BuildResult(outcome storage.Outcome) Commented {
	e, comment := outcome.Original, op.added
	if outcome.Changed() {
		e = &outcome.Events[0]
	}
	comment.UID, comment.Issue, comment.Author, comment.At = e.UID, e.Issue, e.Actor, e.At
	return Commented{outcome, comment}
}

func addComment(tx *storage.Transaction, is *issue.Issue, body string, key events.Key) error {
	if err := issue.CheckNonBlank("comment", body, issue.MaxText); err != nil {
		return err
	}
	tx.Emit(is, &events.Commented{Body: body, Teammate: tx.Actor.Teammate, Key: key})
	return nil
}

// EditComment replaces a comment's text. Handle is its uid, or a handle such as c:abcdef.
type EditComment struct {
	Ref, Handle, Body string
	// IfMatch refuses the edit unless the issue has this revision.
	IfMatch *int

	edited issue.Comment
}

// Validate implements storage.Validator.
func (op *EditComment) Validate() error {
	return issue.CheckNonBlank("comment", op.Body, issue.MaxText)
}

// Apply implements storage.Operation.
func (op *EditComment) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return Target{Ref: op.Ref, IfMatch: op.IfMatch}.updateIssue(tx, func(is *issue.Issue) (err error) {
		c := &op.edited
		*c, err = tx.FindComment(is, op.Handle)
		if err == nil && (c.Body != op.Body || is.HasConflict(events.FieldComment.WithKey(string(c.UID)))) {
			c.Body, c.EditedAt = op.Body, tx.Emit(is, &events.CommentEdited{Comment: c.UID, Body: op.Body}).At
		}
		return err
	})
}

// BuildResult implements ResultBuilder.
func (op *EditComment) BuildResult(outcome storage.Outcome) Commented {
	return Commented{outcome, op.edited}
}
