package replication

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/storage"
)

// mergeSource is a commit of a remote's board, to be merged into the local one.
type mergeSource struct {
	commit gitstore.ID
	remote gitstore.Remote
	// force accepts another project's board. isOwn marks a commit that this command made, which is not reported.
	force, isOwn bool
}

// merge is the union of the local board and a mergeSource, not yet on the ref.
type merge struct {
	*Replica
	source       mergeSource
	ours, theirs *storage.Snapshot
	batch        *gitstore.Batch
	merged       boardtree.Merged
	commit       gitstore.ID
	// purged and redacted are the issues that the source has removed, or removed text from.
	purged, redacted []events.UID
	// isRewritten means that either side's history was rewritten.
	isRewritten bool
}

// mergeCommit merges a commit into the board, and adds the effects to report.
func (r *Replica) mergeCommit(ctx context.Context, lock *gitstore.Lock, source mergeSource, report *MergeReport) error {
	for {
		tip, err := r.Store.Ref(gitstore.BoardRef)
		if err != nil || tip == source.commit {
			return err
		}
		m := &merge{Replica: r, source: source, batch: r.Store.NewBatch(), commit: source.commit}
		if err := m.computeMerge(ctx, tip); err != nil {
			return err
		}
		if err = m.batch.Flush(); err == nil && m.commit != tip {
			err = lock.Move(tip, m.commit)
		}
		if errors.Is(err, gitstore.ErrMoved) && ctx.Err() == nil {
			continue
		}
		if err == nil && m.isRewritten {
			err = r.RemovePurgedCopies(ctx)
		}
		if err != nil || source.isOwn || m.commit == tip {
			return err
		}
		return report.addMerge(m)
	}
}

// computeMerge sets m.commit. It makes no commit where one side already is the result.
func (m *merge) computeMerge(ctx context.Context, tip gitstore.ID) (err error) {
	if m.ours, err = m.OpenSnapshot(m.batch, tip); err != nil {
		return err
	}
	if m.theirs, err = m.OpenSnapshot(m.batch, m.source.commit); isManifestDamaged(err) && tip != "" {
		m.theirs, err = m.repairManifest(err)
	}
	if err != nil {
		return fmt.Errorf("the board of %s: %w", m.source.remote.Name, err)
	}
	if err := errors.Join(m.ours.CheckFormat(), m.theirs.CheckFormat()); err != nil || tip == "" {
		m.merged.Tree = m.theirs.Tree
		return err
	}
	ours, theirs, err := m.applyPurges()
	if err != nil {
		return err
	}
	relation, err := gitstore.CompareAncestry(m.batch, ours.Tip, theirs.Tip)
	if err != nil {
		return err
	}
	if relation == gitstore.Ahead {
		m.merged.Tree, m.commit = ours.Tree, ours.Tip
		return nil
	}
	// A commit that this command built on the local tip needs no verification by a merge.
	if relation == gitstore.Behind && m.source.isOwn {
		m.merged.Tree, m.commit = theirs.Tree, theirs.Tip
		return nil
	}
	if m.merged, err = boardtree.Merge(m.batch, ours.Tree.ID(), theirs.Tree.ID()); err != nil {
		return fmt.Errorf("merging the board of %s: %w", m.source.remote.Name, err)
	}
	if relation == gitstore.Unrelated {
		if err := m.reconcileProjects(ctx); err != nil {
			return err
		}
	}
	if m.commit = theirs.Tip; relation != gitstore.Behind || m.merged.ID() != theirs.Tree.ID() {
		m.commit, err = m.BuildCommit(m.batch, m.merged.ID(), "merge the boards of two clones", ours.Tip, theirs.Tip)
	}
	return err
}

// isManifestDamaged reports whether err, from OpenSnapshot, means that board.yaml is missing or unreadable.
func isManifestDamaged(err error) bool {
	return err != nil && (storage.IsUnreadable(err) || failure.Of(err).Code == storage.NotABoard)
}

// repairManifest replaces the source's damaged board.yaml, which would otherwise
// block every clone's sync, with ours. It requires shared history as proof that the board is this project's.
func (m *merge) repairManifest(errManifest error) (*storage.Snapshot, error) {
	switch relation, err := gitstore.CompareAncestry(m.batch, m.ours.Tip, m.source.commit); {
	case err != nil || relation == gitstore.Unrelated:
		return nil, cmp.Or(err, errManifest)
	case relation == gitstore.Ahead:
		return m.ours, nil
	}
	tree, err := boardtree.AtCommit(m.batch, m.source.commit)
	if err != nil {
		return nil, err
	}
	if tree, err = m.replaceManifest(tree, m.ours.Manifest.Project, m.ours.Manifest.Formerly); err != nil {
		return nil, err
	}
	m.Warnf("board.yaml from %s cannot be read, so this clone's replaces it", m.source.remote.Name)
	commit, err := m.BuildCommit(m.batch, tree.ID(), "repair board.yaml", m.source.commit)
	if err != nil {
		return nil, err
	}
	return m.OpenSnapshot(m.batch, commit)
}

func (m *merge) replaceManifest(tree *boardtree.Tree, project string, formerNames []string) (*boardtree.Tree, error) {
	edit := boardtree.NewEdit(m.batch, tree.ID())
	if err := edit.PutManifest(project, formerNames...); err != nil {
		return nil, err
	}
	return edit.Tree()
}
