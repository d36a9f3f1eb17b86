package sanitize

import "testing"

func TestControlCharactersAreEscaped(t *testing.T) {
	for _, c := range []struct{ in, block, line string }{
		{"a\r\nb\tc", "a\nb\tc", "a b c"},
		{"\x1b[2Jx\u009b", `\x1b[2Jx\u009b`, `\x1b[2Jx\u009b`},
		{"a\u202eb\rc", `a\u202eb\rc`, `a\u202eb\rc`},
		{"שלום 世界 👩‍💻", "שלום 世界 👩‍💻", "שלום 世界 👩‍💻"},
	} {
		if actual := Block(c.in); actual != c.block {
			t.Errorf("Block(%q) = %q, expected %q", c.in, actual, c.block)
		}
		if actual := Line(c.in); actual != c.line {
			t.Errorf("Line(%q) = %q, expected %q", c.in, actual, c.line)
		}
	}
}

func TestCutKeepsCharactersWhole(t *testing.T) {
	if actual := Cut("世界世界世", 4); actual != "世界世…" {
		t.Errorf("actual %q", actual)
	}
	if actual := Cut("世界世界", 4); actual != "世界世界" {
		t.Errorf("actual %q", actual)
	}
}
