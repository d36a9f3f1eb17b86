// Package rowcodec is a compact binary form of plain Go structs, several times
// faster to decode than JSON or gob. It follows the struct by reflection and
// stores no names, so bytes are only good for a type of the same Shape.
//
// It covers strings, integers, floats, booleans, and pointers, slices, maps and
// structs of them with exported fields. Nil and empty stay distinct.
package rowcodec

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"strconv"
)

// Shape describes the layout of T. It panics for a type that the codec does not cover.
func Shape[T any]() string { return ShapeOf(reflect.TypeFor[T]()) }

// ShapeOf is Shape for a type that is known only at run time.
func ShapeOf(t reflect.Type) string { return string(appendShape(nil, t, nil)) }

func appendShape(b []byte, t reflect.Type, outer []reflect.Type) []byte {
	if depth := slices.Index(outer, t); depth >= 0 {
		return strconv.AppendInt(b, int64(depth), 10)
	}
	outer = append(outer, t)
	b = append(b, t.Kind().String()...)
	switch t.Kind() {
	case reflect.Map:
		return appendShape(appendShape(b, t.Key(), outer), t.Elem(), outer)
	case reflect.Pointer, reflect.Slice:
		return appendShape(b, t.Elem(), outer)
	case reflect.Struct:
		for field := range t.Fields() {
			if !field.IsExported() {
				panic("rowcodec: cannot store the unexported field " + t.String() + "." + field.Name)
			}
			b = appendShape(append(append(b, ' '), field.Name...), field.Type, outer)
		}
		return append(b, ';')
	case reflect.Array, reflect.Chan, reflect.Complex64, reflect.Complex128, reflect.Func, reflect.Interface, reflect.UnsafePointer:
		panic("rowcodec: cannot store " + t.String())
	default:
		return b
	}
}

// Append appends the encoding of *v to b.
func Append[T any](b []byte, v *T) []byte { return AppendValue(b, reflect.ValueOf(v).Elem()) }

// AppendValue is Append for a value whose type is known only at run time.
func AppendValue(b []byte, v reflect.Value) []byte {
	switch v.Kind() {
	case reflect.String:
		return append(appendCount(b, v.Len()), v.String()...)
	case reflect.Struct:
		// Most fields are zero, so each other one is stored after its number.
		for i := range v.NumField() {
			if field := v.Field(i); !field.IsZero() {
				b = AppendValue(appendCount(b, i+1), field)
			}
		}
		return append(b, 0)
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if v.IsNil() {
			return append(b, 0)
		}
		return appendElements(b, v)
	case reflect.Bool:
		if v.Bool() {
			return append(b, 1)
		}
		return append(b, 0)
	case reflect.Float32, reflect.Float64:
		return binary.AppendUvarint(b, math.Float64bits(v.Float()))
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return binary.AppendUvarint(b, uint64(v.Int()))
	default:
		return binary.AppendUvarint(b, v.Uint())
	}
}

// appendElements writes one more than the number of elements, then each of them.
func appendElements(b []byte, v reflect.Value) []byte {
	if v.Kind() == reflect.Pointer {
		return AppendValue(appendCount(b, 2), v.Elem())
	}
	b = appendCount(b, v.Len()+1)
	switch {
	case v.Kind() == reflect.Map:
		for entry := v.MapRange(); entry.Next(); {
			b = AppendValue(AppendValue(b, entry.Key()), entry.Value())
		}
	case v.Type().Elem().Kind() == reflect.Uint8:
		b = append(b, v.Bytes()...)
	default:
		for i := range v.Len() {
			b = AppendValue(b, v.Index(i))
		}
	}
	return b
}

func appendCount(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

// Decode reads the T that Append wrote at the start of b. The result does not
// refer to b. Bytes from anywhere else may cause a run-time panic.
func Decode[T any](b []byte) *T {
	v := new(T)
	DecodeValue(b, reflect.ValueOf(v).Elem())
	return v
}

// DecodeValue is Decode into a settable value.
func DecodeValue(b []byte, v reflect.Value) {
	d := decoder{rest: string(b)}
	d.decodeValue(v)
}

// A decoder holds its input as a string, so that all strings of a value share one allocation.
type decoder struct{ rest string }

func (d *decoder) decodeValue(v reflect.Value) {
	n := d.readUvarint()
	switch v.Kind() {
	case reflect.String:
		v.SetString(d.readString(n))
	case reflect.Struct:
		for ; n != 0; n = d.readUvarint() {
			d.decodeValue(v.Field(int(n - 1)))
		}
	case reflect.Pointer, reflect.Slice, reflect.Map:
		if n != 0 {
			d.decodeElements(v, int(n-1))
		}
	case reflect.Bool:
		v.SetBool(n != 0)
	case reflect.Float32, reflect.Float64:
		v.SetFloat(math.Float64frombits(n))
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		v.SetInt(int64(n))
	default:
		v.SetUint(n)
	}
}

func (d *decoder) decodeElements(v reflect.Value, n int) {
	t := v.Type()
	switch {
	case t.Kind() == reflect.Pointer:
		v.Set(reflect.New(t.Elem()))
		d.decodeValue(v.Elem())
	case t.Kind() == reflect.Map:
		v.Set(reflect.MakeMapWithSize(t, n))
		key, element := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
		for range n {
			key.SetZero()
			element.SetZero()
			d.decodeValue(key)
			d.decodeValue(element)
			v.SetMapIndex(key, element)
		}
	case t.Elem().Kind() == reflect.Uint8:
		v.SetBytes([]byte(d.readString(uint64(n))))
	case n == 0:
		v.Set(reflect.MakeSlice(t, 0, 0))
	default:
		v.Grow(n)
		v.SetLen(n)
		for i := range n {
			d.decodeValue(v.Index(i))
		}
	}
}

func (d *decoder) readString(n uint64) string {
	text := d.rest[:n]
	d.rest = d.rest[n:]
	return text
}

func (d *decoder) readUvarint() uint64 {
	n, size := binary.Uvarint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	d.rest = d.rest[size:]
	return n
}
