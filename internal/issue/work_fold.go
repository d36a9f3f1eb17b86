package issue

import (
	"cmp"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/sanitize"
)

// Limits that bound the snapshot's size.
const (
	maxEarlier    = 8
	excerptLength = 200
)

// Excerpt is the start of a report, as one line.
func Excerpt(text string) string { return sanitize.Cut(normalizeText(text), excerptLength) }

// copyWith returns a modified copy of v, since clones of an issue share their pointers' targets.
func copyWith[T any](v *T, change func(*T)) *T {
	c := *v
	change(&c)
	return &c
}

// foldWork runs after the rest of the fold, when the owner is known.
func (is *Issue) foldWork(e events.Event) {
	w := &is.Work
	if NewReport(e, w).Kind != "" {
		w.Reports++
	}
	switch p := e.Payload.(type) {
	case *events.Assigned, *events.Unassigned, *events.Conflict:
		is.syncAttemptWithClaim(e.Actor)
		// After an event from a fast clock, the time of a claim's uid may be past its lease.
		if claim, ok := p.(*events.Assigned); ok && e.FoldVersion > 0 && w.Attempt != nil && w.Attempt.ID == e.UID && e.UID.Time().Sub(e.At) > time.Second {
			w.updateActiveAttempt(func(a *Attempt) { a.LeaseMS = int64(max(claim.Expires-e.At, 0)) })
		}
	case *events.Renewed:
		if w.Attempt != nil && w.Attempt.ID == p.Claim {
			w.updateActiveAttempt(func(a *Attempt) { a.LeaseMS = int64(max(p.Expires-e.At, 0)) })
		}
	case *events.Closed:
		w.endAttempt(events.Released)
	case *events.PlanApplied:
		w.Plan, w.Cycles = &p.Plan, max(w.Cycles, p.Cycle)
		w.updateActiveAttempt(func(a *Attempt) { a.Planned = a.Planned || p.Added > 0 })
	case *events.TaskUpdated:
		w.setTask(&p.Task)
	case *events.Reopened:
		w.endAdoption()
	case *events.Asked:
		w.addQuestion(Question{ID: e.UID, Actor: e.Actor, To: p.To, Excerpt: Excerpt(p.Text), Digest: Fingerprint(p.Text), Raised: p.Raised})
		w.updateActiveAttempt(func(a *Attempt) { a.Asked = true })
	case *events.Answered:
		w.markAnswered(p.Question)
	case *events.AnswerRead:
		if w.Unread(p.Question) {
			w.removeQuestion(p.Question)
			w.updateActiveAttempt(func(a *Attempt) {
				a.Asked = slices.ContainsFunc(w.listQuestions(), func(q Question) bool { return q.Actor == a.Actor && q.ID > a.ID })
			})
		}
	case *events.HandedOff:
		is.preferCompletedClaim(e.Header, p)
		w.applyHandoff(e.Header, p)
	case *events.Judged:
		w.applyVerdict(p)
	case *events.AttemptEnded:
		if p.Refund {
			w.Spent = max(w.Spent-1, 0)
		} else if w.Attempt != nil && w.Attempt.ID == p.Attempt && p.Outcome != "" {
			w.updateActiveAttempt(func(a *Attempt) { a.Displaced = a.Actor != e.Actor })
			w.endAttempt(p.Outcome)
		}
	case *events.Retried:
		w.Granted, w.Blocked = max(w.Granted, p.Granted), false
	case *events.Held:
		w.Hold = Excerpt(p.Reason)
	case *events.HoldCleared:
		w.Hold = ""
	}
}

// syncAttemptWithClaim makes the latest attempt that of the winning claim.
func (is *Issue) syncAttemptWithClaim(actor string) {
	w, claim := &is.Work, is.Claim()
	if w.Attempt != nil && w.Attempt.ID == claim.Event {
		return
	}
	if w.Attempt.IsActive() {
		outcome := w.GetUnreportedOutcome()
		if slices.Contains(is.Heads(events.FieldOwner), w.Attempt.ID) {
			outcome = events.Released // It lost a merge, which is no fault of the task's.
		}
		w.updateActiveAttempt(func(a *Attempt) { a.Displaced = a.Displaced || a.Actor != actor })
		w.endAttempt(outcome)
	}
	if claim.Event != "" {
		w.startAttempt(claim)
	}
}

// preferCompletedClaim lets completed work outrank an offline claim that won a merge without a result.
// Otherwise a claim abandoned in one clone would undo a task accepted in another.
func (is *Issue) preferCompletedClaim(h events.Header, p *events.HandedOff) {
	w, winner := &is.Work, is.Claim()
	isCompeting := p.Attempt != winner.Event && slices.Contains(is.Heads(events.FieldOwner), p.Attempt)
	if !isCompeting || !is.IsTask() || p.Late || p.Status != events.Success || winner.Accepted || is.Running(h.At) || w.Handoff.IsSuccessful() {
		return
	}
	w.displaceAttempt()
	is.Fold.Claims = removeMatching(is.Fold.Claims, func(c Claim) bool { return c.Event != p.Attempt })
	is.Conflicts = removeMatching(is.Conflicts, func(c events.Conflict) bool { return c.Field == events.FieldOwner })
	is.electOwner()
	is.syncAttemptWithClaim(h.Actor)
}

