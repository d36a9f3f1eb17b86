package tui

import (
	"slices"
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/sanitize"
)

// editor is a text field with a shell's keys. It stands in for those of
// Bubbles, which search PATH for a clipboard program as any command starts.
type editor struct {
	text      []rune
	cursor    int
	multiline bool
}

func (e *editor) String() string { return string(e.text) }

func (e *editor) setText(text string) {
	e.text = []rune(text)
	e.cursor = len(e.text)
}

// insertText adds typed or pasted text at the cursor.
func (e *editor) insertText(text string) {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	if !e.multiline {
		text = strings.ReplaceAll(text, "\n", " ")
	}
	added := []rune(text)
	e.text = slices.Insert(e.text, e.cursor, added...)
	e.cursor += len(added)
}

func (e *editor) handleKey(k tea.KeyPressMsg) {
	switch k.String() {
	case "left", "ctrl+b":
		e.cursor = max(e.cursor-1, 0)
	case "right", "ctrl+f":
		e.cursor = min(e.cursor+1, len(e.text))
	case "ctrl+left", "alt+left", "alt+b":
		e.cursor = e.findWordEdge(-1)
	case "ctrl+right", "alt+right", "alt+f":
		e.cursor = e.findWordEdge(1)
	case "home", "ctrl+a":
		e.cursor = e.findLineEdge(e.cursor, -1)
	case "end", "ctrl+e":
		e.cursor = e.findLineEdge(e.cursor, 1)
	case "up":
		e.moveToLine(e.findLineEdge(e.cursor, -1) - 1)
	case "down":
		e.moveToLine(e.findLineEdge(e.cursor, 1) + 1)
	case "backspace", "ctrl+h":
		e.deleteTo(max(e.cursor-1, 0))
	case "delete", "ctrl+d":
		e.deleteTo(min(e.cursor+1, len(e.text)))
	case "ctrl+w", "alt+backspace":
		e.deleteTo(e.findWordEdge(-1))
	case "ctrl+u":
		e.deleteTo(e.findLineEdge(e.cursor, -1))
	case "ctrl+k":
		e.deleteTo(e.findLineEdge(e.cursor, 1))
	case "ctrl+j", "alt+enter", "shift+enter":
		e.insertText("\n")
	default:
		e.insertText(k.Text)
	}
}

// deleteTo removes the text between the cursor and the index to.
func (e *editor) deleteTo(to int) {
	e.text = slices.Delete(e.text, min(e.cursor, to), max(e.cursor, to))
	e.cursor = min(e.cursor, to)
}

// skipRunes advances the index from by step while the runes match.
func (e *editor) skipRunes(from, step int, match func(rune) bool) int {
	for i := from + min(step, 0); i >= 0 && i < len(e.text) && match(e.text[i]); i += step {
		from += step
	}
	return from
}

func (e *editor) findWordEdge(step int) int {
	return e.skipRunes(e.skipRunes(e.cursor, step, unicode.IsSpace), step, func(r rune) bool { return !unicode.IsSpace(r) })
}

func (e *editor) findLineEdge(from, step int) int {
	return e.skipRunes(from, step, func(r rune) bool { return r != '\n' })
}

// moveToLine moves to the same column of the line that contains index, if it is in range.
func (e *editor) moveToLine(index int) {
	if index >= 0 && index <= len(e.text) {
		e.cursor = min(e.findLineEdge(index, -1)+e.cursor-e.findLineEdge(e.cursor, -1), e.findLineEdge(index, 1))
	}
}

// position is a cell of the screen, or of a part of it.
type position struct{ x, y int }

// renderLines returns at most height lines around the cursor, broken at spaces, and where the cursor is in them.
func (e *editor) renderLines(width, height int) (lines []string, cursor position) {
	for start := 0; start <= len(e.text); {
		end := e.findLineBreak(start, width-1)
		if start <= e.cursor {
			cursor = position{ansi.StringWidth(sanitize.Line(string(e.text[start:min(e.cursor, end)]))), len(lines)}
		}
		lines = append(lines, sanitize.Line(string(e.text[start:end])))
		if start = end; end == len(e.text) || e.text[end] == '\n' {
			start++
		}
	}
	top := max(cursor.y-height+1, 0)
	cursor.y -= top
	return lines[top:min(top+height, len(lines))], cursor
}

// findLineBreak returns where the screen line that begins at start ends.
func (e *editor) findLineBreak(start, width int) int {
	space := 0
	for i := start; i < len(e.text); i++ {
		switch width -= ansi.StringWidth(sanitize.Line(string(e.text[i]))); {
		case e.text[i] == '\n':
			return i
		case width < 0 && space > 0:
			return space
		case width < 0 && i > start:
			return i
		case e.text[i] == ' ':
			space = i + 1
		}
	}
	return len(e.text)
}
