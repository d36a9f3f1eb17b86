package ops

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unicode"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Limits of a notification, in bytes.
const (
	maxAddressLength = 128
	maxMessageLength = 1024
)

// Notify stores a request for the address To on an open issue, replacing any earlier one. A nil Message removes it,
// and the mentions of To on the issue.
type Notify struct {
	Target
	To      string
	Message *string
	// Re is the handle of a comment to answer. The recipient's reply to it removes the request.
	Re string
	// Broadcast replaces To with the owners and commenters of the issue and of its open children. Teammates adds their teammates.
	Broadcast, Teammates bool
	// Recipients is the result of the last Apply.
	Recipients []string
}

// maxBroadcastRecipients bounds the metadata that one broadcast adds.
const maxBroadcastRecipients = 50

// Validate implements storage.Validator. It trims To.
func (op *Notify) Validate() error {
	switch op.To = strings.TrimSpace(op.To); {
	case strings.ContainsFunc(op.To, unicode.IsControl):
		return failure.Validation.New("the recipient %q holds a control character; remove it", op.To)
	case op.Broadcast && op.To != "":
		return failure.Validation.New("--broadcast finds the recipients; leave out --to")
	case op.Teammates && !op.Broadcast:
		return failure.Validation.New("--teammates needs --broadcast; for one teammate, use --to NAME/TEAMMATE")
	case op.Message == nil && (op.Broadcast || op.Re != ""):
		return failure.Validation.New("--clear removes one recipient's request; leave out --broadcast and --re")
	}
	var err error
	if !op.Broadcast {
		err = issue.CheckNonBlank("recipient", op.To, maxAddressLength)
	}
	if err != nil || op.Message == nil {
		return err
	}
	return issue.CheckNonBlank("message", *op.Message, maxMessageLength)
}

// Apply implements storage.Operation.
func (op *Notify) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.updateIssue(tx, func(is *issue.Issue) error {
		value, err := op.buildValue(tx, is)
		if op.Recipients = []string{tx.ResolveName(op.To)}; op.Broadcast && err == nil {
			op.Recipients, err = op.listParticipants(tx, is)
		}
		if err != nil {
			return err
		}
		values := map[string]events.Value{}
		for _, address := range op.Recipients {
			if values[issue.NotificationKey(address)] = value; op.Message == nil {
				clearMentions(tx, is, address)
			}
		}
		return setMetadata(tx, is, values)
	})
}

func (op *Notify) buildValue(tx *storage.Transaction, is *issue.Issue) (events.Value, error) {
	if op.Message == nil {
		return "", nil
	}
	if !is.IsOpen() {
		return "", failure.Validation.New("%s is closed, and inboxes show only open issues; reopen it, or comment instead", is.ShortID)
	}
	n := issue.Notification{From: tx.Actor.Name, Teammate: tx.Actor.Teammate, Message: *op.Message, Broadcast: op.Broadcast}
	if op.Re != "" {
		holder, comment, err := tx.ResolveComment(is, op.Re)
		if err != nil {
			return "", err
		}
		n.Re = tx.FormatHandle(is.UID, holder.UID, comment.UID)
	}
	return n.Value(), nil
}

func (op *Notify) listParticipants(tx *storage.Transaction, is *issue.Issue) (addresses []string, err error) {
	children, err := tx.FindAll(index.Query{Status: issue.Open, Terms: []issue.Term{issue.ParentTerm(is.UID)}})
	for _, member := range append(children, is) {
		comments, readErr := tx.Tree.Comments(member.UID, member.Comments)
		addresses, err = append(addresses, member.Holder(tx.At)), cmp.Or(err, readErr)
		for _, comment := range comments {
			if addresses = append(addresses, comment.Author); op.Teammates {
				addresses = append(addresses, comment.GetAddress())
			}
		}
	}
	slices.Sort(addresses)
	addresses = slices.DeleteFunc(slices.Compact(addresses), func(address string) bool {
		return address == "" || address == tx.Actor.Name || address == tx.Actor.Address() || len(address) > maxAddressLength
	})
	switch {
	case err != nil:
		return nil, err
	case len(addresses) == 0:
		return nil, failure.Validation.New("nobody else owns or has commented on %s or its open children; name a recipient with --to", is.ShortID)
	case len(addresses) > maxBroadcastRecipients:
		return nil, failure.Validation.New("%s has %d participants, over the limit of %d for a broadcast; name recipients with --to", is.ShortID, len(addresses), maxBroadcastRecipients)
	}
	return addresses, nil
}

// clearAnsweredRequests removes the actor's requests that ask for an answer to the comment with this handle.
func clearAnsweredRequests(tx *storage.Transaction, is *issue.Issue, handle string) error {
	values := map[string]events.Value{}
	for _, address := range []string{tx.Actor.Address(), tx.InboxAddress()} {
		var n issue.Notification
		if key := issue.NotificationKey(address); json.Unmarshal([]byte(is.Metadata[key]), &n) == nil && n.Re != "" && n.Re == handle {
			values[key] = ""
		}
	}
	return setMetadata(tx, is, values)
}
