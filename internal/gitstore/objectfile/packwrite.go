package objectfile

import (
	"bytes"
	"crypto"
	"crypto/sha1" //nolint:gosec // git names objects by it
	"encoding/binary"
	"hash"
	"hash/crc32"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	githash "github.com/go-git/go-git/v5/plumbing/hash"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"golang.org/x/sync/errgroup"
)

// useHardwareSHA1 replaces go-git's collision-detecting SHA-1, which is several times slower.
// go-git computes only the checksums of files here, and no object ID.
var useHardwareSHA1 = sync.OnceFunc(func() { _ = githash.RegisterHash(crypto.SHA1, sha1.New) })

// EncodedPack is a pack without deltas, in memory.
type EncodedPack struct {
	Data, Checksum []byte
	objects        []NamedObject
	// entries holds the bytes of each object in Data.
	entries [][]byte
}

const packHeaderSize = 12

// EncodePack packs objects, and ends the pack with their digest under checksum.
//
// go-git's encoder uses one core and does not report offsets. So it encodes each object
// as a pack of its own, on all cores, and the entries of those packs are concatenated.
func EncodePack(objects []NamedObject, checksum hash.Hash) (*EncodedPack, error) {
	useHardwareSHA1()
	entries := make([][]byte, len(objects))
	var workers errgroup.Group
	workerCount := min(runtime.GOMAXPROCS(0), len(objects)/256+1)
	for worker := range workerCount {
		workers.Go(func() error {
			var single bytes.Buffer
			source := &packSource{}
			encoder := packfile.NewEncoder(&single, source, false)
			for i := worker; i < len(objects); i += workerCount {
				single.Reset()
				source.object = objects[i].Encoded()
				if _, err := encoder.Encode([]plumbing.Hash{plumbing.ZeroHash}, 0); err != nil {
					return err
				}
				entries[i] = bytes.Clone(single.Bytes()[packHeaderSize : single.Len()-sha1.Size])
			}
			return nil
		})
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	header := binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects))) //nolint:gosec // memory ends first
	data := slices.Concat(slices.Concat([][]byte{header}, entries, [][]byte{make([]byte, checksum.Size())})...)
	body := data[:len(data)-checksum.Size()]
	checksum.Write(body)
	return &EncodedPack{Data: checksum.Sum(body), Checksum: data[len(body):], objects: objects, entries: entries}, nil
}

// packSource gives go-git's pack encoder one object.
type packSource struct {
	storer.EncodedObjectStorer
	object plumbing.EncodedObject
}

func (s *packSource) EncodedObject(plumbing.ObjectType, plumbing.Hash) (plumbing.EncodedObject, error) {
	return s.object, nil
}

// EncodeIndex writes the index of a SHA-1 pack to w.
func (p *EncodedPack) EncodeIndex(w io.Writer) error {
	var entries idxfile.Writer
	offset := uint64(packHeaderSize)
	for i, entry := range p.entries {
		entries.Add(plumbing.NewHash(p.objects[i].ID), offset, crc32.ChecksumIEEE(entry))
		offset += uint64(len(entry))
	}
	return encodeIndex(w, &entries, plumbing.Hash(p.Checksum))
}

func encodeIndex(w io.Writer, entries *idxfile.Writer, packChecksum plumbing.Hash) error {
	if err := entries.OnFooter(packChecksum); err != nil {
		return err
	}
	index, err := entries.Index()
	if err == nil {
		_, err = idxfile.NewEncoder(w).Encode(index)
	}
	return err
}
