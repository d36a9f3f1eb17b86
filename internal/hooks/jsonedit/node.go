package jsonedit

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/tailscale/hujson"
)

// Node is a value in a document. The zero Node stands for one that is absent,
// so that look-ups can be chained.
type Node struct {
	// Name is the key that the value has in its object.
	Name string

	doc    *Document
	value  *hujson.Value
	parent *Node
	start  int // where the name starts, or the value if it has none
}

// Exists reports whether the value is in the document.
func (n Node) Exists() bool { return n.value != nil }

// Line is where the value starts, counted from 1.
func (n Node) Line() int { return n.doc.getLineNumber(n.value.StartOffset) }

// Items returns an object's members or an array's elements, and otherwise nothing.
func (n Node) Items() []Node {
	if !n.Exists() {
		return nil
	}
	var items []Node
	switch v := n.value.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			m := &v.Members[i]
			name, _ := m.Name.Value.(hujson.Literal)
			items = append(items, Node{name.String(), n.doc, &m.Value, &n, m.Name.StartOffset})
		}
	case *hujson.Array:
		for i := range v.Elements {
			items = append(items, Node{"", n.doc, &v.Elements[i], &n, v.Elements[i].StartOffset})
		}
	}
	return items
}

// Get returns the member of this name. Of two, the last counts, as it does in JavaScript.
func (n Node) Get(name string) Node {
	for _, member := range slices.Backward(n.Items()) {
		if member.Name == name {
			return member
		}
	}
	return Node{}
}

// Decode stores the value in out, as json.Unmarshal does. An absent value changes nothing.
func (n Node) Decode(out any) error {
	if !n.Exists() {
		return nil
	}
	standard := n.value.Clone()
	standard.Minimize()
	return json.Unmarshal(standard.Pack(), out)
}

// expectKind refuses a value that is not an object ('{') or not an array ('[').
func (n Node) expectKind(kind hujson.Kind, description string) error {
	switch {
	case n.value.Value.Kind() == kind:
		return nil
	case kind == '[':
		return fmt.Errorf("line %d: %s must hold an array", n.Line(), description)
	default:
		return fmt.Errorf("line %d: %s must hold an object", n.Line(), description)
	}
}

func (n Node) spansLines() bool {
	return bytes.Contains(n.doc.text[n.value.StartOffset:n.value.EndOffset], []byte("\n"))
}

// getCommaOffset is the offset of the comma after this item, if it has one.
func (n Node) getCommaOffset() int { return n.value.EndOffset + len(n.value.AfterExtra) }

// getInnerText is the text between the brackets of an object or array.
func (n Node) getInnerText() []byte { return n.doc.text[n.value.StartOffset+1 : n.value.EndOffset-1] }
