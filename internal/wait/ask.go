package wait

import (
	"context"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
)

// Ask applies ask. If ask.Wait is set, it then blocks until the answer. timeout is zero for none, and poll zero for the default.
func Ask(ctx context.Context, b *board.Board, ask *ops.Ask, timeout, poll time.Duration) (asked ops.Asked, err error) {
	if err := board.CheckTimeout(timeout); err != nil {
		return asked, err
	}
	if asked, err = ops.Run(ctx, b, ask); err != nil || !ask.Wait {
		return asked, err
	}
	err = b.Await(ctx, timeout, poll, "an answer from "+asked.To, func(s *storage.Snapshot) (board.Continuation, error) {
		is, err := s.Resolve(string(asked.UID))
		switch {
		case err != nil:
			return board.Continuation{}, err
		case !is.Work.Awaits(asked.Question):
			asked.Answer, err = findAnswer(s, is, asked.Question)
			return board.Continuation{Done: true}, err
		case !is.IsOpen():
			return board.Continuation{}, failure.Conflict.New("%s was closed without an answer; see why with: kata show %[1]s", is.ShortID).WithCode("issue_closed")
		}
		return renewLease(ctx, b, s, is)
	})
	if err != nil {
		return asked, err
	}
	receipt, err := b.ApplyOne(ctx, &ops.MarkAnswerRead{Ref: string(asked.UID), Question: asked.Question, Asker: asked.Asker})
	if err == nil {
		asked.Item = receipt.Item
	}
	return asked, err
}

func findAnswer(s *storage.Snapshot, is *issue.Issue, question events.UID) (*issue.Report, error) {
	reports, err := s.ReadReports(is)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(reports, func(r issue.Report) bool { return r.Kind == issue.AnswerReport && r.About == question }); i >= 0 {
		return &reports[i], nil
	}
	return nil, failure.Conflict.New("your question is no longer on %s; ask it again", is.ShortID).WithCode("no_question")
}

// renewLease renews the caller's lease on is once half of it has elapsed.
func renewLease(ctx context.Context, b *board.Board, s *storage.Snapshot, is *issue.Issue) (next board.Continuation, err error) {
	claim := is.Claim()
	if claim.Expires == 0 || !is.Running(s.At) || !s.GetCaller().Holds(is) {
		return next, nil
	}
	lease := min(max(time.Duration(is.Work.Attempt.LeaseMS)*time.Millisecond, ops.MinTTL), ops.MaxTTL)
	if next.WakeAt = claim.Expires.Add(-lease / 2); next.WakeAt <= s.At {
		if _, err = b.ApplyOne(ctx, &ops.RenewAttempt{Ref: string(is.UID), Attempt: claim.Event, TTL: lease}); failure.Conflict.Is(err) {
			err = nil
		}
	}
	return next, err
}
