package redaction

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/git-kata/kata/internal/events"
)

// Location is one occurrence of a text in a file.
type Location struct {
	// File is the path within the directory.
	File string `yaml:"file"`
	// Scalar indexes the file's YAML keys and values, in order. A file that is not YAML has one.
	Scalar int `yaml:"scalar"`
	Offset int `yaml:"offset"`
	Length int `yaml:"length"`
}

// document is a file as a list of scalars.
type document struct {
	// root is nil if the file is not YAML.
	root    *yaml.Node
	scalars []scalar
}

type scalar struct {
	*yaml.Node
	// key is the mapping key that the scalar is stored under, and "" inside metadata.
	key string
	// isText distinguishes users' text from the names, IDs and numbers that the fold depends on.
	isText bool
}

func (s scalar) isLabel() bool { return s.key == "label" || s.key == "labels" }

// getText and setText convert the placeholders of a label, which cannot contain spaces or brackets.
func (s scalar) getText() string {
	if s.isLabel() {
		return regexp.MustCompile(`redacted-(\d+)-bytes`).ReplaceAllString(s.Value, placeholderPrefix+"$1"+placeholderSuffix)
	}
	return s.Value
}

func (s scalar) setText(text string) {
	if s.isLabel() {
		text = strings.NewReplacer(placeholderPrefix, "redacted-", placeholderSuffix, "-bytes").Replace(text)
	}
	s.Value, s.Tag, s.Style = text, "!!str", yaml.DoubleQuotedStyle
}

func parseDocument(path string, data []byte) document {
	var d document
	if strings.HasSuffix(path, ".yaml") {
		if root, err := events.ParseYAML(data); err == nil {
			d.root = root
			d.collectScalars(root, "", false)
			return d
		}
	}
	return document{scalars: []scalar{{Node: &yaml.Node{Value: string(data)}, isText: true}}}
}

func (d *document) collectScalars(n *yaml.Node, key string, inMetadata bool) {
	switch n.Kind {
	case yaml.ScalarNode:
		d.scalars = append(d.scalars, scalar{n, key, inMetadata || isTextField(key, n)})
	case yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			name := pair[0].Value
			d.scalars = append(d.scalars, scalar{Node: pair[0], isText: inMetadata && name != "from" && name != "to"})
			if inMetadata || name == "metadata" || name == "diff" || name == "raised" {
				d.collectScalars(pair[1], "", true)
			} else {
				d.collectScalars(pair[1], name, false)
			}
		}
	default:
		for _, item := range n.Content {
			d.collectScalars(item, key, inMetadata)
		}
	}
}

// isTextField takes any string to be text unless it is known not to be, so that it covers the events of a newer kata.
func isTextField(key string, n *yaml.Node) bool {
	switch key {
	case "title", "body", "text", "message", "value", "label", "labels":
		return true
	case "type", "actor", "status", "result", "verdict", "outcome":
		return false
	case "field": // A key after the colon may be a label or a metadata key.
		return strings.Contains(n.Value, ":")
	case "reason":
		return !slices.Contains([]events.Reason{events.Done, events.WontFix, events.Duplicate, events.Superseded, events.AuditNoChange}, events.Reason(n.Value))
	default:
		return n.ShortTag() == "!!str" && !events.UID(n.Value).Valid()
	}
}

// RedactFile returns the file at path without the Redactor's texts, and where they were.
// If it has none, the result is data itself. A binary file that has one is replaced whole.
func (r *Redactor) RedactFile(path string, data []byte) (redacted []byte, locations []Location, err error) {
	if !utf8.Valid(data) {
		return r.redactBinary(path, data)
	}
	d, changed := parseDocument(path, data), false
	for i, s := range d.scalars {
		if !s.isText {
			continue
		}
		text, occurrences := r.redactScalar(s.getText())
		for _, occurrence := range occurrences {
			locations = append(locations, Location{File: path, Scalar: i, Offset: occurrence.Offset, Length: occurrence.Length})
		}
		if text != s.getText() {
			s.setText(text)
			changed = true
		}
	}
	switch {
	case !changed:
		return data, nil, nil
	case d.root == nil:
		return []byte(d.scalars[0].Value), locations, nil
	}
	redacted, err = d.encodeYAML()
	return redacted, locations, err
}

