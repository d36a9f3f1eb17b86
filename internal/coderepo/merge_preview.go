package coderepo

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/failure"
)

// MergePreview computes merges in a temporary object directory, so that the repository is not written to.
type MergePreview struct {
	// Git can read the preview's commits.
	Git       Git
	directory string
}

// NewMergePreview returns a preview, which the caller closes.
func (g Git) NewMergePreview() (*MergePreview, error) {
	directory, err := os.MkdirTemp("", "kata-merge-")
	g.Env = append(slices.Clone(g.Env), "GIT_OBJECT_DIRECTORY="+directory,
		"GIT_ALTERNATE_OBJECT_DIRECTORIES="+strconv.Quote(filepath.Join(g.Store.CommonDir(), "objects")),
		"GIT_AUTHOR_NAME=kata", "GIT_AUTHOR_EMAIL=kata", "GIT_COMMITTER_NAME=kata", "GIT_COMMITTER_EMAIL=kata")
	return &MergePreview{g, directory}, err
}

// Close removes the preview's objects.
func (p *MergePreview) Close() error { return os.RemoveAll(p.directory) }

// Merge returns a merge commit of tip and commit, or else the files that conflict.
func (p *MergePreview) Merge(ctx context.Context, tip, commit string) (merged string, conflicts []string, err error) {
	out, err := p.Git.Run(ctx, "merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", tip, commit)
	fields := strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
	switch {
	case len(fields) == 0 || !IsID(fields[0]):
		return "", nil, failure.Unavailable.New("a dry merge needs git 2.38 or later: %w", err)
	case err != nil:
		return "", append([]string{}, fields[1:]...), nil
	}
	merged, err = p.Git.Run(ctx, "commit-tree", "--no-gpg-sign", "-m", "preview", "-p", tip, "-p", commit, fields[0])
	return merged, nil, err
}
