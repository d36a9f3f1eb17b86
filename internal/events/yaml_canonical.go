package events

import (
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// canonicalDecoder is the inverse of emitter. It accepts only what the emitter writes, and then gives the
// result that yaml.v3 would, several times faster and in linear time. Any other file is left to yaml.v3.
type canonicalDecoder struct{ rest string }

// decodeCanonical decodes data into the zero struct that target points to. If it reports false, target is undefined.
func decodeCanonical(data []byte, target reflect.Value) bool {
	d, ok := newCanonicalDecoder(data)
	return ok && d.readFields(target.Elem(), 0, true) && d.rest == ""
}

// decodeCanonicalEvent is decodeCanonical for an event, whose header precedes its payload.
func decodeCanonicalEvent(data []byte) (e Event, ok bool) {
	d, ok := newCanonicalDecoder(data)
	if !ok || !d.readFields(reflect.ValueOf(&e.Header).Elem(), 0, true) {
		return e, false
	}
	e.Payload = NewPayload(e.Type)
	d.readFields(reflect.ValueOf(e.Payload).Elem(), 0, true)
	return e, d.rest == ""
}

func newCanonicalDecoder(data []byte) (*canonicalDecoder, bool) {
	text := string(data)
	return &canonicalDecoder{text}, len(text) <= MaxFileSize && isPrintable(text)
}

// invalidInput replaces the remaining input after an error. It is neither empty nor printable, so nothing accepts it.
const invalidInput = "\x00"

func (d *canonicalDecoder) markInvalid() { d.rest = invalidInput }

func (d *canonicalDecoder) skipPrefix(prefix string) (found bool) {
	d.rest, found = strings.CutPrefix(d.rest, prefix)
	return found
}

// peekIndented returns the input after exactly indent spaces, or "" if the line has another indentation.
func (d *canonicalDecoder) peekIndented(indent int) string {
	if len(d.rest)-len(strings.TrimLeft(d.rest, " ")) != indent {
		return ""
	}
	return d.rest[indent:]
}

// readFields reads the keys of a struct in declared order, and reports whether there was one.
// isIndented means that the first key starts at the current position.
func (d *canonicalDecoder) readFields(v reflect.Value, indent int, isIndented bool) (hasField bool) {
	for i, tag := range parseTags(v.Type()) {
		if tag.option == "inline" {
			hasField = d.readFields(v.Field(i), indent, isIndented && !hasField) || hasField
			continue
		}
		line := d.rest
		if hasField || !isIndented {
			line = d.peekIndented(indent)
		}
		if n := len(tag.name); n < len(line) && line[n] == ':' && line[:n] == tag.name && tag.name != "-" {
			d.rest, hasField = line[n+1:], true
			d.readValue(v.Field(i), indent+2, false)
		}
	}
	return hasField
}

// readValue is the inverse of emitter.writeValue.
func (d *canonicalDecoder) readValue(v reflect.Value, indent int, isItem bool) {
	if v.Kind() == reflect.Pointer {
		v.Set(reflect.New(v.Type().Elem()))
		v = v.Elem()
	}
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[Value]() && !isItem && strings.HasPrefix(d.rest, "\n"):
		d.readNestedValue(v.Addr().Interface().(*Value), indent)
	case kind == reflect.Struct && d.skipPrefix(" {}\n"):
	case kind == reflect.Map && d.skipPrefix(" {}\n"):
		v.Set(reflect.MakeMap(v.Type()))
	case kind != reflect.Struct && kind != reflect.Map && kind != reflect.Slice:
		if !d.skipPrefix(" ") || !d.readScalar(v, indent) {
			d.markInvalid()
		}
	case isItem && !d.skipPrefix(" "), !isItem && (!d.skipPrefix("\n") || !d.skipIndent(indent)):
		d.markInvalid()
	case kind == reflect.Map:
		d.readMap(v, indent)
	case kind == reflect.Slice:
		for more := true; more; more = d.skipIndent(indent) {
			if !d.skipPrefix("-") {
				d.markInvalid()
			}
			v.Grow(1)
			v.SetLen(v.Len() + 1)
			d.readValue(v.Index(v.Len()-1), indent+2, true)
		}
	case !d.readFields(v, indent, true):
		d.markInvalid()
	}
}

func (d *canonicalDecoder) skipIndent(indent int) bool {
	line := d.peekIndented(indent)
	if line != "" {
		d.rest = line
	}
	return line != ""
}

func (d *canonicalDecoder) readMap(v reflect.Value, indent int) {
	v.Set(reflect.MakeMap(v.Type()))
	previous := ""
	for more := true; more; more = d.skipIndent(indent) {
		// Sorted keys cannot repeat.
		key, ok := d.readKey(indent)
		if !ok || v.Len() > 0 && key <= previous {
			d.markInvalid()
			return
		}
		element := reflect.New(v.Type().Elem()).Elem()
		d.readValue(element, indent+2, false)
		v.SetMapIndex(reflect.ValueOf(key).Convert(v.Type().Key()), element)
		previous = key
	}
}

