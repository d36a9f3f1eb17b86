package tui

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// reviewPage shows one handoff with its diff. It stays on that handoff when there is a newer one.
type reviewPage struct {
	board   *board.Board
	issue   *issue.Issue
	request view.ReviewRequest
	review  *view.HandoffReview
	// comments maps the field name of each commented line to its text.
	comments map[string]string

	// rows are laid out for width.
	rows                       []reviewRow
	width, height, cursor, top int
}

// reviewRow is one screen line.
type reviewRow struct {
	text string
	// path is set on the rows of a file, and line on those of one of its lines.
	path                 string
	line                 *forms.LineLocation
	isHeading, isOmitted bool
}

func (m *model) openReview(is *issue.Issue) tea.Cmd {
	if is.Work.Handoff == nil {
		m.status = statusMessage{is.ShortID + " has no handoff to review", yellow}
		return nil
	}
	return m.pushReview(is, view.ReviewRequest{Handoff: is.Work.Handoff.ID})
}

func (m *model) pushReview(is *issue.Issue, request view.ReviewRequest) tea.Cmd {
	request.Ref, request.DiffOptions = string(is.UID), present.NewDiffOptions(request.Paths...)
	p := &reviewPage{board: m.local, issue: is, request: request, comments: map[string]string{}}
	if parent, ok := m.getPage().(*reviewPage); ok && parent.request.Handoff == request.Handoff {
		p.comments = parent.comments
	} else {
		maps.Copy(p.comments, m.drafts[p.buildDraft().Name].Fields)
	}
	return m.pushPage(p)
}

func (p *reviewPage) buildDraft() forms.Draft {
	return forms.Draft{Name: "Review " + string(p.request.Handoff), Issue: p.issue.UID, Fields: maps.Clone(p.comments)}
}

func (p *reviewPage) prepareLoad() job {
	request, previous := p.request, p.review
	request.SkipDiff = previous != nil && previous.MissingCommit == ""
	return func(ctx context.Context) (func(), error) {
		review, err := view.Review(ctx, p.board, request)
		if request.SkipDiff {
			review.Base, review.Files, review.SinceVerdictFiles = previous.Base, previous.Files, previous.SinceVerdictFiles
		}
		return func() { p.issue, p.review, p.width = review.Issue, &review, 0 }, err
	}
}

func (p *reviewPage) getSelected() *issue.Issue { return p.issue }

func (p *reviewPage) getEnterTarget() *issue.Issue { return nil }

func (p *reviewPage) scrollBy(lines, pages int) bool {
	step := pages * max(p.height-2, 1)
	p.cursor, p.top = max(min(p.cursor+lines+step, len(p.rows)-1), 0), p.top+step
	return false
}

func (p *reviewPage) getCursorRow() (row reviewRow) {
	if p.cursor < len(p.rows) {
		row = p.rows[p.cursor]
	}
	return row
}

func (p *reviewPage) moveToFile(step int) {
	for i := p.cursor + step; i >= 0 && i < len(p.rows); i += step {
		if p.rows[i].isHeading {
			p.cursor, p.top = i, i
			return
		}
	}
}

func (p *reviewPage) renderLines(width, height int, highlight func(string) string) (lines []string) {
	if p.review == nil {
		return nil
	}
	if p.width != width {
		// The cursor stays on its line when the rows above it change.
		line := p.getCursorRow().line
		p.width = width
		p.buildRows(max(width-3, 20))
		if i := slices.IndexFunc(p.rows, func(r reviewRow) bool { return line != nil && r.line != nil && *r.line == *line }); i >= 0 {
			p.cursor = i
		}
	}
	p.height, p.cursor = height, min(p.cursor, len(p.rows)-1)
	p.top = max(min(p.top, p.cursor, len(p.rows)-height), p.cursor-height+1, 0)
	for i := p.top; i < min(p.top+height, len(p.rows)); i++ {
		if lines = append(lines, "  "+p.rows[i].text); i == p.cursor {
			lines[len(lines)-1] = highlight(blue.applyTo("▌") + " " + fitToWidth(p.rows[i].text, width-2))
		}
	}
	return lines
}

func (p *reviewPage) appendRows(template reviewRow, lines ...string) {
	for _, line := range lines {
		template.text = line
		p.rows = append(p.rows, template)
	}
}

