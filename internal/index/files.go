package index

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/index/rowcodec"
	"github.com/git-kata/kata/internal/index/table"
)

// version must rise when the same board would give other rows or terms. A
// change to the fields of an issue is noticed without it.
const version = "5"

// A segmentName is the name of a segment's file. There is no list of segments to keep
// right: each names the one below it, and the newest of concurrent writes wins. So
// processes need no lock, and a lost file costs only a longer catch-up.
type segmentName struct {
	kind   cacheKind
	format string
	below  string // the id of the segment below, or noSegment
	id     string // sorts by time
}

const (
	namePrefix = "index"
	noSegment  = "base"
)

func (n segmentName) String() string {
	return strings.Join([]string{namePrefix, string(n.kind), n.format, n.below, n.id}, "-")
}

func newSegmentID(t time.Time) string { return fmt.Sprintf("%016x%04x", t.UnixNano(), rand.N(1<<16)) }

// A directory holds the files of one kind of cache.
type directory struct {
	store  *gitstore.Store
	kind   cacheKind
	format string
	seen   []segmentName // when the stack was read, newest first
}

func newDirectory(store *gitstore.Store, k cacheKind) *directory {
	shape := rowcodec.Shape[row]()
	switch k {
	case eventFiles:
		shape += rowcodec.Shape[boardtree.EventFile]()
	case activity:
		shape += getActivityShape()
	}
	format := xxhash.Sum64String(version + shape)
	return &directory{store: store, kind: k, format: strconv.FormatUint(format, 36)}
}

func (f *directory) getPath(n segmentName) string {
	return filepath.Join(f.store.CacheDir(), n.String())
}

func (f *directory) listSegments() {
	f.seen = nil
	entries, _ := os.ReadDir(f.store.CacheDir()) // a cache that cannot be listed is no cache
	for _, entry := range entries {
		if p := strings.Split(entry.Name(), "-"); len(p) == 5 && p[0] == namePrefix && cacheKind(p[1]) == f.kind {
			f.seen = append(f.seen, segmentName{f.kind, p[2], p[3], p[4]})
		}
	}
	slices.SortFunc(f.seen, func(a, b segmentName) int { return strings.Compare(b.id, a.id) })
}

// openStack opens as much of the newest stack as is intact.
func (f *directory) openStack() stack {
	const attempts = 20
	for attempt := 1; ; attempt++ {
		f.listSegments()
		st, err := f.openSegments()
		// A file vanishes when another process has just merged it into a new one.
		if !errors.Is(err, fs.ErrNotExist) || attempt == attempts {
			return st
		}
		closeAll(st.segments)
	}
}

func (f *directory) openSegments() (st stack, err error) {
	for below := noSegment; len(st.segments) < len(f.seen); {
		i := slices.IndexFunc(f.seen, func(n segmentName) bool { return n.format == f.format && n.below == below })
		if i < 0 {
			break
		}
		file, err := table.Open(f.getPath(f.seen[i]))
		if err != nil {
			return st, err
		}
		if err := st.pushSegment(file, f.seen[i]); err != nil {
			return st, err
		}
		below = f.seen[i].id
	}
	return st, nil
}

// newSegmentName makes a name for a segment on top of these.
func (f *directory) newSegmentName(below []*segment) segmentName {
	n := segmentName{f.kind, f.format, noSegment, newSegmentID(time.Now())}
	if len(below) > 0 {
		n.below = below[len(below)-1].name.id
	}
	return n
}

// removeObsolete removes the files that st, newly saved, has made obsolete. It leaves any
// that appeared meanwhile, and for a while those of another version of kata,
// which may still be running.
func (f *directory) removeObsolete(st stack) {
	lastWeek := newSegmentID(time.Now().AddDate(0, 0, -7))
	for _, n := range f.seen {
		used := slices.ContainsFunc(st.segments, func(s *segment) bool { return s.name == n })
		if !used && (n.format == f.format || n.id < lastWeek) {
			_ = os.Remove(f.getPath(n)) // the next call tries again
		}
	}
}

func closeAll(segments []*segment) {
	for _, s := range segments {
		s.file.Close()
	}
}

// Drop removes every cache file.
func Drop(store *gitstore.Store) error {
	if err := os.RemoveAll(store.CacheDir()); err != nil {
		return fmt.Errorf("remove the cache: %w", err)
	}
	return nil
}
