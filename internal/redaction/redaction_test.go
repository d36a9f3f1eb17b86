package redaction

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/git-kata/kata/internal/events"
)

func TestRedactString(t *testing.T) {
	for name, c := range map[string]struct{ text, input, expected string }{
		"every occurrence":    {"hunter2", "a hunter2 b hunter2", "a [redacted 7 bytes] b [redacted 7 bytes]"},
		"adjacent":            {"hunter2", "hunter2hunter2", "[redacted 14 bytes]"},
		"case sensitive":      {"hunter2", "Hunter2", "Hunter2"},
		"stored with CRLF":    {"one\ntwo", "one\r\ntwo!", "[redacted 8 bytes]!"},
		"given with CRLF":     {"one\r\ntwo", "one\ntwo!", "[redacted 7 bytes]!"},
		"on one line":         {"one\ntwo", "one two", "[redacted 7 bytes]"},
		"inside JSON":         {`pa"ss`, `{"k":"pa\"ss"}`, `{"k":"[redacted 6 bytes]"}`},
		"truncated copy":      {"correct horse battery", "key: correct ho…", "key: [redacted 10 bytes]…"},
		"placeholder's words": {"redacted", "[redacted 7 bytes]", "[redacted 7 bytes]"},
		"around placeholder":  {"a [redacted 7 bytes] b", "a [redacted 7 bytes] b!", "[redacted 11 bytes]!"},
		"oversized":           {"hunter2", "[redacted 999999999 bytes] hunter2", "[redacted 999999999 bytes] [redacted 7 bytes]"},
	} {
		if actual := New(c.text).RedactString(c.input); actual != c.expected {
			t.Errorf("%s: actual %q, expected %q", name, actual, c.expected)
		}
	}
}

func encodeEvent(t rapid.TB, payload events.Payload) []byte {
	t.Helper()
	data, err := events.Encode(events.Event{Payload: payload, Header: events.Header{Type: payload.Type(), Actor: "agent-done", At: 1, UID: events.DeriveUID("a"), Seq: 2027}})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func redactEvent(t rapid.TB, data []byte, texts ...string) ([]byte, []Location) {
	t.Helper()
	redacted, locations, err := New(texts...).RedactFile("event.yaml", data)
	if err != nil {
		t.Fatal(err)
	}
	return redacted, locations
}

func TestRedactFileChangesOnlyText(t *testing.T) {
	closed := &events.Closed{Reason: events.Done, Message: "done in 2027, issue.closed", Key: events.Key{Key: "k", Fingerprint: "0a1b2c"}}
	redacted, _ := redactEvent(t, encodeEvent(t, closed), "done", "2027", "issue.closed", "message")
	closed.Message, closed.Key.Fingerprint = "[redacted 4 bytes] in [redacted 4 bytes], [redacted 12 bytes]", ""
	e, err := events.Decode(redacted)
	if actual, _ := events.Encode(e); err != nil || string(actual) != string(encodeEvent(t, closed)) {
		t.Errorf("error %v, file:\n%s", err, redacted)
	}
}

func TestRedactFileCoversMetadataUnknownTypesAndOtherFiles(t *testing.T) {
	metadata := encodeEvent(t, &events.MetadataUpdated{Diff: map[string]events.Change{"key-90210": {To: `{"pin":90210,"list":["x90210"],"90210":1}`}}})
	for _, c := range []struct{ path, data string }{
		{"metadata.yaml", string(metadata)},
		{"newer.yaml", "type: issue.newer\nnested:\n  - note: pin 90210\n"},
		{"damaged.yaml", "a: [ 90210"},
		{"attachments/text", "\x00pin 90210\n"},
		{"attachments/binary", "\x00\xff\xfe90210\x80"},
	} {
		redacted, locations, err := New("90210").RedactFile(c.path, []byte(c.data))
		if err != nil || strings.Contains(string(redacted), "90210") || len(locations) == 0 || redacted[0] != c.data[0] {
			t.Fatalf("%s: error %v, locations %v, file %q", c.path, err, locations, redacted)
		}
		if text, _ := RecoverText(locations[0], []byte(c.data), redacted); text != "90210" {
			t.Errorf("%s: recovered %q", c.path, text)
		}
	}
}

func TestRecoverTextRejectsAnotherFileAndInvalidLocations(t *testing.T) {
	original := encodeEvent(t, &events.Commented{Body: "key hunter2"})
	redacted, locations := redactEvent(t, original, "hunter2")
	at := locations[0]
	if text, ok := RecoverText(at, encodeEvent(t, &events.Commented{Body: "a different"}), redacted); ok {
		t.Errorf("recovered %q from another event", text)
	}
	for _, invalid := range []Location{{at.File, -1, 0, 4}, {at.File, 99, 0, 4}, {at.File, at.Scalar, -1, 7}, {at.File, at.Scalar, 0, 4}, {at.File, at.Scalar, 4, 1 << 30}} {
		if text, ok := RecoverText(invalid, original, redacted); ok {
			t.Errorf("recovered %q at %v", text, invalid)
		}
	}
}

// Two clones redact one comment independently, and each then applies the other's redaction from its location alone.
func TestConcurrentRedactionsRemoveBothTexts(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		runes := rapid.SliceOfN(rapid.SampledFrom([]rune("abcdefgh \n\t\"é😀:#")), MinLength, 40).Draw(t, "body")
		body := string(runes)
		original := encodeEvent(t, &events.Commented{Body: body})
		var texts [2]string
		var files [2][]byte
		var locations [2][]Location
		for i := range texts {
			start := rapid.IntRange(0, len(runes)-MinLength).Draw(t, "start")
			texts[i] = string(runes[start:rapid.IntRange(start+MinLength, len(runes)).Draw(t, "end")])
			files[i], locations[i] = redactEvent(t, original, texts[i])
			if e, err := events.Decode(files[i]); err != nil || e.Payload.(*events.Commented).Body != New(texts[i]).RedactString(body) {
				t.Fatalf("error %v, file:\n%s", err, files[i])
			}
		}
		for i, file := range files {
			var recovered []string
			for _, at := range locations[1-i] {
				if text, ok := RecoverText(at, file, files[1-i]); ok {
					recovered = append(recovered, text)
				}
			}
			file, _ = redactEvent(t, file, recovered...)
			e, _ := events.Decode(file)
			if actual := e.Payload.(*events.Commented).Body; New(texts[:]...).RedactString(actual) != actual {
				t.Fatalf("clone %d keeps a text of %q in %q", i, texts, actual)
			}
		}
	})
}
