package issue

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/sanitize"
)

// Limits on attachments. Every clone fetches them, and they stay in the history until a purge.
const (
	MaxAttachmentSize = 10 << 20
	// MaxAttachments is per issue.
	MaxAttachments = 200
)

// Attachment describes a file that is attached to an issue.
type Attachment struct {
	events.Attached `yaml:",inline"`
	Stamp           `yaml:",inline"`
}

// IsText reports whether the content is text in UTF-8.
func (a Attachment) IsText() bool { return strings.HasSuffix(a.MediaType, "; charset=utf-8") }

// Describe gives the size and the media type, as in "12 KiB image/png".
func (a Attachment) Describe() string {
	mediaType, _, _ := strings.Cut(a.MediaType, ";")
	if a.Size < 10<<10 {
		return fmt.Sprintf("%d bytes %s", a.Size, mediaType)
	}
	return fmt.Sprintf("%d KiB %s", a.Size>>10, mediaType)
}

// FindAttachment returns the attachment with this name, or nil.
func (is *Issue) FindAttachment(name string) *Attachment {
	if i := slices.IndexFunc(is.Attachments, func(a Attachment) bool { return a.Name == name }); i >= 0 {
		return &is.Attachments[i]
	}
	return nil
}

// GetAttachment is FindAttachment with an error that lists the names.
func (is *Issue) GetAttachment(name string) (Attachment, error) {
	if found := is.FindAttachment(name); found != nil {
		return *found, nil
	}
	if len(is.Attachments) == 0 {
		return Attachment{}, failure.NotFound.New("%s has no attachments; add one with kata attach %[1]s FILE", is.ShortID).WithCode("attachment_not_found")
	}
	var names []string
	for _, a := range is.Attachments {
		names = append(names, a.Name)
	}
	return Attachment{}, failure.NotFound.New("%s has no attachment %q; use %s", is.ShortID, name, sanitize.Cut(failure.List(names), 500)).WithCode("attachment_not_found")
}

// CheckAttachment rejects a name that is not a plain file name, and a size over the limit.
func CheckAttachment(name string, size int) error {
	if err := CheckNonBlank("attachment's name", name, MaxName); err != nil {
		return err
	}
	if name == "." || name == ".." || name[0] == '-' || strings.ContainsAny(name, "/\\\t\n") || strings.ContainsFunc(name, sanitize.IsControl) {
		return failure.Validation.New("%q cannot name an attachment; choose a name without slashes, control characters or a leading dash", name)
	}
	if size > MaxAttachmentSize {
		return failure.Validation.New("%s is over the limit of %s for an attachment; compress or shorten it, or link to it in a comment", name, formatSize(MaxAttachmentSize))
	}
	return nil
}

// setAttachment keeps Attachments sorted by name. A nil attachment removes name.
func (is *Issue) setAttachment(name string, attachment *Attachment) {
	is.Attachments = removeMatching(is.Attachments, func(a Attachment) bool { return a.Name == name })
	if attachment != nil {
		i, _ := slices.BinarySearchFunc(is.Attachments, name, func(a Attachment, name string) int { return strings.Compare(a.Name, name) })
		is.Attachments = slices.Insert(is.Attachments, i, *attachment)
	}
}
