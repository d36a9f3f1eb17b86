package plan

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/tailscale/hujson"
	"gopkg.in/yaml.v3"
)

// Both syntaxes are parsed into YAML's nodes, which know their lines.

func parseYAML(text []byte) (*yaml.Node, error) {
	var doc, second yaml.Node
	d := yaml.NewDecoder(bytes.NewReader(text))
	err := d.Decode(&doc)
	if errors.Is(err, io.EOF) {
		return nil, errors.New("the file is empty; a plan needs goal, rootSlug and tasks")
	}
	if err == nil {
		err = d.Decode(&second)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return nil, fmt.Errorf("not valid YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
	case err == nil && second.Content[0].ShortTag() != "!!null":
		return nil, fmt.Errorf("line %d: a second document starts here; keep one plan to a file", second.Line)
	}
	return doc.Content[0], nil
}

// maxBrackets bounds the recursion of hujson's parser, which has no depth limit.
const maxBrackets = 500_000

func parseJSON(text []byte) (*yaml.Node, error) {
	if bytes.Count(text, []byte("["))+bytes.Count(text, []byte("{")) > maxBrackets {
		return nil, fmt.Errorf("the plan has more than %d opening brackets; apply it in parts", maxBrackets)
	}
	// hujson requires a newline after a comment on the last line.
	root, err := hujson.Parse(append(text, '\n'))
	if err != nil {
		return nil, fmt.Errorf("not valid JSON: %s", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	c := converter{text: text, line: 1}
	return c.convertValue(root), nil
}

// A converter visits JSON values in file order, and counts lines incrementally.
type converter struct {
	text         []byte
	offset, line int
}

func (c *converter) convertValue(v hujson.Value) *yaml.Node {
	c.line += bytes.Count(c.text[c.offset:v.StartOffset], []byte("\n"))
	c.offset = v.StartOffset
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: c.line}
	switch v := v.Value.(type) {
	case *hujson.Object:
		n.Kind = yaml.MappingNode
		for _, member := range v.Members {
			n.Content = append(n.Content, c.convertValue(member.Name), c.convertValue(member.Value))
		}
	case *hujson.Array:
		n.Kind = yaml.SequenceNode
		for _, element := range v.Elements {
			n.Content = append(n.Content, c.convertValue(element))
		}
	case hujson.Literal:
		if n.Value = v.String(); v.Kind() == '"' {
			n.Tag = "!!str"
		}
	}
	return n
}
