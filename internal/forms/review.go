package forms

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// LineLocation is one line of a diff.
type LineLocation struct {
	Path   string
	Number int
	// IsDeleted means that Number counts the lines of the base, which has the line and the commit has not.
	IsDeleted bool
}

// LocateLine returns the location of a line of the file at path.
func LocateLine(path string, line coderepo.DiffLine) LineLocation {
	return LineLocation{path, cmp.Or(line.NewNumber, line.OldNumber), line.NewNumber == 0}
}

// FormatField returns the name of the field that holds a comment on the line: line:SIDE:NUMBER:PATH.
func (l LineLocation) FormatField() string {
	side := "new"
	if l.IsDeleted {
		side = "old"
	}
	return fmt.Sprintf("line:%s:%d:%s", side, l.Number, l.Path)
}

// LineComment is a reviewer's comment on one line.
type LineComment struct {
	LineLocation
	Text string
}

// ParseLineComments returns the comments among a form's fields, ordered by location.
func ParseLineComments(fields map[string]string) (comments []LineComment) {
	for name, text := range fields {
		parts := strings.SplitN(name, ":", 4)
		if len(parts) < 4 || parts[0] != "line" || strings.TrimSpace(text) == "" {
			continue
		}
		number, _ := strconv.Atoi(parts[2])
		comments = append(comments, LineComment{LineLocation{parts[3], number, parts[1] == "old"}, strings.TrimSpace(text)})
	}
	slices.SortFunc(comments, func(a, b LineComment) int {
		return cmp.Or(cmp.Compare(a.Path, b.Path), a.Number-b.Number, cmp.Compare(a.FormatField(), b.FormatField()))
	})
	return comments
}

// maxQuoteLength bounds the line of code that a comment quotes, in characters.
const maxQuoteLength = 200

// FormatReview returns a verdict's Markdown text: summary, then each comment below its line from files.
// Since it is plain text in the verdict, it reaches the next brief and every version of kata.
func FormatReview(summary string, comments []LineComment, files []coderepo.FileDiff) string {
	code := map[LineLocation]string{}
	for _, file := range files {
		for _, hunk := range file.Hunks {
			for _, line := range hunk.Lines {
				code[LocateLine(file.Path, line)] = line.Text
			}
		}
	}
	paragraphs := []string{strings.TrimSpace(summary)}
	for _, c := range comments {
		heading := "On " + formatCodeSpan(fmt.Sprintf("%s:%d", c.Path, c.Number))
		if c.IsDeleted {
			heading += ", a deleted line"
		}
		paragraphs = append(paragraphs, heading+":")
		if line := strings.TrimSpace(code[c.LineLocation]); line != "" {
			paragraphs = append(paragraphs, "> "+formatCodeSpan(sanitize.Cut(line, maxQuoteLength)))
		}
		paragraphs = append(paragraphs, c.Text)
	}
	return strings.TrimSpace(strings.Join(paragraphs, "\n\n"))
}

func formatCodeSpan(text string) string {
	text = sanitize.Line(strings.ToValidUTF8(text, "\ufffd"))
	fence := "`"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if len(fence) > 1 {
		text = " " + text + " "
	}
	return fence + text + fence
}

// Verdict accepts or sends back the handoff that a reviewer was shown, and is refused if there is a newer one.
// A task that is sent back gets another attempt if it has none left.
type Verdict struct {
	storage.IndexReader
	Ref     string
	Handoff events.UID
	Accept  bool
	Text    string
}

// The values of a verdict form's result field.
const (
	Accept   = "accept"
	SendBack = "send-back"
)

// NewVerdict returns the operation for the fields result and text. It reads the diff to quote the commented lines.
func NewVerdict(ctx context.Context, b *board.Board, ref string, handoff events.UID, values map[string]string, comments []LineComment) (*Verdict, error) {
	result, err := failure.Choose("result", values["result"], Accept, SendBack)
	req := view.ReviewRequest{Ref: ref, Handoff: handoff}
	for _, c := range comments {
		req.Paths = append(req.Paths, c.Path)
	}
	var review view.HandoffReview
	if err == nil && len(comments) > 0 {
		review, err = view.Review(ctx, b, req)
	}
	return &Verdict{Ref: ref, Handoff: handoff, Accept: result == Accept, Text: FormatReview(values["text"], comments, review.Files)}, err
}

// GetSummary returns the start of the status message.
func (op *Verdict) GetSummary() string {
	if op.Accept {
		return "Accepted"
	}
	return "Sent back"
}

// Apply implements storage.Operation.
func (op *Verdict) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	verdict := &ops.Verdict{Target: ops.Target{Ref: op.Ref}, Handoff: op.Handoff, Result: events.Fail, Text: op.Text}
	if op.Accept {
		verdict.Result, verdict.Text = events.Pass, cmp.Or(op.Text, "Accepted in review.")
	} else if op.Text == "" {
		return nil, failure.Validation.New("the next attempt needs to know what to change; write a summary, or comment on a line")
	}
	is, err := tx.Resolve(op.Ref)
	if err != nil {
		return nil, err
	}
	earlier, err := tx.ReadEvents(is.UID, (*events.Judged).Type(nil))
	if err != nil || slices.ContainsFunc(earlier, func(e events.Event) bool {
		p, ok := e.Payload.(*events.Judged)
		return ok && e.Actor == tx.Actor.Name && p.Handoff == op.Handoff && p.Result == verdict.Result && p.Text == verdict.Text
	}) {
		return is, err
	}
	switch latest := is.Work.Handoff; {
	case latest == nil || latest.ID != op.Handoff:
		return nil, newStaleError("%s was handed off again while you read; review the newer handoff", is.ShortID)
	case op.Accept && !latest.IsSuccessful():
		return nil, newStaleError("this handoff of %s has been sent back, so it cannot be accepted; wait for the next one", is.ShortID)
	}
	if err := applyAll(tx, verdict); err != nil {
		return nil, err
	}
	progress, err := tx.GetProgress(is)
	if err == nil && is.IsTask() && progress.Phase == workflow.Failed {
		err = applyAll(tx, &ops.Retry{Target: verdict.Target})
	}
	return is, err
}
