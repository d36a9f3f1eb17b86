package wait

import (
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// interval collects the occurrences between a cursor's two checkpoints. end is the board at the second.
type interval struct {
	*cursorWaiter
	end         *storage.Snapshot
	phases      *workflow.Phases
	occurrences []occurrence
}

// occurrence is a candidate hit.
type occurrence struct {
	// key orders an interval's occurrences by event uid.
	key       string
	rootIndex int
	is        *issue.Issue
	hit       *Hit
	// matchReport selects the hit's report, if that has not been read yet.
	matchReport func(issue.Report) bool
}

func (in *interval) collectOccurrences() error {
	changed := map[events.UID]boardtree.Change{}
	var before *boardtree.Tree
	if !in.cursor.IsInitial {
		var err error
		if before, err = boardtree.AtCommit(in.end.Store, in.cursor.From.Commit); err != nil {
			return err
		}
		changes, err := in.end.Tree.Changed(before.ID())
		if err != nil {
			return err
		}
		for _, c := range changes {
			changed[c.UID] = c
		}
	}
	for i, uid := range in.roots {
		root := in.end.LookupIssue(uid)
		if root == nil {
			continue
		}
		for _, is := range append(in.phases.ListDescendants(root), root) {
			o := occurrence{rootIndex: i, is: is}
			if in.cursor.IsInitial {
				in.addCurrentConditions(o)
			} else if err := in.addChanges(o, before, changed); err != nil {
				return err
			}
		}
	}
	return nil
}

// isRoot reports whether o concerns a requested issue, and not a descendant.
func (in *interval) isRoot(o occurrence) bool { return o.is.UID == in.roots[o.rootIndex] }

// addOccurrence keeps a hit that matches the request. The close of a root always matches.
// Other hits must come from a descendant with Under, and from the root without it.
func (in *interval) addOccurrence(o occurrence, id events.UID, hit *Hit) {
	isRequested := in.waitsFor(hit.Reason) || hit.Reason == UntilAttention
	if isRequested && in.isRoot(o) == (in.Under == "") || hit.Reason == UntilClosed && in.isRoot(o) {
		o.key, o.hit = string(id)+string(hit.Reason), hit
		in.occurrences = append(in.occurrences, o)
	}
}

// addCurrentConditions adds the conditions that the issue meets at the end of the interval.
func (in *interval) addCurrentConditions(o occurrence) {
	is, work := o.is, &o.is.Work
	if hit := in.evaluateState(is, is); hit != nil {
		hit.lacksMessage = !is.Fold.Signal.Explained
		in.addOccurrence(o, is.Fold.Last, hit)
	}
	addReport := func(id events.UID, reason Condition, match func(issue.Report) bool) {
		if o.matchReport = match; is.IsOpen() {
			in.addOccurrence(o, id, &Hit{Reason: reason})
		}
	}
	if work.Asking() {
		addReport(work.Question.ID, UntilQuestion, func(r issue.Report) bool { return r.ID == work.Question.ID })
	}
	if work.Lost() || work.Attempt.IsActive() && !is.Running(in.end.At) && work.GetUnreportedOutcome() == events.Lost {
		addReport(work.Attempt.ID, UntilLost, func(r issue.Report) bool { return r.Kind == issue.LostReport })
	}
	if h := work.Handoff; work.Reported() {
		addReport(h.ID, in.getHandoffReason(h.Verdict != ""), func(r issue.Report) bool { return r.ID == h.ID })
	}
	if h := work.Handoff; h != nil && h.Judged {
		addReport(h.ID, UntilVerdict, func(r issue.Report) bool { return r.Kind == issue.VerdictReport && r.About == h.ID })
	}
}

// getHandoffReason returns a handoff's condition. A verifier's own handoff is reported only if the verifier is a root.
func (in *interval) getHandoffReason(isVerdict bool) Condition {
	switch {
	case isVerdict && in.Under != "":
		return ""
	case isVerdict && in.waitsFor(UntilVerdict):
		return UntilVerdict
	}
	return UntilHandoff
}

// evaluateState evaluates the state conditions on is. UntilReply compares it with previous.
func (in *interval) evaluateState(is, previous *issue.Issue) *Hit {
	t := target{until: in.Until, inboxAddress: in.end.InboxAddress()}
	t.initialReply = previous.GetInboxState(t.inboxAddress)
	t.evaluateState(is, 0)
	return t.hit
}

// addChanges adds the issue's reports and state transitions within the interval.
func (in *interval) addChanges(o occurrence, before *boardtree.Tree, changed map[events.UID]boardtree.Change) (err error) {
	var added []events.Event
	if c, ok := changed[o.is.UID]; ok {
		if added, err = readAddedEvents(in.end.Tree, c); err != nil {
			return err
		}
	}
	isNew := func(id events.UID) bool {
		return slices.ContainsFunc(added, func(e events.Event) bool { return e.UID == id })
	}
	isInInterval := func(at events.Time) bool { return in.cursor.From.At < at && at <= in.end.At }
	hasNewReport := slices.ContainsFunc(added, func(e events.Event) bool { return slices.Contains(issue.ReportTypes(), e.Type) })
	if a := o.is.Work.Attempt; a != nil && isNew(a.ID) && !in.isRoot(o) {
		in.cursor.SetDrained(in.roots[o.rootIndex], false)
	}
	if in.Under == "" && !in.isRoot(o) {
		return nil
	}
	var reports []issue.Report
	if hasNewReport || isInInterval(o.is.Claim().Expires) {
		if reports, err = in.end.ReadFullReports(o.is); err != nil {
			return err
		}
	}
	for _, r := range reports {
		id, reason := r.ID, Condition(r.Kind)
		if r.Kind == issue.HandoffReport {
			reason = in.getHandoffReason(r.Verdict())
		}
		if r.Expired {
			id = events.DeriveUIDAt(r.At, string(r.ID))
		}
		if isNew(r.ID) || r.Expired && isInInterval(r.At) {
			in.addOccurrence(o, id, &Hit{Reason: reason, Report: &r})
		}
	}
	return in.addTransitions(o, before, added)
}

// addTransitions adds each state condition that one of the added events made true.
func (in *interval) addTransitions(o occurrence, before *boardtree.Tree, added []events.Event) error {
	if len(added) == 0 {
		return nil
	}
	state, err := before.Issue(o.is.UID)
	if err != nil && !storage.IsUnreadable(err) {
		return err
	}
	if state == nil {
		state = &issue.Issue{UID: o.is.UID}
	}
	var activeHit *Hit
	for i, e := range added {
		previous := state
		if state = previous.Clone(); i == len(added)-1 {
			state = o.is
		} else {
			state.Apply(e)
		}
		previousHit, hit := in.evaluateState(previous, previous), in.evaluateState(state, previous)
		switch {
		case hit == nil || hit.Err != nil:
			activeHit = nil
		case previousHit == nil || previousHit.Reason != hit.Reason || previousHit.Attention != hit.Attention:
			activeHit = hit
			in.addOccurrence(o, e.UID, hit)
		case activeHit != nil && !previous.Fold.Signal.Explained:
			activeHit.Message = hit.Message
		}
	}
	if activeHit != nil {
		activeHit.lacksMessage = !o.is.Fold.Signal.Explained
	}
	return nil
}

// buildHit completes an occurrence's hit with its ref and report.
func (in *interval) buildHit(o occurrence) (hit Hit, err error) {
	if hit = *o.hit; !in.isRoot(o) {
		hit.Ref = o.is.ShortID
	}
	if o.matchReport == nil {
		return hit, nil
	}
	reports, err := in.end.ReadFullReports(o.is)
	for _, r := range reports {
		if o.matchReport(r) {
			hit.Report = &r
		}
	}
	return hit, err
}
