package issue

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// Limits that bound the snapshot's size. The oldest entries are dropped.
const (
	maxMentionsPerAddress = 5
	maxMentions           = 1000
	maxReferences         = 1000
)

// Mention is an event that mentions or replies to an address, and that is in its inbox until it is cleared.
type Mention struct {
	// To is in lower case.
	To    string     `yaml:"to"`
	Event events.UID `yaml:"event"`
}

// Reference is a text of this issue that names another issue, where it shows as a backlink.
type Reference struct {
	Issue events.UID `yaml:"issue"`
	// Event is the comment or report that has the text. It is empty for the title and body.
	Event events.UID `yaml:"event,omitempty"`
	// ReplyTo and ReplyKind are set if Event is a reply to a comment of Issue.
	ReplyTo   events.UID       `yaml:"reply_to,omitempty"`
	ReplyKind events.ReplyKind `yaml:"reply_kind,omitempty"`
	Stamp     `yaml:",inline"`
}

// MentionTerm finds the issues with a mention of address that has not been cleared.
func MentionTerm(address string) Term { return Term("mention:" + strings.ToLower(address)) }

// ReferenceTerm finds the issues whose text names an issue.
func ReferenceTerm(uid events.UID) Term { return "references:" + Term(uid) }

func (is *Issue) addConversationTerms(add func(bool, Term)) {
	seen := map[Term]bool{}
	addOnce := func(term Term) {
		add(!seen[term], term)
		seen[term] = true
	}
	for _, m := range is.Mentions {
		addOnce(MentionTerm(m.To))
	}
	for _, r := range is.References {
		addOnce(ReferenceTerm(r.Issue))
	}
}

// ListMentions returns the events that are in the inbox of address, oldest first.
func (is *Issue) ListMentions(address string) (uids []events.UID) {
	for _, m := range is.Mentions {
		if m.To == strings.ToLower(address) {
			uids = append(uids, m.Event)
		}
	}
	return uids
}

// GetInboxState returns a value that changes whenever the issue's entries in the inbox of address do.
func (is *Issue) GetInboxState(address string) string {
	state := string(is.Metadata[NotificationKey(address)])
	for _, uid := range is.ListMentions(address) {
		state += string(uid)
	}
	return state
}

// GetLinkableText returns the text of p in which mentions and refs count. For the title and
// body it is both as p leaves them. ok is false for a payload that has no such text.
func (is *Issue) GetLinkableText(p events.Payload) (text string, ok bool) {
	switch p := p.(type) {
	case *events.Created:
		return p.Title + "\n\n" + p.Body, true
	case *events.Updated:
		return *cmp.Or(p.Title, &is.Title) + "\n\n" + *cmp.Or(p.Body, &is.Body), true
	case *events.Commented:
		return p.Body, true
	case *events.CommentEdited:
		return p.Body, true
	case *events.Closed:
		return p.Message, true
	case *events.Asked, *events.Answered, *events.HandedOff, *events.Judged, *events.Retried:
		return NewReport(events.Event{Payload: p}, &is.Work).Text, true
	}
	return "", false
}

// foldConversation applies the mentions and references that the writer of e found in its text.
func (is *Issue) foldConversation(e events.Event) {
	if e.FoldVersion == 0 {
		return
	}
	reference := Reference{Event: e.UID, Stamp: Stamp{e.Actor, e.At}}
	switch p := e.Payload.(type) {
	case *events.Created, *events.Updated:
		reference.Event = ""
		is.removeReferences("")
	case *events.CommentEdited:
		reference.Event = p.Comment
		is.removeReferences(p.Comment)
	case *events.Commented:
		if p.ReplyTo != "" {
			is.removeMentions(e.Actor, p.ReplyTo)
			is.removeMentions(e.Actor+"/"+p.Teammate, p.ReplyTo)
		}
		if reply := reference; p.ReplyIssue != "" {
			reply.Issue, reply.ReplyTo, reply.ReplyKind = p.ReplyIssue, p.ReplyTo, p.ReplyKind
			is.References = appendBounded(is.References, reply, maxReferences)
		}
	case *events.MentionsCleared:
		is.removeMentions(p.To, p.Events...)
	}
	for _, reference.Issue = range e.References {
		is.References = appendBounded(is.References, reference, maxReferences)
	}
	for _, address := range e.Mentions {
		if pending := is.ListMentions(address); len(pending) >= maxMentionsPerAddress {
			is.removeMentions(address, pending[0])
		}
		// The inbox entry of an edit is that of its comment, so that a reply clears it.
		mention := Mention{strings.ToLower(address), cmp.Or(reference.Event, e.UID)}
		if !slices.Contains(is.Mentions, mention) {
			is.Mentions = appendBounded(is.Mentions, mention, maxMentions)
		}
	}
}

func (is *Issue) removeReferences(event events.UID) {
	is.References = removeMatching(is.References, func(r Reference) bool { return r.Event == event && r.ReplyTo == "" })
}

func (is *Issue) removeMentions(address string, uids ...events.UID) {
	is.Mentions = removeMatching(is.Mentions, func(m Mention) bool { return m.To == strings.ToLower(address) && slices.Contains(uids, m.Event) })
}

// appendBounded returns a new slice with item after the last limit-1 items of list.
func appendBounded[T any](list []T, item T, limit int) []T {
	return append(slices.Clip(list[max(len(list)-limit+1, 0):]), item)
}
