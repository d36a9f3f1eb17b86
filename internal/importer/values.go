package importer

import (
	"cmp"
	"encoding/json/jsontext"
	jsonv2 "encoding/json/v2"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/sanitize"
)

// scalar is a string that a file may also give as a number or as null.
type scalar string

func (s *scalar) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	token, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch token.Kind() {
	case '0':
		*s = scalar(strings.TrimSuffix(token.String(), ".0"))
	case '"':
		*s = scalar(strings.TrimSpace(token.String()))
	case 'n':
		*s = ""
	default:
		return &jsonv2.SemanticError{JSONKind: token.Kind()}
	}
	return nil
}

// toKeyword lowercases s and replaces its separators with dashes.
func (s scalar) toKeyword() string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == ' ' {
			return '-'
		}
		return r
	}, strings.ToLower(string(s)))
}

// timestamp is a time in any common format, stored in UTC milliseconds.
type timestamp struct{ events.Time }

var errTime = errors.New("is not a time; write it like 2026-01-31T14:05:00Z")

func (m *timestamp) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	var text scalar
	if err := text.UnmarshalJSONFrom(dec); err != nil || text == "" {
		return err
	}
	t, ok := parseTime(string(text))
	if !ok {
		return fmt.Errorf("%q %w", sanitize.Cut(string(text), 40), errTime)
	}
	m.Time = t
	return nil
}

// parseTime parses a time. A time before 1970 means "never" and becomes zero.
func parseTime(text string) (events.Time, bool) {
	t, ok := events.ParseTime(text)
	if !ok {
		t, ok = parseEpoch(text)
	}
	return max(t, 0), ok && t.UTC().Year() <= 9999
}

// parseEpoch parses Unix seconds or milliseconds. The unit is unambiguous from 1973 to 5138.
func parseEpoch(text string) (events.Time, bool) {
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case err == nil && n >= 1e8 && n < 1e11:
		return events.Time(n*1000 + 0.5), true
	case err == nil && n >= 1e11 && n < 1e14:
		return events.Time(n), true
	}
	return 0, false
}

// toValue converts JSON to a metadata value in canonical form.
func toValue(value jsontext.Value) events.Value {
	switch value.Kind() {
	case 0:
		return ""
	case '"':
		text, _ := jsontext.AppendUnquote(nil, value) // It replaces unpaired surrogates, the only possible error.
		return events.Text(string(text))
	case '0', 't', 'f':
		return events.Value(value)
	}
	v, _ := events.ParseValue(string(value)) // The scanner has checked it.
	return v
}

// toListValue converts items to a metadata value.
func toListValue(items []string) events.Value {
	value, _ := jsonv2.Marshal(items, lenientOptions()) // Strings always encode.
	return toValue(value)
}

// toTimeValue converts t to a metadata value, and zero to the absent value.
func toTimeValue(t events.Time) events.Value {
	if t == 0 {
		return ""
	}
	return events.Text(t.UTC().Format(time.RFC3339))
}

// setMetadata stores a value as metadata.
func (r *Record) setMetadata(key string, value events.Value) {
	if value == "" && r.Omits&FieldMetadata == 0 {
		return
	}
	if r.Metadata == nil {
		r.Metadata = map[string]events.Value{}
	}
	r.Metadata[key] = value
}

func isZeroValue(value events.Value) bool {
	return slices.Contains([]events.Value{"", `""`, "0", "false", "[]", "{}"}, value)
}

// toTextValue converts text to a metadata value, and "" to the absent value.
func toTextValue(text string) events.Value {
	if text == "" {
		return ""
	}
	return events.Text(text)
}

// section is a titled part of a body.
type section struct{ heading, text string }

// joinSections appends each section that has text to body, so that show and search cover it.
func joinSections(body string, sections ...section) string {
	for _, s := range sections {
		if strings.TrimSpace(s.text) == "" {
			continue
		}
		if body = strings.TrimRight(body, "\r\n"); body != "" {
			body += "\n\n"
		}
		body += "## " + s.heading + "\n\n" + s.text
	}
	return body
}

// setUnknownFields stores unmapped fields as metadata under prefix. A zero value counts as unset.
func (r *Record) setUnknownFields(prefix string, others map[string]jsontext.Value) {
	for name, text := range others {
		value := toValue(text)
		switch {
		case isZeroValue(value):
			value = ""
		case strings.HasSuffix(name, "_at"):
			if t, ok := parseTime(value.String()); ok {
				value = toTimeValue(t)
			}
		}
		r.setMetadata(prefix+name, value)
	}
}

// setAssignees makes the first name the owner, and stores several as metadata.
func (r *Record) setAssignees(format Format, names []string) {
	for i, name := range names {
		names[i] = strings.TrimPrefix(name, "@")
	}
	var all events.Value
	if r.Owner = cmp.Or(names...); len(names) > 1 {
		all = toListValue(names)
	}
	r.setMetadata(string(format)+".assignees", all)
}
