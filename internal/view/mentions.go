package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// listMentions returns the mentions of address and the replies to it, on closed issues too.
func listMentions(s *storage.Snapshot, address string) (requests []InboxRequest, err error) {
	found, err := s.FindAll(index.Query{Terms: []issue.Term{issue.MentionTerm(address)}})
	for _, is := range found {
		pending := is.ListMentions(address)
		files, err := s.Tree.EventFiles(is.UID)
		if err != nil {
			return nil, err
		}
		list, _, err := s.Tree.Read(slices.DeleteFunc(files, func(f boardtree.EventFile) bool {
			return !slices.Contains(pending, f.UID) && !f.MayHaveType((*events.CommentEdited).Type(nil))
		}))
		if err != nil {
			return nil, err
		}
		comments := issue.FoldComments(list)
		for _, e := range list {
			if slices.Contains(pending, e.UID) {
				requests = append(requests, newMentionRequest(storage.Item{Issue: is, Project: s.Manifest.Project}, e, comments, address))
			}
		}
	}
	return requests, err
}

func newMentionRequest(item storage.Item, e events.Event, comments []issue.Comment, address string) InboxRequest {
	request := InboxRequest{Item: item, Notification: issue.Notification{From: e.Actor, Kind: "mention"}}
	text, _ := item.GetLinkableText(e.Payload)
	switch p := e.Payload.(type) {
	case *events.Created, *events.Updated:
		text = item.Body
	case *events.Commented:
		if i := slices.IndexFunc(comments, func(c issue.Comment) bool { return c.UID == e.UID }); i >= 0 { // A removed copy is absent.
			text = comments[i].Body
		}
		if request.Teammate, request.Comment = p.Teammate, issue.FormatHandle(e.UID); strings.EqualFold(p.ReplyAuthor, address) {
			request.Kind = "reply"
		}
	}
	// The excerpt of a long text starts at the line that has the mention.
	for line := range strings.Lines(text) {
		if strings.Contains(strings.ToLower(line), "@"+strings.ToLower(address)) {
			text = text[strings.Index(text, line):]
			break
		}
	}
	request.Message = issue.Excerpt(cmp.Or(text, item.Title))
	return request
}
