package events

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"

	"gopkg.in/yaml.v3"

	"github.com/git-kata/kata/internal/failure"
)

// Limits on any YAML file of a board, whoever wrote it.
const (
	MaxFileSize = 8 << 20
	maxDepth    = 64
	// maxKeys bounds one mapping of a file that is not canonical, since yaml.v3 compares each of its keys with every other.
	maxKeys = 20_000
)

// ErrTooLarge is in the chain of the error for a value whose encoding exceeds MaxFileSize.
var ErrTooLarge = errors.New("the issue would pass the limit")

// Marshal encodes a struct as YAML, and checks that it round-trips.
func Marshal[T any](v *T) ([]byte, error) {
	data, err := MarshalUnchecked(v)
	if err != nil {
		return nil, err
	}
	var decoded T
	if err := Unmarshal(data, &decoded); err != nil {
		return nil, errUnreadable(err)
	}
	reencoded, _ := MarshalUnchecked(&decoded)
	return data, checkRoundTrip(data, reencoded)
}

// MarshalUnchecked is Marshal without the round-trip check, for a file derived from checked ones.
func MarshalUnchecked[T any](v *T) ([]byte, error) {
	return emitYAML(appendFields(reflect.ValueOf(v).Elem(), nil))
}

// Unmarshal reads YAML into a struct whose stored fields are zero. It ignores keys that it does not know.
func Unmarshal[T any](data []byte, v *T) error {
	original := *v
	if decodeCanonical(data, reflect.ValueOf(v)) {
		return nil
	}
	*v = original
	root, err := ParseYAML(data)
	if err != nil {
		return err
	}
	return root.Decode(v)
}

func emitYAML(fields []field) ([]byte, error) {
	// Preallocating for long strings and their indentation avoids most copying in a bulk write.
	capacity := 512
	for _, f := range fields {
		if f.value.Kind() == reflect.String {
			capacity += f.value.Len() + f.value.Len()/8
		}
	}
	e := emitter{buf: make([]byte, 0, capacity)}
	e.writeMapping(fields, 0)
	switch {
	case e.err != nil:
		return nil, failure.Validation.New("%w; convert it, for example with iconv", e.err)
	case len(e.buf) > MaxFileSize:
		return nil, failure.Validation.New("%w of %d MiB in one file; shorten its body or metadata", ErrTooLarge, MaxFileSize>>20)
	}
	return e.buf, nil
}

func checkRoundTrip(data, reencoded []byte) error {
	if !bytes.Equal(data, reencoded) {
		return errUnreadable(errors.New("it reads back differently"))
	}
	return nil
}

func errUnreadable(cause error) error {
	return failure.Validation.New("this change cannot be stored exactly, so nothing was written: %w", cause)
}

// ParseYAML returns the file's top-level mapping, after checking the limits that bound decoding cost.
func ParseYAML(data []byte) (*yaml.Node, error) {
	if len(data) > MaxFileSize {
		return nil, fmt.Errorf("the file is over the limit of %d MiB", MaxFileSize>>20)
	}
	var doc yaml.Node
	if err := yaml.Unmarshal(data, &doc); err != nil {
		return nil, err
	}
	if len(doc.Content) != 1 || doc.Content[0].Kind != yaml.MappingNode {
		return nil, errors.New("the file is not a YAML mapping")
	}
	return doc.Content[0], checkLimits(doc.Content[0], 0)
}

func checkLimits(n *yaml.Node, depth int) error {
	switch {
	case n.Kind == yaml.AliasNode:
		return fmt.Errorf("line %d: YAML aliases are not allowed", n.Line)
	case depth > maxDepth:
		return fmt.Errorf("line %d: nesting is over the limit of %d levels", n.Line, maxDepth)
	case n.Kind == yaml.MappingNode && len(n.Content) > 2*maxKeys:
		return fmt.Errorf("line %d: a mapping is over the limit of %d keys", n.Line, maxKeys)
	}
	for _, child := range n.Content {
		if err := checkLimits(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
