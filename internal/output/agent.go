package output

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/git-kata/kata/internal/sanitize"
)

// AgentFormat is the version of the agent text. Its fields keep their order, and new ones are appended.
const AgentFormat = 1

// Pair is a key=value field of agent text, ready to print. The empty Pair is left out.
type Pair string

// KV makes a field.
func KV(key, value string) Pair { return Pair(key + "=" + quoteValue(value)) }

// Opt makes a field, unless its value is empty.
func Opt(key, value string) Pair {
	if value == "" {
		return ""
	}
	return KV(key, value)
}

// Int makes a field of a number.
func Int(key string, n int) Pair { return KV(key, strconv.Itoa(n)) }

// Bool makes a field of true or false.
func Bool(key string, b bool) Pair { return KV(key, strconv.FormatBool(b)) }

// Flag makes a field that is there only when it is true.
func Flag(key string, b bool) Pair {
	if !b {
		return ""
	}
	return Bool(key, true)
}

// Word is a value without a key.
func Word(value string) Pair { return Pair(quoteValue(value)) }

func quoteValue(s string) string {
	if s == "" || strings.ContainsFunc(s, func(r rune) bool { return r == '"' || r == '\\' || unicode.IsSpace(r) || sanitize.IsControl(r) }) {
		return strconv.Quote(s)
	}
	return s
}

// OK writes the header of a success, unless the printer is quiet.
func (t *Text) OK(command string, fields ...Pair) {
	if !t.Quiet {
		t.Fields("OK "+command, fields...)
	}
}

// Row writes one record of a list.
func (t *Text) Row(fields ...Pair) { t.Fields("-", fields...) }

// Fields writes a line that starts with fixed words.
func (t *Text) Fields(start string, fields ...Pair) {
	t.writeStrings(start)
	for _, f := range fields {
		if f != "" {
			t.writeStrings(" ", string(f))
		}
	}
	t.writeStrings("\n")
}

// Named writes a "Name: value" line, unless the value is empty.
func (t *Text) Named(name, value string) {
	if value != "" {
		t.Fields(name+":", Word(value))
	}
}

// Fence writes text in a code fence that the text cannot close.
func (t *Text) Fence(text string) {
	longest, run := 2, 0
	for i := range len(text) {
		if run++; text[i] != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	t.writeStrings(fence, "text\n")
	t.Block("", text)
	t.writeStrings(fence, "\n")
}

// More reports that a result was truncated; hint names the option that prints the rest.
func (t *Text) More(hint string) {
	if t.Format == Agent {
		t.writeStrings("More: ", sanitize.Line(hint), "\n")
	} else {
		t.Notef("%s", hint)
	}
}
