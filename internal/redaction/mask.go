// Package redaction removes a text from a board's files, and finds it again in an
// unredacted copy of a file from its position alone. It does no I/O.
//
// A removed range becomes a placeholder that states its length. Positions count the bytes of
// the original, so they stay valid under other redactions, and redactions commute.
package redaction

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/sanitize"
)

// MinLength is the length in bytes of the shortest text that can be redacted.
const MinLength = 4

const (
	placeholderPrefix, placeholderSuffix = "[redacted ", " bytes]"
	// maskByte stands for one removed byte. Valid UTF-8 never contains it.
	maskByte = 0xff
	// minTruncatedLength is the shortest prefix before an ellipsis that counts as a truncated copy.
	minTruncatedLength = 6
)

// CountPlaceholders returns the number of redacted ranges in text.
func CountPlaceholders(text string) int { return strings.Count(text, placeholderPrefix) }

// IsRedactedFrom reports whether redacted equals original with at least one range removed.
func IsRedactedFrom(redacted, original string) bool {
	return redacted != original && CountPlaceholders(redacted) > 0 &&
		slices.EqualFunc(expandPlaceholders(redacted), expandPlaceholders(original), func(a, b byte) bool { return a == b || a == maskByte })
}

// expandPlaceholders replaces each placeholder with as many mask bytes as it stands for.
func expandPlaceholders(text string) (expanded []byte) {
	for {
		before, rest, found := strings.Cut(text, placeholderPrefix)
		if expanded = append(expanded, before...); !found {
			return expanded
		}
		digits, _, closed := strings.Cut(rest[:min(len(rest), 16)], placeholderSuffix)
		length, _ := strconv.Atoi(digits)
		if closed && length > 0 && digits == strconv.Itoa(length) && len(expanded)+length <= events.MaxFileSize {
			expanded, text = append(expanded, bytes.Repeat([]byte{maskByte}, length)...), rest[len(digits)+len(placeholderSuffix):]
		} else {
			expanded, text = append(expanded, placeholderPrefix...), rest
		}
	}
}

// collapseMasks is the inverse of expandPlaceholders.
func collapseMasks(expanded []byte) string {
	var text strings.Builder
	for {
		start := bytes.IndexByte(expanded, maskByte)
		if start < 0 {
			return text.String() + string(expanded)
		}
		end := start
		for end < len(expanded) && expanded[end] == maskByte {
			end++
		}
		fmt.Fprintf(&text, "%s%s%d%s", expanded[:start], placeholderPrefix, end-start, placeholderSuffix)
		expanded = expanded[end:]
	}
}

// Redactor removes a set of texts.
type Redactor struct{ patterns [][]byte }

// New returns a Redactor for texts, and for the forms in which kata stores a copy of
// each: with other line endings, on one line, inside a JSON string, and in lower case, as a label is.
// Every form applies to every scalar, so a clone that recovers only one form from a location removes no more than the first did.
func New(texts ...string) *Redactor {
	var r Redactor
	for _, text := range texts {
		unix := strings.ReplaceAll(text, "\r\n", "\n")
		quoted, _ := jsontext.AppendQuote(nil, unix) // Invalid UTF-8 is replaced.
		for _, form := range []string{text, unix, strings.ReplaceAll(unix, "\n", "\r\n"), sanitize.Line(text), string(quoted[1 : len(quoted)-1])} {
			if len(form) > 0 {
				r.patterns = append(r.patterns, expandPlaceholders(form), expandPlaceholders(strings.ToLower(form)))
			}
		}
	}
	slices.SortFunc(r.patterns, bytes.Compare)
	r.patterns = slices.CompactFunc(r.patterns, bytes.Equal)
	return &r
}

// RedactString returns text without the Redactor's texts.
func (r *Redactor) RedactString(text string) string {
	redacted, _ := r.redactScalar(text)
	return redacted
}

// redactScalar also returns the first occurrence of each pattern.
func (r *Redactor) redactScalar(text string) (redacted string, occurrences []Location) {
	original := expandPlaceholders(text)
	masked := bytes.Clone(original)
	maskRange := func(start, length int) { copy(masked[start:], bytes.Repeat([]byte{maskByte}, length)) }
	for _, pattern := range r.patterns {
		for from := 0; ; {
			offset := bytes.Index(original[from:], pattern)
			if offset < 0 {
				break
			}
			if from == 0 {
				occurrences = append(occurrences, Location{Offset: offset, Length: len(pattern)})
			}
			maskRange(from+offset, len(pattern))
			from += offset + len(pattern)
		}
		if kept, isTruncated := bytes.CutSuffix(original, []byte("…")); isTruncated {
			for length := min(len(pattern)-1, len(kept)); length >= minTruncatedLength; length-- {
				if bytes.HasSuffix(kept, pattern[:length]) {
					maskRange(len(kept)-length, length)
					break
				}
			}
		}
	}
	if bytes.Equal(masked, original) {
		return text, nil
	}
	return collapseMasks(masked), occurrences
}
