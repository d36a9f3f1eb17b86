package events

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// Value is a metadata value as canonical JSON: compact, keys sorted, numbers as
// they were typed. Equal values are equal strings, and "" means absent.
type Value string

// Text makes a string value. s must be valid UTF-8.
func Text(s string) Value {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return Value(`"` + s + `"`)
	}
	return encodeCanonical(s)
}

// ParseValue reads exactly one JSON value. Null is the absent value.
func ParseValue(text string) (Value, error) {
	if !utf8.ValidString(text) {
		return "", errors.New("it is not valid UTF-8")
	}
	if err := json.Unmarshal([]byte(text), new(json.RawMessage)); err != nil {
		return "", err
	}
	return encodeCanonical(Value(text).decodeTree()), nil
}

// Text is the string that v holds, if it holds one.
func (v Value) Text() (string, bool) {
	if !strings.HasPrefix(string(v), `"`) {
		return "", false
	}
	if !strings.Contains(string(v), `\`) {
		return string(v[1 : len(v)-1]), true
	}
	var s string
	return s, json.Unmarshal([]byte(v), &s) == nil
}

// String formats v for display: a string unquoted, and anything else as JSON.
func (v Value) String() string {
	if s, ok := v.Text(); ok {
		return s
	}
	return string(v)
}

// Depth is how deeply v nests: 0 for a scalar.
func (v Value) Depth() int {
	depth, maxSeen := 0, 0
	for dec := v.newDecoder(); ; {
		token, err := dec.Token()
		switch {
		case err != nil:
			return maxSeen
		case token == json.Delim('[') || token == json.Delim('{'):
			depth++
			maxSeen = max(maxSeen, depth)
		case token == json.Delim(']') || token == json.Delim('}'):
			depth--
		}
	}
}

// MarshalJSON writes an absent value as null.
func (v Value) MarshalJSON() ([]byte, error) {
	if v == "" {
		return []byte("null"), nil
	}
	return []byte(v), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (v *Value) UnmarshalJSON(data []byte) (err error) {
	*v, err = ParseValue(string(data))
	return err
}

// UnmarshalYAML reads by JSON's rules, so that a number keeps its digits and a date stays text.
func (v *Value) UnmarshalYAML(n *yaml.Node) error {
	if s, ok := convertNode(n).(string); ok {
		*v = Text(s)
	} else {
		*v = encodeCanonical(convertNode(n))
	}
	return nil
}

// jsonTree is a value as encoding/json decodes it: nil, bool, json.Number, string, a slice or a map.
type jsonTree = any

func (v Value) newDecoder() *json.Decoder {
	dec := json.NewDecoder(strings.NewReader(string(v)))
	dec.UseNumber()
	return dec
}

func (v Value) decodeTree() (tree jsonTree) {
	_ = v.newDecoder().Decode(&tree) // A Value is valid JSON.
	return tree
}

func encodeCanonical(tree jsonTree) Value {
	if tree == nil {
		return ""
	}
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(tree) // Every jsonTree encodes.
	return Value(bytes.TrimSuffix(buf.Bytes(), []byte("\n")))
}

func convertNode(n *yaml.Node) jsonTree {
	switch {
	case n.Kind == yaml.SequenceNode:
		items := make([]jsonTree, len(n.Content))
		for i, item := range n.Content {
			items[i] = convertNode(item)
		}
		return items
	case n.Kind == yaml.MappingNode:
		fields := make(map[string]jsonTree, len(n.Content)/2)
		for i := 0; i+1 < len(n.Content); i += 2 {
			fields[n.Content[i].Value] = convertNode(n.Content[i+1])
		}
		return fields
	case n.Style == 0 && json.Valid([]byte(n.Value)):
		return Value(n.Value).decodeTree()
	default:
		return n.Value
	}
}
