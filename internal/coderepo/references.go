package coderepo

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/storage"
)

// ListRefs returns the words of a commit message that may name an issue. A number counts only after a #.
func ListRefs(text string) (refs []string) {
	isSeparator := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("#.-_", r)
	}
	for word := range strings.FieldsFuncSeq(text, isSeparator) {
		word = strings.Trim(word, ".-_")
		if IsRefWord(word) {
			refs = append(refs, word)
		}
		// A branch's name, such as k3x9m2-fix-parser, appears in the message of a merge.
		if parts := strings.FieldsFunc(word, func(r rune) bool { return r == '-' || r == '_' }); len(parts) > 1 && !strings.Contains(word, "#") {
			refs = append(refs, slices.DeleteFunc(parts, func(part string) bool { return len(part) < events.ShortLength || !storage.MayBeShortID(part) })...)
		}
	}
	return refs
}

// IsRefWord reports whether a word of prose may be a ref.
func IsRefWord(word string) bool {
	return storage.MayBeRef(word) && (len(word) >= events.ShortLength || strings.Trim(word, "0123456789") != "")
}

// FindCommitIssues returns the issues that a commit's message names. A commit that this clone lacks names none.
func FindCommitIssues(s *storage.Snapshot, revision string) (named []*issue.Issue, err error) {
	id, found := ResolveCommit(context.Background(), s.Store, revision)
	if !found {
		return nil, nil
	}
	commit, err := s.Store.Commit(id)
	for _, ref := range ListRefs(commit.Message) {
		if is, err := s.Resolve(ref); err == nil && !slices.Contains(named, is) {
			named = append(named, is)
		}
	}
	return named, err
}

// ListIssueCommits returns, newest first, the commits of any branch or tag whose messages name an
// issue, and those that its close or its handoff cites. It omits the commits that this clone lacks. The result is not nil.
func ListIssueCommits(ctx context.Context, s *storage.Snapshot, is *issue.Issue) ([]Message, error) {
	args := []string{"--ignore-missing", "--regexp-ignore-case", "--fixed-strings", "--grep=" + is.OwnShortID()}
	for _, alias := range is.Aliases {
		_, id := storage.SplitRef(sanitize.Line(alias))
		args = append(args, "--grep="+id)
	}
	boardBranch := strings.TrimPrefix(gitstore.BoardBranch, "refs/heads/")
	messages, err := readLog(ctx, s.Store, append(args, "--exclude="+boardBranch, "--branches", "--exclude=*/"+boardBranch, "--remotes", "--tags", "HEAD")...)
	messages = slices.DeleteFunc(append([]Message{}, messages...), func(m Message) bool {
		return !slices.ContainsFunc(ListRefs(m.Subject+"\n"+m.Body), func(ref string) bool {
			named, err := s.ResolveAny(ref)
			return err == nil && named.UID == is.UID
		})
	})
	var cited []string
	if is.Work.Handoff != nil {
		cited = append(cited, is.Work.Handoff.Commit)
	}
	for _, e := range cmp.Or(is.Close, &issue.Close{}).Evidence {
		if e.Type == events.EvidenceCommit {
			cited = append(cited, e.Value)
		}
	}
	cited = slices.DeleteFunc(cited, func(id string) bool {
		return !IsID(id) || slices.ContainsFunc(messages, func(m Message) bool { return m.Commit == id })
	})
	if err != nil || len(cited) == 0 {
		return messages, err
	}
	more, err := readLog(ctx, s.Store, append([]string{"--ignore-missing", "--no-walk"}, cited...)...)
	messages = append(messages, more...)
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(b.At, a.At) })
	return messages, err
}