// readKey is the inverse of emitter.writeKey.
func (d *canonicalDecoder) readKey(indent int) (key string, ok bool) {
	isExplicit := d.skipPrefix("? ")
	if strings.HasPrefix(d.rest, `"`) {
		key, ok = d.readQuoted(-1)
	} else {
		key, _, _ = strings.Cut(d.rest, "\n")
		if !isExplicit {
			key, _, _ = strings.Cut(strings.TrimSuffix(key, ":"), ": ")
		}
		d.rest, ok = d.rest[len(key):], isPlainScalar(key)
	}
	ok = ok && isExplicit == (len(key) > maxImplicitKeyLength) && (!isExplicit || d.skipPrefix("\n") && d.skipIndent(indent))
	return key, ok && d.skipPrefix(":")
}

// readNestedValue passes the block of a list or an object in metadata to yaml.v3.
func (d *canonicalDecoder) readNestedValue(value *Value, indent int) {
	block, margin := d.rest, strings.Repeat(" ", indent)
	for d.skipPrefix("\n") && (strings.HasPrefix(d.rest, margin) || strings.HasPrefix(d.rest, "\n")) {
		d.rest = d.rest[max(strings.IndexByte(d.rest, '\n'), 0):]
	}
	block = block[:len(block)-len(d.rest)]
	var document yaml.Node
	if yaml.Unmarshal([]byte(block), &document) != nil || len(document.Content) != 1 || checkLimits(document.Content[0], indent/2) != nil ||
		value.UnmarshalYAML(document.Content[0]) != nil {
		d.markInvalid()
		return
	}
	var e emitter
	if e.writeValue(reflect.ValueOf(*value), indent, false); string(e.buf) != block {
		d.markInvalid()
	}
}

func (d *canonicalDecoder) readScalar(v reflect.Value, indent int) (ok bool) {
	var text string
	isString := true
	if strings.HasPrefix(d.rest, `"`) {
		text, ok = d.readQuoted(indent)
		ok = ok && d.skipPrefix("\n")
	} else if text, d.rest, ok = strings.Cut(d.rest, "\n"); text == "|" || text == "|-" || text == "|+" {
		text, ok = d.readLiteral(text, indent)
	} else {
		isString = isPlainScalar(text)
	}
	switch {
	case !ok:
	case v.Type() == reflect.TypeFor[Value]() && isString:
		v.SetString(string(Text(text)))
	case v.Type() == reflect.TypeFor[Value]():
		value, err := ParseValue(text)
		v.SetString(string(value))
		ok = err == nil && string(value) == text && (len(text) == 2 || !strings.ContainsAny(text, `[{"`))
	case v.Type() == reflect.TypeFor[Time]():
		parsed, err := time.Parse(time.RFC3339, text)
		v.SetInt(int64(TimeOf(parsed)))
		ok = err == nil
	case v.Kind() == reflect.String:
		v.SetString(text)
		ok = isString
	case v.Kind() == reflect.Bool:
		v.SetBool(text == "true")
		ok = !isString && (text == "true" || text == "false")
	default:
		number, err := strconv.ParseInt(text, 10, 64)
		if ok = v.CanInt() && !isString && err == nil && !v.OverflowInt(number) && strconv.FormatInt(number, 10) == text; ok {
			v.SetInt(number)
		}
	}
	return ok
}

// readLiteral is the inverse of emitter.writeLiteral, after the line with the header.
func (d *canonicalDecoder) readLiteral(header string, indent int) (string, bool) {
	if first := d.peekIndented(indent); first == "" || first[0] == '\t' || first[0] == '\n' {
		return "", false
	}
	block, margin := d.rest, strings.Repeat(" ", indent)
	for strings.HasPrefix(d.rest, margin) || strings.HasPrefix(d.rest, "\n") {
		var found bool
		if _, d.rest, found = strings.Cut(d.rest, "\n"); !found {
			return "", false
		}
	}
	text := strings.ReplaceAll(block[indent:len(block)-len(d.rest)], "\n"+margin, "\n")
	hasBlankEnd := strings.HasSuffix(text, "\n\n")
	if header == "|-" {
		text = text[:len(text)-1]
	}
	return text, hasBlankEnd == (header == "|+")
}

// readQuoted is the inverse of emitter.writeQuoted.
func (d *canonicalDecoder) readQuoted(indent int) (string, bool) {
	var text []byte
	for d.rest = d.rest[1:]; ; {
		end := strings.IndexAny(d.rest, "\"\\\n\t")
		if end < 0 {
			return "", false
		}
		text, d.rest = append(text, d.rest[:end]...), d.rest[end:]
		switch {
		case d.skipPrefix(`"`):
			return string(text), true
		case len(d.rest) < 2 || d.rest[0] != '\\':
			return "", false
		case indent > 0 && d.skipPrefix("\\\n"):
			if !d.skipIndent(indent) {
				return "", false
			}
		case d.skipPrefix(`\ `):
			text = append(text, ' ')
		default:
			r, _, rest, err := strconv.UnquoteChar(d.rest, '"')
			if err != nil || !strings.Contains(`"\nrtu`, d.rest[1:2]) {
				return "", false
			}
			text, d.rest = utf8.AppendRune(text, r), rest
		}
	}
}