func (w *Work) startAttempt(claim Claim) {
	if claim.Expires == 0 && !w.Handoff.IsSuccessful() {
		w.endAdoption() // A launcher's claim has a lease, so a person has taken the issue over.
	}
	if claim.Judges != "" && claim.Judges != w.Judges() {
		// A verifier starts afresh on each handoff.
		w.Spent, w.Granted, w.Blocked, w.Handoff = 0, 0, false, nil
	}
	w.Earlier = removeMatching(w.Earlier, func(a Attempt) bool { return a.Actor == claim.Owner })
	if last := w.Attempt; last != nil && last.Actor != claim.Owner && (w.Task != nil || last.Displaced) {
		w.Earlier = append(w.Earlier[max(len(w.Earlier)-maxEarlier+1, 0):], *last)
	}
	w.Attempt = &Attempt{ID: claim.Event, Number: w.countAttempts() + 1, Actor: claim.Owner, Judges: claim.Judges}
	w.Attempt.LeaseMS = int64(max(claim.Expires-claim.Event.Time(), 0))
	w.Base = cmp.Or(w.Base, claim.Base)
	// Only a clone without the successful handoff can have claimed the task, so its attempt is redundant.
	if w.Task != nil && claim.Claimed && !claim.Accepted && w.Handoff.IsSuccessful() {
		w.displaceAttempt()
		w.Handoff = copyWith(w.Handoff, func(h *Handoff) { h.After = w.countAttempts() })
	}
}

// updateActiveAttempt changes the attempt that is under way, if one is.
func (w *Work) updateActiveAttempt(change func(*Attempt)) {
	if w.Attempt.IsActive() {
		w.Attempt = copyWith(w.Attempt, change)
	}
}

func (w *Work) endAttempt(outcome events.Outcome) {
	w.updateActiveAttempt(func(a *Attempt) {
		a.Outcome = outcome
		w.chargeAttempt(outcome)
	})
}

// displaceAttempt ends the attempt without charging it, in favour of another clone's.
func (w *Work) displaceAttempt() {
	w.updateActiveAttempt(func(a *Attempt) { a.Displaced = true })
	w.endAttempt(events.Released)
}

func (w *Work) chargeAttempt(outcome events.Outcome) {
	if w.Task != nil && (outcome == events.Reported || outcome == events.Lost) {
		w.Spent++
	}
}

// isEffectiveHandoff reports whether p, folded next, changes the state.
func (w *Work) isEffectiveHandoff(p *events.HandedOff) bool {
	switch {
	case p.Late:
		return false
	case p.Attempt == "":
		return w.Task == nil || !w.Attempt.IsActive()
	default:
		return w.Attempt != nil && w.Attempt.ID == p.Attempt && (w.Attempt.IsActive() || w.Attempt.Outcome == events.Reported)
	}
}

func (w *Work) applyHandoff(h events.Header, p *events.HandedOff) {
	if !w.isEffectiveHandoff(p) {
		return
	}
	// Unfinished work that waits for an answer or for its children has not failed.
	outcome := events.Reported
	if p.Status != events.Success && w.Asking() || p.Status == events.Partial && w.Attempt.IsActive() && w.Attempt.Planned {
		outcome = events.Suspended
	}
	if p.Attempt != "" {
		// A verifier that was assigned, and not claimed, was started on no handoff.
		w.updateActiveAttempt(func(a *Attempt) { a.Judges = cmp.Or(a.Judges, p.Judges) })
		w.endAttempt(outcome)
	} else if !w.Handoff.IsSuccessful() {
		w.chargeAttempt(outcome)
	}
	w.Blocked = p.Status == events.Blocked && outcome == events.Reported
	w.Handoff = &Handoff{ID: h.UID, Actor: h.Actor, Status: p.Status, Commit: p.Commit, Verdict: p.Verdict, NeedsVerdict: p.NeedsVerdict, After: w.countAttempts()}
}

func (w *Work) applyVerdict(p *events.Judged) {
	if w.Handoff == nil || w.Handoff.ID != p.Handoff {
		return
	}
	w.Handoff = copyWith(w.Handoff, func(h *Handoff) {
		h.Judged, h.Failed = true, h.Failed || p.Result == events.Fail
		if p.Check != nil && (h.Check == nil || p.Result == events.Fail) {
			h.Check = p.Check
		} else if p.Check == nil && p.Result == events.Pass {
			h.NeedsVerdict, h.Approved = "", h.Approved || p.Approval
		}
		if p.Result == events.Pass && p.Verifier != "" {
			h.PassedBy = insertSorted(h.PassedBy, p.Verifier)
		}
	})
}
