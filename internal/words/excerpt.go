package words

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/sanitize"
)

// The length of an excerpt, and of its part before the first match, in characters.
const (
	excerptLength = 160
	leadLength    = 30
)

// Excerpt returns one line of text around the matches that lie closest together.
// The offsets, of which there must be one, are in Fold(text).
func Excerpt(text string, offsets []int) string {
	slices.Sort(offsets)
	best, maxMatches := 0, 0
	for i, offset := range offsets {
		if end, _ := slices.BinarySearch(offsets, offset+excerptLength-leadLength); end-i > maxMatches {
			best, maxMatches = offset, end-i
		}
	}
	start := findLeadStart(text, Origin(text, best))
	var line strings.Builder
	if start > 0 {
		line.WriteString("…")
	}
	for word := range strings.FieldsSeq(text[start:]) {
		if line.Len() > (excerptLength+1)*utf8.UTFMax {
			break
		}
		line.WriteString(word)
		line.WriteByte(' ')
	}
	return sanitize.Cut(strings.TrimSpace(line.String()), excerptLength)
}

// findLeadStart goes back a little from a match, to the start of a word if there is one.
func findLeadStart(text string, match int) int {
	start := match
	for range leadLength {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		start -= size
	}
	if space := strings.IndexFunc(text[start:match], unicode.IsSpace); start > 0 && space >= 0 {
		return start + space
	}
	return start
}
