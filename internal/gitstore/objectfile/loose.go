package objectfile

import (
	"bytes"
	"compress/zlib"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"
	gitsync "github.com/go-git/go-git/v5/utils/sync"
)

// ReadLoose reads the loose object at path, unless it exceeds limit bytes.
func ReadLoose(path string, limit int) (Object, error) {
	f, err := os.Open(path)
	if err != nil {
		return Object{}, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return Object{}, err
	}
	if info.Size()/2-1024 > int64(limit) { // No compressor doubles its input.
		return Object{}, ErrTooLarge
	}
	file := make([]byte, info.Size())
	if _, err := io.ReadFull(f, file); err != nil {
		return Object{}, err
	}
	return decodeLoose(file, limit)
}

func decodeLoose(file []byte, limit int) (Object, error) {
	z, err := newInflater(file)
	if err != nil {
		return Object{}, err
	}
	defer z.returnToPool()
	header := make([]byte, 32)
	for i := range header {
		if _, err := io.ReadFull(z, header[i:i+1]); err != nil {
			break
		}
		if header[i] == 0 {
			objectType, size, err := ParseHeader(string(header[:i]), limit)
			if err != nil {
				return Object{}, err
			}
			data, err := z.readRemaining(size)
			return Object{Type: objectType, Data: data}, err
		}
	}
	return Object{}, ErrCorrupt
}

// ParseHeader reads an object's type and size from text such as "blob 12".
func ParseHeader(header string, limit int) (plumbing.ObjectType, int, error) {
	name, digits, _ := strings.Cut(header, " ")
	objectType, kindErr := plumbing.ParseObjectType(name)
	size, err := strconv.Atoi(digits)
	switch {
	case kindErr != nil || err != nil || size < 0:
		return objectType, 0, ErrCorrupt
	case size > limit:
		return objectType, size, ErrTooLarge
	default:
		return objectType, size, nil
	}
}

// EncodeLoose makes an object's file, which is the same under any hash function.
func EncodeLoose(o Object) []byte {
	// Nothing below can fail: the type and size are valid, and the output is memory.
	var file bytes.Buffer
	w := objfile.NewWriter(&file)
	_ = w.WriteHeader(o.Type, int64(len(o.Data)))
	_, _ = w.Write(o.Data)
	_ = w.Close()
	return file.Bytes()
}

// DisableLooseCompression makes the next calls of EncodeLoose store their input uncompressed,
// which saves a millisecond on a write. Git compresses the objects when it packs them.
func DisableLooseCompression() {
	writer, _ := zlib.NewWriterLevel(nil, zlib.NoCompression) // The level is valid.
	gitsync.PutZlibWriter(writer)                             // go-git takes its compressor from this pool.
}
