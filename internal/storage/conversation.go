package storage

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/markup"
)

// linkText sets the mentions and references of e from its text. It runs before e is applied to is.
func (tx *Transaction) linkText(is *issue.Issue, e *events.Event) (err error) {
	text, _ := is.GetLinkableText(e.Payload)
	links := markup.Scan(text)
	for _, ref := range links.Refs {
		other, err := tx.findReferencedIssue(ref)
		if err != nil {
			return err
		}
		if other != "" && other != is.UID && !slices.Contains(e.References, other) {
			e.References = append(e.References, other)
		}
	}
	// An edit notifies only the names that it adds.
	var previous string
	switch p := e.Payload.(type) {
	case *events.Updated:
		previous, _ = is.GetLinkableText(&events.Updated{})
	case *events.CommentEdited:
		if len(links.Mentions) > 0 {
			var comment issue.Comment
			comment, err = tx.FindComment(is, string(p.Comment))
			previous = comment.Body
		}
	case *events.Commented:
		links.Mentions = append(links.Mentions, strings.ToLower(p.ReplyAuthor))
	}
	excluded := append(markup.Scan(previous).Mentions, "", "me", strings.ToLower(tx.Actor.Address()))
	for _, address := range links.Mentions {
		if !slices.Contains(excluded, address) {
			e.Mentions, excluded = append(e.Mentions, address), append(excluded, address)
		}
	}
	return err
}

// findReferencedIssue returns the one issue of this board that a word names, or "".
func (tx *Transaction) findReferencedIssue(ref string) (uid events.UID, err error) {
	project, id := SplitRef(ref)
	var found []*issue.Issue
	switch {
	case project != "" && !strings.EqualFold(project, tx.Manifest.Project):
	case markup.IsImportedRef(ref):
		found, err = tx.findByID(id)
	default:
		// A plain word must not load the index.
		found, err = tx.Tree.FindByShortID(id)
	}
	if len(found) == 1 {
		uid = found[0].UID
	}
	if IsUnreadable(err) {
		return "", nil
	}
	return uid, err
}

// PrepareText loads the index, before the write lock is taken, if the refs in text will need it.
func (s *Snapshot) PrepareText(text string) (err error) {
	if slices.ContainsFunc(markup.Scan(text).Refs, markup.IsImportedRef) {
		_, err = s.LoadIndex()
	}
	return err
}

// ResolveComment returns the comment that a handle names: a uid or c:abcdef on is, or REF:abcdef on any issue.
func (s *Snapshot) ResolveComment(is *issue.Issue, handle string) (holder *issue.Issue, comment issue.Comment, err error) {
	holder = is
	if i := strings.LastIndexByte(handle, ':'); i > 0 && !strings.EqualFold(handle[:i], "c") {
		if holder, err = s.Resolve(handle[:i]); err != nil {
			return nil, comment, err
		}
	}
	comment, err = s.FindComment(holder, handle)
	return holder, comment, err
}

// FindComment returns the comment of is whose uid ends as handle does.
func (s *Snapshot) FindComment(is *issue.Issue, handle string) (none issue.Comment, err error) {
	id := strings.ToLower(strings.TrimSpace(handle[strings.LastIndexByte(handle, ':')+1:]))
	comments, err := s.Tree.Comments(is.UID, is.Comments)
	comments = slices.DeleteFunc(comments, func(c issue.Comment) bool {
		return len(id) < events.ShortLength || !strings.HasSuffix(c.UID.Lower(), id)
	})
	switch {
	case err != nil:
		return none, err
	case len(comments) == 0:
		return none, failure.NotFound.New("%s has no comment %q; kata show %[1]s gives each one's handle", is.ShortID, handle)
	case len(comments) > 1:
		return none, failure.Conflict.New("%q names several comments; use a whole uid, such as %s", handle, comments[0].UID)
	}
	return comments[0], nil
}

// FormatHandle returns the handle of a comment on the issue holder, as it is written on the issue viewpoint.
func (s *Snapshot) FormatHandle(viewpoint, holder, comment events.UID) string {
	if cmp.Or(holder, viewpoint) == viewpoint {
		return issue.FormatHandle(comment)
	}
	return s.GetShortID(holder) + ":" + comment.Short()
}
