package objectfile

import (
	"bytes"
	"compress/zlib"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"

	"github.com/git-kata/kata/internal/katatest"
)

// sampleOffsets has offsets on both sides of 2 GiB, by the first byte of their hash.
var sampleOffsets = map[byte]uint64{0xff: 12, 0x00: 1 << 31, 0x77: 1 << 40}

func encodeSampleIndex(t testing.TB) []byte {
	t.Helper()
	var entries idxfile.Writer
	for first, offset := range sampleOffsets {
		entries.Add(plumbing.Hash{first}, offset, 0)
	}
	var index bytes.Buffer
	if err := encodeIndex(&index, &entries, plumbing.ZeroHash); err != nil {
		t.Fatal(err)
	}
	return index.Bytes()
}

func TestIndexSupportsOffsetsAboveTwoGigabytes(t *testing.T) {
	index, err := parsePackIndex(encodeSampleIndex(t), 20)
	if err != nil {
		t.Fatal(err)
	}
	for first, expected := range sampleOffsets {
		hash := plumbing.Hash{first}
		if actual, err := index.findOffset(hash[:]); err != nil || actual != expected {
			t.Errorf("%s: offset %d, error %v; expected %d", hash, actual, err, expected)
		}
	}
}

// buildSamplePack has git write a small pack with deltas, and returns it with its index.
func buildSamplePack(f *testing.F, args ...string) (pack, index []byte) {
	r := katatest.NewRepo(f)
	for i := 8; i < 12; i++ {
		r.WriteFile(strconv.Itoa(i), strings.Repeat("a line of text\n", i))
	}
	r.Git("add", ".")
	r.Git("commit", "--quiet", "--message=Add files")
	r.Git(append(args, "repack", "-adfq")...)
	paths, _ := filepath.Glob(r.At(".git/objects/pack/*.pack").Dir)
	pack, packErr := os.ReadFile(paths[0])
	index, indexErr := os.ReadFile(strings.TrimSuffix(paths[0], ".pack") + ".idx")
	if err := errors.Join(packErr, indexErr); err != nil {
		f.Fatal(err)
	}
	return pack, index
}

func FuzzPackIndex(f *testing.F) {
	f.Add(encodeSampleIndex(f))
	f.Fuzz(func(t *testing.T, data []byte) {
		index, err := parsePackIndex(data, 20)
		if err != nil {
			return
		}
		for hash := range slices.Chunk(index.hashes, 20) {
			_, _ = index.findOffset(hash)
		}
		absent := bytes.Repeat([]byte{0x5a}, 20)
		if _, err := index.findOffset(absent); err == nil && !bytes.Contains(data, absent) {
			t.Error("found an object that is not there")
		}
	})
}

func FuzzPackEntry(f *testing.F) {
	const limit = 1 << 16
	var index packIndex
	for _, byOffset := range []string{"true", "false"} {
		pack, indexFile := buildSamplePack(f, "-c", "repack.useDeltaBaseOffset="+byOffset)
		index, _ = parsePackIndex(indexFile, 20)
		for hash := range slices.Chunk(index.hashes, 20) {
			offset, _ := index.findOffset(hash)
			f.Add(pack, offset)
		}
	}
	f.Fuzz(func(t *testing.T, pack []byte, offset uint64) {
		o, err := packReader{pack, &index, NewBaseCache(limit)}.readObject(offset, limit)
		if err == nil && (len(o.Data) > limit || o.Type.IsDelta() || !o.Type.Valid()) {
			t.Errorf("read a %s of %d bytes", o.Type, len(o.Data))
		}
	})
}

// FuzzLooseObject compresses its input itself, since mutation seldom passes a checksum.
func FuzzLooseObject(f *testing.F) {
	f.Add([]byte("blob 4\x00text"))
	f.Add([]byte("tree 9\x00text"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var file bytes.Buffer
		w, _ := zlib.NewWriterLevel(&file, zlib.NoCompression)
		_, _ = w.Write(data)
		_ = w.Close()
		if o, err := decodeLoose(file.Bytes(), 1<<16); err == nil && !bytes.HasSuffix(data, o.Data) {
			t.Errorf("read %q", o.Data)
		}
	})
}
