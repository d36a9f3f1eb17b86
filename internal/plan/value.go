package plan

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/git-kata/kata/internal/workflow"
)

// maxDepth bounds nesting, which an alias of its own anchor makes endless.
const maxDepth = 32

// A decoder records the first error. After that, values read as empty.
type decoder struct {
	file   string
	budget int
	err    error
	// truncations is the result of findTruncations. It is nil for JSON.
	truncations map[*yaml.Node]string
}

// A value is a node and the path of fields that leads to it.
type value struct {
	*yaml.Node
	path string
}

// resolveNode follows an alias, and counts the node against the size limit.
func (d *decoder) resolveNode(n *yaml.Node, path string) value {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	v := value{n, path}
	if d.budget -= len(n.Value) + 1; d.budget < 0 {
		d.recordError(v, "%s", tooLargeMessage)
	}
	return v
}

func (d *decoder) formatLocation(v value) string {
	location := d.file + ":" + strconv.Itoa(v.Line)
	if v.path != "" {
		location += ": " + v.path
	}
	return location
}

func (d *decoder) recordError(v value, format string, args ...any) {
	if d.err == nil {
		d.err = workflow.PlanError(d.formatLocation(v), format, args...)
	}
}

func (v value) isNull() bool { return v.Kind == yaml.ScalarNode && v.ShortTag() == "!!null" }

// checkKind reports whether v can be read as a node of this kind. Null is the same as absent.
func (d *decoder) checkKind(v value, kind yaml.Kind, expected string) bool {
	if !v.isNull() && v.Kind != kind {
		d.recordError(v, "expected %s", expected)
	}
	return d.err == nil && !v.isNull()
}

// visitFields calls each for every field of an object, and last for those that a YAML merge key adds.
func (d *decoder) visitFields(v value, visit func(key string, v value)) {
	d.visitMergedFields(v, visit, map[string]bool{}, 0)
}

func (d *decoder) visitMergedFields(v value, visit func(string, value), seen map[string]bool, depth int) {
	if depth > maxDepth {
		d.recordError(v, "merge keys are nested more than %d deep", maxDepth)
	}
	if !d.checkKind(v, yaml.MappingNode, "an object of fields") {
		return
	}
	var merged []*yaml.Node
	for i := 0; i < len(v.Content) && d.err == nil; i += 2 {
		key, n := d.resolveNode(v.Content[i], v.path), v.Content[i+1]
		switch {
		case key.Tag == "!!merge" && n.Kind == yaml.SequenceNode:
			merged = append(merged, n.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, n)
		case !seen[key.Value]:
			seen[key.Value] = true
			visit(key.Value, d.resolveNode(n, strings.TrimPrefix(v.path+"."+key.Value, ".")))
		case depth == 0:
			d.recordError(key, "the field %q is given twice; keep one", key.Value)
		}
	}
	for _, n := range merged {
		d.visitMergedFields(d.resolveNode(n, v.path), visit, seen, depth+1)
	}
}

// readList reads each item of a list of at most limit items.
func readList[T any](d *decoder, v value, limit int, read func(value) T) []T {
	if !d.checkKind(v, yaml.SequenceNode, "a list") {
		return nil
	}
	if len(v.Content) > limit {
		d.recordError(v, "the list has %d items, and the limit is %d", len(v.Content), limit)
	}
	var items []T
	for i := 0; i < len(v.Content) && d.err == nil; i++ {
		items = append(items, read(d.resolveNode(v.Content[i], fmt.Sprintf("%s[%d]", v.path, i))))
	}
	return items
}

func (d *decoder) readText(v value) string {
	if !d.checkKind(v, yaml.ScalarNode, `text; in YAML, quote text that holds ": " or starts with a bracket`) {
		return ""
	}
	if strings.ContainsRune(v.Value, 0) {
		d.recordError(v, "the text holds a NUL character; remove it")
	}
	return strings.TrimSpace(v.Value)
}

func (d *decoder) readNonEmptyText(v value) string { return d.requireText(v, d.readProse(v)) }

func (d *decoder) requireText(v value, s string) string {
	if s == "" {
		d.recordError(v, "the text is empty; fill it in or remove it")
	}
	return s
}

func (d *decoder) readCount(v value) int {
	const expected = "a whole number from 1 to 1000000"
	if !d.checkKind(v, yaml.ScalarNode, expected) {
		return 0
	}
	n, err := strconv.ParseFloat(v.Value, 64)
	if err != nil || n < 1 || n > 1e6 || n != math.Trunc(n) {
		d.recordError(v, "expected %s, not %q", expected, v.Value)
		return 0
	}
	return int(n)
}

func (d *decoder) readBool(v value) (on bool) {
	if d.checkKind(v, yaml.ScalarNode, "true or false") && v.Decode(&on) != nil {
		d.recordError(v, "expected true or false, not %q", v.Value)
	}
	return on
}

// preservedFields holds fields that kata stores without reading them.
type preservedFields map[string]json.RawMessage

// String is the fields as one JSON object with sorted keys, or empty for none.
func (k preservedFields) String() string {
	if len(k) == 0 {
		return ""
	}
	return string(marshalJSON(k))
}

// readRawJSON writes any value as JSON.
func (d *decoder) readRawJSON(v value, depth int) json.RawMessage {
	if depth > maxDepth {
		d.recordError(v, "the value is nested more than %d deep", maxDepth)
	}
	switch {
	case d.err != nil || v.isNull():
		return json.RawMessage("null")
	case v.Kind == yaml.MappingNode:
		object := preservedFields{}
		d.visitFields(v, func(key string, v value) { object[key] = d.readRawJSON(v, depth+1) })
		return marshalJSON(object)
	case v.Kind == yaml.SequenceNode:
		items := readList(d, v, MaxTasks, func(v value) json.RawMessage { return d.readRawJSON(v, depth+1) })
		return marshalJSON(append([]json.RawMessage{}, items...))
	case v.ShortTag() == "!!bool":
		return json.RawMessage(strconv.FormatBool(d.readBool(v)))
	case v.ShortTag() != "!!str" && json.Valid([]byte(v.Value)):
		return json.RawMessage(v.Value)
	}
	return marshalJSON(v.Value)
}

// marshalJSON cannot fail for these types, whose raw parts are valid JSON.
func marshalJSON[T string | preservedFields | []json.RawMessage](v T) json.RawMessage {
	out, _ := json.Marshal(v)
	return out
}
