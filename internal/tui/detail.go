package tui

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/agentlog"
	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// Bounds on what the page of an issue reads, and on what its preview does.
const (
	maxLinks, maxEvents         = 200, 500
	previewLinks, previewEvents = 8, 12
	outputLines                 = 10
	previewText                 = 4000
)

// detail is the page of one issue, with its timeline.
type detail struct {
	board *board.Board
	issue *issue.Issue
	// brief makes it the preview beside a list.
	brief bool

	shown    *view.Detail
	history  view.IssueHistory
	question string
	// output is the end of a running agent's log.
	output string

	// lines are laid out for width, and the links start at the line linksAt.
	lines          []string
	width, linksAt int
	top, height    int
	// link is the chosen link, counted from 1.
	link  int
	links []link
}

func (d *detail) prepareLoad() job {
	ref, links, limit := string(d.issue.UID), maxLinks, maxEvents
	if d.brief {
		links, limit = previewLinks, previewEvents
	}
	return func(ctx context.Context) (func(), error) {
		shown, err := view.Show(ctx, d.board, view.ShowRequest{Ref: ref, Deleted: true, Budget: view.Budget{Comments: limit, Bytes: math.MaxInt, Links: links}})
		if err != nil {
			return nil, err
		}
		question, unread := view.QuestionText(ctx, d.board, shown.Issue)
		history, err := view.History(ctx, d.board, view.HistoryRequest{Ref: ref, Limit: limit})
		output := ""
		if log, found := agentlog.Find(d.board.CommonDir(), shown.UID); found && shown.Work.Attempt.IsActive() {
			output = log.ReadTail(outputLines)
		}
		return func() {
			d.output = output
			// A view that is scrolled to the end stays at the end.
			if d.top > 0 && d.top >= len(d.lines)-d.height {
				d.top = 1 << 30
			}
			d.issue, d.shown, d.history, d.question, d.width = shown.Issue, &shown, history, question, 0
			d.links = listLinks(&shown)
			d.link = min(d.link, len(d.links))
		}, cmp.Or(unread, err)
	}
}

func (d *detail) getSelected() *issue.Issue { return d.issue }

func (d *detail) getEnterTarget() *issue.Issue {
	if d.link == 0 {
		return nil
	}
	return d.links[d.link-1].target
}

func (d *detail) scrollBy(lines, pages int) bool {
	d.top = max(min(d.top+lines+pages*max(d.height-2, 1), len(d.lines)-d.height), 0)
	return false
}

// cycleLink chooses the next link or the one before, and scrolls to it.
func (d *detail) cycleLink(by int) {
	if d.shown == nil {
		return
	}
	n := len(d.links) + 1
	if d.link = (d.link + by + n) % n; d.link > 0 {
		line := d.linksAt + d.link - 1
		d.top = max(min(d.top, line), line-d.height+1)
	}
}

func (d *detail) renderLines(width, height int, tint func(string) string) []string {
	if d.shown == nil {
		return nil
	}
	if d.width != width {
		d.width = width
		d.buildLines(min(max(width-4, 10), 110))
	}
	d.height = height
	d.scrollBy(0, 0)
	lines := prefixLines("  ", d.lines[d.top:min(d.top+height, len(d.lines))])
	if i := d.linksAt + d.link - 1 - d.top; d.link > 0 && i >= 0 && i < len(lines) {
		lines[i] = tint(fitToWidth(blue.applyTo("▌")+lines[i][1:], width))
	}
	if len(d.lines) > height && height > 0 && !d.brief {
		size := max(height*height/len(d.lines), 1)
		start := d.top * (height - size) / (len(d.lines) - height)
		for i := start; i < start+size; i++ {
			lines[i] = fitToWidth(lines[i], width-1) + faint.applyTo("┃")
		}
	}
	return lines
}

func (d *detail) buildLines(width int) {
	is := d.shown
	d.lines = prefixLines("", truncateLines(wrapText(sanitize.Line(is.Title), width), 4), bold)
	d.lines = append(d.lines, renderFields(is, width)...)
	d.appendParagraph(d.renderAlarms(width))
	if d.output != "" {
		d.appendSection("Output", width, strings.Split(sanitize.Block(strings.ReplaceAll(d.output, "\t", "    ")), "\n"))
	}
	body := is.Body
	if d.brief {
		body = sanitize.Cut(body, previewText)
	}
	if lines := renderMarkdown(body, width); d.brief {
		d.appendParagraph(truncateLines(lines, 10))
	} else {
		d.appendParagraph(lines)
	}
	var linkLines []string
	for _, l := range d.links {
		linkLines = append(linkLines, l.text)
	}
	d.appendSection("Links", width, linkLines)
	d.linksAt = len(d.lines) - len(d.links)
	if !d.brief {
		d.appendSection("Metadata", width, renderMetadata(is.Issue))
	}
	d.appendSection("Timeline", width, renderTimeline(d.history, is.Thread, width, d.brief))
}

func (d *detail) appendParagraph(lines []string) {
	if strings.Join(lines[:min(len(lines), 2)], "") != "" {
		d.lines = append(append(d.lines, ""), lines...)
	}
}

