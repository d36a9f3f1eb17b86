package gitstore

import (
	"errors"
	"slices"
)

// Rewriter copies histories with their commits changed. The same change gives the same commits in any clone.
type Rewriter struct {
	batch     *Batch
	change    func(c Commit, parents []Commit) (Commit, error)
	rewritten map[ID]ID
	// shallow are the commits whose parents this clone may lack.
	shallow []ID
	// Truncated says that a copy starts where a shallow history ended, and so is unlike a full clone's.
	Truncated bool
}

// NewRewriter prepares to rewrite into batch. change gets each commit and its
// parents as they were, and may give it another tree and message.
func NewRewriter(batch *Batch, change func(c Commit, parents []Commit) (Commit, error)) *Rewriter {
	return &Rewriter{batch: batch, change: change, rewritten: map[ID]ID{}, shallow: batch.store.Shallow()}
}

// Rewrite returns the copy of tip. Commits before the first that changes keep their ids.
// It flushes the batch periodically, to bound its memory.
func (r *Rewriter) Rewrite(tip ID) (ID, error) {
	const flushEvery = 20_000
	for stack := []ID{tip}; len(stack) > 0; {
		id := stack[len(stack)-1]
		c, cut, err := r.readCommit(id)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(c.Parents, func(p ID) bool { return r.rewritten[p] == "" }); i >= 0 {
			stack = append(stack, c.Parents[i])
			continue
		}
		stack = stack[:len(stack)-1]
		if r.rewritten[id], err = r.copyCommit(id, c, cut); err == nil && len(r.rewritten)%flushEvery == 0 {
			err = r.batch.Flush()
		}
		if err != nil {
			return "", err
		}
	}
	return r.rewritten[tip], nil
}

// readCommit gives a commit without the parents that a shallow fetch left out.
func (r *Rewriter) readCommit(id ID) (c Commit, cut bool, err error) {
	if c, err = r.batch.Commit(id); err != nil || !slices.Contains(r.shallow, id) {
		return c, false, err
	}
	had := len(c.Parents)
	c.Parents = slices.DeleteFunc(c.Parents, func(parent ID) bool {
		_, err := r.batch.Commit(parent)
		return errors.Is(err, ErrMissing)
	})
	cut = len(c.Parents) < had
	r.Truncated = r.Truncated || cut
	return c, cut, nil
}

func (r *Rewriter) copyCommit(id ID, old Commit, cut bool) (_ ID, err error) {
	parents, copies := make([]Commit, len(old.Parents)), make([]ID, len(old.Parents))
	for i, parent := range old.Parents {
		if parents[i], err = r.batch.Commit(parent); err != nil {
			return "", err
		}
		copies[i] = r.rewritten[parent]
	}
	c, err := r.change(old, parents)
	if err != nil || !cut && c.Tree == old.Tree && c.Message == old.Message && slices.Equal(copies, old.Parents) {
		return id, err
	}
	c.Parents = copies
	return r.batch.PutCommit(c), nil
}
