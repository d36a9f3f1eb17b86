package jsonedit

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

const whitespace = " \t\r\n"

// Add puts value at a path of keys, and makes the objects on the way to it. A
// value that is already there stays.
func (d *Document) Add(value any, path ...string) error {
	at, description := d.Root(), "the file"
	for i, key := range path {
		if err := at.expectKind('{', description); err != nil {
			return err
		}
		next := at.Get(key)
		if !next.Exists() {
			for _, inner := range slices.Backward(path[i+1:]) {
				value = map[string]any{inner: value}
			}
			return d.insertItem(at, key, value)
		}
		at, description = next, strconv.Quote(key)
	}
	return nil
}

// Append puts value at the end of the array at a path of keys, which it makes if need be.
func (d *Document) Append(value any, path ...string) error {
	if err := d.Add([]any{}, path...); err != nil {
		return err
	}
	array := d.Root()
	for _, key := range path {
		array = array.Get(key)
	}
	if err := array.expectKind('[', strconv.Quote(array.Name)); err != nil {
		return err
	}
	return d.insertItem(array, "", value)
}

// insertItem adds a last item to an array, or under key to an object.
func (d *Document) insertItem(into Node, key string, value any) error {
	items := into.Items()
	closing := into.value.EndOffset - 1
	at := d.skipWhitespaceBefore(closing)
	outer := d.indentAt(into.value.StartOffset)
	indent := outer + d.indent
	if len(items) > 0 && d.getLineNumber(items[0].start) != into.Line() {
		indent = d.indentAt(items[0].start)
	}

	ownLines := into.spansLines() || len(items) == 0 && d.indent != ""
	item, err := d.renderItem(key, value, indent, ownLines)
	if err != nil {
		return err
	}
	if len(items) > 0 {
		end := items[len(items)-1].value.EndOffset
		return d.spliceText(end, at, ","+string(d.text[end:at])+item)
	}
	if ownLines && !into.spansLines() {
		return d.spliceText(at, closing, item+d.newline+outer)
	}
	return d.spliceText(at, at, item)
}

// renderItem encodes an item compactly or, if ownLines is true, on separate lines at indent.
func (d *Document) renderItem(key string, value any, indent string, ownLines bool) (string, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	lead, colon := "", ":"
	if ownLines {
		encoder.SetIndent(indent, d.indent)
		lead, colon = "\n"+indent, ": "
	}
	if key != "" {
		lead += strconv.Quote(key) + colon
	}
	if err := encoder.Encode(value); err != nil {
		return "", err
	}
	return strings.ReplaceAll(lead+strings.TrimSpace(b.String()), "\n", d.newline), nil
}

// Remove takes an item out, along with each object and array around it that
// holds nothing else, not even a comment. The document's own object stays.
func (d *Document) Remove(n Node) error {
	for n.isOnlyItem() && n.parent.parent != nil {
		n = *n.parent
	}
	if n.isOnlyItem() {
		return d.spliceText(n.parent.value.StartOffset+1, n.parent.value.EndOffset-1, "")
	}
	items := n.parent.Items()
	i := slices.IndexFunc(items, func(item Node) bool { return item.value == n.value })
	from, to, kept := d.skipWhitespaceBefore(n.start), n.value.EndOffset, ""
	if i < len(items)-1 {
		to, kept = n.getCommaOffset()+1, string(n.value.AfterExtra)
	}
	// A line comment before the item must keep its terminating newline.
	if rest := strings.TrimLeft(kept+string(d.text[to:]), " \t\r"); !strings.HasPrefix(rest, "\n") && d.getLineNumber(from) != d.getLineNumber(n.start) {
		from = n.start
	}
	if i > 0 && i == len(items)-1 {
		comma := items[i-1].getCommaOffset()
		from, kept = comma, string(d.text[comma+1:from])
	}
	return d.spliceText(from, to, kept)
}

// isOnlyItem reports whether n is all that its object or array holds.
func (n Node) isOnlyItem() bool {
	return len(bytes.Trim(n.parent.getInnerText(), whitespace)) == n.value.EndOffset-n.start
}

func (d *Document) skipWhitespaceBefore(offset int) int {
	return len(bytes.TrimRight(d.text[:offset], whitespace))
}

func (d *Document) spliceText(from, to int, text string) error {
	return d.parseText(slices.Concat(d.text[:from], []byte(text), d.text[to:]))
}
