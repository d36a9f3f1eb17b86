package view

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// InboxRequest is a request in an inbox.
type InboxRequest struct {
	storage.Item
	issue.Notification
	// Comment is the handle of the comment that a mention or a reply is in.
	Comment string
}

// InboxContents is the pending requests for one address.
type InboxContents struct {
	Address string
	Letters []InboxRequest
}

// Inbox lists the requests for an address, which defaults to the actor's: requests,
// open questions, mentions, replies, and the dates that have been reached on its issues. Reading clears nothing.
func Inbox(ctx context.Context, b *board.Board, address string) (InboxContents, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (InboxContents, error) {
		inbox := InboxContents{Address: cmp.Or(s.ResolveName(address), s.InboxAddress())}
		for _, source := range listInboxSources(s, inbox.Address) {
			found, err := s.FindAll(index.Query{Status: issue.Open, Terms: []issue.Term{source.term}})
			if err != nil {
				return inbox, err
			}
			for _, is := range found {
				if request, ok := source.request(is); ok {
					inbox.Letters = append(inbox.Letters, InboxRequest{Item: storage.Item{Issue: is, Project: s.Manifest.Project}, Notification: request})
				}
			}
		}
		mentions, err := listMentions(s, inbox.Address)
		inbox.Letters = append(inbox.Letters, mentions...)
		slices.SortStableFunc(inbox.Letters, func(a, b InboxRequest) int { return cmp.Compare(a.ShortID, b.ShortID) })
		return inbox, err
	})
}

// inboxSource finds the issues that may hold one kind of request, and reads it from each.
type inboxSource struct {
	term    issue.Term
	request func(*issue.Issue) (issue.Notification, bool)
}

func listInboxSources(s *storage.Snapshot, address string) []inboxSource {
	readSlot := func(is *issue.Issue) (r issue.Notification, ok bool) {
		if json.Unmarshal([]byte(is.Metadata[issue.NotificationKey(address)]), &r) != nil || r.Message == "" {
			s.Warnf("the request for %s on %s is malformed; clear it with kata notify %[2]s --to %[1]s --clear", sanitize.Quote(address), is.ShortID)
			return r, false
		}
		return r, true
	}
	// A merge or a later request can leave the slot without the question that is open.
	readQuestion := func(is *issue.Issue) (issue.Notification, bool) {
		q := is.Work.Question
		r := issue.NewQuestionNotification(q.Actor, q.Excerpt)
		return r, q.To == address && is.Metadata[issue.NotificationKey(address)] != r.Value()
	}
	newDateSource := func(kind, key, prefix string) inboxSource {
		return inboxSource{issue.MetaTerm(key), func(is *issue.Issue) (issue.Notification, bool) {
			t, ok := is.Date(key)
			return issue.Notification{From: "system", Kind: kind, Message: prefix + is.Text(key)}, ok && events.TimeOf(t) <= s.At && cmp.Or(is.Owner, is.Author) == address
		}}
	}
	return []inboxSource{
		{issue.MetaTerm(issue.NotificationKey(address)), readSlot},
		{issue.QuestionTerm, readQuestion},
		newDateSource("scheduled", issue.ScheduledKey, "scheduled for "),
		newDateSource("deadline", issue.DeadlineKey, "deadline reached: "),
	}
}
