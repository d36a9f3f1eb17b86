// Package brief renders the Markdown that gives a new agent the context of an issue.
package brief

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/workflow"
)

// Source is the input of a brief.
type Source struct {
	Issue *issue.Issue
	// Comments are the issue's latest, each with its heading in Actor, and its Text.
	Comments []issue.Report
	// ReadAttachment reads the content of a file on an issue.
	ReadAttachment func(issueUID, file events.UID) ([]byte, error)
	// Reports reads any issue's reports.
	Reports func(*issue.Issue) ([]issue.Report, error)
}

// maxRelatedIssues limits each of a brief's lists of ancestors, dependencies and subtasks.
const maxRelatedIssues = 100

type writer struct {
	Source
	Page
	phases *workflow.Phases
	err    error
}

// Write renders the brief. It includes only the siblings that the issue depends on.
func (s Source) Write(phases *workflow.Phases) (string, error) {
	for _, is := range append(phases.ListAncestors(s.Issue), s.Issue) {
		if is.IsUnapproved() {
			return "", failure.Conflict.New("there is no brief yet: %s", workflow.DescribeUnapproved(is)).WithCode("unapproved")
		}
	}
	w := &writer{Source: s, phases: phases}
	w.writeHeading()
	w.writeGoals()
	w.Section("Your task")
	w.writeTask(s.Issue)
	w.writePaths()
	w.writeAttachments()
	w.writeVerdictTarget()
	w.writeDependencies()
	w.writeHistory()
	w.writeSubtasks()
	w.writeCommands()
	return w.String(), w.err
}

func (w *writer) readReports(is *issue.Issue) []issue.Report {
	reports, err := w.Reports(is)
	w.err = cmp.Or(w.err, err)
	return reports
}

func (w *writer) writeHeading() {
	is := w.Issue
	w.Title(is.Title)
	facts := "Issue " + is.ShortID
	if task := is.Work.Task; task != nil {
		_, allowed := w.phases.Attempts(is)
		facts += fmt.Sprintf(", a %s task with %d of %d attempts left", task.Type, max(w.phases.Remaining(is), 0), allowed)
	}
	if branch := is.Text(issue.BranchKey); branch != "" {
		facts += ", on the branch " + sanitize.Line(branch)
	}
	w.Paragraph(facts + ". It is " + string(w.phases.Of(is).Phase) + ".")
}

func (w *writer) writeGoals() {
	ancestors := w.phases.ListAncestors(w.Issue)
	if omitted := len(ancestors) - maxRelatedIssues; omitted > 0 {
		ancestors = ancestors[:maxRelatedIssues]
		w.Paragraph(fmt.Sprintf("%d more distant goals are left out; go up from `kata show %s`.", omitted, ancestors[maxRelatedIssues-1].ShortID))
	}
	for _, ancestor := range slices.Backward(ancestors) {
		w.Section("Goal above: " + ancestor.Title)
		w.Body(ancestor)
		w.writePlan(ancestor)
	}
}

func (w *writer) writePlan(is *issue.Issue) {
	if p := is.Work.Plan; p != nil {
		w.Paragraph(p.Goal)
		w.List("The whole plan is done when:", p.Acceptance)
	}
}

func (w *writer) writeTask(is *issue.Issue) {
	w.Paragraph(cmp.Or(is.Body, is.Title))
	if task := is.Work.Task; task != nil {
		w.List("Acceptance:", task.Acceptance)
		if task.Verify != "" {
			w.Paragraph("How to verify it:\n\n" + task.Verify)
		}
	}
	w.writePlan(is)
}

func (w *writer) writePaths() {
	task := w.Issue.Work.Task
	if task == nil {
		return
	}
	scope, intro := w.phases.GetPathScope(w.Issue), "Change only these paths:"
	if scope.ReadOnly {
		w.Paragraph("This task is read-only: change no file.")
	}
	for _, paths := range scope.Allowed {
		w.List(intro, paths)
		intro = "Of those, change only what is also within:"
	}
	w.List("Leave these paths alone:", scope.Forbidden)
	var skills []string
	for _, s := range task.Skills {
		skills = append(skills, s.Name+": "+s.Path)
	}
	w.List("Read these skills first:", skills)
}

