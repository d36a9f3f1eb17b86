package objectfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/git-kata/kata/internal/gitstore/cache"
	"github.com/git-kata/kata/internal/mmapfile"
)

// Pack is a pack and its index, both mapped. The pack itself is mapped only
// once an object is found in it.
type Pack struct {
	// Stem is the path of the pack without its extension.
	Stem      string
	index     packIndex
	indexFile *mmapfile.File

	once    sync.Once
	file    *mmapfile.File
	err     error
	deleted atomic.Bool
}

// packOffset is the key of an object in the cache of delta bases.
type packOffset struct {
	index  *packIndex
	offset uint64
}

// BaseCache holds recently used delta bases.
type BaseCache = cache.Cache[packOffset, Object]

// NewBaseCache returns an empty cache of maxBytes.
func NewBaseCache(maxBytes int) *BaseCache { return cache.New[packOffset, Object](maxBytes) }

// OpenPack maps the index of the pack at stem, whose object IDs have idSize bytes.
func OpenPack(stem string, idSize int) (*Pack, error) {
	file, err := mmapfile.Open(stem + ".idx")
	if err != nil {
		return nil, err
	}
	index, err := parsePackIndex(file.Bytes(), idSize)
	if err != nil {
		_ = file.Close()
		return nil, fmt.Errorf("%s.idx: %w", stem, err)
	}
	return &Pack{Stem: stem, index: index, indexFile: file}, nil
}

// Close releases the mappings.
func (p *Pack) Close() {
	_ = p.indexFile.Close()
	if p.file != nil {
		_ = p.file.Close()
	}
}

// IsDeleted reports whether a read found the pack file missing.
func (p *Pack) IsDeleted() bool { return p.deleted.Load() }

// Contains reports whether the index lists the binary hash.
func (p *Pack) Contains(hash []byte) bool {
	_, err := p.index.findOffset(hash)
	return err == nil
}

// ReadObject returns the object with the binary hash, unless it exceeds limit bytes.
func (p *Pack) ReadObject(hash []byte, limit int, bases *BaseCache) (Object, error) {
	offset, err := p.index.findOffset(hash)
	if err != nil {
		return Object{}, err
	}
	p.once.Do(func() { p.file, p.err = mmapfile.Open(p.Stem + ".pack") })
	if errors.Is(p.err, fs.ErrNotExist) {
		p.deleted.Store(true)
		return Object{}, ErrMissing
	}
	if p.err != nil {
		return Object{}, p.err
	}
	return packReader{p.file.Bytes(), &p.index, bases}.readObject(offset, limit)
}

// packReader reads the entries of one pack.
type packReader struct {
	data  []byte
	index *packIndex
	bases *BaseCache
}

// delta is an entry that says how to make an object from another.
type delta struct {
	offset uint64
	patch  []byte
}

// readObject follows the chain of deltas from offset down to a whole object, and applies them.
func (r packReader) readObject(offset uint64, limit int) (Object, error) {
	o, chain, err := r.readDeltaChain(offset, limit)
	if err != nil {
		return Object{}, err
	}
	for _, d := range slices.Backward(chain) {
		if o.Data, err = packfile.PatchDelta(o.Data, d.patch); err != nil {
			return Object{}, ErrCorrupt
		}
		r.bases.Put(packOffset{r.index, d.offset}, o, cap(o.Data))
	}
	return o, nil
}

func (r packReader) readDeltaChain(offset uint64, limit int) (Object, []delta, error) {
	const maxChain = 10_000 // Git makes none longer than 4,095; this ends a cycle.
	var chain []delta
	for deltaBytes := 0; len(chain) < maxChain; limit = max(limit, MaxSize) {
		if deltaBytes > MaxSize {
			return Object{}, nil, ErrTooLarge
		}
		key := packOffset{r.index, offset}
		if o, ok := r.bases.Get(key); ok {
			return o, chain, nil
		}
		e, err := r.readEntry(offset)
		if err != nil {
			return Object{}, nil, err
		}
		data, err := e.inflateData(limit)
		if err != nil {
			return Object{}, nil, err
		}
		if !e.objectType.IsDelta() {
			if len(chain) > 0 {
				r.bases.Put(key, Object{Type: e.objectType, Data: data}, len(data))
			}
			return Object{Type: e.objectType, Data: data}, chain, nil
		}
		chain, deltaBytes, offset = append(chain, delta{offset, data}), deltaBytes+len(data), e.base
	}
	return Object{}, nil, ErrCorrupt
}

// packEntry is an entry's header, and the pack from its zlib stream on.
type packEntry struct {
	objectType plumbing.ObjectType
	size       uint64
	base       uint64
	stream     []byte
}

func (r packReader) readEntry(offset uint64) (packEntry, error) {
	if offset >= uint64(len(r.data)) {
		return packEntry{}, ErrCorrupt
	}
	first, rest := r.data[offset], r.data[offset+1:]
	e := packEntry{objectType: plumbing.ObjectType(first >> 4 & 7), size: uint64(first & 15)}
	if first&0x80 != 0 {
		high, n := binary.Uvarint(rest)
		if n <= 0 || high > math.MaxInt64>>4 {
			return e, ErrCorrupt
		}
		e.size, rest = e.size|high<<4, rest[n:]
	}
	switch e.objectType {
	case plumbing.CommitObject, plumbing.TreeObject, plumbing.BlobObject, plumbing.TagObject:
		e.stream = rest
		return e, nil
	case plumbing.OFSDeltaObject:
		if back, n := parseBaseDistance(rest); n > 0 && back > 0 && back <= offset {
			e.base, e.stream = offset-back, rest[n:]
			return e, nil
		}
	case plumbing.REFDeltaObject:
		// A pack on disk holds all of its own bases.
		if n := r.index.idSize; len(rest) >= n {
			if base, err := r.index.findOffset(rest[:n]); err == nil {
				e.base, e.stream = base, rest[n:]
				return e, nil
			}
		}
	default:
	}
	return e, ErrCorrupt
}

// parseBaseDistance reads the distance back to a delta's base. used is 0 if data is malformed.
func parseBaseDistance(data []byte) (distance uint64, used int) {
	for i, c := range data[:min(len(data), 9)] {
		distance |= uint64(c & 0x7f)
		if c&0x80 == 0 {
			return distance, i + 1
		}
		distance = (distance + 1) << 7
	}
	return 0, 0
}

// inflateData returns the entry's data, unless the object that it makes is over limit bytes.
func (e packEntry) inflateData(limit int) ([]byte, error) {
	maxSize := uint64(max(limit, 0))
	size := e.size
	if e.objectType.IsDelta() {
		size = (max(size, 32) - 32) / 8 // A patch spends at most 8 bytes on each byte of its result.
	}
	if size > maxSize || e.size >= math.MaxInt32 {
		return nil, ErrTooLarge
	}
	z, err := newInflater(e.stream)
	if err != nil {
		return nil, err
	}
	defer z.returnToPool()
	data, err := z.readRemaining(int(e.size))
	if err != nil || !e.objectType.IsDelta() {
		return data, err
	}
	_, n := binary.Uvarint(data)
	if result, _ := binary.Uvarint(data[max(n, 0):]); result > maxSize {
		return nil, ErrTooLarge
	}
	return data, nil
}
