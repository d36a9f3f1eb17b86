package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// CloseFromCommits closes as done each issue that a closing keyword in a range of commits
// names. A commit closes its issue once, so a second run does not revert a reopen.
type CloseFromCommits struct {
	Revisions string
	parsed    []Closing
	result    ClosedFromCommits
}

// Closing is one ref after a closing keyword, with its result.
type Closing struct {
	Ref, Commit string
	// ShortID is "" if the ref names no issue of this board.
	ShortID string
	// Closed means that this run closed the issue, or in a dry run that it would.
	Closed bool
	// Err is why the issue stays open, or why the ref names none.
	Err error

	subject string
	// listIndex identifies the list that the ref is in. isInline means that the list is in a sentence, and not a trailer.
	listIndex int
	isInline  bool
	// terminator is the word that ended the line's list before this ref, if any.
	terminator string
}

// ClosedFromCommits is the result of CloseFromCommits.
type ClosedFromCommits struct {
	Closings []Closing
	Dry      bool
}

// Refusal returns an error if an issue that a commit closes had to stay open. A ref
// that names no issue is not an error, since the trailer may be for another tracker.
func (r ClosedFromCommits) Refusal() error {
	for _, c := range r.Closings {
		if c.Err != nil && !failure.NotFound.Is(c.Err) {
			return c.Err
		}
	}
	return nil
}

// Prepare parses the messages, oldest first.
func (op *CloseFromCommits) Prepare(ctx context.Context, snapshot *storage.Snapshot) error {
	messages, err := coderepo.ReadMessages(ctx, snapshot.Store, op.Revisions)
	if err != nil {
		return err
	}
	op.parsed = nil
	for _, message := range messages {
		op.parsed = append(op.parsed, parseClosings(message, len(op.parsed))...)
	}
	_, err = snapshot.LoadIndex()
	return err
}

// Apply iterates while any issue closes, since a parent may be named before its children.
func (op *CloseFromCommits) Apply(tx *storage.Transaction) (*issue.Issue, error) {
	op.result = ClosedFromCommits{Closings: markTerminators(tx, op.parsed), Dry: tx.IsDryRun}
	for first, progress := true, true; progress; first = false {
		progress = false
		for i := range op.result.Closings {
			c := &op.result.Closings[i]
			if !first && c.Err == nil {
				continue
			}
			if c.Err = c.closeIssue(tx); c.Err != nil && failure.Internal.Is(c.Err) && !storage.IsUnreadable(c.Err) {
				return nil, c.Err
			}
			progress = progress || c.Closed
		}
	}
	return nil, nil
}

// BuildResult implements ResultBuilder.
func (op *CloseFromCommits) BuildResult(storage.Outcome) ClosedFromCommits { return op.result }

// markTerminators finds each trailer's first word of prose, after which a ref is only a mention. Such a word
// names no issue and, unlike another tracker's id, has no digit. Of the tokens after it, only refs are kept.
// A list in a sentence ends silently at its first unknown word.
func markTerminators(tx *storage.Transaction, parsed []Closing) (refs []Closing) {
	word := Closing{listIndex: -1}
	for _, c := range parsed {
		_, err := tx.ResolveAny(c.Ref)
		switch unknown := failure.NotFound.Is(err); {
		case c.listIndex == word.listIndex && (unknown || c.isInline):
			continue
		case c.isInline && (!coderepo.IsRefWord(c.Ref) || unknown && !strings.Contains(c.Ref, "#")):
			word = c
			continue
		case c.listIndex == word.listIndex:
			c.terminator = word.Ref
		case unknown && (c.Ref[0] == '(' || !strings.ContainsAny(c.Ref, "#0123456789")):
			word = c
		}
		refs = append(refs, c)
	}
	return refs
}

