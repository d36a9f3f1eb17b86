package coderepo

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// FileStatus is how a diff changes a file.
type FileStatus string

// The statuses of a file.
const (
	FileAdded    FileStatus = "added"
	FileDeleted  FileStatus = "deleted"
	FileModified FileStatus = "modified"
	FileRenamed  FileStatus = "renamed"
)

// FileDiff is the change to one file.
type FileDiff struct {
	// OldPath equals Path unless the file is renamed.
	Path, OldPath string
	Status        FileStatus
	// OldMode and NewMode are octal, and "000000" where the file does not exist.
	OldMode, NewMode         string
	AddedCount, DeletedCount int
	IsBinary                 bool
	// IsOmitted means that Hunks is empty because of a limit in DiffOptions.
	IsOmitted bool
	Hunks     []Hunk
}

// Hunk is a run of changed lines with their context.
type Hunk struct {
	// Header is the "@@ -1,2 +1,3 @@" line.
	Header string
	Lines  []DiffLine
}

// DiffLine is one line of a hunk, without its line feed.
type DiffLine struct {
	// OldNumber is zero for an added line, and NewNumber for a deleted one.
	OldNumber, NewNumber int
	Text                 string
	// LacksNewline marks the last line of a file that does not end in a line feed.
	LacksNewline bool
}

// Marker is the line's first character in a unified diff.
func (l DiffLine) Marker() string {
	switch {
	case l.OldNumber == 0:
		return "+"
	case l.NewNumber == 0:
		return "-"
	}
	return " "
}

// DiffOptions selects the files whose hunks are read. The zero value selects all.
type DiffOptions struct {
	// Paths keeps only these files, and those in these directories.
	Paths []string
	// MaxFileLines and MaxLines bound the changed lines of one file and of all files; zero is unlimited.
	MaxFileLines, MaxLines int
	// OnlyCounts reads no hunks.
	OnlyCounts bool
}

// maxPathspecBytes keeps a command line within the limit of Windows.
const maxPathspecBytes = 24 << 10

// Diff compares two commits, given by id. An empty base is the empty tree, for a root commit.
// It uses plumbing, so no configured external diff or text conversion runs.
func (g Git) Diff(ctx context.Context, base, commit string, options DiffOptions) ([]FileDiff, error) {
	if !IsID(commit) || base != "" && !IsID(base) {
		return nil, fmt.Errorf("diff of %q and %q: expected commit ids", base, commit)
	}
	revisions := []string{base, commit, "--"}
	if base == "" {
		revisions = []string{"--root", "--no-commit-id", commit, "--"}
	}
	runDiff := func(format string, paths []string) (string, error) {
		args := slices.Concat([]string{"diff-tree", "-r", "--find-renames", "--ignore-submodules=none"}, strings.Fields(format), revisions)
		for _, path := range paths {
			args = append(args, ":(top,literal)"+path)
		}
		return g.runUntrimmed(ctx, nil, args)
	}
	summary, err := runDiff("--raw --numstat -z", nil)
	if err != nil {
		return nil, err
	}
	all := parseSummary(summary)
	files := slices.DeleteFunc(slices.Clone(all), func(f FileDiff) bool { return !options.includes(f) })
	paths, isComplete := options.applyLimits(files)
	if len(paths) == 0 {
		return files, nil
	}
	if isComplete && len(files) == len(all) || len(strings.Join(paths, ":(top,literal) ")) > maxPathspecBytes {
		paths = nil
	}
	patch, err := runDiff("--patch", paths)
	if err != nil {
		return nil, err
	}
	return files, addHunks(files, patch)
}

func (o DiffOptions) includes(f FileDiff) bool {
	return len(o.Paths) == 0 || slices.ContainsFunc(o.Paths, func(path string) bool {
		return path == "." || path == f.Path || path == f.OldPath || strings.HasPrefix(f.Path, strings.TrimSuffix(path, "/")+"/")
	})
}

// applyLimits sets IsOmitted, and returns the paths of the files whose hunks are to be read.
func (o DiffOptions) applyLimits(files []FileDiff) (paths []string, isComplete bool) {
	total, isComplete := 0, true
	for i, f := range files {
		count := f.AddedCount + f.DeletedCount
		switch {
		case count == 0:
		case o.OnlyCounts || o.MaxFileLines > 0 && count > o.MaxFileLines || o.MaxLines > 0 && total+count > o.MaxLines:
			files[i].IsOmitted, isComplete = true, false
		default:
			total, paths = total+count, append(paths, f.OldPath, f.Path)
		}
	}
	return slices.Compact(paths), isComplete
}

// parseSummary reads the output of --raw --numstat -z: a raw record for each file, and then a numstat record for each.
func parseSummary(summary string) (files []FileDiff) {
	fields := strings.Split(summary, "\x00")
	for len(fields) > 2 && strings.HasPrefix(fields[0], ":") {
		header := strings.Fields(fields[0][1:])
		f := FileDiff{OldMode: header[0], NewMode: header[1], OldPath: fields[1], Status: FileModified}
		switch header[4][0] {
		case 'A':
			f.Status = FileAdded
		case 'D':
			f.Status = FileDeleted
		case 'R':
			f.Status, fields = FileRenamed, fields[1:]
		}
		f.Path, fields = fields[1], fields[2:]
		files = append(files, f)
	}
	for i := range files {
		f, counts := &files[i], strings.SplitN(fields[0], "\t", 3)
		if fields = fields[1:]; f.Status == FileRenamed {
			fields = fields[2:]
		}
		f.IsBinary = counts[0] == "-"
		f.AddedCount, _ = strconv.Atoi(counts[0])
		f.DeletedCount, _ = strconv.Atoi(counts[1])
	}
	return files
}

func addHunks(files []FileDiff, patch string) error {
	patches, _, err := gitdiff.Parse(strings.NewReader(patch))
	if err != nil {
		return fmt.Errorf("parsing git's diff: %w", err)
	}
	byPath := map[string]*FileDiff{}
	for i := range files {
		byPath[files[i].Path] = &files[i]
	}
	// A file that changes type, such as to a symbolic link, has two patches.
	for _, p := range patches {
		if f := byPath[cmp.Or(p.NewName, p.OldName)]; f != nil && !f.IsOmitted {
			for _, fragment := range p.TextFragments {
				f.Hunks = append(f.Hunks, newHunk(fragment))
			}
		}
	}
	return nil
}

func newHunk(fragment *gitdiff.TextFragment) Hunk {
	hunk := Hunk{Header: strings.TrimSpace(fragment.Header()), Lines: make([]DiffLine, len(fragment.Lines))}
	oldNumber, newNumber := int(fragment.OldPosition), int(fragment.NewPosition)
	for i, source := range fragment.Lines {
		line := DiffLine{Text: strings.TrimSuffix(source.Line, "\n"), LacksNewline: source.NoEOL()}
		if source.Old() {
			line.OldNumber, oldNumber = oldNumber, oldNumber+1
		}
		if source.New() {
			line.NewNumber, newNumber = newNumber, newNumber+1
		}
		hunk.Lines[i] = line
	}
	return hunk
}

// FindForkPoint returns the newest ancestor of commit that one of the other commits contains, or "" if there is none.
// All must be ids of commits in this clone.
func (g Git) FindForkPoint(ctx context.Context, commit string, others []string) string {
	if len(others) == 0 {
		return ""
	}
	id, err := g.Run(ctx, append([]string{"merge-base", "--end-of-options", commit}, others...)...)
	if err != nil {
		return ""
	}
	return id
}
