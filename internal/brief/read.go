package brief

import (
	"context"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Brief is the context that a new agent needs to work on an issue.
type Brief struct {
	storage.Item
	// Text is Markdown, sanitized for terminals.
	Text string
}

// maxComments limits the comments in a brief.
const maxComments = 10

// Read renders an issue's brief. That of a plan's root or of a subplanner includes its tasks' reports.
func Read(ctx context.Context, b *board.Board, ref string) (Brief, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (result Brief, err error) {
		is, err := s.Resolve(ref)
		if err != nil {
			return result, err
		}
		if result.Item, err = s.GetItem(is); err != nil {
			return result, err
		}
		comments, err := s.Tree.Comments(is.UID, min(is.Comments, maxComments))
		if err != nil {
			return result, err
		}
		source := Source{Issue: is, Reports: s.ReadFullReports, ReadAttachment: s.Tree.ReadAttachment}
		for _, comment := range comments {
			if comment.Untrusted {
				continue
			}
			intro := comment.Author + " (" + issue.FormatHandle(comment.UID) + ")"
			if comment.ReplyTo != "" {
				intro += " " + comment.ReplyKind.Describe() + " " + s.FormatHandle(is.UID, comment.ReplyIssue, comment.ReplyTo)
			}
			source.Comments = append(source.Comments, issue.Report{Actor: intro, Text: comment.Body})
		}
		result.Text, err = storage.EvaluateRules(s, source.Write)
		return result, err
	})
}
