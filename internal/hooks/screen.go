package hooks

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// The size of the text that FindPrompt returns.
const (
	maxPromptLines  = 12
	maxPromptLength = 800
)

// FindPrompt compares two captures of an interactive agent's screen, taken seconds apart. If the agent waits for input,
// it returns the last lines of text, and otherwise "". It needs no hook, and no list of each harness's dialogs:
// during a turn the text changes or matches busyPattern.
func (h Harness) FindPrompt(previousScreen, screen string) string {
	if h.cli != nil && h.cli.hasDialogTimer {
		timer := regexp.MustCompile(`\b\d+[hms]\b`)
		previousScreen, screen = timer.ReplaceAllString(previousScreen, ""), timer.ReplaceAllString(screen, "")
	}
	lines := extractTextLines(screen)
	if h.cli == nil || !slices.Equal(lines, extractTextLines(previousScreen)) {
		return ""
	}
	lines = lines[max(len(lines)-maxPromptLines, 0):]
	text := []rune(strings.Join(lines, " | "))
	if regexp.MustCompile(h.cli.busyPattern).MatchString(string(text)) {
		return ""
	}
	return string(text[max(len(text)-maxPromptLength, 0):])
}

// extractTextLines returns the non-blank lines of a screen without borders, spinners and other symbols outside ASCII.
func extractTextLines(screen string) (lines []string) {
	isDecoration := func(r rune) bool {
		return unicode.IsSpace(r) || r > unicode.MaxASCII && unicode.IsSymbol(r) || r == '•' || r == '·'
	}
	for line := range strings.Lines(screen) {
		if words := strings.FieldsFunc(line, isDecoration); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}
