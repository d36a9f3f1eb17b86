package view

import (
	"cmp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// CommentSelector chooses the comments that Show returns. The zero value chooses all of the issue's own.
type CommentSelector struct {
	// Thread is the handle of a comment. It selects that comment and its transitive replies, on any issue.
	Thread string
	// Inbound selects the replies to the comments of an address, which defaults to the actor's if it is "".
	Inbound *string
	// Kind keeps the replies of one kind, and Since the comments after the one with that handle.
	Kind, Since string
}

// addComments sets the comments and backlinks of d.
func addComments(s *storage.Snapshot, d *Detail, selector CommentSelector, budget Budget) error {
	backlinks, err := listBacklinks(s, d.Issue)
	if err != nil {
		return err
	}
	d.Backlinks, d.BacklinksLeft = keepLatestBacklinks(backlinks, budget.Links)
	var root, comments []issue.Comment
	count := d.Comments
	if selector == (CommentSelector{}) {
		comments, err = s.Tree.Comments(d.UID, budget.getLimit(count))
		annotateReplies(s, d.UID, comments, backlinks)
	} else {
		root, comments, err = selector.selectComments(s, d.Issue)
		count = len(comments)
	}
	comments = keepLatest(comments, budget, func(c issue.Comment) string { return c.Body })
	d.Thread, d.CommentsLeft = append(root, comments...), count-len(comments)
	return err
}

// annotateReplies sets the handles and replies of one issue's comments, as they are written on the issue viewpoint.
func annotateReplies(s *storage.Snapshot, viewpoint events.UID, comments []issue.Comment, backlinks []Backlink) {
	replies := map[events.UID][]issue.Reply{}
	for i := range comments {
		c := &comments[i]
		if c.Handle = s.FormatHandle(viewpoint, c.Issue, c.UID); c.ReplyTo != "" {
			c.ReplyHandle = s.FormatHandle(viewpoint, cmp.Or(c.ReplyIssue, c.Issue), c.ReplyTo)
			replies[c.ReplyTo] = append(replies[c.ReplyTo], issue.Reply{UID: c.UID, Handle: c.Handle, Kind: c.ReplyKind, Author: c.Author})
		}
	}
	for _, b := range backlinks {
		if b.ReplyTo != "" {
			replies[b.ReplyTo] = append(replies[b.ReplyTo], issue.Reply{UID: b.Event, Handle: s.FormatHandle(viewpoint, b.Source.UID, b.Event), Kind: b.ReplyKind, Author: b.By})
		}
	}
	for i := range comments {
		comments[i].Replies = replies[comments[i].UID]
	}
}

// selectComments returns the root of a thread, which no filter removes, and the other selected comments, oldest first.
func (c CommentSelector) selectComments(s *storage.Snapshot, is *issue.Issue) (root, selected []issue.Comment, err error) {
	var kind events.ReplyKind
	switch {
	case c.Thread != "" && c.Inbound != nil:
		return nil, nil, failure.Usage.New("a thread and inbound replies cannot be selected together; keep one")
	case c.Kind != "" && c.Thread == "" && c.Inbound == nil:
		return nil, nil, failure.Usage.New("the kind filters replies; select a thread or inbound replies too")
	case c.Kind != "":
		if kind, err = events.ParseReplyKind(c.Kind); err != nil {
			return nil, nil, err
		}
	}
	reader := threadReader{snapshot: s, viewpoint: is.UID, isLoaded: map[events.UID]bool{}, comments: map[events.UID]issue.Comment{}, sources: map[events.UID]*issue.Issue{}}
	own, err := reader.loadComments(is)
	switch {
	case err != nil:
	case c.Thread != "":
		root, selected, err = reader.readThread(is, c.Thread)
	case c.Inbound != nil:
		address := cmp.Or(strings.TrimSpace(*c.Inbound), s.InboxAddress())
		own = slices.DeleteFunc(own, func(c issue.Comment) bool {
			return !strings.EqualFold(c.Author, address) && !strings.EqualFold(c.GetAddress(), address)
		})
		selected, err = reader.readReplies(own)
	default:
		selected = own
	}
	var since issue.Comment
	if c.Since != "" && err == nil {
		_, since, err = s.ResolveComment(is, c.Since)
	}
	slices.SortFunc(selected, func(a, b issue.Comment) int { return cmp.Compare(a.UID, b.UID) })
	return root, slices.DeleteFunc(selected, func(c issue.Comment) bool { return c.UID <= since.UID || kind != "" && c.ReplyKind != kind }), err
}

// A threadReader reads the comments of each issue that a thread reaches, once.
type threadReader struct {
	snapshot  *storage.Snapshot
	viewpoint events.UID
	isLoaded  map[events.UID]bool
	comments  map[events.UID]issue.Comment
	// sources has the issue of each reply that is on another issue than its parent.
	sources map[events.UID]*issue.Issue
}

func (r *threadReader) loadComments(is *issue.Issue) ([]issue.Comment, error) {
	if is == nil || r.isLoaded[is.UID] {
		return nil, nil
	}
	r.isLoaded[is.UID] = true
	comments, err := r.snapshot.Tree.Comments(is.UID, is.Comments)
	backlinks, backlinkErr := listBacklinks(r.snapshot, is)
	annotateReplies(r.snapshot, r.viewpoint, comments, backlinks)
	for _, c := range comments {
		r.comments[c.UID] = c
	}
	for _, b := range backlinks {
		r.sources[b.Event] = b.Source
	}
	return comments, cmp.Or(err, backlinkErr)
}

// readReplies returns the direct replies to parents.
func (r *threadReader) readReplies(parents []issue.Comment) (replies []issue.Comment, err error) {
	for _, parent := range parents {
		for _, reply := range parent.Replies {
			if _, err := r.loadComments(r.sources[reply.UID]); err != nil {
				return nil, err
			}
			// Removing each comment ends a cycle, which only a hand-written board can have.
			if comment, ok := r.comments[reply.UID]; ok {
				replies = append(replies, comment)
				delete(r.comments, reply.UID)
			}
		}
	}
	return replies, nil
}

func (r *threadReader) readThread(is *issue.Issue, handle string) (root, replies []issue.Comment, err error) {
	holder, first, err := r.snapshot.ResolveComment(is, handle)
	if err != nil {
		return nil, nil, err
	}
	_, err = r.loadComments(holder)
	root = []issue.Comment{r.comments[first.UID]}
	for level := root; len(level) > 0 && err == nil; {
		level, err = r.readReplies(level)
		replies = append(replies, level...)
	}
	return root, replies, err
}
