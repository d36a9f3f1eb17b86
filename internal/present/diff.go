package present

import (
	"fmt"
	"strings"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// maxLineLength is the number of characters of a diff's line that a UI displays.
const maxLineLength = 2000

// NewDiffOptions returns the limits of a diff for display. Files that are selected by path have a higher one.
func NewDiffOptions(paths ...string) coderepo.DiffOptions {
	if len(paths) > 0 {
		return coderepo.DiffOptions{Paths: paths, MaxLines: 50_000}
	}
	return coderepo.DiffOptions{MaxFileLines: 5000, MaxLines: 10_000}
}

// FormatDiffTotals returns a summary such as "2 files, +10 -3".
func FormatDiffTotals(files []coderepo.FileDiff) string {
	added, deleted := 0, 0
	for _, f := range files {
		added, deleted = added+f.AddedCount, deleted+f.DeletedCount
	}
	return fmt.Sprintf("%s, +%d -%d", FormatCount(len(files), "file"), added, deleted)
}

// DescribeFile lists what a file's hunks do not show, such as a rename. It may be empty.
func DescribeFile(f coderepo.FileDiff) string {
	var notes []string
	switch f.Status {
	case coderepo.FileRenamed:
		notes = append(notes, "renamed from "+f.OldPath)
	case coderepo.FileAdded, coderepo.FileDeleted:
		notes = append(notes, string(f.Status))
	}
	switch {
	case f.NewMode == "120000":
		notes = append(notes, "symbolic link")
	case f.NewMode == "160000":
		notes = append(notes, "submodule")
	case f.Status == coderepo.FileAdded && f.NewMode == "100755":
		notes = append(notes, "executable")
	case f.Status != coderepo.FileAdded && f.Status != coderepo.FileDeleted && f.OldMode != f.NewMode:
		notes = append(notes, "mode "+f.OldMode+" to "+f.NewMode)
	}
	if f.IsBinary {
		notes = append(notes, "binary")
	}
	return strings.Join(notes, ", ")
}

// ExplainMissingDiff returns why a review has no diff, or "" if it has one.
func ExplainMissingDiff(r view.HandoffReview) string {
	switch {
	case r.Handoff.Commit == "":
		return "the handoff names no commit, so there is no diff"
	case r.MissingCommit != "":
		return fmt.Sprintf("this clone lacks the commit %.12s; run git fetch once the clone that made it has pushed its branch", r.MissingCommit)
	}
	return ""
}

// HighlightedHunk is a hunk whose lines are split into tokens.
type HighlightedHunk struct {
	Header string
	Lines  []HighlightedLine
}

// HighlightedLine is a line of a diff with the tokens of its first maxLineLength characters.
type HighlightedLine struct {
	coderepo.DiffLine
	Tokens []Token
}

// HighlightFile splits the lines of a file's hunks into tokens. The tokens' text is not yet escaped.
func HighlightFile(f coderepo.FileDiff) (hunks []HighlightedHunk) {
	initial := NewHighlighter(f.Path)
	for _, hunk := range f.Hunks {
		// A comment may be open on one side only.
		oldSide, newSide := initial, initial
		lines := make([]HighlightedLine, len(hunk.Lines))
		for i, line := range hunk.Lines {
			text := sanitize.Cut(strings.TrimSuffix(line.Text, "\r"), maxLineLength)
			if lines[i].DiffLine = line; line.NewNumber == 0 {
				lines[i].Tokens = oldSide.SplitLine(text)
			} else if lines[i].Tokens = newSide.SplitLine(text); line.OldNumber != 0 {
				oldSide = newSide
			}
			if line.LacksNewline {
				lines[i].Tokens = append(lines[i].Tokens, Token{CommentToken, " (no newline at the end)"})
			}
		}
		hunks = append(hunks, HighlightedHunk{hunk.Header, lines})
	}
	return hunks
}