func (c *Closing) closeIssue(tx *storage.Transaction) error {
	is, err := tx.Resolve(c.Ref)
	if err == nil {
		c.ShortID = is.ShortID
	}
	if c.terminator != "" {
		err = failure.NotFound.New("the list of refs ends at %q, so this is only a mention; if it is done, close it with kata close", c.terminator)
	}
	if err != nil {
		return err
	}
	key := events.Key{Key: "commit:" + c.Commit, Fingerprint: issue.Fingerprint(c.Commit)}
	if found, err := tx.FindReplay(is, (*events.Closed).Type(nil), key); found || err != nil || is.Status == issue.Closed {
		return err
	}
	// The transaction's own check would fail every close of the range, and not only this one.
	children, err := storage.EvaluateRules(tx.Snapshot, func(phases *workflow.Phases) ([]*issue.Issue, error) { return phases.ListOpenChildren(is), nil })
	if err != nil || len(children) > 0 {
		return cmp.Or(err, tx.NewOpenChildrenError(is, children))
	}
	const maxSubjectWidth = 200
	err = closeIssue(tx, is, events.Closed{
		Reason: events.Done, Message: "Closed by commit " + c.Commit[:12] + ": " + storage.FormatHeadline(c.subject, maxSubjectWidth),
		Evidence: []events.Evidence{{Type: events.EvidenceCommit, Value: c.Commit}}, Key: key,
	})
	c.Closed = err == nil
	return err
}

// listClosingKeywords returns the words that close an issue, as on GitHub. With a colon, trailerKeys also start a trailer.
func listClosingKeywords() (trailerKeys, others []string) {
	return []string{"closes", "fixes", "resolves"}, []string{"close", "closed", "fix", "fixed", "resolve", "resolved"}
}

// parseClosings returns the words after each closing keyword of a message. A trailer counts anywhere below the
// subject, because a squash merge leaves its commits' trailers in mid-message. listIndex numbers the lists from firstIndex.
func parseClosings(message coderepo.Message, firstIndex int) (closings []Closing) {
	trailerKeys, otherKeywords := listClosingKeywords()
	appendList := func(words []string, isInline bool) {
		listIndex := firstIndex + len(closings)
		for _, word := range words {
			ref := strings.TrimRight(word, ".;")
			if isInline {
				ref = strings.Trim(word, ".;:!()[]`\"")
			}
			if _, id := storage.SplitRef(ref); id != "" && ref != "and" && ref != "&" {
				closings = append(closings, Closing{Ref: ref, Commit: message.Commit, subject: message.Subject, listIndex: listIndex, isInline: isInline})
			}
			if isInline && (strings.ContainsAny(word, ".;)]") && !strings.HasSuffix(word, ref) || !coderepo.IsRefWord(ref) && ref != "and" && ref != "&") {
				return
			}
		}
	}
	for i, line := range strings.Split(message.Subject+"\n"+message.Body, "\n") {
		line = strings.ReplaceAll(line, ",", " ")
		if key, refs, _ := strings.Cut(line, ":"); i > 0 && slices.Contains(trailerKeys, strings.ToLower(strings.TrimSpace(key))) {
			appendList(strings.Fields(refs), false)
			continue
		}
		if i == 0 && strings.HasPrefix(line, "Revert ") {
			continue
		}
		words := strings.Fields(line)
		for j, word := range words {
			keyword := strings.ToLower(strings.Trim(word, "([:"))
			if (slices.Contains(trailerKeys, keyword) || slices.Contains(otherKeywords, keyword)) && !slices.ContainsFunc(words[max(j-2, 0):j], isQualifier) {
				appendList(words[j+1:], true)
			}
		}
	}
	return closings
}

// isQualifier reports whether a word before a closing keyword says that the issue is not finished.
func isQualifier(word string) bool {
	word = strings.ToLower(strings.Trim(word, "(["))
	return strings.HasSuffix(word, "n't") || strings.HasSuffix(word, "n’t") ||
		slices.Contains([]string{"not", "cannot", "never", "partial", "partially", "partly", "will", "would", "should", "may", "might", "could", "to", "help", "helps", "todo:"}, word)
}
