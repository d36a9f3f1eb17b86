package objectfile

import (
	"bytes"
	"encoding/binary"
	"sort"
)

const (
	indexMagic = "\xfftOc\x00\x00\x00\x02"
	fanoutSize = 256 * 4
	// largeOffset marks an offset as a position in the table of 64-bit offsets.
	largeOffset = 1 << 31
)

// packIndex searches a version 2 ".idx" file without loading it, so that a lookup
// costs the same in a pack of any size.
type packIndex struct {
	idSize                         int
	fanout, hashes, offsets, large []byte
}

func parsePackIndex(data []byte, idSize int) (packIndex, error) {
	body, ok := bytes.CutPrefix(data, []byte(indexMagic))
	if !ok || len(body) < fanoutSize+2*idSize {
		return packIndex{}, ErrCorrupt
	}
	fanout, tables := body[:fanoutSize], body[fanoutSize:len(body)-2*idSize]
	count := int(binary.BigEndian.Uint32(fanout[fanoutSize-4:]))
	if count < 0 || count > len(tables)/(idSize+8) {
		return packIndex{}, ErrCorrupt
	}
	return packIndex{
		idSize:  idSize,
		fanout:  fanout,
		hashes:  tables[:count*idSize],
		offsets: tables[count*(idSize+4) : count*(idSize+8)],
		large:   tables[count*(idSize+8):],
	}, nil
}

func (x *packIndex) objectCount() int { return len(x.offsets) / 4 }

// findOffset returns the offset of an object in the pack, or ErrMissing.
func (x *packIndex) findOffset(hash []byte) (uint64, error) {
	low, high := 0, int(binary.BigEndian.Uint32(x.fanout[4*int(hash[0]):]))
	if hash[0] > 0 {
		low = int(binary.BigEndian.Uint32(x.fanout[4*int(hash[0]-1):]))
	}
	if low < 0 || low > high || high > x.objectCount() {
		return 0, ErrCorrupt
	}
	i, found := sort.Find(high-low, func(i int) int {
		return bytes.Compare(hash, x.hashes[(low+i)*x.idSize:][:x.idSize])
	})
	if !found {
		return 0, ErrMissing
	}
	offset := uint64(binary.BigEndian.Uint32(x.offsets[4*(low+i):]))
	if offset < largeOffset {
		return offset, nil
	}
	if at := 8 * (offset - largeOffset); at+8 <= uint64(len(x.large)) {
		return binary.BigEndian.Uint64(x.large[at:]), nil
	}
	return 0, ErrCorrupt
}
