package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/katatest"
)

// TestEveryReleasedFormatOpensCompletely loads each fixture in testdata/formats, which has every event type of its
// format, and compares the output with that of the release that wrote it.
func TestEveryReleasedFormatOpensCompletely(t *testing.T) {
	t.Parallel()
	for format := 1; format <= boardtree.Format; format++ {
		frozen := func(name string) string {
			data, err := os.ReadFile(filepath.Join("..", "testdata", "formats", fmt.Sprint(format), name))
			if err != nil {
				t.Fatal(err)
			}
			return string(data)
		}
		r := katatest.NewRepo(t)
		load := r.Program("git", "fast-import", "--quiet")
		load.Stdin = strings.NewReader(frozen("board.fast-import"))
		if actual := r.Run(load); actual.Code != 0 {
			t.Fatal(actual.Stderr)
		}
		for line := range strings.Lines(frozen("answers.jsonl")) {
			asked := decodeJSON[struct {
				Args   []string
				Answer any
			}](t, line)
			if actual := r.Kata(asked.Args...); !containsJSON(decodeJSON[any](t, actual), asked.Answer) {
				t.Errorf("format %d: kata %s gave\n%s\nwhich lacks part of\n%s", format, asked.Args, actual, line)
			}
		}
		r.Kata("comment", "bd-1", "-m", "It still takes writes.")
		r.Kata("doctor")
	}
}

// containsJSON reports whether actual contains expected. Objects in actual may have additional keys.
func containsJSON(actual, expected any) bool {
	switch expected := expected.(type) {
	case map[string]any:
		object, ok := actual.(map[string]any)
		for key, value := range expected {
			ok = ok && containsJSON(object[key], value)
		}
		return ok
	case []any:
		list, ok := actual.([]any)
		ok = ok && len(list) == len(expected)
		for i, value := range expected {
			ok = ok && containsJSON(list[i], value)
		}
		return ok
	}
	return reflect.DeepEqual(actual, expected)
}
