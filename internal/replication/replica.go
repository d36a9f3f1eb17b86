// Package replication fetches, merges and pushes the board, and propagates history rewrites.
package replication

import (
	"context"
	"maps"
	"slices"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/storage"
)

// Replica is a clone's board in relation to its remotes.
type Replica struct {
	storage.Session
	// AllowPrompt lets git ask for a password at the terminal.
	AllowPrompt bool
	// OnProgress receives the status of a slow fetch or push, and "" when it ends. It may be nil.
	OnProgress func(string)
	// OnReceive is called after an exchange that added events.
	OnReceive func(context.Context)
}

// isBoardCommit reports whether a commit has a readable board.yaml.
func (r *Replica) isBoardCommit(commit gitstore.ID) bool {
	_, err := r.OpenSnapshot(r.Store, commit)
	return err == nil
}

// filterBoards removes a branch that has the board's name and is not a board.
func (r *Replica) filterBoards(heads gitstore.Heads) gitstore.Heads {
	boards := maps.Clone(heads)
	if id, ok := boards[gitstore.BoardBranch]; ok && !r.isBoardCommit(id) && !r.sharesHistory(id) {
		delete(boards, gitstore.BoardBranch)
	}
	return boards
}

// sharesHistory reports whether a commit is related to the local board, which identifies a board that has lost its board.yaml.
func (r *Replica) sharesHistory(commit gitstore.ID) bool {
	tip, _ := r.Store.Ref(gitstore.BoardRef) // The merge reports a damaged ref.
	if tip == "" {
		return false
	}
	ancestry, err := gitstore.CompareAncestry(r.Store, tip, commit)
	return err == nil && ancestry != gitstore.Unrelated
}

// isShallow reports whether a shallow fetch has truncated the history of a board.
func (r *Replica) isShallow() bool { return slices.ContainsFunc(r.Store.Shallow(), r.isBoardCommit) }

// containsCommit reports whether commit is tip or one of its ancestors.
func (r *Replica) containsCommit(tip, commit gitstore.ID) bool {
	relation, err := gitstore.CompareAncestry(r.Store, tip, commit)
	return err == nil && relation == gitstore.Ahead
}