func (p *reviewPage) buildRows(width int) {
	r := p.review
	p.rows = nil
	p.appendRows(reviewRow{}, bold.applyTo(sanitizeLine(r.Title)),
		joinNonEmpty("  ", cyan.applyTo(r.ShortID), renderBadge(present.NewStateBadge(r.Row), 0), faint.applyTo(sanitizeLine(present.FormatUsage(r.Usage)))))
	if !r.IsLatest {
		p.appendRows(reviewRow{}, "", yellow.applyTo("A newer handoff has replaced this one; v opens it."))
	}
	for _, report := range append([]issue.Report{r.Handoff}, r.Verdicts...) {
		p.appendRows(reviewRow{}, renderReport(report, width)...)
	}
	if cause := present.ExplainMissingDiff(*r); cause != "" {
		p.appendRows(reviewRow{}, prefixLines("", wrapText("\n"+cause, width), yellow)...)
		return
	}
	scope := "against " + r.Base[:min(len(r.Base), 12)]
	if p.request.SinceVerdict {
		scope = "since the last verdict"
	}
	p.appendRows(reviewRow{}, "", bold.applyTo(present.FormatDiffTotals(r.Files))+" "+faint.applyTo(scope))
	changedPaths := map[string]string{}
	for _, f := range r.SinceVerdictFiles {
		changedPaths[f.Path] = magenta.applyTo("changed since the verdict")
	}
	for _, f := range r.Files {
		counts := green.applyTo(fmt.Sprint("+", f.AddedCount)) + " " + red.applyTo(fmt.Sprint("-", f.DeletedCount))
		heading := joinNonEmpty("  ", bold.applyTo(sanitizeLine(f.Path)), faint.applyTo(sanitizeLine(present.DescribeFile(f))), changedPaths[f.Path])
		p.appendRows(reviewRow{}, "")
		p.appendRows(reviewRow{path: f.Path, isHeading: true, isOmitted: f.IsOmitted}, justifyLine(heading, counts, width))
		p.appendHunks(f, width)
	}
}

func renderReport(report issue.Report, width int) []string {
	badge := present.TimelineEntry{Result: report.Status}.ResultBadge()
	kind, body := string(report.Kind), renderMarkdown(report.Text, width-2)
	if report.Check != nil {
		kind, badge, body = "check", present.NewCheckBadge(report.Check), wrapText(report.Text, width-2)
	}
	heading := joinNonEmpty("  ", bold.applyTo(sanitizeLine(report.Actor)), kind, renderBadge(badge, 0), faint.applyTo(sanitizeLine(sanitize.Cut(report.Commit, 13))))
	lines := append([]string{"", justifyLine(heading, faint.applyTo(formatShortAge(report.At)), width)}, prefixLines("  ", body)...)
	for _, path := range report.Outside {
		lines = append(lines, yellow.applyTo("  outside its paths: "+sanitizeLine(path)))
	}
	return lines
}

func (p *reviewPage) appendHunks(f coderepo.FileDiff, width int) {
	const gutterWidth = 8
	if f.IsOmitted {
		p.appendRows(reviewRow{path: f.Path, isOmitted: true}, faint.applyTo("left out for its size; enter shows this file, and kata diff --full all"))
	}
	tokenStyles := map[present.TokenKind]style{present.KeywordToken: magenta, present.StringToken: cyan, present.NumberToken: yellow, present.CommentToken: faint}
	markerStyles := map[string]style{"+": green, "-": red, " ": faint}
	for _, hunk := range present.HighlightFile(f) {
		p.appendRows(reviewRow{}, blue.applyTo(sanitizeLine(hunk.Header)))
		for _, line := range hunk.Lines {
			location, markerStyle, code := forms.LocateLine(f.Path, line.DiffLine), markerStyles[line.Marker()], ""
			row := reviewRow{path: f.Path, line: &location}
			gutter := markerStyle.applyTo(fmt.Sprintf("%5s %s ", strconv.Itoa(location.Number), line.Marker()))
			// Each token is wrapped before it is styled, so that no style spans two rows.
			column := 0
			for _, token := range line.Tokens {
				text := sanitize.Block(strings.ReplaceAll(token.Text, "\t", "    "))
				for text != "" {
					part := ansi.Truncate(text, width-gutterWidth-column, "")
					if part == "" && column == 0 {
						part = text
					}
					if text, column = text[len(part):], column+ansi.StringWidth(part); line.NewNumber == 0 {
						code += red.applyTo(part)
					} else if tokenStyle, ok := tokenStyles[token.Kind]; ok {
						code += tokenStyle.applyTo(part)
					} else {
						code += part
					}
					if text != "" {
						p.appendRows(row, gutter+code)
						gutter, code, column = markerStyle.applyTo("      ↪ "), "", 0
					}
				}
			}
			p.appendRows(row, gutter+code)
			if comment := p.comments[location.FormatField()]; comment != "" {
				p.appendRows(row, prefixLines(yellow.applyTo("      ┃ "), wrapText(comment, width-gutterWidth), yellow)...)
			}
		}
	}
}

