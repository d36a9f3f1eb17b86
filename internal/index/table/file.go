// Package table reads and writes files of lists and dictionaries that are
// used in place, so that opening one costs the same at any size.
//
// A file is its parts, then where each part ends, then a checksum of each
// block of all that, then the length of what is summed. A block is checked when
// it is first read. Accessors have no error result: on damage they panic, and
// Guard turns that into ErrDamaged.
package table

import (
	"encoding/binary"
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/git-kata/kata/internal/mmapfile"
)

const (
	blockSize = 2048
	wordSize  = 8
)

// ErrDamaged says that a file does not hold what was written to it.
var ErrDamaged = errors.New("the cache is damaged")

// Guard runs read, which uses files of this package, and returns ErrDamaged if
// one proves damaged. That includes a file that is truncated while it is mapped.
func Guard(read func()) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case damage:
			err = ErrDamaged
		case runtime.Error:
			err = fmt.Errorf("%w: %w", ErrDamaged, cause)
		default:
			panic(cause)
		}
	}()
	read()
	return nil
}

type damage struct{}

// Require fails the surrounding Guard unless ok.
func Require(ok bool) {
	if !ok {
		panic(damage{})
	}
}

// File is an open file. Its parts are taken in the order in which they were
// written; after that it is safe for concurrent use.
type File struct {
	mapping *mmapfile.File
	body    []byte
	sums    []byte
	checked []atomic.Uint32 // a bit for each block
	ends    []byte          // of the parts not yet taken
	next    int
}

// Open maps the file at path.
func Open(path string) (*File, error) {
	mapping, err := mmapfile.Open(path)
	if err != nil {
		return nil, err
	}
	f, err := FromBytes(mapping.Bytes())
	if err != nil {
		return nil, errors.Join(err, mapping.Close())
	}
	f.mapping = mapping
	return f, nil
}

// FromBytes reads a file that is held in memory.
func FromBytes(data []byte) (*File, error) {
	f := &File{}
	return f, Guard(func() {
		last := len(data) - wordSize
		size := decodeWord(data[last:])
		blocks := (size + blockSize - 1) / blockSize
		f.body, f.sums = data[:size:size], data[size:last]
		Require(len(f.sums) == blocks*wordSize)
		f.checked = make([]atomic.Uint32, blocks/32+1)
		start := decodeWord(f.readRange(size-wordSize, size))
		f.ends = f.readRange(start, size)
	})
}

// Close releases the file. No slice that it returned may be used afterwards.
func (f *File) Close() {
	if f.mapping != nil {
		_ = f.mapping.Close() // fails only for a range that is not mapped
	}
}

// Size is the length of the file's content in bytes.
func (f *File) Size() int { return len(f.body) }

// Part takes the next part, which Writer.Part wrote.
func (f *File) Part() Part {
	part := Part{f, f.next, decodeWord(f.ends)}
	f.next, f.ends = part.end, f.ends[wordSize:]
	return part
}

func (f *File) readRange(start, end int) []byte {
	out := f.body[start:end:end]
	for block := uint(start) / blockSize; block*blockSize < uint(end); block++ {
		if f.checked[block/32].Load()&(1<<(block%32)) == 0 {
			f.verifyBlock(block)
		}
	}
	return out
}

func (f *File) verifyBlock(block uint) {
	content := f.body[block*blockSize:]
	content = content[:min(len(content), blockSize)]
	Require(xxhash.Sum64(content) == binary.LittleEndian.Uint64(f.sums[block*wordSize:]))
	f.checked[block/32].Or(1 << (block % 32))
}

func decodeWord(b []byte) int { return int(binary.LittleEndian.Uint64(b)) }

// Part is a run of bytes in a file.
type Part struct {
	file       *File
	start, end int
}

// Len is the part's length in bytes.
func (p Part) Len() int { return p.end - p.start }

// Bytes returns the whole part.
func (p Part) Bytes() []byte { return p.file.readRange(p.start, p.end) }

// Slice returns the part's bytes from start to end.
func (p Part) Slice(start, end int) []byte { return p.file.readRange(p.start+start, p.start+end) }

// Number returns element i of a part that AppendNumbers made.
func (p Part) Number(i int) uint32 { return Numbers(p.Slice(4*i, 4*i+4)).At(0) }

// Numbers is an array of 32-bit numbers in its stored form.
type Numbers []byte

// AppendNumbers appends the stored form of numbers to b.
func AppendNumbers(b []byte, numbers []uint32) []byte {
	for _, n := range numbers {
		b = binary.LittleEndian.AppendUint32(b, n)
	}
	return b
}

// Len is the number of elements.
func (n Numbers) Len() int { return len(n) / 4 }

// At returns element i.
func (n Numbers) At(i int) uint32 { return binary.LittleEndian.Uint32(n[4*i:]) }
