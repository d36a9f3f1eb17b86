package markup

import (
	"fmt"
	"strings"
	"testing"
)

func TestScan(t *testing.T) {
	for text, expected := range map[string]string{
		"@Alice, ask @bob/tester. (@alice) _@zoë_ **@c-1**": "[alice bob/tester zoë c-1] []",
		"@dev@example.com": "[dev@example.com] []",
		"a@example.com https://example.com/@bob @ @@x \\@y": "[] []",
		"`@a` and ``x ` @b`` but @c":                        "[c] []",
		"one ` backtick @a":                                 "[a] []",
		"```\n@a k3x9m2\n```\n@b":                           "[b] []",
		"~~~go\r\n@a\r\n~~~\r\n@b\r\n@c":                    "[b c] []",
		"```\n@a is in a fence that never closes":           "[] []",
		"log:\n\n    @a k3x9m2\n\n@b":                       "[b] []",
		"- item\n\n    @a is not indented code":             "[a] []",
		"> ```\n> @a\n> ```\n> @b":                          "[b] []",
		"`x`@a":                                             "[a] []",
		"see K3X9M2, `p7q2w8` and widgets#abc4.":            "[] [k3x9m2 widgets#abc4 p7q2w8]",
		"k3x9m2:7d2k9q is a comment of k3x9m2":              "[] [k3x9m2]",
		"#12, PROJ-7 and bd-a1.1":                           "[] [#12 proj-7 bd-a1.1]",
		"src/k3x9m2 https://h/k3x9m2 2027-01-06 well-known": "[] []",
		"01ARZ3NDEKTSV4RRFFQ69G5FAV":                        "[] [01arz3ndektsv4rrffq69g5fav]",
	} {
		if links := Scan(text); fmt.Sprint(links.Mentions, links.Refs) != expected {
			t.Errorf("%q: actual %v, expected %s", text, links, expected)
		}
	}
}

func TestScanIsBounded(t *testing.T) {
	var text strings.Builder
	for i := range 100_000 {
		fmt.Fprintf(&text, "`x` @a%d #%[1]d ", i)
	}
	if links := Scan(text.String()); len(links.Mentions) != MaxMentions || len(links.Refs) != MaxRefs {
		t.Errorf("actual %d mentions and %d refs", len(links.Mentions), len(links.Refs))
	}
}
