package gitstore

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
)

// Entry is a file or a directory in a tree. A symlink or an executable counts as a
// plain file, and a submodule is left out.
type Entry struct {
	Name string
	ID   ID
	Dir  bool
}

// Lookup finds the entry at a slash-separated path below tree. It returns the
// zero Entry if there is none.
func Lookup(r Reader, tree ID, path string) (Entry, error) {
	found := Entry{ID: tree, Dir: true}
	for name := range strings.FieldsFuncSeq(path, func(c rune) bool { return c == '/' }) {
		if !found.Dir {
			return Entry{}, nil
		}
		entries, err := r.Tree(found.ID)
		if err != nil {
			return Entry{}, err
		}
		i := slices.IndexFunc(entries, func(e Entry) bool { return e.Name == name })
		if i < 0 {
			return Entry{}, nil
		}
		found = entries[i]
	}
	return found, nil
}

func decodeTree(id ID, data []byte) ([]Entry, error) {
	if isSHA256(id) {
		return decodeSHA256Tree(id, data)
	}
	tree := object.Tree{}
	if err := tree.Decode(objectfile.Object{Type: plumbing.TreeObject, Data: data}.Encoded()); err != nil {
		return nil, newCorruptTreeError(id)
	}
	entries := make([]Entry, 0, len(tree.Entries))
	// All IDs share one allocation.
	var ids strings.Builder
	ids.Grow(len(tree.Entries) * len(id))
	var scratch [40]byte
	for _, e := range tree.Entries {
		if strings.Contains(e.Name, "/") {
			return nil, newCorruptTreeError(id)
		}
		if e.Mode != filemode.Submodule {
			start := ids.Len()
			ids.Write(hex.AppendEncode(scratch[:0], e.Hash[:]))
			entries = append(entries, Entry{Name: e.Name, ID: ID(ids.String()[start:]), Dir: e.Mode == filemode.Dir})
		}
	}
	return entries, nil
}

func newCorruptTreeError(id ID) error { return fmt.Errorf("tree %s: %w", id, objectfile.ErrCorrupt) }

func encodeTree(entries []Entry) objectfile.Object {
	if !slices.IsSortedFunc(entries, compareEntries) {
		entries = slices.SortedFunc(slices.Values(entries), compareEntries)
	}
	if len(entries) > 0 && isSHA256(entries[0].ID) {
		return encodeSHA256Tree(entries)
	}
	tree := object.Tree{Entries: make([]object.TreeEntry, len(entries))}
	for i, e := range entries {
		tree.Entries[i] = object.TreeEntry{Name: e.Name, Mode: e.fileMode(), Hash: e.ID.toHash()}
	}
	o, err := objectfile.Encode(tree.Encode)
	if err != nil {
		panic(err) // The caller broke the contract of PutTree.
	}
	return o
}

func (e Entry) fileMode() filemode.FileMode {
	if e.Dir {
		return filemode.Dir
	}
	return filemode.Regular
}

// compareEntries is git's order, in which a directory's name ends with a slash.
func compareEntries(a, b Entry) int {
	n := min(len(a.Name), len(b.Name))
	return cmp.Or(strings.Compare(a.Name[:n], b.Name[:n]), cmp.Compare(a.byteAt(n), b.byteAt(n)))
}

func (e Entry) byteAt(i int) byte {
	switch {
	case i < len(e.Name):
		return e.Name[i]
	case e.Dir:
		return '/'
	default:
		return 0
	}
}
