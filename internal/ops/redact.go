package ops

import (
	"errors"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/redaction"
	"github.com/git-kata/kata/internal/storage"
)

// Redact removes Text from an issue's whole history, and keeps the issue.
// Every clone that receives the record rewrites its own history in the same way.
type Redact struct {
	Ref, Text, Reason string
	result            Redacted
}

// Redacted is the result of Redact.
type Redacted struct {
	PurgeTarget
	boardtree.Redaction
	// FileCount is the number of events and attachments that had the text.
	FileCount int
	// AlsoIn has the short ids of the other issues that contain the text.
	AlsoIn []string
	// Copies has the qualified refs of the copies that moves left in other projects.
	Copies []string
	// Published means that the remote has the redaction.
	Published bool
}

// getText ignores the surrounding white space and byte order mark that a file or echo adds.
func (op *Redact) getText() string { return strings.TrimSpace(strings.TrimPrefix(op.Text, "\uFEFF")) }

// Validate implements storage.Validator. No error quotes the text.
func (op *Redact) Validate() error {
	switch text := op.getText(); {
	case len(text) < redaction.MinLength:
		return failure.Validation.New("the text to redact has %d bytes, and needs at least %d; include the text around it", len(text), redaction.MinLength)
	case redaction.New(text).RedactString(op.Reason) != op.Reason:
		return failure.Validation.New("the reason contains the text to redact, and would be stored; reword it")
	}
	if err := issue.CheckText("text to redact", op.Text, issue.MaxText); err != nil {
		return err
	}
	return issue.CheckText("reason", op.Reason, issue.MaxName)
}

// Apply implements storage.Operation.
func (op *Redact) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	target, err := FindPurgeTarget(tx.Snapshot, op.Ref)
	if err != nil {
		return nil, err
	}
	copies, err := listMovedCopies(tx, target.UID)
	if err != nil {
		return nil, err
	}
	text := op.getText()
	locations, err := tx.Tree.LocateText(target.UID, text)
	if errors.Is(err, boardtree.ErrUnredactable) {
		return nil, failure.Validation.New("%s cannot be redacted, because %w; purge it instead", target.ShortID, err)
	}
	if err != nil {
		return nil, err
	}
	others, err := findOtherIssuesWithText(tx, target.UID, text)
	if err != nil {
		return nil, err
	}
	if len(locations) == 0 {
		remedy := "it must match exactly, including letter case"
		if len(others) > 0 {
			remedy = "it is in " + strings.Join(others, ", ")
		}
		if len(copies) > 0 {
			remedy += "; a move left a copy of the issue at " + strings.Join(copies, ", ")
		}
		return nil, failure.NotFound.New("the history of %s does not contain that text; %s", target.ShortID, remedy).WithCode("text_not_found")
	}
	if err := tx.ApplyRemovals(boardtree.Removals{Redacted: map[events.UID][]string{target.UID: {text}}}); err != nil {
		return nil, err
	}
	record := boardtree.Redaction{By: tx.Actor.Name, At: tx.At, Reason: strings.TrimSpace(op.Reason), Locations: locations}
	files := slices.CompactFunc(slices.Clone(locations), func(a, b redaction.Location) bool { return a.File == b.File })
	op.result = Redacted{PurgeTarget: target, Redaction: record, FileCount: len(files), AlsoIn: others, Copies: copies, Published: tx.IsRemote}
	tx.Subject = target.ShortID + ": redact"
	return nil, tx.Edit.PutRedaction(target.UID, record)
}

// BuildResult implements ResultBuilder.
func (op *Redact) BuildResult(storage.Outcome) Redacted { return op.result }

// findOtherIssuesWithText returns the short ids of the issues, apart from excluded, whose history contains text.
func findOtherIssuesWithText(tx *storage.Transaction, excluded events.UID, text string) (shortIDs []string, err error) {
	// YAML may indent or escape the text, so git searches for its longest plain part, and LocateText confirms each match.
	parts := strings.FieldsFunc(text, func(r rune) bool { return r < ' ' || r > '~' || strings.ContainsRune(`"'\`, r) })
	longest := slices.MaxFunc(append(parts, ""), func(a, b string) int { return len(a) - len(b) })
	if strings.TrimSpace(longest) == "" {
		longest, _, _ = strings.Cut(text, "\n")
	}
	paths, err := tx.Store.SearchFiles(tx.Context, tx.Tip, strings.TrimSpace(longest))
	if err != nil {
		return nil, err
	}
	seen := map[events.UID]bool{excluded: true}
	for _, path := range paths {
		uid, ok := boardtree.ParseIssuePath(path)
		if !ok || seen[uid] {
			continue
		}
		seen[uid] = true
		if locations, err := tx.Tree.LocateText(uid, text); len(locations) > 0 || errors.Is(err, boardtree.ErrUnredactable) {
			shortIDs = append(shortIDs, tx.GetShortID(uid))
		} else if err != nil {
			return nil, err
		}
	}
	return shortIDs, nil
}
