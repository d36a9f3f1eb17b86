package progress

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/agentlog"
	"github.com/git-kata/kata/internal/sanitize"
)

// Summary is where a run stands.
type Summary struct {
	Title string
	Since time.Time
	// Parts divide the tasks, and the first is those that are done.
	Parts []Part
	Rows  []Row
}

// Part is the number of tasks in one state.
type Part struct {
	Tone  Tone
	Label string
	Count int
}

// Row is a task that is at work, or that needs someone.
type Row struct {
	Tone Tone
	Name string
	// Since is set for one at work. Its Text is replaced by the last line of Log, if there is one.
	Since time.Time
	Text  string
	Log   agentlog.Log
}

func (s *Screen) renderSummary(sum *Summary, limit int, now time.Time) []string {
	lines := []string{"", s.renderBar(sum) + s.colorText(Faint, "  "+formatElapsed(now.Sub(sum.Since))+"  "+sanitize.Line(sum.Title))}
	rows, width := sum.Rows, 0
	if maxRows := max(limit-len(lines), 1); len(rows) > maxRows {
		rows = rows[:maxRows-1]
	}
	for _, row := range rows {
		width = max(width, ansi.StringWidth(formatName(row.Name)))
	}
	for _, row := range rows {
		lines = append(lines, s.renderRow(row, width, now))
	}
	if more := len(sum.Rows) - len(rows); more > 0 {
		lines = append(lines, s.colorText(Faint, fmt.Sprintf("  and %d more", more)))
	}
	return lines
}

func formatName(name string) string { return sanitize.Cut(sanitize.Line(name), 40) }

func (s *Screen) renderBar(sum *Summary) string {
	const cells = 20
	total := 0
	for _, part := range sum.Parts {
		total += part.Count
	}
	var bar, legend strings.Builder
	counted, filled := 0, 0
	for i, part := range sum.Parts {
		counted += part.Count
		cell, end := "░", cells*counted/max(total, 1)
		if i == 0 {
			cell = "█"
			fmt.Fprintf(&legend, " %d/%d %s", part.Count, total, part.Label)
		} else if part.Count > 0 {
			legend.WriteString(", " + s.colorText(part.Tone, fmt.Sprintf("%d %s", part.Count, part.Label)))
		}
		bar.WriteString(s.colorText(part.Tone, strings.Repeat(cell, end-filled)))
		filled = end
	}
	return bar.String() + legend.String()
}

func (s *Screen) renderRow(row Row, width int, now time.Time) string {
	name := formatName(row.Name)
	name += strings.Repeat(" ", width-ansi.StringWidth(name))
	if row.Since.IsZero() {
		return s.colorText(row.Tone, "! "+name+"  "+sanitize.Line(row.Text))
	}
	if last := s.readLastLine(row.Log); last != "" {
		row.Text = last
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	frame := spinner[now.UnixMilli()/frameInterval.Milliseconds()%int64(len(spinner))]
	return s.colorText(row.Tone, string(frame)) + " " + name + "  " + formatElapsed(now.Sub(row.Since)) + "  " + s.colorText(Faint, sanitize.Line(row.Text))
}

func formatElapsed(d time.Duration) string {
	seconds := int(max(d, 0).Seconds())
	if seconds >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	}
	return fmt.Sprintf("%2d:%02d", seconds/60, seconds%60)
}

// cachedLine is the last line of a log when it had this size.
type cachedLine struct {
	size int64
	text string
}

// readLastLine renders a log's last line again only if the log has grown, since the summary is redrawn often.
func (s *Screen) readLastLine(log agentlog.Log) string {
	info, err := os.Stat(log.Path)
	if err != nil {
		return ""
	}
	if s.lastLines[log.Path].size != info.Size() {
		s.lastLines[log.Path] = cachedLine{info.Size(), log.ReadTail(1)}
	}
	return s.lastLines[log.Path].text
}
