package objectfile

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// inflaters are pooled because each holds far more memory than
// the objects that pass through it.
var inflaters sync.Pool

// inflater reads one zlib stream from memory.
type inflater struct {
	source bytes.Reader
	io.ReadCloser
}

// newInflater starts on the stream at the start of data. Call returnToPool afterwards.
func newInflater(data []byte) (*inflater, error) {
	var err error
	z, pooled := inflaters.Get().(*inflater)
	if pooled {
		z.source.Reset(data)
		err = z.ReadCloser.(zlib.Resetter).Reset(&z.source, nil)
	} else {
		z = new(inflater)
		z.source.Reset(data)
		z.ReadCloser, err = zlib.NewReader(&z.source)
	}
	if err != nil {
		return nil, ErrCorrupt
	}
	return z, nil
}

func (z *inflater) returnToPool() {
	z.source.Reset(nil)
	inflaters.Put(z)
}

// readRemaining reads what is left of the stream, which must be size bytes and match its checksum.
func (z *inflater) readRemaining(size int) ([]byte, error) {
	const maxRatio = 1032 // of deflate: a larger size is corrupt, and is not allocated
	if int64(size)/maxRatio > z.source.Size() {
		return nil, ErrCorrupt
	}
	data := make([]byte, size+1)
	if _, err := io.ReadFull(z, data[:size]); err != nil {
		return nil, ErrCorrupt
	}
	if n, err := z.Read(data[size:]); n != 0 || !errors.Is(err, io.EOF) {
		return nil, ErrCorrupt
	}
	return data[:size:size], nil
}
