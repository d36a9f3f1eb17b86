package gitstore

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
)

// ID names an object, in lower-case hex. The empty ID is no object and, where a
// tree is expected, the empty tree.
type ID string

// ParseID accepts the full name of an object, in either case.
func ParseID(s string) (ID, bool) {
	if len(s) != 40 && len(s) != 64 {
		return "", false
	}
	if s = strings.ToLower(s); !isLowerHex(s) {
		return "", false
	}
	return ID(s), true
}

func isLowerHex(s string) bool {
	for i := range len(s) {
		if c := s[i]; c-'0' > 9 && c-'a' > 5 {
			return false
		}
	}
	return true
}

// appendRaw appends the hash that a well-formed id spells.
func (id ID) appendRaw(buf []byte) []byte {
	buf, _ = hex.AppendDecode(buf, []byte(id))
	return buf
}

// toHash converts a SHA-1 id for go-git.
func (id ID) toHash() (hash plumbing.Hash) {
	id.appendRaw(hash[:0])
	return hash
}

var (
	// ErrMissing is wrapped by the error for an object that is not in the repository.
	ErrMissing = objectfile.ErrMissing
	// ErrTooLarge is wrapped by the error for an object that is over the reader's limit.
	ErrTooLarge = objectfile.ErrTooLarge
	// ErrMoved is wrapped by the error of a Move from where the ref no longer is.
	ErrMoved = errors.New("the ref has moved")
)

// Reader reads objects. It is safe for concurrent use, and what it returns must
// not be modified.
type Reader interface {
	Commit(ID) (Commit, error)
	// Tree lists a directory in git's order.
	Tree(ID) ([]Entry, error)
	// Blob fails with ErrTooLarge, before inflating it, for a file of over limit bytes.
	Blob(id ID, limit int) ([]byte, error)
}

// readTypedObject reads an object that must be of the given kind.
func (s *Store) readTypedObject(kind plumbing.ObjectType, id ID, limit int) ([]byte, error) {
	if !s.format.isValidID(id) {
		return nil, fmt.Errorf("%s %q: %w", kind, id, ErrMissing)
	}
	o, err := s.objects.readObject(id, limit)
	if err != nil {
		return nil, fmt.Errorf("%s %s: %w", kind, id, err)
	}
	return checkObject(o, kind, id, limit)
}

func checkObject(o objectfile.Object, kind plumbing.ObjectType, id ID, limit int) ([]byte, error) {
	if o.Type != kind {
		return nil, fmt.Errorf("object %s is a %s, not a %s", id, o.Type, kind)
	}
	if len(o.Data) > limit {
		return nil, fmt.Errorf("%s %s: %w", kind, id, ErrTooLarge)
	}
	return o.Data, nil
}

// Blob implements Reader.
func (s *Store) Blob(id ID, limit int) ([]byte, error) {
	return s.readTypedObject(plumbing.BlobObject, id, limit)
}

// Commit implements Reader.
func (s *Store) Commit(id ID) (Commit, error) {
	data, err := s.readTypedObject(plumbing.CommitObject, id, objectfile.MaxSize)
	if err != nil {
		return Commit{}, err
	}
	return decodeCommit(id, data)
}

// Tree implements Reader.
func (s *Store) Tree(id ID) ([]Entry, error) {
	if id == "" {
		return nil, nil
	}
	if entries, ok := s.trees.Get(id); ok {
		return entries, nil
	}
	data, err := s.readTypedObject(plumbing.TreeObject, id, objectfile.MaxSize)
	if errors.Is(err, ErrMissing) && id == s.format.hashObject(objectfile.Object{Type: plumbing.TreeObject}) {
		return nil, nil // Git has the empty tree without storing it.
	}
	if err != nil {
		return nil, err
	}
	entries, err := decodeTree(id, data)
	if err == nil && len(entries) >= minCachedTreeEntries {
		s.trees.Put(id, entries, 4*len(data))
	}
	return entries, err
}

// minCachedTreeEntries is the width from which a tree is cached. Narrower ones are many,
// cheap to read, and seldom read twice.
const minCachedTreeEntries = 4