// newReviewActions returns the keys of a review page, which take precedence over the others there.
func newReviewActions() []action {
	newReviewAction := func(key, help, hint string, do func(*model, *reviewPage) tea.Cmd, applies func(*reviewPage) bool) action {
		getPage := func(m *model) *reviewPage { return m.getPage().(*reviewPage) }
		return newAction(key, help, func(m *model) tea.Cmd {
			if p := getPage(m); p.review != nil && applies(p) {
				return do(m, p)
			}
			return nil
		}).withHint(hint, func(m *model) bool { return hint != "" && getPage(m).review != nil && applies(getPage(m)) })
	}
	hasFiles := func(p *reviewPage) bool { return len(p.review.Files) > 0 }
	return []action{
		newReviewAction("v", "give a verdict", "verdict", (*model).openVerdictForm, func(p *reviewPage) bool { return p.review.CanJudge() || !p.review.IsLatest }),
		newReviewAction("c", "comment on the line", "comment on line", (*model).openLineForm, func(p *reviewPage) bool { return p.getCursorRow().line != nil && p.review.CanJudge() }),
		newReviewAction("]", "next file", "next file", func(_ *model, p *reviewPage) tea.Cmd { p.moveToFile(1); return nil }, hasFiles),
		newReviewAction("[", "previous file", "", func(_ *model, p *reviewPage) tea.Cmd { p.moveToFile(-1); return nil }, hasFiles),
		newReviewAction("d", "since the last verdict", "since verdict", func(m *model, p *reviewPage) tea.Cmd {
			return m.pushReview(p.issue, view.ReviewRequest{Handoff: p.request.Handoff, SinceVerdict: true})
		}, func(p *reviewPage) bool { return p.review.PreviousVerdict != nil && !p.request.SinceVerdict }),
		newReviewAction("enter", "show a large file", "show file", func(m *model, p *reviewPage) tea.Cmd {
			request := p.request
			request.Paths = []string{p.getCursorRow().path}
			return m.pushReview(p.issue, request)
		}, func(p *reviewPage) bool { return p.getCursorRow().isOmitted && p.request.Paths == nil }),
	}
}

func (m *model) openLineForm(p *reviewPage) tea.Cmd {
	location := *p.getCursorRow().line
	return m.openForm("Comment on a line of", p.issue, func() (*form, error) {
		field := newTextField("text", "It is sent with your verdict")
		field.initial = p.comments[location.FormatField()]
		field.setValue(field.initial)
		f := newForm(nil, field)
		f.quote, f.draft.Name = fmt.Sprintf("%s:%d", location.Path, location.Number), string(p.request.Handoff)+location.FormatField()
		f.onAccept = func(input submission) {
			if p.comments[location.FormatField()], p.width = input.values["text"], 0; input.values["text"] == "" {
				delete(p.comments, location.FormatField())
			}
			m.saveDraft(p.buildDraft())
		}
		return f, nil
	})
}

func (m *model) openVerdictForm(p *reviewPage) tea.Cmd {
	if !p.review.IsLatest {
		return m.openReview(p.issue)
	}
	comments := forms.ParseLineComments(p.comments)
	submit := func(ctx context.Context, input submission) (string, error) {
		verdict, err := forms.NewVerdict(ctx, m.local, p.request.Ref, p.request.Handoff, input.values, comments)
		if err != nil {
			return "", err
		}
		return m.applyOperation(ctx, verdict.GetSummary(), verdict)
	}
	return m.openForm("Verdict on", p.issue, func() (*form, error) {
		results := []string{forms.SendBack, forms.Accept}
		if p.review.MissingCommit != "" {
			results = results[:1]
		}
		summary := newTextField("text", "If you send it back, this goes into the next brief")
		summary.label = "summary"
		f := newForm(submit, newChoiceField("result", results...), summary)
		f.quote = fmt.Sprintf("commit %.12s, with %s on lines", p.review.Handoff.Commit, present.FormatCount(len(comments), "comment"))
		f.draft.Name = string(p.request.Handoff)
		f.onAccept = func(submission) {
			clear(p.comments)
			m.saveDraft(p.buildDraft())
			m.opened = slices.DeleteFunc(m.opened, func(other page) bool { _, isReview := other.(*reviewPage); return isReview })
		}
		return f, nil
	})
}
