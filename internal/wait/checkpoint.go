package wait

import (
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/storage"
)

// visitCheckpoint calls visit with the board as it was at a checkpoint. current is reused if it is that board.
func visitCheckpoint(current *storage.Snapshot, checkpoint storage.Checkpoint, visit func(*storage.Snapshot) error) error {
	if checkpoint == current.GetCheckpoint() {
		return visit(current)
	}
	snapshot, err := current.OpenSnapshot(current.Store, checkpoint.Commit)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	snapshot.At, snapshot.IsHistorical = checkpoint.At, checkpoint.Commit != current.Tip
	return visit(snapshot)
}

// listCommitsBetween returns a chain of commits after from, oldest first, that ends with to. It is empty if to does not descend from from.
func listCommitsBetween(store *gitstore.Store, from, to gitstore.ID) (chain []storage.Checkpoint) {
	descendsFrom := func(id gitstore.ID) bool {
		ancestry, err := gitstore.CompareAncestry(store, id, from)
		return err == nil && ancestry == gitstore.Ahead
	}
	if from == "" || !descendsFrom(to) {
		return nil
	}
	for id := to; id != from; {
		commit, err := store.Commit(id)
		if err != nil || len(commit.Parents) == 0 {
			return nil
		}
		chain = append(chain, storage.Checkpoint{Commit: id, At: events.TimeOf(commit.Committer.When)})
		if id = commit.Parents[0]; len(commit.Parents) > 1 && !descendsFrom(id) {
			id = commit.Parents[1]
		}
	}
	slices.Reverse(chain)
	return chain
}
