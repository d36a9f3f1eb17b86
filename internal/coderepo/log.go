package coderepo

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
)

// Message is the message of one commit, with its author and its commit time.
type Message struct {
	Commit, Subject, Body, Author string
	At                            events.Time
}

// ReadMessages returns the messages of a revision range, oldest first.
func ReadMessages(ctx context.Context, store *gitstore.Store, revisions string) ([]Message, error) {
	messages, err := readLog(ctx, store, "--reverse", "--end-of-options", revisions)
	if gitErr, ok := errors.AsType[*gitstore.GitError](err); ok {
		return nil, failure.Validation.New("%q is not a range of commits here (%s); give one such as HEAD~3..HEAD, and in a shallow clone fetch its start first", revisions, gitErr.Stderr)
	}
	return messages, err
}

func readLog(ctx context.Context, store *gitstore.Store, args ...string) (messages []Message, err error) {
	out, err := store.Git(ctx, slices.Concat([]string{"log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%ct%n%aN%n%B"}, args, []string{"--"})...)
	for record := range strings.SplitSeq(strings.ToValidUTF8(out, "\uFFFD"), "\x00") {
		if lines := strings.SplitN(record+"\n", "\n", 5); len(lines) == 5 {
			seconds, _ := strconv.ParseInt(lines[1], 10, 64)
			messages = append(messages, Message{Commit: lines[0], At: events.TimeOf(time.Unix(seconds, 0)), Author: lines[2], Subject: lines[3], Body: lines[4]})
		}
	}
	return messages, err
}

// ListChangedFiles returns the files changed by commit and by its ancestors that no excluded commit contains.
// excluded may come from the board, so entries that are not ids are ignored. If none remains, only commit is read.
func ListChangedFiles(ctx context.Context, store *gitstore.Store, commit string, excluded []string) ([]string, error) {
	var limits []string
	for _, id := range slices.Compact(slices.Sorted(slices.Values(excluded))) {
		if IsID(id) {
			limits = append(limits, "^"+id)
		}
	}
	if len(limits) == 0 {
		limits = []string{"--max-count=1"}
	}
	args := []string{"log", "-z", "--format=", "--name-only", "--no-renames", "--no-relative", "--no-show-signature", "--ignore-missing", commit}
	// A merge changes the files in which it differs from git's own result. Before git 2.36, those that differ from every parent are listed.
	out, err := store.Git(ctx, slices.Concat(args, limits, []string{"--remerge-diff", "--"})...)
	if err != nil {
		out, err = store.Git(ctx, slices.Concat(args, limits, []string{"-c", "--"})...)
	}
	files := strings.FieldsFunc(strings.ToValidUTF8(out, "\uFFFD"), func(r rune) bool { return r == 0 })
	slices.Sort(files)
	return slices.Compact(files), err
}

// IsAncestor reports whether commit is tip or one of its ancestors.
func IsAncestor(ctx context.Context, store *gitstore.Store, commit, tip gitstore.ID) bool {
	if isAncestor, isKnown := walkAncestors(store, commit, tip); isKnown {
		return isAncestor
	}
	_, err := store.Git(ctx, "merge-base", "--is-ancestor", string(commit), string(tip))
	return err == nil
}

// maxWalkLength is the number of commits that cost less to read than git costs to start.
const maxWalkLength = 64

// walkAncestors is IsAncestor without a process, for a commit near tip or a short history. store may be nil.
func walkAncestors(store *gitstore.Store, commit, tip gitstore.ID) (isAncestor, isKnown bool) {
	if store == nil || !IsID(string(commit)) || !IsID(string(tip)) {
		return false, false
	}
	queue := []gitstore.ID{tip}
	for i := 0; i < len(queue); i++ {
		c, err := store.Commit(queue[i])
		if err != nil || i == maxWalkLength {
			return false, false
		} else if queue[i] == commit {
			return true, true
		}
		for _, parent := range c.Parents {
			if !slices.Contains(queue, parent) {
				queue = append(queue, parent)
			}
		}
	}
	return false, true
}
