// Package output turns results into JSON, agent text and human text.
package output

import (
	"bufio"
	"bytes"
	jsonv1 "encoding/json"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"io"
	"strings"
	"sync/atomic"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/sanitize"
)

// Format is one of the three ways to print a result.
type Format string

// The formats.
const (
	Human Format = "human"
	JSON  Format = "json"
	Agent Format = "agent"
)

// Result is what a command reports. It is a struct whose exported fields are
// its JSON form, which is an API and only grows.
type Result interface {
	Agent(*Text)
	Human(*Text)
}

// Render adapts a result's constructor to a use case's two return values.
func Render[T any, R Result](build func(T) R) func(T, error) (Result, error) {
	return func(value T, err error) (Result, error) {
		if err != nil {
			return nil, err
		}
		return build(value), nil
	}
}

// Printer writes results to Out, and notes to Err.
type Printer struct {
	Out, Err io.Writer
	Format   Format
	Quiet    bool
	// Width is the terminal's, or 0 if Out is none.
	Width int
	Color bool
	Now   func() events.Time
	// hasProgressLine means that the terminal's cursor is after a progress line, which a note must erase.
	hasProgressLine atomic.Bool
}

// Print writes a result in the printer's format.
func (p *Printer) Print(r Result) error {
	if p.Format == JSON {
		data, err := Marshal(r)
		if err != nil {
			return err
		}
		return p.writeJSON(p.Out, data)
	}
	t := &Text{Printer: p, w: bufio.NewWriter(p.Out), now: p.Now()}
	if p.Format == Agent {
		r.Agent(t)
	} else {
		r.Human(t)
	}
	err := t.w.Flush()
	for _, note := range t.notes {
		p.PrintNote(note)
	}
	return err
}

// Stream writes one of a series of results. Its JSON form is a bare line, without the API's version.
func (p *Printer) Stream(r Result) error {
	if p.Format != JSON {
		return p.Print(r)
	}
	data, err := encodeJSON("", r)
	if err != nil {
		return err
	}
	return p.writeJSON(p.Out, data)
}

// PrintNote writes a note to Err, unless Quiet is set.
func (p *Printer) PrintNote(text string) {
	if p.hasProgressLine.Load() {
		p.PrintTransferProgress("")
	}
	if !p.Quiet {
		_, _ = fmt.Fprintln(p.Err, "kata: "+sanitize.Block(text))
	}
}

// Marshal is a result's JSON form: one line, whose first key is the API's version.
func Marshal(r Result) ([]byte, error) {
	const head = `{"kata_api_version":1`
	data, err := encodeJSON(head, r)
	if err != nil {
		return nil, err
	}
	if data[len(head)+1] == '}' {
		return []byte(head + "}\n"), nil
	}
	data[len(head)] = ','
	return data, nil
}

func encodeJSON[T any](prefix string, v T) ([]byte, error) {
	buf := bytes.NewBufferString(prefix)
	err := json.MarshalEncode(newEncoder(buf), v)
	return buf.Bytes(), err
}

// newEncoder writes each value on a line of its own, with the keys of maps in order.
func newEncoder(w io.Writer) *jsontext.Encoder {
	return jsontext.NewEncoder(w, json.Deterministic(true), jsonv1.OmitEmptyWithLegacySemantics(true),
		jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

// writeJSON escapes, for a terminal, the control characters that JSON allows in a string.
func (p *Printer) writeJSON(w io.Writer, data []byte) error {
	if p.Width > 0 && bytes.ContainsFunc(data, sanitize.IsControl) {
		var safe strings.Builder
		for _, r := range string(data) {
			if sanitize.IsControl(r) {
				fmt.Fprintf(&safe, `\u%04x`, r)
			} else {
				safe.WriteRune(r)
			}
		}
		data = []byte(safe.String())
	}
	_, err := w.Write(data)
	return err
}

// ShortenBodies cuts each body in what Marshal made to a number of characters, and
// puts body_truncated beside it. It reports whether it cut any. Metadata is left whole.
func ShortenBodies(data []byte, maxLength int) (short []byte, cut bool) {
	if len(data) <= maxLength {
		return data, false
	}
	in := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	copied := 0
	for {
		start := int(in.InputOffset())
		token, err := in.ReadToken()
		if err != nil { // The data is our own, so this is its end.
			return append(short, data[copied:]...), cut
		}
		end := int(in.InputOffset())
		if token.Kind() != '"' || end-start <= maxLength {
			continue
		}
		text, pointer := token.String(), string(in.StackPointer())
		inMetadata := strings.Contains(pointer, "/metadata/") || strings.Contains(pointer, "/diff/")
		if shortened := sanitize.Cut(text, maxLength); shortened != text && strings.HasSuffix(pointer, "/body") && !inMetadata {
			short, _ = jsontext.AppendQuote(append(append(short, data[copied:start]...), ':'), shortened) // Invalid UTF-8 is replaced.
			short, copied, cut = append(short, `,"body_truncated":true`...), end, true
		}
	}
}
