package tui

import (
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
)

// style is an attribute of text. The colours are the terminal's own, so they
// suit its theme, light or dark.
type style ansi.Attr

const (
	bold    = style(ansi.AttrBold)
	faint   = style(ansi.AttrFaint)
	red     = style(ansi.AttrRedForegroundColor)
	green   = style(ansi.AttrGreenForegroundColor)
	yellow  = style(ansi.AttrYellowForegroundColor)
	blue    = style(ansi.AttrBlueForegroundColor)
	magenta = style(ansi.AttrMagentaForegroundColor)
	cyan    = style(ansi.AttrCyanForegroundColor)
)

// applyTo styles text that is safe to print. It ends only its own attribute, so styles nest.
func (s style) applyTo(text string) string {
	if text == "" {
		return ""
	}
	off := ansi.AttrDefaultForegroundColor
	if s == bold || s == faint {
		off = ansi.AttrNormalIntensity
	}
	return ansi.SGR(ansi.Attr(s)) + text + ansi.SGR(off)
}

// sanitizeLine escapes untrusted text for one line, and truncates it so that measuring is fast.
func sanitizeLine(text string) string { return sanitize.Line(sanitize.Cut(text, 500)) }

// fitToWidth cuts or pads a line to exactly width cells.
func fitToWidth(line string, width int) string {
	line = ansi.Truncate(line, max(width, 0), "…")
	return line + strings.Repeat(" ", max(width-ansi.StringWidth(line), 0))
}

// justifyLine puts left and right at the two ends of a line. Left gives way first, down to half the line.
func justifyLine(left, right string, width int) string {
	if right == "" {
		return fitToWidth(left, width)
	}
	right = ansi.Truncate(right, max(width/2, width-ansi.StringWidth(left)-2), "…")
	return fitToWidth(left, width-ansi.StringWidth(right)-2) + "  " + right
}

// joinNonEmpty joins the parts that are not empty.
func joinNonEmpty(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// wrapText breaks untrusted text into escaped lines of at most width cells.
func wrapText(text string, width int) []string {
	text = strings.ReplaceAll(sanitize.Block(text), "\t", "    ")
	return strings.Split(ansi.Wrap(text, max(width, 1), ""), "\n")
}

// prefixLines puts a prefix before each line, and styles the rest.
func prefixLines(prefix string, lines []string, styles ...style) []string {
	out := make([]string, len(lines))
	for i, line := range lines {
		for _, s := range styles {
			line = s.applyTo(line)
		}
		out[i] = prefix + line
	}
	return out
}

// renderMarkdown lays out Markdown lightly: headings and code stand out, and the lines
// of a list item hang under its first word.
func renderMarkdown(text string, width int) (lines []string) {
	fenced := false
	for line := range strings.SplitSeq(strings.TrimSpace(sanitize.Block(text)), "\n") {
		switch bare := strings.TrimLeft(line, " "); {
		case strings.HasPrefix(bare, "```"):
			fenced = !fenced
		case fenced:
			lines = append(lines, prefixLines("  ", wrapText(line, width-2), cyan)...)
		case strings.HasPrefix(line, "#") && strings.HasPrefix(strings.TrimLeft(line, "#"), " "):
			lines = append(lines, prefixLines("", wrapText(strings.TrimLeft(line, "# "), width), bold)...)
		case strings.HasPrefix(bare, "- ") || strings.HasPrefix(bare, "* "):
			indent := strings.Repeat(" ", min(len(line)-len(bare), width/2))
			item := renderEmphasis(wrapText(bare[2:], width-len(indent)-2))
			lines = append(append(lines, indent+"• "+item[0]), prefixLines(indent+"  ", item[1:])...)
		default:
			lines = append(lines, renderEmphasis(wrapText(line, width))...)
		}
	}
	return lines
}

// renderEmphasis sets **words** in bold. It leaves alone a line whose stars could be code or a glob.
func renderEmphasis(lines []string) []string {
	for n, line := range lines {
		parts := strings.Split(line, "**")
		if len(parts)%2 == 0 || strings.Contains(line, "/**") || strings.Contains(line, "**/") || strings.Contains(line, " ** ") {
			continue
		}
		for i := 1; i < len(parts); i += 2 {
			parts[i] = bold.applyTo(parts[i])
		}
		lines[n] = strings.Join(parts, "")
	}
	return lines
}

// formatAge returns the time since at; formatShortAge does so for a narrow column.
func formatAge(at events.Time) string { return present.FormatAge(at, events.TimeOf(time.Now())) }

func formatShortAge(at events.Time) string {
	const month = 30 * 24 * time.Hour
	switch months := int(time.Since(at.UTC()) / month); {
	case months >= 24:
		return strconv.Itoa(months/12) + "y"
	case months >= 2:
		return strconv.Itoa(months) + "mo"
	}
	return strings.TrimSuffix(strings.TrimPrefix(formatAge(at), "just "), " ago")
}

// renderBadge draws a badge in its colour, padded to width if that is positive.
func renderBadge(b present.Badge, width int) string {
	text := sanitizeLine(b.Text)
	if width > 0 {
		text = fitToWidth(text, width)
	}
	return getStyle(b.Color).applyTo(text)
}

func getStyle(color present.Color) style {
	switch color {
	case present.Red:
		return red
	case present.Amber:
		return yellow
	case present.Green:
		return green
	case present.Blue:
		return blue
	case present.Violet:
		return magenta
	case present.Grey:
		return faint
	default:
		return style(ansi.AttrDefaultForegroundColor)
	}
}

// fillArea returns exactly height lines of width cells.
func fillArea(lines []string, width, height int) []string {
	out := make([]string, max(height, 0))
	for i := range out {
		if i < len(lines) {
			out[i] = lines[i]
		}
		out[i] = fitToWidth(out[i], width)
	}
	return out
}

// centerLines puts a few lines in the middle of an area.
func centerLines(lines []string, width, height int) []string {
	out := make([]string, max((height-len(lines))*2/5, 0))
	for _, line := range lines {
		out = append(out, strings.Repeat(" ", max(width-ansi.StringWidth(line), 0)/2)+line)
	}
	return out
}

// renderBox draws a titled frame around lines, which have four cells less than width.
func renderBox(title string, lines []string, width int) []string {
	title = ansi.Truncate(" "+title+" ", max(width-4, 0), "… ")
	out := []string{blue.applyTo("╭─") + title + blue.applyTo(strings.Repeat("─", max(width-3-ansi.StringWidth(title), 0))+"╮")}
	for _, line := range lines {
		out = append(out, blue.applyTo("│ ")+fitToWidth(line, width-4)+blue.applyTo(" │"))
	}
	return append(out, blue.applyTo("╰"+strings.Repeat("─", max(width-2, 0))+"╯"))
}
