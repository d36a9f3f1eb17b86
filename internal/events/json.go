package events

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"errors"
	"reflect"

	"gopkg.in/yaml.v3"
)

// AppendJSON writes an event as one line of JSON, with the keys of its file.
func AppendJSON(buf []byte, e Event) []byte {
	return appendObject(buf, e.listFields())
}

func appendObject(buf []byte, fields []field) []byte {
	buf = append(buf, '{')
	for i, f := range fields {
		if i > 0 {
			buf = append(buf, ',')
		}
		buf = appendValue(append(appendString(buf, f.key), ':'), f.value)
	}
	return append(buf, '}')
}

func appendValue(buf []byte, v reflect.Value) []byte {
	switch v = resolveValue(v); {
	case v.Kind() == reflect.Struct || v.Kind() == reflect.Map:
		return appendObject(buf, appendFields(v, nil))
	case v.Kind() == reflect.Slice:
		buf = append(buf, '[')
		for i := range v.Len() {
			if i > 0 {
				buf = append(buf, ',')
			}
			buf = appendValue(buf, v.Index(i))
		}
		return append(buf, ']')
	case v.IsValid() && v.Type() == reflect.TypeFor[Time]():
		return appendString(buf, Time(v.Int()).String())
	case v.Kind() == reflect.String && v.Type() != reflect.TypeFor[json.Number]():
		return appendString(buf, v.String())
	}
	// Numbers, booleans and null are spelled as in YAML.
	e := emitter{buf: buf}
	e.writeScalar(v, 0)
	return e.buf
}

func appendString(buf []byte, s string) []byte {
	buf, _ = jsontext.AppendQuote(buf, s) // What was decoded is UTF-8.
	return buf
}

// DecodeJSON reads what AppendJSON wrote, and returns the event with its file.
// The file keeps any type or key that only a newer kata knows.
func DecodeJSON(data []byte) (Event, []byte, error) {
	root, err := parseJSON(data)
	if err != nil {
		return Event{}, nil, err
	}
	e, err := decodeNode(root)
	if err != nil {
		return e, nil, err
	}
	if known := AppendJSON(nil, e); !bytes.Equal(known, data) {
		if part, err := parseJSON(known); err != nil || countNodes(part) < countNodes(root) {
			tree := convertNode(root)
			file, err := emitYAML(appendFields(reflect.ValueOf(tree), nil))
			return e, file, err
		}
	}
	file, err := EncodeUnchecked(e)
	return e, file, err
}

func countNodes(n *yaml.Node) int {
	total := 1
	for _, child := range n.Content {
		total += countNodes(child)
	}
	return total
}

// parseJSON is ParseYAML for JSON, some of whose escapes and long keys yaml.v3 rejects.
func parseJSON(data []byte) (*yaml.Node, error) {
	root, err := readNode(jsontext.NewDecoder(bytes.NewBuffer(data)))
	if err != nil {
		return nil, err
	}
	if root.Kind != yaml.MappingNode {
		return nil, errors.New("the event is not a JSON object")
	}
	return root, checkLimits(root, 0)
}

func readNode(dec *jsontext.Decoder) (*yaml.Node, error) {
	token, err := dec.ReadToken()
	if err != nil {
		return nil, err
	}
	n := &yaml.Node{Kind: yaml.SequenceNode}
	switch token.Kind() {
	case '"':
		return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Tag: "!!str", Value: token.String()}, nil
	case '{':
		n.Kind = yaml.MappingNode
	case '[':
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: token.String()}, nil
	}
	for dec.PeekKind() != '}' && dec.PeekKind() != ']' {
		child, err := readNode(dec)
		if err != nil {
			return nil, err
		}
		n.Content = append(n.Content, child)
	}
	_, err = dec.ReadToken()
	return n, err
}

// AppendPayloadJSON is AppendJSON for the payload alone.
func AppendPayloadJSON(buf []byte, p Payload) []byte {
	return appendValue(buf, reflect.ValueOf(p))
}
