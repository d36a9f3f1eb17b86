package index

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index/table"
)

// A new segment merges the one below it while that is not much larger, so a
// stack stays shallow and a row is rewritten only a few times.
const (
	mergeRatio    = 8
	smallFileSize = 32 << 10 // always cheaper to merge than to keep
	// A command leaves larger merges than this to Compact, unless the stack gets too deep.
	maxMergeSize = 4 << 20
	maxDepth     = 10
)

// countRetained returns how many of the segments stay below a new one of this size.
func countRetained(segments []*segment, size int) int {
	limit := max(maxMergeSize, mergeRatio*size)
	n := len(segments)
	for ; n > 0; n-- {
		below := segments[n-1].file.Size()
		if below > max(smallFileSize, mergeRatio*size) {
			break
		}
		if size += below; size > limit {
			if n < maxDepth {
				break
			}
			return findCompactionStart(segments)
		}
	}
	return n
}

// findCompactionStart returns the number of the lowest segment that is small for what lies on it.
func findCompactionStart(segments []*segment) int {
	n, above := len(segments), 0
	for i, s := range slices.Backward(segments) {
		if s.file.Size() <= mergeRatio*above {
			n = i
		}
		above += s.file.Size()
	}
	return n
}

// saveSegment writes b to a file, with all segments from number n up merged in, and
// returns the stack that it tops.
func (f *directory) saveSegment(b *builder, n int) (stack, error) {
	st := stack{segments: b.below[:n]}
	name := f.newSegmentName(st.segments)
	err := f.store.WriteCache(name.String(), func(w io.Writer) error {
		if err := table.Guard(func() { b.mergeSegments(n) }); err != nil {
			return err
		}
		return b.writeSegment(w, name)
	})
	if err != nil {
		return st, err
	}
	file, err := table.Open(f.getPath(name))
	if err == nil {
		err = st.pushSegment(file, name)
	}
	if err == nil {
		f.removeObsolete(st)
	}
	return st, err
}

// buildInMemory is saveSegment without a file.
func (f *directory) buildInMemory(b *builder) (stack, error) {
	st := stack{segments: b.below}
	name := f.newSegmentName(st.segments)
	out := bytes.NewBuffer(make([]byte, 0, b.size+b.size/8))
	if err := b.writeSegment(out, name); err != nil {
		return st, err
	}
	file, err := table.FromBytes(out.Bytes())
	if err == nil {
		err = st.pushSegment(file, name)
	}
	return st, err
}

// Compact performs the merges that are too large for a command to wait for. It is
// maintenance: no result depends on it, and it can run beside any other use.
func Compact(store *gitstore.Store) error {
	var errs []error
	for _, kind := range []cacheKind{listing, searchable, eventFiles, activity} {
		errs = append(errs, newDirectory(store, kind).compactStack())
	}
	return errors.Join(errs...)
}

func (f *directory) compactStack() error {
	st := f.openStack()
	defer closeAll(st.segments)
	n := findCompactionStart(st.segments)
	if n == len(st.segments) {
		return nil
	}
	folded, err := f.saveSegment(newBuilder(st, st.getTreeID()), n)
	closeAll(folded.segments[n:])
	return err
}
