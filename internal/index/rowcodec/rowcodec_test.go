package rowcodec

import (
	"math/rand"
	"reflect"
	"testing"
	"testing/quick"
)

type inner struct {
	Name string
	When int64
	Done *bool
}

type record struct {
	Text   string
	Small  int8
	Count  uint32
	Score  float64
	Number *int
	Raw    []byte
	Names  []string
	Nested inner
	Each   []*inner
	ByName map[string]inner
	Lists  map[string][]int
}

func TestRoundTrip(t *testing.T) {
	same := func(expected record) bool {
		data := Append(nil, &expected)
		actual := Decode[record](data)
		clear(data)
		return reflect.DeepEqual(*actual, expected)
	}
	if err := quick.Check(same, &quick.Config{Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
	for _, r := range []record{{}, {Number: new(0), Raw: []byte{}, Names: []string{}, Lists: map[string][]int{"": nil}}} {
		if !same(r) {
			t.Errorf("%#v changed", r)
		}
	}
}

func TestShapeFollowsTheStruct(t *testing.T) {
	type tree struct{ A []tree }
	seen := map[string]bool{}
	for _, shape := range []string{
		Shape[struct{ A, B string }](), Shape[struct{ B, A string }](), Shape[struct{ A string }](),
		Shape[struct{ A *string }](), Shape[struct{ A []string }](), Shape[struct{ A int }](), Shape[tree](),
	} {
		if seen[shape] {
			t.Errorf("two types have the shape %q", shape)
		}
		seen[shape] = true
	}
}
