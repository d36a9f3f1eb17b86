package events

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// canonicalSample has a field of each kind that an event or a snapshot uses.
type canonicalSample struct {
	Title    string            `yaml:"title"`
	Priority *int              `yaml:"priority,omitempty"`
	Names    []string          `yaml:"names,omitempty"`
	Metadata map[string]Value  `yaml:"metadata,omitempty"`
	Diff     map[string]Change `yaml:"diff,omitempty"`
	Items    []struct {
		Evidence `yaml:",inline"`
		At       Time `yaml:"at"`
	} `yaml:"items,omitempty"`
	Key *Key `yaml:"key,omitempty"`
}

func encodeSample(t testing.TB, text string) []byte {
	nested, _ := ParseValue(`{"a": [1.50, ` + string(Text(text)) + `, {}], "b": null}`)
	sample := canonicalSample{
		Title: text, Priority: new(0), Names: []string{text, "b"}, Key: &Key{Key: text},
		Metadata: map[string]Value{text: Text(text), "k": nested, "l": "[]", "m": "true", "n": "-1e3"}, Diff: map[string]Change{"k": {To: nested}},
	}
	sample.Items = slices.Grow(sample.Items, 2)[:2]
	sample.Items[0].Evidence, sample.Items[0].At = Evidence{Type: "test", Value: text, Unverified: true}, 1e12
	data, err := MarshalUnchecked(&sample)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// compareDecoders fails if the canonical decoder accepts data and yaml.v3 gives another result.
func compareDecoders(t *testing.T, data []byte) (isAccepted bool) {
	var actual, expected canonicalSample
	if !decodeCanonical(data, reflect.ValueOf(&actual)) {
		return false
	}
	root, err := ParseYAML(data)
	if err == nil {
		err = root.Decode(&expected)
	}
	if err != nil || !reflect.DeepEqual(actual, expected) {
		t.Fatalf("%q:\n  actual %+v\nexpected %+v (%v)", data, actual, expected, err)
	}
	return true
}

func listSampleTexts() []string {
	return []string{
		"", "plain text", "a: b #c", "12", "null", "2020-01-01", "a\nb", "a\n\n  b\n", "a\n \n\n", " a\n b", "a\r\n b\r\n", "\"\\\t\u2028\x1b",
		"é 登录 🚀", "a\n\tb", strings.Repeat("long ", 30) + "key", "- a\n# b\n---",
	}
}

func FuzzCanonicalDecoderAcceptsEmitterOutput(f *testing.F) {
	for _, text := range listSampleTexts() {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if utf8.ValidString(text) && !compareDecoders(t, encodeSample(t, text)) {
			t.Errorf("the canonical decoder rejects %q", encodeSample(t, text))
		}
	})
}

func FuzzCanonicalDecoderMatchesLibrary(f *testing.F) {
	for _, text := range listSampleTexts() {
		f.Add(encodeSample(f, text))
	}
	f.Fuzz(func(t *testing.T, data []byte) { compareDecoders(t, data) })
}

func TestCanonicalDecoderMatchesLibraryOnEditedFiles(t *testing.T) {
	random, acceptedCount := rand.New(rand.NewPCG(1, 0)), 0
	insertions := []string{"", " ", "  ", "\n", "\t", "#", " #", ":", ": ", "- ", `"`, `\`, "\\\n", "|", "&a ", "*a", "~", "0", "x", "\n  x\n", "{", "'", "!", "?", "+"}
	for _, text := range listSampleTexts() {
		data := encodeSample(t, text)
		for range 300 {
			start := random.IntN(len(data))
			end := min(start+random.IntN(3), len(data))
			if compareDecoders(t, slices.Concat(data[:start], []byte(insertions[random.IntN(len(insertions))]), data[end:])) {
				acceptedCount++
			}
		}
	}
	if acceptedCount < 200 {
		t.Errorf("only %d edited files were compared", acceptedCount)
	}
}

func TestEveryEventTypeDecodesCanonically(t *testing.T) {
	for _, payload := range ListPayloads() {
		data, _ := EncodeUnchecked(Event{Header{Type: payload.Type(), Actor: "agent-a", At: 1e12, UID: DeriveUIDAt(1e12), Seq: 1}, payload})
		if _, ok := decodeCanonicalEvent(data); !ok {
			t.Errorf("%s is left to yaml.v3: %q", payload.Type(), data)
		}
	}
}
