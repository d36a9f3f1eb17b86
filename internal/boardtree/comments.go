package boardtree

import (
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// Comment is a comment with its edits applied.
type Comment = issue.Comment

// Comments reads an issue's last n comments, oldest first, with their edits applied.
func (t *Tree) Comments(uid events.UID, n int) ([]Comment, error) {
	if n <= 0 {
		return nil, nil
	}
	// A comment that was removed as a copy has a file, so more than n files may have to be read.
	for fileCount := n; ; fileCount *= 2 {
		comments, readCount, err := t.readComments(uid, fileCount)
		if err != nil || len(comments) >= n || readCount < fileCount {
			return comments[max(len(comments)-n, 0):], err
		}
	}
}

// readComments folds the last n comment files, and returns how many there were.
func (t *Tree) readComments(uid events.UID, n int) ([]Comment, int, error) {
	var created, edits []EventFile
	for files, err := range t.iterateEventDirectories(uid) {
		if err != nil {
			return nil, 0, err
		}
		for _, f := range files {
			if f.MayHaveType((*events.Commented).Type(nil)) {
				created = append(created, f)
			} else if f.MayHaveType((*events.CommentEdited).Type(nil)) {
				edits = append(edits, f)
			}
		}
		if len(created) >= n {
			break
		}
	}
	SortFiles(created)
	created = slices.CompactFunc(created, func(a, b EventFile) bool { return a.UID == b.UID })
	files := append(created[max(len(created)-n, 0):], edits...)
	SortFiles(files)
	list, _, err := t.Read(files)
	return issue.FoldComments(list), min(len(created), n), err
}
