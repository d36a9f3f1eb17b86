package view

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// HistoryRequest asks for an issue's events.
type HistoryRequest struct {
	Ref string
	// Limit is the number of latest events to return; 0 is all.
	Limit int
	// Until is the number of first events to consider, before the limit applies; 0 is all.
	Until int
	// Commits asks for the commit of each event, which takes a walk of the board's log.
	Commits bool
}

// IssueHistory is the events of an issue, deleted or not, in fold order.
type IssueHistory struct {
	storage.Item
	Moments []HistoryEntry
	// Earlier counts the events that the limit left out, and Later those after Until.
	Earlier, Later int
}

// HistoryEntry is an event, with the commit that first held it.
type HistoryEntry struct {
	storage.Entry
	Commit string
}

// History reads an issue's events.
func History(ctx context.Context, b *board.Board, req HistoryRequest) (IssueHistory, error) {
	if err := checkLimit(req.Limit); err != nil {
		return IssueHistory{}, err
	}
	return readIssue(ctx, b, req.Ref, true, func(s *storage.Snapshot, is *issue.Issue) (h IssueHistory, err error) {
		files, err := s.Tree.EventFiles(is.UID)
		if err != nil {
			return h, err
		}
		if 0 < req.Until && req.Until < len(files) {
			files, h.Later = files[:req.Until], len(files)-req.Until
		}
		if req.Limit > 0 {
			h.Earlier = max(len(files)-req.Limit, 0)
		}
		list, problems, err := s.Tree.Read(files[h.Earlier:])
		s.WarnProblems(problems)
		var commits map[string]string
		if req.Commits && err == nil {
			commits, err = findAddingCommits(ctx, s, boardtree.IssuePath(is.UID))
		}
		for _, e := range list {
			h.Moments = append(h.Moments, HistoryEntry{s.NewEntry(e, storage.EventCursor{}), commits[e.UID.Lower()]})
		}
		item, itemErr := s.GetItem(is)
		h.Item = item
		return h, cmp.Or(err, itemErr)
	})
}

// findAddingCommits maps the uid of each event in a directory to the oldest commit that added its file.
func findAddingCommits(ctx context.Context, s *storage.Snapshot, directory string) (map[string]string, error) {
	out, err := s.Store.Git(ctx, "-c", "log.follow=false", "-c", "log.showRoot=true", "log", "--format=%H", "--name-only", "--no-renames", "--no-relative",
		"--no-show-signature", "--diff-filter=A", "-c", string(s.Tip), "--", ":(top)"+directory)
	if err != nil {
		return nil, fmt.Errorf("reading the board's log: %w", err)
	}
	commits := map[string]string{}
	var commit gitstore.ID
	for line := range strings.FieldsSeq(out) {
		if id, ok := gitstore.ParseID(line); ok {
			commit = id
			continue
		}
		uid, _, _ := strings.Cut(strings.TrimSuffix(path.Base(line), ".yaml"), "-")
		commits[uid] = string(commit)
	}
	return commits, nil
}
