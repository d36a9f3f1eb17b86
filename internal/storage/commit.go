package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/sanitize"
)

// BuildCommit adds a commit to batch. Every new commit of the board is made here. Its author is the
// actor, its committer is git's own identity, and empty parents are omitted. With git config kata.sign it is signed.
func (s *Session) BuildCommit(batch *gitstore.Batch, tree gitstore.ID, message string, parents ...gitstore.ID) (gitstore.ID, error) {
	name, email := s.Store.Committer()
	actor, when := sanitize.Line(s.Actor.Name), s.Clock()
	commit := gitstore.Commit{
		Tree:      tree,
		Parents:   slices.DeleteFunc(parents, func(id gitstore.ID) bool { return id == "" }),
		Author:    gitstore.Signature{Name: actor, Email: email, When: when},
		Committer: gitstore.Signature{Name: cmp.Or(name, actor), Email: email, When: when},
		Message:   message,
	}
	if !s.Store.ConfigBool("kata.sign") {
		return batch.PutCommit(commit), nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), signingTimeout)
	defer cancel()
	id, err := batch.PutSignedCommit(ctx, commit)
	if gitError, ok := errors.AsType[*gitstore.GitError](err); ok {
		return "", failure.Unavailable.New("git config kata.sign is set, and git could not sign the commit, so nothing was written: %s. "+
			"Check user.signingKey and gpg.format, and unlock the key", cmp.Or(gitError.Stderr, "the signing program did not answer")).WithCode("signing_failed")
	}
	return id, err
}

// signingTimeout allows for a passphrase prompt, during which the write lock is held.
const signingTimeout = 2 * time.Minute