func (r *Redactor) redactBinary(path string, data []byte) ([]byte, []Location, error) {
	for _, pattern := range r.patterns {
		if offset := bytes.Index(data, pattern); offset >= 0 {
			// An attachment starts with a NUL, which stays.
			content := bytes.TrimPrefix(data, []byte{0})
			placeholder := collapseMasks(bytes.Repeat([]byte{maskByte}, len(content)))
			return slices.Concat(data[:len(data)-len(content)], []byte(placeholder)), []Location{{File: path, Offset: offset, Length: len(pattern)}}, nil
		}
	}
	return data, nil, nil
}

func (d *document) encodeYAML() ([]byte, error) {
	for _, s := range d.scalars {
		s.HeadComment, s.LineComment, s.FootComment = "", "", ""
		switch {
		case s.key == "fingerprint" || s.key == "digest" || s.key == "sha256":
			// A hash of the original would confirm a guess at the text.
			s.setText("")
		case !strings.Contains(s.Value, "\n"):
		case strings.ContainsAny(s.Value[:1], " \t\n") || strings.ContainsAny(s.Value, "\r\u0085\u2028\u2029"):
			s.Style = yaml.DoubleQuotedStyle // yaml.v3 corrupts these in a block.
		default:
			s.Style = yaml.LiteralStyle
		}
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := encoder.Encode(d.root)
	return out.Bytes(), err
}

// RecoverText returns the text that original has at a location, provided that
// redacted is the same file with that range removed.
func RecoverText(at Location, original, redacted []byte) (text string, ok bool) {
	return recoverRange(at, readScalar(at, original), readScalar(at, redacted))
}

// Bounds on the bytes around a removed range that identify it in another revision: at most on each side, and at least in total.
const maxContextLength, minContextLength = 24, 8

// RecoverFromRevision returns the text that the value redacted lacks at a location, from a revision of that value. If the revision
// differs elsewhere, the text must have no whitespace and the same context, so that a rewording is not taken for it.
func RecoverFromRevision(at Location, revision, redacted string) (text string, ok bool) {
	before, after := expandPlaceholders(revision), expandPlaceholders(redacted)
	if text, ok := recoverRange(at, before, after); ok {
		return text, true
	}
	if at.Offset < 0 || at.Length < MinLength || at.Length > len(after)-at.Offset {
		return "", false
	}
	start, end := max(at.Offset-maxContextLength, 0), min(at.Offset+at.Length+maxContextLength, len(after))
	window, inWindow := after[start:end], Location{Offset: at.Offset - start, Length: at.Length}
	if len(window)-bytes.Count(window, []byte{maskByte}) < minContextLength {
		return "", false
	}
	isBoundary := func(i int) bool { return i < 0 || i == len(before) || before[i] <= ' ' }
	for i := 0; i+len(window) <= len(before); i++ {
		if at.Offset == 0 && !isBoundary(i-1) || at.Offset+at.Length == len(after) && !isBoundary(i+len(window)) {
			continue
		}
		if text, ok := recoverRange(inWindow, before[i:i+len(window)], window); ok && !strings.ContainsFunc(text, unicode.IsSpace) {
			return text, true
		}
	}
	return "", false
}

// recoverRange is RecoverText for two values with expanded placeholders.
func recoverRange(at Location, before, after []byte) (text string, ok bool) {
	if len(before) != len(after) || at.Offset < 0 || at.Length < MinLength || at.Length > len(before)-at.Offset {
		return "", false
	}
	for i := range before {
		isInRange := i >= at.Offset && i < at.Offset+at.Length
		if after[i] != maskByte && (isInRange || before[i] != maskByte && before[i] != after[i]) {
			return "", false
		}
	}
	found := before[at.Offset:][:at.Length]
	text = collapseMasks(found)
	return text, utf8.ValidString(text) && bytes.Count(found, []byte{maskByte}) < len(found)
}

func readScalar(at Location, data []byte) []byte {
	if !utf8.Valid(data) {
		return data
	}
	if d := parseDocument(at.File, data); at.Scalar >= 0 && at.Scalar < len(d.scalars) {
		return expandPlaceholders(d.scalars[at.Scalar].getText())
	}
	return nil
}
