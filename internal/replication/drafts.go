package replication

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/git-kata/kata/internal/boardtree"
)

// removeDrafts deletes the UIs' unsent drafts on purged and redacted issues, since the draft of an edit has a copy of the text.
func (r *Replica) removeDrafts(tree *boardtree.Tree) error {
	uids, err := tree.ListRemovalSubjects()
	for _, uid := range uids {
		err = errors.Join(err, os.RemoveAll(filepath.Join(r.Store.CommonDir(), "kata-drafts", string(uid))))
	}
	return err
}
