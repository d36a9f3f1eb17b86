package ops

import (
	"cmp"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// ClearMentions removes every mention and reply from an inbox. Address defaults to the actor's.
type ClearMentions struct {
	storage.IndexReader
	Address string

	result MentionsCleared
}

// MentionsCleared is the result of ClearMentions.
type MentionsCleared struct {
	Address string
	Count   int
}

// Apply implements storage.Operation.
func (op *ClearMentions) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	op.result = MentionsCleared{Address: cmp.Or(tx.ResolveName(op.Address), tx.InboxAddress())}
	found, err := tx.FindAll(index.Query{Terms: []issue.Term{issue.MentionTerm(op.result.Address)}})
	for _, indexed := range found {
		is, err := tx.GetIssue(indexed.UID)
		if err != nil {
			return nil, err
		}
		op.result.Count += clearMentions(tx, is, op.result.Address)
	}
	return nil, err
}

// BuildResult implements ResultBuilder.
func (op *ClearMentions) BuildResult(storage.Outcome) MentionsCleared { return op.result }

// clearMentions returns how many mentions of address it removed. The event names them, so a concurrent one stays.
func clearMentions(tx *storage.Transaction, is *issue.Issue, address string) int {
	pending := is.ListMentions(address)
	if len(pending) > 0 {
		tx.Emit(is, &events.MentionsCleared{To: address, Events: pending})
	}
	return len(pending)
}
