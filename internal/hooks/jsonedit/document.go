// Package jsonedit adds to and removes from a JSON file that a person keeps,
// and leaves every other byte of it as it was. What it adds follows the file's
// own indentation and line ends.
package jsonedit

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/tailscale/hujson"
)

const byteOrderMark = "\ufeff"

// Dialect is the kind of JSON that a file's own reader accepts.
type Dialect int

// The dialects. Neither allows a comma before a closing bracket.
const (
	Strict Dialect = iota
	WithComments
)

// Document is a JSON object and the text that it was read from.
type Document struct {
	mark    string // the byte order mark, if the file has one
	text    []byte
	root    hujson.Value
	newline string
	indent  string // one level; empty if the whole document is on one line
}

// Parse reads a JSON object. A blank file is an empty one. An error starts with
// the line of the fault.
func Parse(data []byte, dialect Dialect) (*Document, error) {
	d := &Document{newline: "\n"}
	text, marked := bytes.CutPrefix(data, []byte(byteOrderMark))
	if marked {
		d.mark = byteOrderMark
	}
	if bytes.Contains(text, []byte("\r\n")) {
		d.newline = "\r\n"
	}
	if len(bytes.TrimSpace(text)) == 0 {
		text = []byte("{}" + d.newline)
	}
	if err := d.parseText(text); err != nil {
		return nil, err
	}
	if err := d.validateDialect(dialect); err != nil {
		return nil, err
	}
	d.indent = d.detectIndent()
	return d, nil
}

// Bytes returns the file as it now stands.
func (d *Document) Bytes() []byte {
	return append([]byte(d.mark), d.text...)
}

// Root returns the document's object. An edit outdates every Node.
func (d *Document) Root() Node {
	return Node{doc: d, value: &d.root}
}

func (d *Document) parseText(text []byte) error {
	// The parser requires a newline after a comment on the last line.
	root, err := hujson.Parse(append(bytes.Clone(text), '\n'))
	if err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	d.text, d.root = text, root
	return nil
}

func (d *Document) validateDialect(dialect Dialect) error {
	for v := range d.root.All() {
		items := Node{doc: d, value: v}.Items()
		if n := len(items); n > 0 && items[n-1].value.AfterExtra != nil {
			return fmt.Errorf("line %d: a comma with nothing after it", d.getLineNumber(items[n-1].getCommaOffset()))
		}
	}
	if dialect == Strict {
		if bad, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(d.text, new(json.RawMessage))); ok {
			return fmt.Errorf("line %d: %w", d.getLineNumber(int(bad.Offset)-1), bad)
		}
	}
	return d.Root().expectKind('{', "the file")
}

func (d *Document) detectIndent() string {
	const usual = "  "
	members := d.Root().Items()
	if len(members) == 0 {
		return usual
	}
	if !d.Root().spansLines() {
		return ""
	}
	for _, m := range members {
		if indent := strings.TrimPrefix(d.indentAt(m.start), d.indentAt(d.root.StartOffset)); indent != "" {
			return indent
		}
	}
	return usual
}

func (d *Document) getLineNumber(offset int) int {
	return 1 + bytes.Count(d.text[:max(offset, 0)], []byte("\n"))
}

// indentAt returns the leading whitespace of the line that contains offset.
func (d *Document) indentAt(offset int) string {
	line := d.text[bytes.LastIndexByte(d.text[:offset], '\n')+1 : offset]
	return string(line[:len(line)-len(bytes.TrimLeft(line, " \t"))])
}
