package workflow

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOverlap(t *testing.T) {
	for _, c := range []struct {
		a, b     string
		expected bool
	}{
		{"src/**", "src/a/b.go", true},
		{"src", "src/a/*.go", true},
		{"./src/", "src/a", true},
		{".", "docs/x.md", true},
		{"**/*.go", "src/parser", true},
		{"src/*.go", "src/main_*", true},
		{"pkg/v1.2", "pkg/v1.2/api.go", true},
		{"{src/a,lib}/x", "lib/x", true},
		{"app/[id]", "app/[id]/page.tsx", true},
		{"app/[id]/**", "app/[id]/page.tsx", true},
		{"app/[id]/**", "app/*/page.tsx", true},
		{"app/[id].*", "app/[id].{ts,tsx}", true},
		{"src/[a-m]*", "src/[k-z]*", true},
		{"app/[id]/**", "app/[userId]/**", false},
		{"app/[id]/**", "app/[[...slug]]/**", false},
		{"src/*", "src/a/b.go", true},
		{"src/a/**", "src/ab/**", false},
		{"src/a", "src/ab", false},
		{"**/*.go", "**/*.md", false},
		{"**/*.go", "README.md", false},
		{"src/*.go", "src/a/b.go", false},
		{"src/a*", "src/b*", false},
		{"src/{a,b}/**", "src/c/**", false},
	} {
		a, b := []string{c.a}, []string{c.b}
		if Overlap(a, b) != c.expected || Overlap(b, a) != c.expected {
			t.Errorf("Overlap(%q, %q) = %v and reversed %v, expected %v", c.a, c.b, Overlap(a, b), Overlap(b, a), c.expected)
		}
	}
	if Overlap(nil, []string{"**"}) {
		t.Error("absent paths overlap something")
	}
}

func TestGlobCoversMatchedDirectories(t *testing.T) {
	for pattern, expected := range map[string]bool{
		"**/migrations": true, "src/*": true, "src/migrations": true, "{src,lib}": true, "src/*.sql": false, "**/migration": false,
	} {
		if Covers([]string{pattern}, "src/migrations/1.sql") != expected {
			t.Errorf("%q: expected %v", pattern, expected)
		}
	}
}

func TestPatternsThatCoverOneFileOverlap(t *testing.T) {
	join := func(t *rapid.T, parts ...string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 1, 3).Draw(t, "path"), "/")
	}
	rapid.Check(t, func(t *rapid.T) {
		file := join(t, "a", "b") + "/x.go"
		var covering []string
		for range 40 {
			if p := join(t, "a", "b", "*", "**", "*.go", "x.*", "x.go", "{a,b}", "?"); Covers([]string{p}, file) {
				covering = append(covering, p)
			}
		}
		for _, a := range covering {
			for _, b := range covering {
				if !Overlap([]string{a}, []string{b}) {
					t.Fatalf("%q and %q both cover %q, and do not overlap", a, b, file)
				}
			}
		}
	})
}

func TestBracketsMatchLiterallyAndAsClass(t *testing.T) {
	for _, c := range []struct {
		pattern, file string
		expected      bool
	}{
		{"app/[id]/**", "app/[id]/page.tsx", true},
		{"app/[id]/", "app/[id]/edit/page.tsx", true},
		{"app/**/[[...slug]]/*.tsx", "app/docs/[[...slug]]/page.tsx", true},
		{"app/[user-id]/[a-z]*.{ts,tsx}", "app/[user-id]/page.tsx", true},
		{"pages/[slug].*", "pages/[slug].tsx", true},
		{"src/*.[ch]", "src/main.c", true},
		{"app/[id]/**", "app/[slug]/page.tsx", false},
		{"app/[id]/*.ts", "app/[id]/page.tsx", false},
	} {
		if Covers([]string{c.pattern}, c.file) != c.expected {
			t.Errorf("Covers(%q, %q): expected %v", c.pattern, c.file, c.expected)
		}
	}
}
