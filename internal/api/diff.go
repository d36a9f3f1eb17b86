package api

import (
	"strings"

	"github.com/git-kata/kata/internal/coderepo"
)

// FileDiff is the JSON form of the change to one file.
type FileDiff struct {
	Path      string              `json:"path"`
	OldPath   string              `json:"old_path,omitempty"`
	Status    coderepo.FileStatus `json:"status"`
	Additions int                 `json:"additions"`
	Deletions int                 `json:"deletions"`
	Binary    bool                `json:"binary,omitempty"`
	// Patch has the hunks of a unified diff. Omitted means that a limit left them out.
	Patch   string `json:"patch,omitempty"`
	Omitted bool   `json:"patch_omitted,omitempty"`
}

// NoNewlineMarker follows a line of a patch that has no line feed.
const NoNewlineMarker = `\ No newline at end of file`

// NewFileDiff makes the JSON form of the change to one file.
func NewFileDiff(f coderepo.FileDiff) FileDiff {
	var patch strings.Builder
	for _, hunk := range f.Hunks {
		patch.WriteString(hunk.Header + "\n")
		for _, line := range hunk.Lines {
			if patch.WriteString(line.Marker() + line.Text + "\n"); line.LacksNewline {
				patch.WriteString(NoNewlineMarker + "\n")
			}
		}
	}
	out := FileDiff{f.Path, "", f.Status, f.AddedCount, f.DeletedCount, f.IsBinary, patch.String(), f.IsOmitted}
	if f.Status == coderepo.FileRenamed {
		out.OldPath = f.OldPath
	}
	return out
}
