// Package objectfile reads and writes the files that hold git objects: loose
// objects, packs and pack indexes. go-git encodes them. Reading is done here, on
// mapped files, because go-git loads every pack index before its first lookup.
package objectfile

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
)

var (
	// ErrMissing is the error for an object that is not in the repository.
	ErrMissing = errors.New("not in the repository")
	// ErrTooLarge is the error for an object that exceeds the reader's limit.
	ErrTooLarge = errors.New("too large")
	// ErrCorrupt is the error for a file that cannot be decoded.
	ErrCorrupt = errors.New("damaged; run `git fsck`")
)

// MaxSize bounds a tree, a commit and the base of a delta, so that an object
// from another clone cannot exhaust memory.
const MaxSize = 128 << 20

// Object is the type and the content of a git object.
type Object struct {
	Type plumbing.ObjectType
	Data []byte
}

// NamedObject is an object with its hexadecimal ID.
type NamedObject struct {
	ID string
	Object
}

// Encoded adapts o to go-git's decoders, which then neither copy nor hash it.
func (o Object) Encoded() plumbing.EncodedObject { return &encodedObject{object: o} }

// encodedObject is a read-only plumbing.EncodedObject.
type encodedObject struct {
	plumbing.EncodedObject
	object Object
}

func (o *encodedObject) Hash() plumbing.Hash       { return plumbing.ZeroHash }
func (o *encodedObject) Type() plumbing.ObjectType { return o.object.Type }
func (o *encodedObject) Size() int64               { return int64(len(o.object.Data)) }
func (o *encodedObject) Reader() (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(o.object.Data)), nil
}

// Encode returns the object that encode, a go-git encoder, writes.
func Encode(encode func(plumbing.EncodedObject) error) (Object, error) {
	var target encodingTarget
	err := encode(&target)
	return Object{Type: target.Type(), Data: target.data}, err
}

// encodingTarget is a plumbing.MemoryObject whose content can be taken without a copy.
type encodingTarget struct {
	plumbing.MemoryObject
	data []byte
}

func (t *encodingTarget) Writer() (io.WriteCloser, error) { return t, nil }

func (t *encodingTarget) Write(p []byte) (int, error) {
	t.data = append(t.data, p...)
	return len(p), nil
}
