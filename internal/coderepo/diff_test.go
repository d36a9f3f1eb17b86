package coderepo

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

func TestDiffOfUnusualFiles(t *testing.T) {
	r := katatest.NewRepo(t)
	commitFiles := func(files map[string]string) string {
		for name, content := range files {
			r.WriteFile(name, content)
		}
		r.Git("add", "--all")
		r.Git("commit", "--quiet", "--message", "change")
		return r.Git("rev-parse", "HEAD")
	}
	lines := strings.Repeat("same\n", 20)
	base := commitFiles(map[string]string{"moved.txt": lines + "old\n", "gone.txt": "-- a/x\n", "trailing.txt": "old\n\n"})
	r.Git("rm", "--quiet", "moved.txt", "gone.txt")
	commit := commitFiles(map[string]string{
		"[id] é.txt": lines + "new", "image.png": "\x00\x01", "large.txt": strings.Repeat("line\n", 50), "trailing.txt": "new\n\n", "empty": "",
	})
	git := Git{Dir: r.Dir, Env: r.Env}
	for _, c := range []struct {
		options  DiffOptions
		expected []string
	}{
		{DiffOptions{MaxFileLines: 10}, []string{
			`[id] é.txt renamed +1 -1 binary=false omitted=false last="+new" 0,21`,
			"empty added +0 -0 binary=false omitted=false",
			`gone.txt deleted +0 -1 binary=false omitted=false last="--- a/x" 1,0`,
			"image.png added +0 -0 binary=true omitted=false",
			"large.txt added +50 -0 binary=false omitted=true",
			`trailing.txt modified +1 -1 binary=false omitted=false last=" " 2,2`,
		}},
		{DiffOptions{Paths: []string{"large.txt"}}, []string{`large.txt added +50 -0 binary=false omitted=false last="+line" 0,50`}},
	} {
		files, err := git.Diff(t.Context(), base, commit, c.options)
		var actual []string
		for _, f := range files {
			text := fmt.Sprintf("%s %s +%d -%d binary=%t omitted=%t", f.Path, f.Status, f.AddedCount, f.DeletedCount, f.IsBinary, f.IsOmitted)
			for _, hunk := range f.Hunks {
				last := hunk.Lines[len(hunk.Lines)-1]
				text += fmt.Sprintf(" last=%q %d,%d", last.Marker()+last.Text, last.OldNumber, last.NewNumber)
			}
			actual = append(actual, text)
		}
		if err != nil || !slices.Equal(actual, c.expected) {
			t.Errorf("with %+v: %v\n%s", c.options, err, strings.Join(actual, "\n"))
		}
	}
	if _, err := git.Diff(t.Context(), "--output=file", commit, DiffOptions{}); err == nil {
		t.Error("an option was accepted as a base")
	}
}
