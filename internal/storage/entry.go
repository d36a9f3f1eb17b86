package storage

import (
	"slices"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// Entry is an event with the names that a reader needs.
type Entry struct {
	events.Event
	// Cursor continues after this event. It is "" where the event is not part of the stream.
	Cursor  string
	Project string
	// Names holds the short id of the event's issue, and of each issue that its payload names.
	Names map[events.UID]string
}

// ShortID is that of the event's issue.
func (e Entry) ShortID() string { return e.Names[e.Issue] }

// NewEntry describes an event. after is the cursor that follows it, or zero.
func (s *Snapshot) NewEntry(e events.Event, after EventCursor) Entry {
	entry := Entry{Event: e, Project: s.Manifest.Project, Names: map[events.UID]string{}}
	if after != (EventCursor{}) {
		entry.Cursor = after.String()
	}
	for _, uid := range append(events.ListLinkedIssues(e.Payload), e.Issue) {
		entry.Names[uid] = s.GetShortID(uid)
	}
	return entry
}

// ReadPayload reads one of an issue's events. It returns nil if there is no such event.
func (s *Snapshot) ReadPayload(is *issue.Issue, uid events.UID) (events.Payload, error) {
	files, err := s.Tree.EventFiles(is.UID)
	if err != nil {
		return nil, err
	}
	found, _, err := s.Tree.Read(slices.DeleteFunc(files, func(f boardtree.EventFile) bool { return f.UID != uid }))
	if len(found) == 0 {
		return nil, err
	}
	return found[0].Payload, err
}

// ReadReports returns an issue's questions, answers, handoffs and verdicts, oldest first.
func (s *Snapshot) ReadReports(is *issue.Issue) ([]issue.Report, error) {
	if !is.Work.HasReports() {
		return nil, nil
	}
	list, problems, err := s.Tree.Events(is.UID, issue.ReportTypes()...)
	s.WarnProblems(problems)
	return issue.ListReports(list, s.At), err
}

// ReadFullReports is ReadReports, with a verifier's findings copied from the task that stores them.
func (s *Snapshot) ReadFullReports(is *issue.Issue) ([]issue.Report, error) {
	reports, err := s.ReadReports(is)
	if err != nil || is.Work.Target() == "" || !slices.ContainsFunc(reports, issue.Report.Verdict) {
		return reports, err
	}
	list, problems, err := s.Tree.Events(is.Work.Target(), (*events.Judged).Type(nil))
	s.WarnProblems(problems)
	for _, e := range list {
		p, ok := e.Payload.(*events.Judged)
		if !ok || p.Verifier != is.UID {
			continue
		}
		// One commit adds both events, so their times are equal.
		if i := slices.IndexFunc(reports, func(r issue.Report) bool { return r.Verdict() && r.About == p.Handoff && r.At == e.At }); i >= 0 {
			reports[i].Text = p.Text
		}
	}
	return reports, err
}
