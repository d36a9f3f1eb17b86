// Package index is the disposable cache that lets lists, reverse links and
// search answer without parsing the board.
//
// The cache is a stack of immutable mapped files, a large base and ever smaller
// deltas, of which each names the tree that it describes. Whoever opens it
// applies the difference from that tree to the requested one, in either direction,
// and saves the result as a new file. A cache that is missing, damaged or from
// elsewhere is rebuilt, even in the middle of a scan, so no answer depends on it.
package index

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index/table"
)

// Index answers questions about one state of the board. It is safe for
// concurrent use, and what it returns stays valid after Close.
type Index struct {
	directory *directory
	tree      *boardtree.Tree
	unsaved   bool
	stack     atomic.Pointer[stack]

	mutex  sync.Mutex // held to rebuild or close
	opened []*segment
}

// Open returns the index of tree, and saves it if the repository is writable.
func Open(store *gitstore.Store, tree *boardtree.Tree) (*Index, error) {
	return openIndex(&Index{directory: newDirectory(store, listing), tree: tree})
}

// OpenUnsaved is Open for a tree that is not the board's tip: it saves nothing.
func OpenUnsaved(store *gitstore.Store, tree *boardtree.Tree) (*Index, error) {
	return openIndex(&Index{directory: newDirectory(store, listing), tree: tree, unsaved: true})
}

func openIndex(ix *Index) (*Index, error) {
	st := ix.directory.openStack()
	ix.opened = slices.Clone(st.segments)
	if len(st.segments) > 0 && st.getTreeID() == ix.tree.ID() {
		ix.stack.Store(&st)
		return ix, nil
	}
	err := ix.applyTreeDiff(st)
	if err != nil && len(st.segments) > 0 {
		// The stack is damaged, or its tree is not in this repository.
		err = ix.applyTreeDiff(stack{})
	}
	if err != nil {
		ix.Close()
		return nil, err
	}
	return ix, nil
}

// Close releases the files. No call may be under way.
func (ix *Index) Close() {
	ix.mutex.Lock()
	defer ix.mutex.Unlock()
	ix.stack.Store(nil)
	closeAll(ix.opened)
	ix.opened = nil
}

// applyTreeDiff makes the index's stack from one that describes another tree.
func (ix *Index) applyTreeDiff(from stack) error {
	b, err := ix.buildDelta(from)
	if err != nil {
		return fmt.Errorf("index the board: %w", err)
	}
	var st stack
	if !ix.unsaved {
		st, err = ix.directory.saveSegment(b, countRetained(b.below, b.size))
	}
	if ix.unsaved || err != nil && !errors.Is(err, table.ErrDamaged) {
		st, err = ix.directory.buildInMemory(b)
	}
	if err != nil {
		return fmt.Errorf("index the board: %w", err)
	}
	ix.opened = append(ix.opened, st.segments[len(st.segments)-1])
	ix.stack.Store(&st)
	return nil
}

func (ix *Index) buildDelta(from stack) (*builder, error) {
	changes, err := ix.tree.Changed(from.getTreeID())
	if err != nil {
		return nil, err
	}
	b := newBuilder(from, ix.tree.ID())
	err = table.Guard(func() {
		for _, change := range changes {
			if old, ok := from.findRow(change.UID); ok {
				b.replaced.addRow(old.first + old.row)
			}
		}
	})
	if err != nil {
		return nil, err
	}
	return b, ix.directory.kind.loadAll(b, ix.tree, changes)
}

// readStack calls read on the stack. If that proves damaged, it rebuilds the stack and calls read again.
func (ix *Index) readStack(read func(*stack)) error {
	st := ix.stack.Load()
	if st == nil {
		return errors.New("the index is closed")
	}
	if table.Guard(func() { read(st) }) == nil {
		return nil
	}
	if err := ix.rebuildStack(st); err != nil {
		return err
	}
	return table.Guard(func() { read(ix.stack.Load()) })
}

func (ix *Index) rebuildStack(damaged *stack) error {
	ix.mutex.Lock()
	defer ix.mutex.Unlock()
	if ix.stack.Load() != damaged {
		return nil
	}
	return ix.applyTreeDiff(stack{})
}
