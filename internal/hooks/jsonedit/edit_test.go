package jsonedit_test

import (
	"encoding/json"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

func TestAppendFollowsTheFileAndRemoveUndoesIt(t *testing.T) {
	for name, c := range map[string]struct{ before, after string }{
		"empty object":     {"{}\n", "{\n  \"a\": [\n    1\n  ]\n}\n"},
		"tabs":             {"{\n\t\"z\": 0\n}\n", "{\n\t\"z\": 0,\n\t\"a\": [\n\t\t1\n\t]\n}\n"},
		"four spaces":      {"{\n    \"a\": [\n        0\n    ]\n}\n", "{\n    \"a\": [\n        0,\n        1\n    ]\n}\n"},
		"CRLF":             {"{\r\n \"z\": 0\r\n}\r\n", "{\r\n \"z\": 0,\r\n \"a\": [\r\n  1\r\n ]\r\n}\r\n"},
		"byte order mark":  {"\ufeff{\"z\":0}\n", "\ufeff{\"z\":0,\"a\":[1]}\n"},
		"no final newline": {"{\n  \"a\": [0]\n}", "{\n  \"a\": [0,1]\n}"},
		"odd spacing":      {"{ \"z\" :1.50 , \"a\" : [ 0 ] }", "{ \"z\" :1.50 , \"a\" : [ 0,1 ] }"},
		"repeated key":     {`{"a":[0],"a":[2]}`, `{"a":[0],"a":[2,1]}`},
		"comments": {
			"// top\n{\n  \"a\": [\n    0 // mine\n  ]\n} // end",
			"// top\n{\n  \"a\": [\n    0, // mine\n    1\n  ]\n} // end",
		},
		"only a comment": {"{\n  \"a\": [\n    // none yet\n  ]\n}", "{\n  \"a\": [\n    // none yet\n    1\n  ]\n}"},
	} {
		t.Run(name, func(t *testing.T) {
			doc := mustParse(t, c.before)
			assertDocument(t, doc.Append(1, "a"), doc, c.after)
			items := doc.Root().Get("a").Items()
			assertDocument(t, doc.Remove(items[len(items)-1]), doc, c.before)
		})
	}
}

func TestRemoveKeepsCommentsAndNeighbours(t *testing.T) {
	for before, after := range map[string]string{
		"{\n  \"a\": 1,\n  \"b\": 2\n}":              "{\n  \"b\": 2\n}",
		"{\n  // why\n  \"a\": 1, \"b\": 2\n}":       "{\n  // why\n   \"b\": 2\n}",
		"{\"b\": 2, // why\n \"a\": 1}":              "{\"b\": 2 // why\n }",
		"{\n  \"a\": 1 /* why */,\n  \"b\": 2\n}":    "{\n   /* why */\n  \"b\": 2\n}",
		"{\n  \"b\": 2,\n  \"a\": 1,\n  \"c\": 3\n}": "{\n  \"b\": 2,\n  \"c\": 3\n}",
	} {
		doc := mustParse(t, before)
		assertDocument(t, doc.Remove(doc.Root().Get("a")), doc, after)
	}
}

func TestErrorsIncludeLineNumber(t *testing.T) {
	for text, expected := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}": "line 3",
		"{\n\"a\": [1,\n]}":      "line 2: a comma",
		"{\n// why\n}":           "line 2",
		"\n[]":                   "line 2: the file must hold an object",
		"{\n\n\"a\": {}}":        `line 3: "a" must hold an array`,
	} {
		doc, err := jsonedit.Parse([]byte(text), jsonedit.Strict)
		if err == nil {
			err = doc.Append(1, "a")
		}
		if err == nil || !strings.HasPrefix(err.Error(), expected) {
			t.Errorf("%q: actual %v, expected %s", text, err, expected)
		}
	}
}

func TestAnyLayoutSurvivesAddAndRemove(t *testing.T) {
	gap := rapid.SampledFrom([]string{"", " ", "\t", "\n", "\r\n  ", "\n\n\t", " // c\n", "/* , */"})
	rapid.Check(t, func(t *rapid.T) {
		var text strings.Builder
		for token := range strings.FieldsSeq(`{ "z" : 1 , "h" : { "a" : [ 0 ] } }`) {
			text.WriteString(token + gap.Draw(t, "gap"))
		}
		doc := mustParse(t, text.String())
		key := rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key")
		if err := doc.Append([]int{7}, "h", key); err != nil {
			t.Fatal(err)
		}
		items := doc.Root().Get("h").Get(key).Items()
		added := items[len(items)-1]
		var actual json.RawMessage
		if err := added.Decode(&actual); err != nil || string(actual) != "[7]" {
			t.Fatalf("added %s, %v", actual, err)
		}
		if !isSubsequence(text.String(), string(doc.Bytes())) {
			t.Fatalf("bytes were lost: %q", doc.Bytes())
		}
		if err := doc.Remove(added); err != nil {
			t.Fatal(err)
		}
		squeeze := func(s string) string { return strings.Join(strings.Fields(s), "") }
		if squeeze(string(doc.Bytes())) != squeeze(text.String()) {
			t.Fatalf("after removal: %q", doc.Bytes())
		}
	})
}

func isSubsequence(part, whole string) bool {
	for _, r := range part {
		var found bool
		if _, whole, found = strings.Cut(whole, string(r)); !found {
			return false
		}
	}
	return true
}

func mustParse(t rapid.TB, text string) *jsonedit.Document {
	t.Helper()
	doc, err := jsonedit.Parse([]byte(text), jsonedit.WithComments)
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func assertDocument(t *testing.T, err error, doc *jsonedit.Document, expected string) {
	t.Helper()
	if actual := string(doc.Bytes()); err != nil || actual != expected {
		t.Fatalf("actual %q, %v\nexpected %q", actual, err, expected)
	}
}
