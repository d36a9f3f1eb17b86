package gitstore

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/gitstore/gitconfig"
	"github.com/git-kata/kata/internal/katatest"
)

func FuzzObject(f *testing.F) {
	ids := []ID{ID(strings.Repeat("a", 40)), ID(strings.Repeat("a", 64))}
	for _, id := range ids {
		f.Add(encodeTree([]Entry{{"a", id, true}, {"a.b", id, false}}).Data)
		f.Add(encodeCommit(Commit{Tree: id, Parents: []ID{id}, Message: "Text"}).Data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, id := range ids {
			if entries, err := decodeTree(id, data); err == nil {
				again, err := decodeTree(id, encodeTree(entries).Data)
				requireNoError(t, err)
				assertEqual(t, "entries", len(again), len(entries))
			}
			if c, err := decodeCommit(id, data); err == nil && len(c.Tree) == len(id) {
				again, err := decodeCommit(id, encodeCommit(c).Data)
				requireNoError(t, err)
				assertEqual(t, "parents", slices.Equal(again.Parents, c.Parents), true)
			}
		}
	})
}

func FuzzRefFiles(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add(id+" refs/heads/a\n"+id+" refs/kata/board\n"+id+" refs/tags/a\n^"+id+"\n"+id+" refs/tags/b\n", "refs/tags/b")
	f.Add("ref: refs/heads/a\n", "")
	f.Add(id+"\n", "refs/")
	f.Fuzz(func(t *testing.T, file, prefix string) {
		if _, target := parseLooseRef([]byte(file)); slices.Contains(strings.Split(target, "/"), "..") {
			t.Errorf("followed a ref to %q", target)
		}
		bisected, bisectErr := searchPackedRefs([]byte("# pack-refs with: sorted \n"+file), []byte(prefix))
		scanned, err := searchPackedRefs([]byte("#\n"+file), []byte(prefix))
		if err == nil && isSortedRefs(file) && (bisectErr != nil || !maps.Equal(bisected, scanned)) {
			t.Errorf("bisecting gave %v, %v; scanning gave %v", bisected, bisectErr, scanned)
		}
	})
}

// isSortedRefs reports whether git could have written these lines in a sorted packed-refs.
func isSortedRefs(file string) bool {
	last, mayPeel := "", false
	for line := range strings.Lines(file) {
		if line[0] == '^' && mayPeel {
			mayPeel = false
			continue
		}
		fields := strings.Fields(line)
		if len(fields) != 2 || line != fields[0]+" "+fields[1]+"\n" || line[0] == '^' || fields[1] <= last {
			return false
		}
		last, mayPeel = fields[1], true
	}
	return true
}

func FuzzConfig(f *testing.F) {
	f.Add("# note\n[a]\n\tb = \" x \"  y \\\" ; note\n\tbare\n\tempty =\r\n[A \"Sub.x\"]\nB-2=é\n")
	f.Fuzz(func(t *testing.T, text string) {
		actual, ok := gitconfig.Parse(text)
		if !ok {
			return
		}
		dir := katatest.NewDir(t)
		dir.WriteFile("config", text)
		expected, err := (&Store{dir: dir.Dir, env: dir.Env}).listConfig("--file", "config")
		if err == nil && !slices.Equal(actual, expected) {
			t.Errorf("actual %q, but git gives %q", actual, expected)
		}
	})
}