// writeVerdictTarget describes the handoff to verify: the one that the attempt started on, or else the latest.
func (w *writer) writeVerdictTarget() {
	target := w.phases.Target(w.Issue)
	if target == nil {
		return
	}
	w.Section("What you verify: " + target.Name())
	w.writeTask(target)
	w.List("It may change only these paths:", target.Work.Task.PathsAllowed)
	handoffID := events.UID("")
	if w.Issue.Work.Attempt.IsActive() {
		handoffID = w.Issue.Work.Judges()
	}
	w.writeHandoff(target, handoffID)
}

// writeHandoff writes the handoff id of another issue, or its latest if id is empty.
func (w *writer) writeHandoff(is *issue.Issue, id events.UID) {
	if is.Work.Handoff != nil {
		id = cmp.Or(id, is.Work.Handoff.ID)
	}
	reports := w.readReports(is)
	if i := slices.IndexFunc(reports, func(r issue.Report) bool { return r.ID == id }); i >= 0 {
		w.Report(is, reports[i])
	}
	if branch := is.Text(issue.BranchKey); branch != "" {
		w.Paragraph("Its branch is " + sanitize.Line(branch) + ".")
	}
	w.Closed(is)
}

func (w *writer) writeDependencies() {
	blockers := w.phases.Blockers(w.Issue)
	if omitted := len(blockers) - maxRelatedIssues; omitted > 0 {
		blockers = blockers[omitted:]
		w.Paragraph(fmt.Sprintf("%d older dependencies are left out below; list them with `kata show %s --full`.", omitted, w.Issue.ShortID))
	}
	for _, blocker := range blockers {
		if blocker.UID != w.Issue.Work.Target() {
			w.Section(fmt.Sprintf("Depends on %s, which is %s", FormatLabel(blocker), w.phases.Of(blocker).Phase))
			w.writeHandoff(blocker, "")
		}
	}
}

// maxReports limits the issue's own reports in a brief.
const maxReports = 30

func (w *writer) writeHistory() {
	reports := w.readReports(w.Issue)
	if len(reports) > 0 {
		w.Section("Earlier attempts, questions and answers")
	}
	if omitted := len(reports) - maxReports; omitted > 0 {
		w.Paragraph(fmt.Sprintf("%d older reports are left out; read them with `kata history %s`.", omitted, w.Issue.ShortID))
		reports = reports[omitted:]
	}
	for _, r := range reports {
		w.Report(w.Issue, r)
	}
	if len(w.Comments) > 0 {
		w.Section(fmt.Sprintf("Comments (the latest %d of %d)", len(w.Comments), w.Issue.Comments))
	}
	for _, c := range w.Comments {
		w.Quote(c.Actor, c.Text, w.Issue)
	}
}

// writeSubtasks writes the state of each child. Over the limit it keeps failed and awaiting children, then the most recently reported.
func (w *writer) writeSubtasks() {
	children := w.phases.Children(w.Issue)
	if omitted := len(children) - maxRelatedIssues; omitted > 0 {
		urgency := func(is *issue.Issue) int {
			return slices.Index([]workflow.Phase{workflow.Failed, workflow.Awaiting}, w.phases.Of(is).Phase)
		}
		children = slices.SortedStableFunc(slices.Values(children), func(a, b *issue.Issue) int {
			return cmp.Or(urgency(b)-urgency(a), min(b.Work.Reports, 1)-min(a.Work.Reports, 1), cmp.Compare(b.UpdatedAt, a.UpdatedAt))
		})[:maxRelatedIssues]
		w.Paragraph(fmt.Sprintf("%d subtasks are left out below; read them all with `kata tree %s --report`.", omitted, w.Issue.ShortID))
	}
	for _, child := range children {
		s := w.phases.Of(child)
		w.Section(fmt.Sprintf("Subtask %s is %s", FormatLabel(child), s.Phase))
		if s.Reason != "" {
			w.Paragraph("Why: " + sanitize.Line(s.Reason) + ".")
		}
		for _, r := range SelectCurrentReports(child, w.readReports(child)) {
			w.Report(child, r)
		}
		w.Closed(child)
	}
}
