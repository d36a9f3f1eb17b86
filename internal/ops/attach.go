package ops

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// File is the name and content of an attachment.
type File struct {
	Name    string
	Content []byte
}

// ReadFile reads a file's content from r, stopping just past the size limit, which Attach then reports.
func ReadFile(name string, r io.Reader) (File, error) {
	content, err := io.ReadAll(io.LimitReader(r, issue.MaxAttachmentSize+1))
	if err != nil {
		return File{}, failure.Validation.New("%w; attach a regular file", err)
	}
	return File{name, content}, nil
}

// Attach stores files on an issue. A file that is attached already, with the same content, changes nothing.
type Attach struct {
	Target
	Files []File
	// Replace allows a file to replace an attachment that has its name.
	Replace bool
}

// Validate implements storage.Validator.
func (op *Attach) Validate() error {
	seen := map[string]bool{}
	for _, file := range op.Files {
		if err := issue.CheckAttachment(file.Name, len(file.Content)); err != nil {
			return err
		}
		if len(file.Content) == 0 {
			return failure.Validation.New("%s is empty, so there is nothing to attach", file.Name)
		}
		if seen[file.Name] {
			return failure.Validation.New("two of the files are named %q; attach one of them separately, under another name", file.Name)
		}
		seen[file.Name] = true
	}
	return nil
}

// Apply implements storage.Operation.
func (op *Attach) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.updateIssue(tx, func(is *issue.Issue) error {
		for _, file := range op.Files {
			if err := op.attachFile(tx, is, file); err != nil {
				return err
			}
		}
		return nil
	})
}

func (op *Attach) attachFile(tx *storage.Transaction, is *issue.Issue, file File) error {
	existing := is.FindAttachment(file.Name)
	if existing == nil && len(is.Attachments) >= issue.MaxAttachments {
		return failure.Validation.New("%s would pass the limit of %d attachments; remove some with kata detach", is.ShortID, issue.MaxAttachments)
	}
	if existing != nil {
		content, err := tx.Tree.ReadAttachment(is.UID, existing.File)
		_, isMissing := errors.AsType[*boardtree.Problem](err)
		switch isSame := bytes.Equal(content, file.Content); {
		case err != nil && !isMissing:
			return err
		case isSame && !is.HasConflict(events.FieldAttachment.WithKey(file.Name)):
			return nil
		case !isSame && !isMissing && !op.Replace:
			return failure.Conflict.New("%s has another attachment named %q; choose a name with --name, or add --replace", is.ShortID, file.Name).
				WithCode("attachment_exists")
		}
	}
	p := &events.Attached{Name: file.Name, File: events.NewUID(tx.At), Size: len(file.Content), MediaType: detectMediaType(file.Content)}
	tx.Emit(is, p)
	return tx.Edit.PutAttachment(is.UID, p.File, file.Content)
}

// detectMediaType is http.DetectContentType, which reads only a prefix, with its claim of UTF-8 checked.
func detectMediaType(content []byte) string {
	mediaType := http.DetectContentType(content)
	if !utf8.Valid(content) {
		return strings.TrimSuffix(mediaType, "; charset=utf-8")
	}
	return mediaType
}

// Detach removes an attachment from an issue. Its content stays on the board until a purge.
type Detach struct {
	Target
	Name string
}

// Apply implements storage.Operation.
func (op *Detach) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	return op.updateIssue(tx, func(is *issue.Issue) error {
		if _, err := is.GetAttachment(op.Name); err != nil && !is.HasConflict(events.FieldAttachment.WithKey(op.Name)) {
			return err
		}
		tx.Emit(is, &events.Detached{Name: op.Name})
		return nil
	})
}
