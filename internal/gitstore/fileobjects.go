package gitstore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
)

// fileObjects reads and writes the files under objects/, and reads those of alternates.
type fileObjects struct {
	store *Store
	bases *objectfile.BaseCache
	// plumbing fetches what a partial clone lacks, and writes SHA-256 objects, which go-git v5 cannot.
	plumbing gitObjects

	// mu is held for reading while a pack's mapping is in use.
	mu    sync.RWMutex
	dirs  []string
	packs []*objectfile.Pack
	// lastHit is the index to search first, among the directories and then the packs: a board's objects lie
	// together. A miss in a directory is one system call, and one in a pack maps pages of its index.
	lastHit atomic.Int64
}

func newFileObjects(s *Store) *fileObjects {
	return &fileObjects{
		store:    s,
		bases:    objectfile.NewBaseCache(32 << 20),
		plumbing: gitObjects{store: s},
		dirs:     []string{s.objectDir()},
	}
}

// readObject lists the packs only after a miss, so a board that is all loose opens
// none. Git may repack at any moment; it adds the new copy of an object before
// it removes the old, so a miss counts once the list has stopped changing.
func (f *fileObjects) readObject(id ID, limit int) (objectfile.Object, error) {
	o, err := f.readListed(id, limit)
	for again, scans := true, 0; again && scans < 100 && errors.Is(err, ErrMissing); scans++ {
		changed, scanErr := f.scanPacks()
		again = changed || scans == 0
		if o, err = f.readListed(id, limit); scanErr != nil && !again && errors.Is(err, ErrMissing) {
			return o, scanErr
		}
	}
	if errors.Is(err, ErrMissing) && f.store.format.partial {
		return f.plumbing.readObject(id, limit)
	}
	return o, err
}

// readListed looks in the packs and directories that are known so far.
func (f *fileObjects) readListed(id ID, limit int) (objectfile.Object, error) {
	var buf [32]byte
	hash := id.appendRaw(buf[:0])
	f.mu.RLock()
	defer f.mu.RUnlock()
	lastErr := ErrMissing
	first, sourceCount := int(f.lastHit.Load()), len(f.dirs)+len(f.packs)
	for i := range sourceCount {
		var o objectfile.Object
		var err error
		at := (first + i) % sourceCount
		if at < len(f.dirs) {
			o, err = objectfile.ReadLoose(loosePath(f.dirs[at], id), limit)
		} else {
			o, err = f.packs[at-len(f.dirs)].ReadObject(hash, limit, f.bases)
		}
		if err == nil || errors.Is(err, ErrTooLarge) {
			if at != first {
				f.lastHit.Store(int64(at))
			}
			return o, err
		}
		if !errors.Is(err, ErrMissing) && !errors.Is(err, fs.ErrNotExist) {
			lastErr = err // Another copy may be intact.
		}
	}
	return objectfile.Object{}, lastErr
}

// scanPacks brings the lists of directories and packs up to date, and reports whether
// they changed. A pack that cannot be opened is left out, and gives the error.
func (f *fileObjects) scanPacks() (changed bool, lastErr error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	dirs := f.store.listObjectDirs()
	changed, f.dirs = !slices.Equal(dirs, f.dirs), dirs
	gone := map[string]*objectfile.Pack{}
	for _, p := range f.packs {
		gone[p.Stem] = p
	}
	f.packs = nil
	for _, stem := range listPacks(dirs...) {
		p, known := gone[stem]
		if known && !p.IsDeleted() {
			delete(gone, stem)
			f.packs = append(f.packs, p)
			continue
		}
		switch p, err := objectfile.OpenPack(stem, f.store.format.idSize); {
		case err == nil:
			f.packs, changed = append(f.packs, p), true
		case errors.Is(err, fs.ErrNotExist):
			changed = true
		default:
			lastErr = err
		}
	}
	for _, p := range gone {
		p.Close()
	}
	return changed || len(gone) > 0, lastErr
}

// listPacks gives the path, less its extension, of each pack that has an index.
func listPacks(objectDirs ...string) []string {
	var stems []string
	for _, dir := range objectDirs {
		dir = filepath.Join(dir, "pack")
		files, _ := os.ReadDir(dir)
		indexed := ""
		for _, file := range files { // In order of name, so an index comes before its pack.
			if stem, ok := strings.CutSuffix(file.Name(), ".idx"); ok {
				indexed = stem
			} else if file.Name() == indexed+".pack" {
				stems = append(stems, filepath.Join(dir, indexed))
			}
		}
	}
	return stems
}

// listObjectDirs lists the repository's own object directory, its alternates, and theirs.
func (s *Store) listObjectDirs() []string {
	var dirs []string
	add := func(base, dir string) {
		if unquoted, err := strconv.Unquote(dir); err == nil {
			dir = unquoted
		}
		if dir == "" || dir[0] == '#' {
			return
		}
		if dir, _ = resolveSymlinks(resolvePath(base, dir)); !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	add(s.dir, s.objectDir())
	add(s.dir, s.env.getVariable("GIT_OBJECT_DIRECTORY"))
	for _, dir := range filepath.SplitList(s.env.getVariable("GIT_ALTERNATE_OBJECT_DIRECTORIES")) {
		add(s.dir, dir)
	}
	for i := 0; i < len(dirs); i++ {
		list, _ := os.ReadFile(filepath.Join(dirs[i], "info", "alternates"))
		for line := range strings.Lines(string(list)) {
			add(dirs[i], strings.TrimRight(line, "\r\n"))
		}
	}
	return dirs
}

// minPackObjects is the number of objects from which a batch is written as a pack. It
// is git's own default for a fetch.
const minPackObjects = 100

func (s *Store) shouldWritePack(objects []objectfile.NamedObject) bool {
	return len(objects) >= minPackObjects || s.isGCRunning()
}

func (f *fileObjects) writeObjects(objects []objectfile.NamedObject) error {
	if f.store.format.isSHA256() {
		return f.plumbing.writeObjects(objects)
	}
	for attempt := 1; ; attempt++ {
		write := f.store.writeLoose
		if f.store.shouldWritePack(objects) {
			write = f.store.writePack
		}
		// Pruning can take a temporary file from under us.
		if err := write(objects); !errors.Is(err, fs.ErrNotExist) || attempt == 5 {
			return err
		}
	}
}

func (f *fileObjects) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, p := range f.packs {
		p.Close()
	}
	f.packs = nil
	return f.plumbing.Close()
}
