package view

import (
	"context"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// AttachmentContent is an attachment with its bytes. Its Name and MediaType come from other clones: they must not choose a path or a header.
type AttachmentContent struct {
	issue.Attachment
	Content []byte
}

// ReadAttachment reads the attachment of an issue that has name.
func ReadAttachment(ctx context.Context, b *board.Board, ref, name string) (AttachmentContent, error) {
	return board.Read(ctx, b, func(s *storage.Snapshot) (result AttachmentContent, err error) {
		is, err := s.Resolve(ref)
		if err != nil {
			return result, err
		}
		if result.Attachment, err = is.GetAttachment(name); err != nil {
			return result, err
		}
		// A redaction changes the size.
		result.Content, err = s.Tree.ReadAttachment(is.UID, result.File)
		result.Size = len(result.Content)
		return result, err
	})
}
