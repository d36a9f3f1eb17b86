package boardtree

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
)

// binaryPrefix starts the file of an attachment. It makes git treat a log as binary, so that git log -p omits it.
const binaryPrefix = "\x00"

func getAttachmentPath(uid, file events.UID) string {
	return IssuePath(uid) + "/" + attachmentsDir + "/" + file.Lower()
}

// PutAttachment stores the content that an issue.attached event names.
func (e *Edit) PutAttachment(uid, file events.UID, content []byte) error {
	if !file.Valid() {
		return fmt.Errorf("the attachment's file %q is not an upper-case ULID", file)
	}
	e.PutFile(getAttachmentPath(uid, file), append([]byte(binaryPrefix), content...))
	return nil
}

// ReadAttachment returns the content that an issue.attached event names. A missing or oversized file gives a *Problem.
func (t *Tree) ReadAttachment(uid, file events.UID) ([]byte, error) {
	path := getAttachmentPath(uid, file)
	var entry gitstore.Entry
	if file.Valid() {
		var err error
		if entry, err = gitstore.Lookup(t.objects, t.id, path); err != nil {
			return nil, err
		}
	}
	if entry.ID == "" || entry.Dir {
		return nil, &Problem{path, "the attachment's content is missing, as after an export by an older kata"}
	}
	data, err := t.objects.Blob(entry.ID, issue.MaxAttachmentSize+len(binaryPrefix))
	if errors.Is(err, gitstore.ErrTooLarge) {
		return nil, &Problem{path, fmt.Sprintf("it is over the limit of %d MiB", issue.MaxAttachmentSize>>20)}
	}
	return bytes.TrimPrefix(data, []byte(binaryPrefix)), err
}
