package tui

import (
	"image/color"
	"slices"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/failure"
)

// previewFrom is the width from which a list has the selected issue beside it.
const previewFrom = 130

func (m *model) hasPreview() bool {
	_, isList := m.getPage().(*list)
	return isList && m.width >= previewFrom
}

// View implements tea.Model.
func (m *model) View() tea.View {
	bottom, cursor := m.renderFooter()
	room := max(m.height-2-len(bottom), 0)
	lines := slices.Concat([]string{m.renderHeader(), faint.applyTo(strings.Repeat("─", m.width))}, fillArea(m.renderBody(room), m.width, room), bottom)
	// On a very small screen the top lines are dropped, so that the input stays visible.
	over := max(len(lines)-m.height, 0)
	view := tea.NewView(strings.Join(fillArea(lines[over:], m.width, m.height), "\n"))
	if view.AltScreen = true; cursor != nil {
		view.Cursor = tea.NewCursor(cursor.x, 2+room+cursor.y-over)
	}
	return view
}

func (m *model) renderHeader() string {
	o := m.overview
	counts := [...]string{issuesTab: faint.applyTo(strconv.Itoa(o.Open)), plansTab: ""}
	if n := len(o.Alerts) + o.MoreAlerts; n > 0 {
		counts[homeTab] = red.applyTo(bold.applyTo("●" + strconv.Itoa(n)))
	}
	left := " " + bold.applyTo(joinNonEmpty(" ", blue.applyTo("kata"), strings.TrimRight(fitToWidth(sanitizeLine(o.Project), 24), " ")))
	for i, name := range [...]string{"Home", "Issues", "Plans"} {
		if i == m.tab {
			name = ansi.SGR(ansi.AttrUnderline) + bold.applyTo(name) + ansi.SGR(ansi.AttrNoUnderline)
		}
		left += "   " + joinNonEmpty(" ", faint.applyTo(strconv.Itoa(i+1)), name, counts[i])
	}
	return justifyLine(left, joinNonEmpty("  ", m.remote.renderBadge(), faint.applyTo(sanitizeLine(m.board.Actor().Name)))+" ", m.width)
}

func (m *model) renderBody(height int) []string {
	switch {
	case m.onHelp:
		return m.renderHelp(height)
	case m.loadError != nil && failure.Of(m.loadError).Code == "project_not_initialized":
		return centerLines([]string{
			"This repository has no board yet.", "",
			bold.applyTo("n") + " creates the first issue, and " + bold.applyTo("s") + " fetches the remote's board.",
			faint.applyTo("kata import brings one from beads or GitHub."),
		}, m.width, height)
	case m.loadError != nil:
		return centerLines(prefixLines("", wrapText(m.loadError.Error(), min(m.width-4, 70)), red), m.width, height)
	case !m.hasPreview() || m.getSelected() == nil && m.preview == nil:
		return m.getPage().renderLines(m.width, height, m.highlightLine)
	}
	width := m.width * 56 / 100
	lines := fillArea(m.getPage().renderLines(width, height, m.highlightLine), width, height)
	var beside []string
	if m.preview != nil {
		beside = m.preview.renderLines(m.width-width-1, height, m.highlightLine)
	}
	for i, line := range fillArea(beside, m.width-width-1, height) {
		lines[i] += faint.applyTo("│") + line
	}
	return lines
}

// highlightLine sets the selected line off by a shade of the terminal's background, where that is known.
func (m *model) highlightLine(line string) string {
	if m.background == nil {
		return line
	}
	c := color.NRGBAModel.Convert(m.background).(color.NRGBA)
	shade := func(v uint8) uint8 { return v - v/14 }
	if c.G < 128 {
		shade = func(v uint8) uint8 { return v + (255-v)/9 }
	}
	return ansi.Style{}.BackgroundColor(color.NRGBA{shade(c.R), shade(c.G), shade(c.B), 255}).String() + line + ansi.SGR(ansi.AttrDefaultBackgroundColor)
}

// renderFooter returns the lines below the page, and the cursor position in them.
func (m *model) renderFooter() ([]string, *position) {
	switch {
	case m.form != nil:
		lines, cursor := m.form.renderLines(m.width, m.height)
		hints := []string{renderHint("enter", "send"), renderHint("ctrl+j", "new line"), renderHint("esc", "leave")}
		if len(m.form.fields) > 1 {
			hints = slices.Insert(hints, 1, renderHint("tab", "next field"))
		}
		return append(lines, " "+strings.Join(hints, "  ")), cursor
	case m.searching:
		rows, at := m.query.text.renderLines(m.width-3, 1)
		if len(m.query.text.text) == 0 {
			rows[0] = faint.applyTo("words, an id, or terms such as label:bug")
		}
		hint := renderHint("tab", "filter")
		if m.canComplete() {
			hint = renderHint("tab", "complete")
		}
		return []string{m.renderSuggestions(), justifyLine(" "+yellow.applyTo("/")+" "+rows[0], hint+" ", m.width)}, &position{3 + at.x, 1}
	case m.status.text != "":
		return prefixLines(" ", truncateLines(wrapText(m.status.text, m.width-2), 4), m.status.style), nil
	case m.onHelp:
		return []string{" " + faint.applyTo("Any key goes back.")}, nil
	}
	return []string{m.renderHints()}, nil
}

func renderHint(key, word string) string { return bold.applyTo(key) + " " + faint.applyTo(word) }

// renderHints lists the keys that apply to the selection, as many as fit.
func (m *model) renderHints() string {
	last := renderHint("?", "help") + " "
	line := ""
	for _, a := range m.listActions() {
		if a.isApplicable == nil || !a.isApplicable(m) {
			continue
		}
		if longer := line + " " + renderHint(a.Help().Key, a.word) + " "; ansi.StringWidth(longer+last)+2 <= m.width {
			line = longer
		}
	}
	return justifyLine(line, last, m.width)
}

// renderHelp lists every key, in two columns.
func (m *model) renderHelp(height int) []string {
	const columnWidth = 35
	column := func(title string, actions []action) []string {
		lines := []string{bold.applyTo(title)}
		for _, a := range actions {
			if h := a.Help(); h.Key != "" {
				lines = append(lines, cyan.applyTo(fitToWidth(h.Key, 7))+h.Desc)
			}
		}
		return lines
	}
	k, width := m.keys, m.width
	left, right := column("Move", k.moving), column("Act", slices.Concat(k.writing, k.general))
	if _, isReview := m.getPage().(*reviewPage); isReview {
		right = column("Review", slices.Concat(k.reviewing, k.general))
	}
	rows := max(len(left), len(right))
	lines := fillArea(left, min(columnWidth, width/2), rows)
	for i, line := range fillArea(right, min(columnWidth, width/2), rows) {
		lines[i] += line
	}
	return centerLines(lines, width, height)
}
