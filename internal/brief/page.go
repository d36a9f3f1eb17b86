package brief

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
)

// maxQuoteLength limits a quoted report, in characters.
const maxQuoteLength = 16_000

// Page builds Markdown. All input is sanitized for terminals.
type Page struct{ text strings.Builder }

func (p *Page) String() string { return strings.TrimSuffix(p.text.String(), "\n") }

// Paragraph adds text, unless it is empty.
func (p *Page) Paragraph(text string) {
	if text = strings.Trim(sanitize.Block(text), "\n"); text != "" {
		p.text.WriteString(text + "\n\n")
	}
}

// Title adds the top heading.
func (p *Page) Title(title string) { p.Paragraph("# " + sanitize.Line(title)) }

// Section adds a heading.
func (p *Page) Section(title string) { p.Paragraph("## " + sanitize.Line(title)) }

// Body adds an issue's body, unless it only repeats the title.
func (p *Page) Body(is *issue.Issue) {
	if is.Body != is.Title {
		p.Paragraph(is.Body)
	}
}

// List adds intro and items, unless items is empty.
func (p *Page) List(intro string, items []string) {
	if len(items) == 0 {
		return
	}
	p.Paragraph(intro)
	for _, item := range items {
		p.text.WriteString("- " + sanitize.Line(item) + "\n")
	}
	p.text.WriteString("\n")
}

// Quote adds user text as a block quote, so that it cannot imitate the page's structure.
func (p *Page) Quote(intro, text string, is *issue.Issue) {
	if strings.TrimSpace(text) == "" {
		p.Paragraph(sanitize.Line(intro) + ".")
		return
	}
	cut := sanitize.Cut(text, maxQuoteLength)
	p.Paragraph(sanitize.Line(intro) + ":")
	p.Paragraph("> " + strings.ReplaceAll(strings.TrimRight(sanitize.Block(cut), "\n"), "\n", "\n> "))
	if cut != text {
		p.Paragraph("That is cut short; read all of it with `kata history " + is.ShortID + " --json`.")
	}
}

// Report adds one of an issue's reports.
func (p *Page) Report(is *issue.Issue, r issue.Report) {
	p.Quote(DescribeReport(r), r.Text, is)
	p.List("Its commits change files outside the task's paths:", r.Outside)
}

// Closed adds how an issue was closed, if it was.
func (p *Page) Closed(is *issue.Issue) {
	if is.Close == nil {
		return
	}
	p.Quote(fmt.Sprintf("Closed as %s by %s", is.Close.Reason, is.Close.By), is.Close.Message, is)
	var evidence []string
	for _, e := range is.Close.Evidence {
		evidence = append(evidence, e.String())
	}
	p.List("Evidence:", evidence)
}

// DescribeReport returns a one-line description of a report and its author.
func DescribeReport(r issue.Report) string {
	var intro string
	switch {
	case r.Kind == issue.LostReport:
		intro = fmt.Sprintf("Attempt %d by %s was lost", r.Attempt, r.Actor)
	case r.Check != nil && r.Check.ExitCode == 0:
		intro = "Check passed"
	case r.Check != nil:
		intro = "Check failed on commit " + r.Check.Commit
	case r.Verdict():
		intro = fmt.Sprintf("Verdict %s by %s", r.Status, r.Actor)
	case r.Kind == issue.HandoffReport:
		intro = fmt.Sprintf("Handoff %s by %s", r.Status, r.Actor)
	case r.Kind == issue.QuestionReport:
		intro = "Question from " + r.Actor
	case r.Kind == issue.AnswerReport:
		intro = "Answer from " + r.Actor
	default:
		intro = "Retry granted by " + r.Actor
	}
	if r.Commit != "" {
		intro += ", at commit " + r.Commit
	}
	if r.Late {
		intro += " (late, so it decides nothing)"
	}
	return intro
}

// FormatLabel returns a task's name, or another issue's short id and title.
func FormatLabel(is *issue.Issue) string {
	if is.IsTask() && !is.IsAdopted() {
		return is.Name()
	}
	if is.IsUnapproved() {
		return is.ShortID
	}
	return is.ShortID + " (" + sanitize.Cut(is.Title, 80) + ")"
}

// SelectCurrentReports returns the latest handoff and later reports, late handoffs, and unanswered questions.
func SelectCurrentReports(is *issue.Issue, reports []issue.Report) []issue.Report {
	w := &is.Work
	since := slices.IndexFunc(reports, func(r issue.Report) bool { return w.Handoff != nil && r.ID == w.Handoff.ID })
	var kept []issue.Report
	for i, r := range reports {
		if i >= since || r.Late && r.Kind == issue.HandoffReport || w.Awaits(r.ID) {
			kept = append(kept, r)
		}
	}
	return kept
}
