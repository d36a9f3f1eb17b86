package events

import (
	"encoding/json"
	"errors"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// errNotUTF8 rejects text that a YAML string cannot represent.
var errNotUTF8 = errors.New("the text is not valid UTF-8")

// emitter writes structs as block YAML, by their yaml tags. It replaces yaml.v3's
// encoder, which drops leading newlines and writes a whole body on one line if
// it contains an emoji.
type emitter struct {
	buf []byte
	err error
}

// field is one key of a mapping, with its value.
type field struct {
	key   string
	value reflect.Value
}

// writeMapping writes fields at indent. The first starts at the current output position.
func (e *emitter) writeMapping(fields []field, indent int) {
	for i, f := range fields {
		if i > 0 {
			e.writeIndent(indent)
		}
		e.writeKey(f.key, indent)
		e.writeValue(f.value, indent+2, false)
	}
}

// writeValue writes v after a key's colon or, with item set, after a list's dash.
func (e *emitter) writeValue(v reflect.Value, indent int, item bool) {
	switch v = resolveValue(v); v.Kind() {
	case reflect.Struct, reflect.Map:
		fields := appendFields(v, nil)
		if e.beginCollection(len(fields), " {}\n", indent, item) {
			e.writeMapping(fields, indent)
		}
	case reflect.Slice:
		if e.beginCollection(v.Len(), " []\n", indent, item) {
			e.writeSequence(v, indent)
		}
	default:
		e.buf = append(e.buf, ' ')
		e.writeScalar(v, indent)
		e.buf = append(e.buf, '\n')
	}
}

// beginCollection moves to the position of the first of n members, or writes the empty form.
func (e *emitter) beginCollection(n int, empty string, indent int, item bool) bool {
	switch {
	case n == 0:
		e.buf = append(e.buf, empty...)
	case item:
		e.buf = append(e.buf, ' ')
	default:
		e.buf = append(e.buf, '\n')
		e.writeIndent(indent)
	}
	return n > 0
}

func (e *emitter) writeSequence(v reflect.Value, indent int) {
	for i := range v.Len() {
		if i > 0 {
			e.writeIndent(indent)
		}
		e.buf = append(e.buf, '-')
		e.writeValue(v.Index(i), indent+2, true)
	}
}

func (e *emitter) writeScalar(v reflect.Value, indent int) {
	switch {
	case !v.IsValid():
		e.buf = append(e.buf, "null"...)
	case v.Type() == reflect.TypeFor[Time]():
		e.buf = append(e.buf, Time(v.Int()).String()...)
	case v.Type() == reflect.TypeFor[json.Number]():
		e.buf = append(e.buf, v.String()...)
	case v.Kind() == reflect.Bool:
		e.buf = strconv.AppendBool(e.buf, v.Bool())
	case v.CanInt():
		e.buf = strconv.AppendInt(e.buf, v.Int(), 10)
	default:
		e.writeText(v.String(), indent)
	}
}

func (e *emitter) writeIndent(n int) {
	for range n {
		e.buf = append(e.buf, ' ')
	}
}

// resolveValue dereferences pointers and interfaces, and decodes a Value.
func resolveValue(v reflect.Value) reflect.Value {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.IsValid() && v.Type() == reflect.TypeFor[Value]() {
		if s, ok := Value(v.String()).Text(); ok {
			return reflect.ValueOf(s)
		}
		return reflect.ValueOf(Value(v.String()).decodeTree())
	}
	return v
}

// appendFields appends a map's entries in key order, or a struct's in declared order.
func appendFields(v reflect.Value, fields []field) []field {
	if v.Kind() == reflect.Map {
		byKey := make(map[string]reflect.Value, v.Len())
		for key, value := range v.Seq2() {
			byKey[key.String()] = value
		}
		for _, key := range slices.Sorted(maps.Keys(byKey)) {
			fields = append(fields, field{key, byKey[key]})
		}
		return fields
	}
	for i, tag := range parseTags(v.Type()) {
		switch value := v.Field(i); {
		case tag.option == "inline":
			fields = appendFields(value, fields)
		case tag.name != "-" && (tag.option != "omitempty" || !isEmpty(value)):
			fields = append(fields, field{tag.name, value})
		}
	}
	return fields
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Slice, reflect.Map:
		return v.Len() == 0
	case reflect.Struct:
		return len(appendFields(v, nil)) == 0
	default:
		return v.IsZero()
	}
}

type tag struct{ name, option string }

// tagCache holds the parsed tags of each struct type.
var tagCache sync.Map

func parseTags(t reflect.Type) []tag {
	if cached, ok := tagCache.Load(t); ok {
		return cached.([]tag)
	}
	tags := make([]tag, t.NumField())
	for i := range tags {
		tags[i].name, tags[i].option, _ = strings.Cut(t.Field(i).Tag.Get("yaml"), ",")
	}
	tagCache.Store(t, tags)
	return tags
}
