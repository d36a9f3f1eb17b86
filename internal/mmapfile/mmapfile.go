// Package mmapfile maps a file into memory by its path, for reading.
package mmapfile

import (
	"fmt"
	"os"

	"github.com/edsrzf/mmap-go"
)

// File is a mapped file. It stays readable after the file is deleted or
// replaced by a rename, and holds no descriptor.
type File struct{ data mmap.MMap }

// Open maps the whole of a file, which may be empty.
func Open(path string) (*File, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.Size() == 0 {
		return &File{}, nil
	}
	data, err := mmap.MapRegion(f, int(info.Size()), mmap.RDONLY, 0, 0)
	if err != nil {
		return nil, fmt.Errorf("map %s: %w", path, err)
	}
	return &File{data}, nil
}

// Bytes is the file's content. It must not be modified, nor used after Close.
func (f *File) Bytes() []byte { return f.data }

// Close releases the mapping. Closing twice is harmless.
func (f *File) Close() error {
	if f.data == nil {
		return nil
	}
	return f.data.Unmap()
}
