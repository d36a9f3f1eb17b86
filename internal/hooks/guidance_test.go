package hooks

import (
	"bytes"
	"slices"
	"strings"
	"testing"
)

func TestUpsertBlockAddsOrReplacesBlock(t *testing.T) {
	const block = beginMarker + "\nnew\n" + endMarker
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	for before, expected := range map[string]string{
		"":               block + "\n",
		"# Mine":         "# Mine\n\n" + block + "\n",
		"# Mine\r":       "# Mine\r\n\n" + block + "\n",
		"# Mine\n":       "# Mine\n\n" + block + "\n",
		"# Mine\r\n\r\n": crlf("# Mine\n\n" + block + "\n"),
		"\ufeff" + beginMarker + "\nold\n" + endMarker + "\nafter": "\ufeff" + block + "\nafter",
		crlf("a\n" + beginMarker + " \n" + endMarker + "\nb\n"):    crlf("a\n" + block + "\nb\n"),
		"See " + endMarker + " below.\n":                           "See " + endMarker + " below.\n\n" + block + "\n",
	} {
		for _, text := range []string{before, expected} {
			if actual, err := upsertBlock(text, "new\n"); actual != expected || err != nil {
				t.Errorf("%q became %q, %v", text, actual, err)
			}
		}
	}
}

func TestDamagedMarkersAreRefused(t *testing.T) {
	for text, expected := range map[string]string{
		"a\n" + beginMarker + "\nmine\n":                          "line 2",
		"a\nb\n" + endMarker:                                      "line 3",
		beginMarker + "\nmine\n" + beginMarker + "\n" + endMarker: "line 3",
		"\xff\xfe#\x00":                                           "UTF-8",
	} {
		if _, err := upsertBlock(text, "new\n"); err == nil || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestGuidanceFileSelection(t *testing.T) {
	for name, c := range map[string]struct {
		files    map[string]string
		link     [2]string
		expected []string
	}{
		"neither":          {expected: []string{agentsFile}},
		"only CLAUDE.md":   {files: map[string]string{claudeFile: ""}, expected: []string{claudeFile}},
		"both":             {files: map[string]string{agentsFile: "", claudeFile: ""}, expected: []string{agentsFile, claudeFile}},
		"one imports":      {files: map[string]string{agentsFile: "", claudeFile: "@AGENTS.md\r\n"}, expected: []string{agentsFile}},
		"CLAUDE.md a link": {files: map[string]string{agentsFile: ""}, link: [2]string{"./" + agentsFile, claudeFile}, expected: []string{agentsFile}},
		"AGENTS.md a link": {files: map[string]string{claudeFile: ""}, link: [2]string{claudeFile, agentsFile}, expected: []string{claudeFile}},
	} {
		t.Run(name, func(t *testing.T) {
			repo := createWorkTree(t, c.files)
			if c.link[0] != "" {
				createSymlink(t, repo, c.link[0], c.link[1])
			}
			var actual []string
			for _, change := range applyRequest(t, repo, Request{Guidance: true}).Changes {
				actual = append(actual, change.Path)
				assertContainsAll(t, []string{readContent(t, repo, change.Path)}, Briefing())
			}
			if !slices.Equal(actual, c.expected) {
				t.Errorf("actual %v, expected %v", actual, c.expected)
			}
		})
	}
}

func TestHookOutputFitsInTwoKilobytes(t *testing.T) {
	for _, h := range Harnesses() {
		var out bytes.Buffer
		if err := h.WriteContext(&out, Briefing()); err != nil || out.Len() >= 2000 {
			t.Errorf("%s: %d bytes, %v", h.Name, out.Len(), err)
		}
	}
	assertContainsAll(t, []string{Briefing()}, "`kata quickstart`")
}
