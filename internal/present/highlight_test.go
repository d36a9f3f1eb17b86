package present

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestHighlighter(t *testing.T) {
	for _, c := range []struct{ path, source, expected string }{
		{"a/b.go", `return "a\"//" // 12`, `<keyword return> <string "a\"//"> <comment // 12>`},
		{"b.go", "x2 = 10 /* a\nif */ if", "x2 = <number 10> <comment /* a>\n<comment if */> <keyword if>"},
		{"b.py", "'''a\nb''' # c", "<string '''a>\n<string b'''> <comment # c>"},
		{"run.sh", "echo $# it's", "echo $# it's"},
		{"q.sql", "SELECT 1", "<keyword SELECT> <number 1>"},
		{"notes.txt", "if 1", "if 1"},
	} {
		h := NewHighlighter(c.path)
		var actual []string
		for line := range strings.SplitSeq(c.source, "\n") {
			text := ""
			for _, token := range h.SplitLine(line) {
				if token.Kind != PlainToken {
					token.Text = "<" + string(token.Kind) + " " + token.Text + ">"
				}
				text += token.Text
			}
			actual = append(actual, text)
		}
		if strings.Join(actual, "\n") != c.expected {
			t.Errorf("%s: actual %q, expected %q", c.path, actual, c.expected)
		}
	}
}

func TestTokensConcatenateToTheLine(t *testing.T) {
	random, parts := rand.New(rand.NewPCG(1, 2)), strings.Split("\"|'|`|\\|/*|*/|//|#| |if|1|é|\"\"\"|<!--", "|")
	for _, path := range []string{"a.go", "a.py", "a.rs", "a.html"} {
		h := NewHighlighter(path)
		for range 2000 {
			line, actual := "", ""
			for range random.IntN(8) {
				line += parts[random.IntN(len(parts))]
			}
			for _, token := range h.SplitLine(line) {
				actual += token.Text
			}
			if actual != line {
				t.Fatalf("%s: %q became %q", path, line, actual)
			}
		}
	}
}
