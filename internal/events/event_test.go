package events

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func newTestEvent(p Payload) Event {
	return Event{Header{Type: p.Type(), Actor: "agent-a", At: 1e12, UID: DeriveUIDAt(1e12), Seq: 1}, p}
}

// checkTextRoundTrip stores s as a value, a key, a list item and inside a JSON value.
func checkTextRoundTrip(t rapid.TB, s string) {
	nested := encodeCanonical([]jsonTree{s, map[string]jsonTree{s: []jsonTree{s}}})
	data, err := Encode(newTestEvent(&Created{
		Title: s, Labels: []string{s}, Metadata: map[string]Value{s: Text(s), s + "2": nested}, Body: s,
	}))
	if !utf8.ValidString(s) {
		if err == nil {
			t.Fatalf("stored invalid UTF-8 %q", s)
		}
		return
	}
	if err != nil {
		t.Fatalf("%q: %v", s, err)
	}
	e, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	p := e.Payload.(*Created)
	if p.Title != s || p.Body != s || p.Labels[0] != s || p.Metadata[s].String() != s || p.Metadata[s+"2"] != nested {
		t.Fatalf("%q came back as %+v from\n%s", s, p, data)
	}
}

func listEdgeCaseStrings() []string {
	return []string{
		"", "a", " ", "\t", "\n", "\r\n", "---", "...", "null", "~", "no", "<<", "1e3", "0123", "0x1F", "2024-01-01", "1:30",
		":", "#", "- ", "? ", "\"", "'", "\\", "|", "&a", "*a", "!", "%", "[", "{", ",", "\x00", "\x1b", "\x7f",
		"\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff", "\ufffd", "\uffff", "😀", "世界", strings.Repeat("k", 1100),
	}
}

func TestTextRoundTrips(t *testing.T) {
	texts := rapid.SliceOfN(rapid.SampledFrom(listEdgeCaseStrings()), 0, 8)
	for seed := range 5000 {
		checkTextRoundTrip(t, strings.Join(texts.Example(seed), ""))
	}
	checkTextRoundTrip(t, "a\xffb")
}

func FuzzText(f *testing.F) {
	for _, s := range listEdgeCaseStrings() {
		f.Add(s + "\n" + s)
	}
	f.Fuzz(func(t *testing.T, s string) { checkTextRoundTrip(t, s) })
}

func FuzzDecode(f *testing.F) {
	for _, p := range ListPayloads() {
		data, _ := EncodeUnchecked(newTestEvent(p))
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if e, err := Decode(data); err == nil && (!e.UID.Valid() || e.Payload.Type() != e.Type) {
			t.Fatalf("accepted %+v", e)
		}
	})
}

func TestBodiesAreBlockText(t *testing.T) {
	data, err := Encode(newTestEvent(&Commented{Body: "one 😀 \n\n\ttwo"}))
	if err != nil || !strings.HasSuffix(string(data), "body: |-\n  one 😀 \n\n  \ttwo\n") {
		t.Fatalf("%v\n%s", err, data)
	}
}

func TestJSONValuesKeepTheirDigits(t *testing.T) {
	const expected = `{"a":[1.0,1e400,9007199254740993,null,true,"5",[],{}],"b":-0}`
	v, err := ParseValue(`{"b": -0, "a": [1.0, 1e400, 9007199254740993, null, true, "5", [], {}]}`)
	if err != nil || v != expected || v.Depth() != 3 {
		t.Fatalf("%s, %v", v, err)
	}
	data, err := Encode(newTestEvent(&MetadataUpdated{Diff: map[string]Change{"k": {To: v}}}))
	if err != nil {
		t.Fatal(err)
	}
	e, _ := Decode(data)
	if actual := e.Payload.(*MetadataUpdated).Diff["k"].To; actual != expected {
		t.Fatalf("actual %s", actual)
	}
}

func TestDecodeEnforcesYAMLLimits(t *testing.T) {
	head, _ := EncodeUnchecked(newTestEvent(&Reopened{}))
	for tail, expected := range map[string]string{
		"a: &a [1]\nb: [*a, *a]":                                    "aliases",
		"a: " + strings.Repeat("[", 100) + strings.Repeat("]", 100): "nesting",
		"a: " + strings.Repeat("x", MaxFileSize):                    "limit of 8 MiB",
	} {
		if _, err := Decode(append(head, tail...)); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected an error about %s, actual %v", expected, err)
		}
	}
}

func TestUnknownTypesAndFieldsAreRead(t *testing.T) {
	e, err := Decode([]byte("type: issue.sung\nuid: 01ARZ3NDEKTSV4RRFFQ69G5FAV\nseq: 2\ntune: [1]\n"))
	if _, unknown := e.Payload.(*Unknown); err != nil || !unknown || e.Seq != 2 {
		t.Fatalf("%+v, %v", e, err)
	}
}
