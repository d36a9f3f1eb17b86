package events

import (
	"fmt"
	"strings"
	"time"
)

// Time is a timestamp in milliseconds since 1970. Zero means unset.
type Time int64

// TimeOf truncates t to the millisecond.
func TimeOf(t time.Time) Time { return Time(t.UnixMilli()) }

// UTC is t as a time.Time.
func (t Time) UTC() time.Time { return time.UnixMilli(int64(t)).UTC() }

// Add returns t plus d.
func (t Time) Add(d time.Duration) Time { return t + Time(d.Milliseconds()) }

// Sub is the time from u to t.
func (t Time) Sub(u Time) time.Duration { return time.Duration(t-u) * time.Millisecond }

// String is t in RFC 3339, in UTC, to the millisecond.
func (t Time) String() string {
	text, _ := t.MarshalText()
	return string(text)
}

// MarshalText implements encoding.TextMarshaler.
func (t Time) MarshalText() ([]byte, error) {
	// The standard layout has a fast path, but none with fixed fractions.
	text := t.UTC().AppendFormat(make([]byte, 0, 24), time.RFC3339)
	ms := (t%1000 + 1000) % 1000
	return append(text[:len(text)-1], '.', byte('0'+ms/100), byte('0'+ms/10%10), byte('0'+ms%10), 'Z'), nil
}

// ParseTime parses RFC 3339 and similar layouts. A time without a zone is in UTC.
func ParseTime(text string) (Time, bool) {
	text = strings.ToUpper(text)
	if len(text) > 10 && text[10] == ' ' && text[4] == '-' {
		text = text[:10] + "T" + text[11:]
	}
	for _, layout := range [...]string{
		time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05",
		"2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05 Z0700", "2006-01-02T15:04:05 -0700 MST",
		"2006-01-02T15:04:05 UTC", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly,
		"20060102T150405Z0700", "2006/01/02 15:04:05", time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05 GMT",
	} {
		if t, err := time.Parse(layout, text); err == nil {
			return TimeOf(t), true
		}
	}
	return 0, false
}

// UnmarshalText reads what ParseTime does.
func (t *Time) UnmarshalText(text []byte) error {
	parsed, ok := ParseTime(string(text))
	if !ok {
		return fmt.Errorf("%q is not an RFC 3339 time", text)
	}
	*t = parsed
	return nil
}
