package gitstore

import (
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
)

// Batch holds new objects in memory until Flush. Reading through it sees them
// and the store's. It is safe for concurrent use.
type Batch struct {
	store   *Store
	mu      sync.RWMutex
	objects []objectfile.NamedObject
	index   map[ID]int
}

// NewBatch starts an empty batch.
func (s *Store) NewBatch() *Batch { return &Batch{store: s, index: map[ID]int{}} }

// PutBlob adds a file. The batch keeps data, which must not be modified afterwards.
func (b *Batch) PutBlob(data []byte) ID {
	return b.putObject(objectfile.Object{Type: plumbing.BlobObject, Data: data})
}

// HashBlob returns the id that PutBlob would, and adds nothing.
func (b *Batch) HashBlob(data []byte) ID {
	return b.store.format.hashObject(objectfile.Object{Type: plumbing.BlobObject, Data: data})
}

// PutTree adds a directory. The entries may be in any order, and must have distinct names without NUL.
func (b *Batch) PutTree(entries []Entry) ID {
	return b.putObject(encodeTree(entries))
}

// PutCommit adds a commit, less any characters in its names and message that git forbids.
func (b *Batch) PutCommit(c Commit) ID {
	if c.Tree == "" {
		c.Tree = b.PutTree(nil)
	}
	return b.putObject(encodeCommit(c))
}

func (b *Batch) putObject(o objectfile.Object) ID {
	id := b.store.format.hashObject(o)
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, found := b.index[id]; !found {
		b.index[id] = len(b.objects)
		b.objects = append(b.objects, objectfile.NamedObject{ID: string(id), Object: o})
	}
	return id
}

func (b *Batch) getObject(id ID) (objectfile.Object, bool) {
	b.mu.RLock()
	defer b.mu.RUnlock()
	if i, found := b.index[id]; found {
		return b.objects[i].Object, true
	}
	return objectfile.Object{}, false
}

// Blob implements Reader.
func (b *Batch) Blob(id ID, limit int) ([]byte, error) {
	if o, found := b.getObject(id); found {
		return checkObject(o, plumbing.BlobObject, id, limit)
	}
	return b.store.Blob(id, limit)
}

// Tree implements Reader.
func (b *Batch) Tree(id ID) ([]Entry, error) {
	if o, found := b.getObject(id); found && o.Type == plumbing.TreeObject {
		return decodeTree(id, o.Data)
	}
	return b.store.Tree(id)
}

// Commit implements Reader.
func (b *Batch) Commit(id ID) (Commit, error) {
	if o, found := b.getObject(id); found && o.Type == plumbing.CommitObject {
		return decodeCommit(id, o.Data)
	}
	return b.store.Commit(id)
}

// Flush writes the objects to the repository and returns once they are on
// disk. The batch is then empty, and can be used again.
func (b *Batch) Flush() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.objects) == 0 {
		return nil
	}
	if err := b.store.objects.writeObjects(b.objects); err != nil {
		return b.store.classifyWriteError(err)
	}
	b.objects, b.index = nil, map[ID]int{}
	return nil
}
