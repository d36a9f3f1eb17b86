package importer

import (
	"bytes"
	"encoding/json"
	"io"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/git-kata/kata/internal/failure"
)

// buildSamples holds a file of each format.
func buildSamples(t testing.TB) map[Format]string {
	b := newTestBoard(t, openStore(t))
	b.importText(readFixture(t, "beads.jsonl"))
	return map[Format]string{
		Native: b.exportText(), Beads: readFixture(t, "beads.jsonl"), GitHub: readFixture(t, "github.json"), Upstream: readFixture(t, "upstream.jsonl"),
	}
}

// reencodeJSON writes each JSON value again, which sorts its keys.
func reencodeJSON(text, indent string) string {
	var out bytes.Buffer
	enc, dec := json.NewEncoder(&out), json.NewDecoder(strings.NewReader(text))
	enc.SetIndent("", indent)
	dec.UseNumber()
	for v := any(nil); dec.Decode(&v) == nil; v = nil {
		_ = enc.Encode(v)
	}
	return out.String()
}

// reformatTimes writes the value of each key that ends in "at" in another way.
func reformatTimes(format func(time.Time) string) func(string) string {
	stamp := regexp.MustCompile(`("\w*[aA]t":)"(\d{4}-[^"]+)"`)
	return func(text string) string {
		return stamp.ReplaceAllStringFunc(text, func(match string) string {
			parts := stamp.FindStringSubmatch(match)
			t, _ := time.Parse(time.RFC3339, parts[2])
			return parts[1] + format(t)
		})
	}
}

func TestEncodingVariantsGiveIdenticalBoard(t *testing.T) {
	india := time.FixedZone("IST", 19800)
	layout := func(zone *time.Location, layout string) func(string) string {
		return reformatTimes(func(t time.Time) string { return strconv.Quote(t.In(zone).Format(layout)) })
	}
	variants := map[string]func(string) string{
		"CRLF":        func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":         func(s string) string { return "\ufeff" + s },
		"blank lines": func(s string) string { return "\n" + strings.ReplaceAll(s, "\n", "\n \n\n") },
		"no last end": strings.TrimSpace,
		"key order":   func(s string) string { return reencodeJSON(s, "") },
		"pretty":      func(s string) string { return reencodeJSON(s, "\t") },
		"UTF-16": func(s string) string {
			s, _ = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			return s
		},
		"offset":    layout(india, time.RFC3339Nano),
		"space":     layout(india, "2006-01-02 15:04:05.000000-0700"),
		"no zone":   layout(time.UTC, "2006-01-02 15:04:05.999"),
		"lowercase": layout(time.UTC, "2006-01-02t15:04:05.999z"),
		"Go":        layout(india, "2006-01-02 15:04:05.999999999 -0700 MST"),
		"epoch":     reformatTimes(func(t time.Time) string { return strconv.FormatInt(t.UnixMilli(), 10) }),
	}
	store := openStore(t)
	for format, text := range buildSamples(t) {
		expected := newTestBoard(t, store)
		expected.importText(text)
		for name, transform := range variants {
			if format == Native && name == "epoch" {
				continue // Our own export has its times as text.
			}
			actual := newTestBoard(t, store)
			if report := actual.importText(transform(text)); report.Format != format || actual.tree.ID() != expected.tree.ID() {
				t.Errorf("%s with %s gives another board:\n%s", format, name, actual.exportText())
			}
		}
	}
}

func TestParseErrorsReportLine(t *testing.T) {
	const good = `{"id":"x-1","title":"t"}` + "\n"
	for text, expected := range map[string]string{
		"":                                  "the file is empty",
		"plain text\n":                      "line 1: the file is not JSON",
		`{"name":"x"}`:                      "line 1: the format is not known",
		good + "\n{\"id\":\"x-2\",\n":       "line 3: the file ends",
		good + "{\"id\":\"x-2\"\n" + good:   "line 3: not valid JSON",
		good + "<<<<<<< HEAD\n":             "line 2: the file holds an unresolved git conflict",
		good + "7":                          "line 2: found 7",
		good + "{\"title\":\"caf\xe9\"}":    "line 2: the text is not UTF-8",
		good + `{"labels":"ui"}`:            "line 2: labels holds a value of the wrong type",
		good + `{"title":["t"]}`:            "line 2: title holds a value of the wrong type",
		good + `{"closed_at":"01/02/2026"}`: `line 2: closed_at: "01/02/2026" is not a time`,
		"[\n{\"state\":\"OPEN\"}]":          "line 2: a GitHub issue needs its number and title",
		"[{\"number\":1,\"title\":\"t\"}":   "line 1: the file ends",
		`{"kata_export":1,"format":99}`:     "upgrade kata",
		good + `{"id":"x-2","description":"` + strings.Repeat("x", 1<<20+1) + `"}`: "line 2: x-2: the body is over the limit of 1 MiB",
	} {
		if _, err := Read(strings.NewReader(text), Options{}); !failure.Validation.Is(err) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%.60q: actual %v, expected %s", text, err, expected)
		}
	}
}

// infiniteReader never returns EOF, and counts the bytes read.
type infiniteReader struct{ byteCount int }

func (e *infiniteReader) Read(p []byte) (int, error) {
	e.byteCount += len(p)
	return copy(p, bytes.Repeat([]byte("x"), len(p))), nil
}

func TestOversizedRecordIsRejectedEarly(t *testing.T) {
	var rest infiniteReader
	_, err := Read(io.MultiReader(strings.NewReader("{\"id\":\"x-1\",\"title\":\"t\"}\n{\"id\":\""), &rest), Options{})
	if err == nil || !strings.Contains(err.Error(), "line 2: the record is over 16 MiB") || rest.byteCount > MaxRecord+1<<20 {
		t.Errorf("after %d bytes: %v", rest.byteCount, err)
	}
}

// FuzzImport checks that any accepted input gives a readable board, that a second
// import is a no-op, and that the export round-trips.
func FuzzImport(f *testing.F) {
	for _, text := range buildSamples(f) {
		f.Add(text)
	}
	for _, name := range []string{"jira.csv", "linear.csv", "sheet.csv", "tasks.json"} {
		f.Add(readFixture(f, name))
	}
	store := openStore(f)
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Read(strings.NewReader(text), Options{})
		if err != nil {
			if failure.Internal.Is(err) {
				t.Fatal(err)
			}
			return
		}
		b, other := newTestBoard(t, store), newTestBoard(t, store)
		if _, err := b.storeFile(file); err != nil {
			return
		}
		first := b.exportText()
		if b.importText(text); b.exportText() != first {
			t.Fatalf("a second import changed\n%s\nto\n%s", first, b.exportText())
		}
		if other.importText(first); other.tree.ID() != b.tree.ID() {
			t.Fatalf("the export\n%s\ncame back as\n%s", first, other.exportText())
		}
	})
}
