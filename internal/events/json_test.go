package events

import (
	"bytes"
	"strings"
	"testing"
)

func TestJSONRoundTripsToSameFile(t *testing.T) {
	payloads := ListPayloads()
	for _, s := range listEdgeCaseStrings() {
		nested := encodeCanonical([]jsonTree{s, nil, true, map[string]jsonTree{s: Value("1.0e400").decodeTree()}})
		payloads = append(payloads, &Created{Title: s, Priority: new(0), Metadata: map[string]Value{s: Text(s), s + "2": nested}})
	}
	for _, p := range payloads {
		expected, err := EncodeUnchecked(newTestEvent(p))
		if err != nil {
			t.Fatal(err)
		}
		_, actual, err := DecodeJSON(AppendJSON(nil, newTestEvent(p)))
		if err != nil || !bytes.Equal(actual, expected) {
			t.Errorf("%v: actual\n%s\nexpected\n%s", err, actual, expected)
		}
	}
}

func TestJSONPreservesUnknownKeys(t *testing.T) {
	for _, kind := range []string{"issue.sung", "issue.reopened"} {
		e, file, err := DecodeJSON([]byte(`{"type":"` + kind + `","uid":"01ARZ3NDEKTSV4RRFFQ69G5FAV","seq":2,"actor":"a","at":"2026-01-01T00:00:00Z","tune":[1]}`))
		decoded, _ := Decode(file)
		if err != nil || decoded.UID != e.UID || decoded.At != e.At || !strings.Contains(string(file), "tune:\n  - 1\n") {
			t.Errorf("%v: actual\n%s", err, file)
		}
	}
}
