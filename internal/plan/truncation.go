package plan

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// findTruncations returns the unquoted scalars of a YAML document from which the syntax
// removes text that its author probably meant as part of the value, each with a description.
func findTruncations(root *yaml.Node, source string) map[*yaml.Node]string {
	s := truncationScanner{
		source: source, line: 1, column: 1, found: map[*yaml.Node]string{}, aliased: map[*yaml.Node]bool{},
		// A comment on the value's line, or one without a space that continues the value on the next line.
		comment: regexp.MustCompile(`^(?:([ \t]*)|[ \t]*\r?\n( +))(#[^\r\n]*)`),
	}
	s.visitNode(root, 0)
	for _, n := range s.anchored {
		if !s.aliased[n] {
			s.found[n] = fmt.Sprintf("YAML reads %q as an anchor", "&"+n.Anchor)
		}
	}
	return s.found
}

// A truncationScanner visits nodes in file order. offset is that of line and column in source.
type truncationScanner struct {
	source               string
	offset, line, column int
	comment              *regexp.Regexp
	found                map[*yaml.Node]string
	anchored             []*yaml.Node
	aliased              map[*yaml.Node]bool
}

// visitNode checks n, whose parent starts at parentColumn.
func (s *truncationScanner) visitNode(n *yaml.Node, parentColumn int) {
	for _, child := range n.Content {
		s.visitNode(child, n.Column)
	}
	if n.Kind == yaml.AliasNode {
		s.aliased[n.Alias] = true
	}
	if n.Kind != yaml.ScalarNode || n.Style&^yaml.TaggedStyle != 0 {
		return
	}
	if n.Anchor != "" {
		s.anchored = append(s.anchored, n)
	}
	rest := s.advanceTo(n)
	if strings.HasPrefix(rest, "!") && !strings.HasPrefix(rest, "!!") {
		s.found[n] = `YAML reads a word that starts with "!" as a tag`
	}
	for word := range strings.FieldsSeq(n.Value) {
		_, rest, _ = strings.Cut(rest, word)
	}
	match := s.comment.FindStringSubmatch(rest)
	if match == nil {
		return
	}
	gap, indent, comment := match[1], match[2], match[3]
	isSpaced := len(comment) == 1 || comment[1] == ' '
	if indent == "" && (!isSpaced || len(gap) == 1 && n.Value != "") || !isSpaced && len(indent) >= parentColumn {
		s.found[n] = fmt.Sprintf("YAML reads %.40q as a comment", comment)
	}
}

// advanceTo returns the source from the start of n.
func (s *truncationScanner) advanceTo(n *yaml.Node) string {
	for s.offset < len(s.source) && (s.line < n.Line || s.line == n.Line && s.column < n.Column) {
		r, size := utf8.DecodeRuneInString(s.source[s.offset:])
		if s.offset, s.column = s.offset+size, s.column+1; r == '\n' {
			s.line, s.column = s.line+1, 1
		}
	}
	return s.source[s.offset:]
}

// readProse is readText for a value that may contain spaces, and so can lose part of itself to YAML's syntax.
func (d *decoder) readProse(v value) string {
	if problem := d.truncations[v.Node]; problem != "" {
		d.recordError(v, "%s and drops it from the text; put the whole value in quotes, or a real comment on a line of its own", problem)
	}
	return d.readText(v)
}
