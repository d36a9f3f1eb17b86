package gitstore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/git-kata/kata/internal/gitstore/platform"
)

// Between Flush and Move, new objects are reachable from no ref. An ordinary gc
// spares them for being young, but "git gc --prune=now" does not: it deletes
// every loose object that was unreachable when it began to look, and every pack
// that was there when it started. So while a gc runs, kata writes packs, and
// holds each pack with a ".keep" file until the ref has moved, as git does
// when it fetches.

// isGCRunning reports whether "git gc" is at work in the repository.
func (s *Store) isGCRunning() bool {
	const longest = 12 * time.Hour // After this git, too, takes the file to be left behind.
	path := filepath.Join(s.commonDir, "gc.pid")
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()) > longest {
		return false
	}
	var pid int
	_, err = fmt.Sscan(readLine(path), &pid)
	return err == nil && pid > 0 && platform.ProcessExists(pid)
}

// getUnpackLimit is the setting that has a small fetch leave loose objects, so that
// packs do not pile up, unless a gc could prune those.
func (s *Store) getUnpackLimit() string {
	if s.isGCRunning() {
		return "fetch.unpackLimit=1"
	}
	return "fetch.unpackLimit=2000"
}

// keepFileContent is the content of the ".keep" files that are kata's to remove.
const keepFileContent = "kata is writing"

// keepFiles are the ".keep" files of the packs that a store has written lately.
type keepFiles struct {
	mu    sync.Mutex
	paths []string
}

// writeKeepFile holds a pack against gc until the next releasePacks.
func (s *Store) writeKeepFile(stem string) error {
	path := stem + ".keep"
	err := s.writeNew(path, 0o666, func(f *os.File) error {
		_, err := f.WriteString(keepFileContent + "\n")
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	s.keepFiles.addPath(path)
	return err
}

func (k *keepFiles) addPath(path string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.paths = append(k.paths, path)
}

func (s *Store) removeKeepFiles() {
	s.keepFiles.mu.Lock()
	defer s.keepFiles.mu.Unlock()
	for _, path := range s.keepFiles.paths {
		_ = os.Remove(path)
	}
	s.keepFiles.paths = nil
}

// removeStaleKeepFiles removes the ".keep" files that killed writers left.
func (s *Store) removeStaleKeepFiles() {
	dir := filepath.Join(s.objectDir(), "pack")
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if path := filepath.Join(dir, file.Name()); strings.HasSuffix(path, ".keep") && isStale(file) && readLine(path) == keepFileContent {
			_ = os.Remove(path)
		}
	}
}