func (d *detail) appendSection(title string, width int, lines []string) {
	if len(lines) > 0 {
		d.appendParagraph(append([]string{bold.applyTo(title) + " " + faint.applyTo(strings.Repeat("─", max(width-len(title)-1, 0)))}, fillArea(lines, width, len(lines))...))
	}
}

func renderFields(is *view.Detail, width int) []string {
	owner := ""
	if is.Owner != "" {
		owner = blue.applyTo("@" + sanitizeLine(is.Owner))
		if ends := is.Claim().Expires; ends != 0 {
			owner += faint.applyTo(" lease ends " + formatAge(ends))
		}
	}
	lines := []string{
		joinNonEmpty("  ", cyan.applyTo(is.ShortID), renderBadge(present.NewStateBadge(is.Row), 0), renderPriority(is.Issue), owner, magenta.applyTo(sanitizeLine(strings.Join(is.Labels, " ")))),
		faint.applyTo(sanitizeLine(joinNonEmpty(" · ", "by "+is.Author+" "+formatAge(is.CreatedAt), strings.Join(is.Aliases, " "), is.Text(issue.BranchKey)))),
	}
	if is.IsShownByPhase() && is.Reason != "" && !is.Work.Asking() {
		lines = append(lines, prefixLines("", wrapText(string(is.Phase)+": "+is.Reason, width), faint)...)
	}
	if cause := present.FormatNotReady(*is); cause != "" {
		lines = append(lines, prefixLines("", wrapText("not ready: "+cause, width), faint)...)
	}
	if usage := present.FormatUsage(is.Usage); usage != "" {
		lines = append(lines, faint.applyTo(usage))
	}
	return lines
}

// renderAlarms draws the question, alarm, hold, conflicts and warnings.
func (d *detail) renderAlarms(width int) (lines []string) {
	is := d.shown
	say := func(s style, title, text string) {
		lines = append(lines, s.applyTo("┃ "+bold.applyTo(sanitizeLine(title))))
		if text != "" {
			lines = append(lines, prefixLines(s.applyTo("┃ "), truncateLines(wrapText(text, width-2), 12))...)
		}
	}
	switch {
	case is.IsOpen() && is.Work.Asking():
		say(yellow, is.Work.Question.Actor+" asks", d.question)
	case is.Attention() == issue.Stuck && is.NeedsAttention():
		say(red, issue.Stuck, is.AttentionMessage())
	case is.Alarmed() && is.NeedsAttention():
		say(yellow, is.Attention(), is.AttentionMessage())
	}
	if is.Setback.Cause != "" {
		say(yellow, "the last attempt failed", is.Setback.Cause)
	}
	if is.IsOpen() && is.Work.Hold != "" {
		say(yellow, "on hold", is.Work.Hold)
	}
	for _, c := range is.Conflicts {
		say(yellow, fmt.Sprintf("this %s from %s lost a merge", c.DescribeLoser(), c.By), c.Value)
	}
	for _, warning := range present.ListWarnings(*is) {
		say(yellow, "warning", warning)
	}
	return lines
}

// link is one line of the Links section. enter opens target, or its attachment; target may be nil.
type link struct {
	text       string
	target     *issue.Issue
	attachment string
}

const relationWidth = 14

func newIssueLink(relation string, other *issue.Issue) link {
	title := sanitizeLine(other.Title)
	if !other.IsOpen() {
		title = faint.applyTo("✓ " + title)
	}
	return link{text: faint.applyTo(fitToWidth(relation, relationWidth)) + cyan.applyTo(other.ShortID) + "  " + title, target: other}
}

func listLinks(is *view.Detail) (links []link) {
	for _, l := range is.Links {
		links = append(links, newIssueLink(string(l.Relation), l.Other))
	}
	for _, p := range is.ForeignBlockers {
		text := joinNonEmpty("  ", cyan.applyTo(sanitizeLine(p.Project+"#"+p.ShortID)), sanitizeLine(p.Title), faint.applyTo(sanitizeLine(present.FormatForeignStatus(p))))
		links = append(links, link{text: faint.applyTo(fitToWidth(string(view.BlockedBy), relationWidth)) + text})
	}
	for _, b := range is.Backlinks {
		links = append(links, newIssueLink("mentioned-in", b.Source))
	}
	for _, a := range is.Attachments {
		text := faint.applyTo(fitToWidth("attachment", relationWidth)) + sanitizeLine(a.Name) + "  " + faint.applyTo(sanitizeLine(a.Describe()))
		links = append(links, link{text: text, target: is.Issue, attachment: a.Name})
	}
	if is.LinksLeft > 0 {
		links = append(links, link{text: faint.applyTo(fmt.Sprintf("and %d more", is.LinksLeft))})
	}
	return links
}

func renderMetadata(is *issue.Issue) (lines []string) {
	for _, key := range slices.Sorted(maps.Keys(is.Metadata)) {
		lines = append(lines, faint.applyTo(sanitizeLine(key))+"  "+sanitizeLine(is.Metadata[key].String()))
	}
	return lines
}
