package boardtree

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
)

// Removals is what a history rewrite removes.
type Removals struct {
	// Purged are removed whole.
	Purged []events.UID
	// Redacted has the texts to remove from each issue. An issue has none if the history lacks them.
	Redacted map[events.UID][]string
}

// IsEmpty reports whether there is neither a purge nor a redaction.
func (r Removals) IsEmpty() bool { return len(r.Purged)+len(r.Redacted) == 0 }

// ListRemovalSubjects returns every issue that has been purged or redacted.
func (t *Tree) ListRemovalSubjects() ([]events.UID, error) {
	purged, errPurged := t.PurgedSince("")
	redactions, errRedacted := t.listRedactionsSince("")
	return slices.AppendSeq(purged, maps.Keys(redactions)), errors.Join(errPurged, errRedacted)
}

// HasRemovalsSince reports whether this tree records a purge or a redaction that the tree since does not.
func (t *Tree) HasRemovalsSince(since gitstore.ID) (bool, error) {
	if purged, err := t.PurgedSince(since); err != nil || len(purged) > 0 {
		return err == nil, err
	}
	records, err := t.listRedactionsSince(since)
	return len(records) > 0, err
}

// FindRemovals returns the purges and redactions that this tree records and stale does not, with the texts as stale has them.
func (t *Tree) FindRemovals(stale *Tree) (removals Removals, err error) {
	if removals.Purged, err = t.PurgedSince(stale.id); err != nil {
		return removals, err
	}
	records, err := t.listRedactionsSince(stale.id)
	removals.Redacted = make(map[events.UID][]string, len(records))
	for uid, files := range records {
		for _, file := range files {
			texts, err := t.recoverTexts(uid, file, stale)
			if err != nil {
				return removals, err
			}
			removals.Redacted[uid] = append(removals.Redacted[uid], texts...)
		}
	}
	return removals, err
}

// GetRemovalsVersion returns a value that changes with each purge or redaction, and is "" before the first.
func (t *Tree) GetRemovalsVersion() (version string, err error) {
	entries, err := t.objects.Tree(t.id)
	for _, e := range entries {
		if e.Name == purgedDir || e.Name == redactedDir {
			version += string(e.ID)
		}
	}
	return version, err
}

// These replace the message of a commit that may quote what was removed.
const (
	purgedMessage   = "change an issue that has been purged\n"
	redactedMessage = "change an issue that has been redacted\n"
)

// NewRewriter returns a rewriter that applies removals to a history. Applying them
// one by one, in any order, gives the same commits as applying them together.
func NewRewriter(batch *gitstore.Batch, removals Removals) *gitstore.Rewriter {
	var redactors []*issueRedactor
	for _, uid := range slices.Sorted(maps.Keys(removals.Redacted)) {
		if texts := removals.Redacted[uid]; len(texts) > 0 && !slices.Contains(removals.Purged, uid) {
			redactors = append(redactors, newIssueRedactor(batch, uid, texts))
		}
	}
	return gitstore.NewRewriter(batch, func(c gitstore.Commit, parents []gitstore.Commit) (_ gitstore.Commit, err error) {
		rewrite := &commitRewrite{Commit: c, batch: batch, parents: parents}
		for _, uid := range removals.Purged {
			if err := rewrite.purgeIssue(uid); err != nil {
				return c, err
			}
		}
		for _, redactor := range redactors {
			if err := rewrite.redactIssue(redactor); err != nil {
				return c, err
			}
		}
		c.Message = rewrite.Message
		c.Tree, err = batch.Edit(c.Tree, rewrite.changes)
		return c, err
	})
}

// commitRewrite collects the changes to one commit.
type commitRewrite struct {
	gitstore.Commit
	batch   *gitstore.Batch
	parents []gitstore.Commit
	changes []gitstore.Change
}

// lookupIssue returns an issue's directory in the commit, and in each parent that has one.
func (c *commitRewrite) lookupIssue(uid events.UID) (dir gitstore.Entry, parentDirs []gitstore.ID, err error) {
	if dir, err = gitstore.Lookup(c.batch, c.Tree, IssuePath(uid)); err != nil || dir.ID == "" {
		return dir, nil, err
	}
	for _, parent := range c.parents {
		if before, err := gitstore.Lookup(c.batch, parent.Tree, IssuePath(uid)); err == nil && before.ID != "" && before.Dir == dir.Dir {
			parentDirs = append(parentDirs, before.ID)
		}
	}
	return dir, parentDirs, nil
}

func (c *commitRewrite) purgeIssue(uid events.UID) error {
	dir, parentDirs, err := c.lookupIssue(uid)
	if err != nil || dir.ID == "" {
		return err
	}
	c.changes = append(c.changes, gitstore.Change{Path: IssuePath(uid)})
	if !slices.Contains(parentDirs, dir.ID) {
		c.Message = purgedMessage
	}
	return nil
}

func (c *commitRewrite) redactIssue(redactor *issueRedactor) error {
	dir, parentDirs, err := c.lookupIssue(redactor.uid)
	if err != nil || dir.ID == "" || !dir.Dir {
		return err
	}
	redacted, err := redactor.redactEntry("", dir)
	if err != nil || redacted == dir.ID {
		return err
	}
	c.changes = append(c.changes, gitstore.Change{Path: IssuePath(redactor.uid), ID: redacted, Dir: true})
	mayQuote, err := redactor.mayQuoteText(dir.ID, parentDirs)
	if mayQuote && c.Message != purgedMessage {
		c.Message = formatRedactedMessage(c.Message)
	}
	return err
}

// formatRedactedMessage keeps only the trailers that contain no users' text.
func formatRedactedMessage(message string) string {
	var trailers string
	if start := strings.LastIndex(message, "\n\n"); start >= 0 {
		for line := range strings.Lines(message[start:]) {
			if key, _, _ := strings.Cut(line, ": "); key == "Kata-Issue" || key == "Kata-Event" || key == "Kata-Closed" {
				trailers += line
			}
		}
	}
	return strings.TrimSuffix(redactedMessage+"\n"+trailers, "\n")
}
