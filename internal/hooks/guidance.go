package hooks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	agentsFile = "AGENTS.md"
	claudeFile = "CLAUDE.md"

	beginMarker = "<!-- BEGIN KATA (managed by `kata init --with-agents`) -->"
	endMarker   = "<!-- END KATA -->"
	beadsMarker = "<!-- BEGIN BEADS INTEGRATION"
)

// addGuidance keeps the briefing in whichever of AGENTS.md and CLAUDE.md
// exist, and in a new AGENTS.md if neither does.
func (s *Setup) addGuidance() error {
	files, err := readGuidanceFiles(s.repo.Root)
	if err != nil {
		return err
	}
	for i, f := range files {
		text := string(f.data)
		if i > 0 && importsAgentsFile(text) && !strings.Contains(text, beginMarker) {
			continue
		}
		updated, err := upsertBlock(text, Briefing())
		if err != nil {
			return f.wrapSyntaxError(err)
		}
		s.stageChange(f, []byte(updated), "briefing", "")
		if strings.Contains(text, beadsMarker) {
			s.Notes = append(s.Notes, f.name+" also instructs agents to use beads. Delete that block once you have moved, or they will use both.")
		}
	}
	return nil
}

// readGuidanceFiles reads the files that get the briefing. Where one is a link to
// the other, as is common, the real one serves both.
func readGuidanceFiles(root string) ([]file, error) {
	var files []file
	for _, pair := range [][2]string{{agentsFile, claudeFile}, {claudeFile, agentsFile}} {
		if target, err := os.Readlink(filepath.Join(root, pair[0])); err == nil && filepath.Clean(target) == pair[1] {
			continue
		}
		f, err := readFile(root, pair[0])
		if err != nil {
			return nil, err
		}
		if f.info != nil {
			files = append(files, f)
		}
	}
	if len(files) > 0 {
		return files, nil
	}
	f, err := readFile(root, agentsFile)
	return []file{f}, err
}

// importsAgentsFile reports whether a CLAUDE.md takes in AGENTS.md, and the briefing with it.
func importsAgentsFile(text string) bool {
	words := strings.Fields(strings.TrimPrefix(text, "\ufeff"))
	return slices.Contains(words, "@"+agentsFile) || slices.Contains(words, "@./"+agentsFile)
}

// upsertBlock returns text with body between the markers, which it adds at the
// end if they are absent. The block takes the text's line ends.
func upsertBlock(text, body string) (string, error) {
	if strings.Contains(text, "\x00") {
		return "", errors.New("line 1: the text is not saved as UTF-8")
	}
	from, to, err := findBlock(text)
	if err != nil {
		return "", err
	}
	newline := "\n"
	if strings.Contains(text[from:], "\r\n") {
		newline = "\r\n"
	}
	block := strings.ReplaceAll(beginMarker+"\n"+body+endMarker, "\n", newline)
	switch {
	case to > 0:
		return text[:from] + block + text[to:], nil
	case text == "" || strings.HasSuffix(text, newline+newline):
		return text + block + newline, nil
	case strings.HasSuffix(text, "\n"):
		return text + newline + block + newline, nil
	default:
		return text + newline + newline + block + newline, nil
	}
}

// findBlock returns the offsets of the block, markers included, or zeroes. A missing or repeated marker is an error.
func findBlock(text string) (from, to int, err error) {
	var offset, number, opened int
	for line := range strings.Lines(text) {
		number++
		switch marker := strings.Trim(line, " \t\r\n\ufeff"); {
		case marker == beginMarker && opened == 0:
			opened, from = number, offset+strings.Index(line, marker)
		case marker == endMarker && opened > 0 && to == 0:
			to = offset + strings.Index(line, marker) + len(marker)
		case marker == beginMarker || marker == endMarker:
			return 0, 0, fmt.Errorf("line %d: a stray %s", number, marker)
		}
		offset += len(line)
	}
	if opened > 0 && to == 0 {
		return 0, 0, fmt.Errorf("line %d: kata's block is not closed by %s", opened, endMarker)
	}
	return from, to, nil
}
