package wait

import (
	"slices"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// messageGracePeriod delays a hit that has no message yet: agents set the attention level and its message in two commands.
const messageGracePeriod = 250 * time.Millisecond

// target evaluates the conditions on the state of one issue.
type target struct {
	ref   string
	until []Condition
	// state is the last state evaluated.
	state *issue.Issue
	// inboxAddress is the caller's, and initialReply the state of its entries when the wait began.
	inboxAddress, initialReply string

	hit           *Hit
	graceDeadline events.Time
	isReported    bool
}

// applyEvents evaluates the state after each added event, and then the current state.
// A merged event that sorts before the last state is skipped, because it produced no intermediate state.
func (t *target) applyEvents(s *storage.Snapshot, added []events.Event) error {
	for _, e := range added {
		if e.UID > t.state.Fold.Last {
			state := t.state.Clone()
			state.Apply(e)
			t.evaluateState(state, s.At)
		}
	}
	is, err := s.GetIssue(t.state.UID)
	switch {
	case is != nil:
		t.evaluateState(is, s.At)
	case err != nil && !storage.IsUnreadable(err):
		return err
	case t.hit == nil && err != nil:
		t.hit = &Hit{Ref: t.ref, Err: err}
	case t.hit == nil:
		t.hit = &Hit{Ref: t.ref, Err: failure.NotFound.New("%s is no longer on the board", t.ref).WithCode("issue_not_found")}
	}
	return nil
}

// evaluateState updates t.hit for a state that the issue reached at the time at.
func (t *target) evaluateState(is *issue.Issue, at events.Time) {
	t.state = is
	waitsFor := func(c Condition) bool { return slices.Contains(t.until, c) }
	level := is.Attention()
	switch {
	case t.hit != nil:
		if t.graceDeadline != 0 && level == t.hit.Attention {
			t.hit.Message = is.AttentionMessage()
		}
		if level != t.hit.Attention || is.Fold.Signal.Explained {
			t.graceDeadline = 0
		}
	case is.Deleted():
		t.hit = &Hit{Ref: t.ref, Err: storage.NewDeletedError(is)}
	case is.Status == issue.Closed:
		t.hit = &Hit{Ref: t.ref, Reason: UntilClosed}
	case is.Alarmed() && (waitsFor(UntilAttention) || (level == issue.Stuck || level == issue.NeedsHuman) && waitsFor(Condition(level))):
		t.hit = &Hit{Ref: t.ref, Reason: UntilAttention, Attention: level, Message: is.AttentionMessage()}
		if !is.Fold.Signal.Explained {
			t.graceDeadline = at.Add(messageGracePeriod)
		}
	case waitsFor(UntilReply) && is.GetInboxState(t.inboxAddress) != t.initialReply:
		t.hit = &Hit{Ref: t.ref, Reason: UntilReply}
	}
}
