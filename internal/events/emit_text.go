package events

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/sanitize"
)

// maxImplicitKeyLength is the length past which a key may need YAML's "? key" form, which has no limit.
const maxImplicitKeyLength = 100

func (e *emitter) writeKey(s string, indent int) {
	if len(s) > maxImplicitKeyLength {
		e.buf = append(e.buf, "? "...)
	}
	if isPlainScalar(s) {
		e.buf = append(e.buf, s...)
	} else {
		e.writeQuoted(s, -1)
	}
	if len(s) > maxImplicitKeyLength {
		e.buf = append(e.buf, '\n')
		e.writeIndent(indent)
	}
	e.buf = append(e.buf, ':')
}

// writeText writes s in the most readable style that round-trips exactly.
func (e *emitter) writeText(s string, indent int) {
	switch multiline := strings.Contains(s, "\n"); {
	case !multiline && isPlainScalar(s):
		e.buf = append(e.buf, s...)
	case multiline && !strings.ContainsRune(" \t\n", rune(s[0])) && isPrintable(s):
		e.writeLiteral(s, indent)
	default:
		e.writeQuoted(s, indent)
	}
}

func (e *emitter) writeLiteral(s string, indent int) {
	switch {
	case strings.HasSuffix(s, "\n\n"):
		e.buf = append(e.buf, "|+"...)
	case strings.HasSuffix(s, "\n"):
		e.buf = append(e.buf, '|')
	default:
		e.buf = append(e.buf, "|-"...)
	}
	for line := range strings.SplitSeq(strings.TrimSuffix(s, "\n"), "\n") {
		e.buf = append(e.buf, '\n')
		if line != "" {
			e.writeIndent(indent)
			e.buf = append(e.buf, line...)
		}
	}
}

// writeQuoted writes s in double quotes. Unless indent is negative, each line of s
// gets a line of the file, so that a diff of CRLF text is small too.
func (e *emitter) writeQuoted(s string, indent int) {
	if !utf8.ValidString(s) {
		e.err = errNotUTF8
	}
	e.buf = append(e.buf, '"')
	for i, r := range s {
		switch short := strings.IndexRune("\"\\\n\r\t", r); {
		case short >= 0:
			e.buf = append(e.buf, '\\', `"\nrt`[short])
		case needsEscape(r):
			e.buf = fmt.Appendf(e.buf, `\u%04x`, r)
		default:
			e.buf = utf8.AppendRune(e.buf, r)
		}
		if r == '\n' && indent >= 0 && i+1 < len(s) {
			e.buf = append(e.buf, '\\', '\n')
			e.writeIndent(indent)
			if s[i+1] == ' ' {
				e.buf = append(e.buf, '\\')
			}
		}
	}
	e.buf = append(e.buf, '"')
}

func needsEscape(r rune) bool {
	return sanitize.IsControl(r) || r == 0xfeff || r == 0xfffe || r == 0xffff
}

func isPrintable(s string) bool {
	for _, r := range s {
		if (r < ' ' || r > '~') && needsEscape(r) {
			return false
		}
	}
	return utf8.ValidString(s)
}

// isPlainScalar reports whether every YAML parser reads s, unquoted, as the string s.
func isPlainScalar(s string) bool {
	first, _ := utf8.DecodeRuneInString(s)
	if '0' <= first && first <= '9' {
		// An id: one of these letters rules out a number or a date.
		return strings.ContainsAny(s, "ghjkmnpqrsvwyGHJKMNPQRSVWY") &&
			!strings.ContainsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	}
	if len(s) <= len("false") {
		switch strings.ToLower(s) {
		case "true", "false", "null", "yes", "no", "on", "off", "y", "n":
			return false
		}
	}
	return unicode.IsLetter(first) && isPrintable(s) && !strings.ContainsAny(s, "\t\n") &&
		!strings.Contains(s, ": ") && !strings.Contains(s, " #") &&
		!strings.HasSuffix(s, ":") && !strings.HasSuffix(s, " ")
}
