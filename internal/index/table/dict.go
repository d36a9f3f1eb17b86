package table

import (
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Key is a string, or a string that was hashed once to be found in many dictionaries.
type Key struct {
	text string
	hash uint64
}

// KeyOf prepares text for Dict.Find.
func KeyOf(text string) Key { return Key{text, xxhash.Sum64String(text)} }

// Dict is a List of distinct keys that also finds the position of one.
//
// Beside the list is an open-addressed table. The low bits of a slot are one
// more than a position, and the rest are bits of the key's hash, so that a
// search for an absent key seldom reads the list.
type Dict struct {
	List
	slots Part
}

// Dict adds a dictionary.
func (w *Writer) Dict(keys []string) {
	var buffer []byte
	w.List(len(keys), func(i int) []byte {
		buffer = append(buffer[:0], keys[i]...)
		return buffer
	})
	slots := make([]uint32, 1<<bits.Len(uint(len(keys)*3/2)))
	mask := uint32(len(slots) - 1)
	for i, key := range keys {
		at, tag := KeyOf(key).locateSlot(mask)
		for slots[at] != 0 {
			at = (at + 1) & mask
		}
		slots[at] = tag | uint32(i+1)
	}
	w.Part(AppendNumbers(make([]byte, 0, 4*len(slots)), slots))
}

// Dict takes the next part, which Writer.Dict wrote.
func (f *File) Dict() Dict { return Dict{List: f.List(), slots: f.Part()} }

// Find returns the position of key.
func (d *Dict) Find(key Key) (int, bool) {
	mask := uint32(d.slots.Len()/4 - 1)
	for at, tag := key.locateSlot(mask); ; at = (at + 1) & mask {
		slot := d.slots.Number(int(at))
		if slot == 0 {
			return 0, false
		}
		if i := int(slot&mask) - 1; slot&^mask == tag && string(d.At(i)) == key.text {
			return i, true
		}
	}
}

func (k Key) locateSlot(mask uint32) (at, tag uint32) {
	return uint32(k.hash) & mask, uint32(k.hash>>32) &^ mask
}
