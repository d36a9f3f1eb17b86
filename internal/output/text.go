package output

import (
	"bufio"
	"fmt"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
)

// Text writes a result for people or agents. Every method makes its input safe for a terminal.
type Text struct {
	*Printer
	w     *bufio.Writer
	now   events.Time
	notes []string
}

// Style is how a span looks where colour is on.
type Style string

// The styles, as the parameters of an ANSI sequence.
const (
	Plain    Style = ""
	Bold     Style = "1"
	Faint    Style = "2"
	Red      Style = "1;31"
	PlainRed Style = "31"
	Green    Style = "32"
	Yellow   Style = "33"
	Blue     Style = "34"
	Magenta  Style = "35"
	Cyan     Style = "36"
)

// Span is text in one style.
type Span struct {
	Text  string
	Style Style
}

// Of makes a span in this style.
func (s Style) Of(text string) Span { return Span{text, s} }

// renderBadge maps a badge's colour to a terminal style.
func renderBadge(b present.Badge) Span {
	styles := map[present.Color]Style{present.Red: Red, present.Amber: Yellow, present.Green: Green, present.Blue: Blue, present.Violet: Magenta, present.Grey: Faint}
	return styles[b.Color].Of(b.Text)
}

func (t *Text) writeStrings(parts ...string) {
	for _, s := range parts {
		_, _ = t.w.WriteString(s) // Flush reports the error.
	}
}

func (t *Text) writeSpan(s Span) {
	if t.Color && s.Style != Plain && s.Text != "" {
		t.writeStrings("\x1b[", string(s.Style), "m", s.Text, "\x1b[0m")
	} else {
		t.writeStrings(s.Text)
	}
}

// Line writes the spans that are not empty, with a space between them.
func (t *Text) Line(spans ...Span) {
	gap := ""
	for _, s := range spans {
		if s.Text != "" {
			t.writeStrings(gap)
			t.writeSpan(Span{sanitize.Line(s.Text), s.Style})
			gap = " "
		}
	}
	t.writeStrings("\n")
}

// Linef writes one plain line.
func (t *Text) Linef(format string, args ...any) { t.Line(Plain.Of(fmt.Sprintf(format, args...))) }

// Heading starts a section.
func (t *Text) Heading(title string) {
	t.writeStrings("\n")
	t.Line(Bold.Of(title))
}

// Block writes text of several lines, each indented.
func (t *Text) Block(indent, text string) {
	for line := range strings.Lines(sanitize.Block(text)) {
		if line = strings.TrimSuffix(line, "\n"); line != "" {
			t.writeStrings(indent, line)
		}
		t.writeStrings("\n")
	}
}

// Notef queues a note, which is written to Err after the result.
func (t *Text) Notef(format string, args ...any) {
	t.notes = append(t.notes, fmt.Sprintf(format, args...))
}

// Sizes of a table, in columns.
const (
	maxCellWidth = 100
	maxListWidth = 500 // a list of words in one field of agent text
	minFlexWidth = 20
	gap          = "  "
)

// Table writes aligned columns, and leaves out those that are empty. If the
// terminal is too narrow, the column flex is cut first, and then the ends of lines.
func (t *Text) Table(indent string, flex int, rows [][]Span) {
	var widths []int
	for _, row := range rows {
		for i := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			row[i].Text = truncateToWidth(sanitize.Line(sanitize.Cut(row[i].Text, 4*maxCellWidth)), maxCellWidth)
			widths[i] = max(widths[i], uniseg.StringWidth(row[i].Text))
		}
	}
	if t.Width > 0 && flex < len(widths) {
		total := len(indent) - len(gap)
		for _, w := range widths {
			total += w + min(w, 1)*len(gap)
		}
		widths[flex] = min(widths[flex], max(widths[flex]-(total-t.Width), minFlexWidth, t.Width/3))
	}
	for _, row := range rows {
		t.writeTableRow(indent, widths, row)
	}
}

func (t *Text) writeTableRow(indent string, widths []int, row []Span) {
	t.writeStrings(indent)
	written, column := len(indent), len(indent)
	for i, cell := range row {
		available := widths[i]
		if t.Width > 0 {
			available = min(available, t.Width-column)
		}
		if cell.Text != "" && available > 0 {
			cell.Text = truncateToWidth(cell.Text, available)
			t.writeStrings(strings.Repeat(" ", column-written))
			t.writeSpan(cell)
			written = column + uniseg.StringWidth(cell.Text)
		}
		if widths[i] > 0 {
			column += widths[i] + len(gap)
		}
	}
	t.writeStrings("\n")
}

// truncateToWidth cuts s to a width in columns, between whole characters.
func truncateToWidth(s string, width int) string {
	if len(s) <= width || uniseg.StringWidth(s) <= width {
		return s
	}
	rest, state := s, -1
	for used := 1; ; {
		_, after, w, next := uniseg.FirstGraphemeClusterInString(rest, state)
		if used += w; used > width {
			return s[:len(s)-len(rest)] + "…"
		}
		rest, state = after, next
	}
}
