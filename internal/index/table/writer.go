package table

import (
	"encoding/binary"
	"io"

	"github.com/cespare/xxhash/v2"
)

// chunkSize is the size of one write. Linux caches a larger write as one huge
// page, all of which a reader maps, and is charged for, to read a single row.
const chunkSize = 32 * blockSize

// Writer writes a file part by part. Close reports the first error.
type Writer struct {
	out   io.Writer
	err   error
	chunk []byte
	size  int
	ends  []byte
	sums  []byte
}

// NewWriter starts a file on out.
func NewWriter(out io.Writer) *Writer { return &Writer{out: out} }

// Part adds a run of bytes.
func (w *Writer) Part(b []byte) {
	w.writeBytes(b)
	w.endPart()
}

// Close completes the file.
func (w *Writer) Close() error {
	w.writeBytes(w.ends) // the last of them is also where they start
	w.appendChecksums()
	w.chunk = appendWord(append(w.chunk, w.sums...), w.size)
	w.flushChunk()
	return w.err
}

func (w *Writer) endPart() { w.ends = appendWord(w.ends, w.size) }

func (w *Writer) writeBytes(b []byte) {
	w.size += len(b)
	for len(b) > 0 {
		n := min(len(b), chunkSize-len(w.chunk))
		w.chunk, b = append(w.chunk, b[:n]...), b[n:]
		if len(w.chunk) == chunkSize {
			w.appendChecksums()
			w.flushChunk()
		}
	}
}

func (w *Writer) appendChecksums() {
	for start := 0; start < len(w.chunk); start += blockSize {
		block := w.chunk[start:min(start+blockSize, len(w.chunk))]
		w.sums = binary.LittleEndian.AppendUint64(w.sums, xxhash.Sum64(block))
	}
}

func (w *Writer) flushChunk() {
	if w.err == nil {
		_, w.err = w.out.Write(w.chunk)
	}
	w.chunk = w.chunk[:0]
}

func appendWord(b []byte, n int) []byte { return binary.LittleEndian.AppendUint64(b, uint64(n)) }
