package gitstore

import (
	"bufio"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore/platform"
)

// WriteCache replaces a file in CacheDir, so that readers see all of the old
// content or all of the new. The file is not flushed: after a power cut it may be damaged.
func (s *Store) WriteCache(name string, write func(io.Writer) error) error {
	return s.replaceFile(filepath.Join(s.CacheDir(), name), write)
}

func (s *Store) replaceFile(path string, write func(io.Writer) error) error {
	prefix := filepath.Join(filepath.Dir(path), "tmp_")
	removeStaleTempFiles(prefix)
	temp, err := s.writeTemp(prefix, 0o666, func(f *os.File) error {
		w := bufio.NewWriterSize(chunkedWriter{f}, 32<<10)
		if err := write(w); err != nil {
			return err
		}
		return w.Flush()
	})
	if err == nil {
		if err = platform.RenameFile(temp, path); err != nil {
			_ = os.Remove(temp)
		}
	}
	return s.classifyWriteError(err)
}

// removeStaleTempFiles removes the temporary files with this prefix that a killed process left.
func removeStaleTempFiles(prefix string) {
	dir, start := filepath.Split(prefix)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), start) && isStale(file) {
			_ = os.Remove(filepath.Join(dir, file.Name()))
		}
	}
}

// isStale reports whether a file is too old to belong to a write that is still going on.
func isStale(file fs.DirEntry) bool {
	info, err := file.Info()
	return err == nil && time.Since(info.ModTime()) > time.Hour
}

func generateTempName(prefix string) string {
	return prefix + strconv.FormatUint(rand.Uint64(), 36) //nolint:gosec // only has to be unique
}

// writeTemp fills a new file whose path starts with prefix, and returns the path.
func (s *Store) writeTemp(prefix string, perm fs.FileMode, fill func(*os.File) error) (string, error) {
	path := generateTempName(prefix)
	return path, s.writeNew(path, perm, fill)
}

// writeNew fills a file that must not exist yet, and leaves none if that fails.
func (s *Store) writeNew(path string, perm fs.FileMode, fill func(*os.File) error) error {
	f, err := s.createFile(path, perm)
	if err != nil {
		return err
	}
	if err = fill(f); err == nil {
		err = f.Close()
	}
	if err != nil {
		discardFiles(f)
	}
	return err
}

// createFile makes a file that must not exist yet, and any directories above it.
func (s *Store) createFile(path string, perm fs.FileMode) (f *os.File, err error) {
	err = s.createWithParents(path, func() (err error) {
		f, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := s.applySharedPermissions(path); err != nil {
		discardFiles(f)
		return nil, err
	}
	return f, nil
}

func discardFiles(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
		_ = os.Remove(f.Name())
	}
}

// chunkedWriter keeps writes small. Linux caches a file in the sizes that it was written
// in, up to 2 MiB, and a reader that maps the file gets a whole such piece for each touch.
type chunkedWriter struct{ file *os.File }

func (w chunkedWriter) Write(data []byte) (written int, err error) {
	for piece := range slices.Chunk(data, 64<<10) {
		n, err := w.file.Write(piece)
		if written += n; err != nil {
			return written, err
		}
	}
	return written, nil
}

func writeFlushed(f *os.File, data []byte) error {
	if _, err := (chunkedWriter{f}).Write(data); err != nil {
		return err
	}
	return f.Sync()
}

// installFile gives a temporary file a name that follows from its content. Where a
// file of that name cannot be replaced, as on Windows, it is kept.
func (s *Store) installFile(temp, path string) error {
	err := s.createWithParents(path, func() error { return os.Rename(temp, path) })
	if err != nil && pathExists(path) {
		_ = os.Remove(temp)
		_ = os.Chtimes(path, time.Now(), time.Now())
		return nil
	}
	return err
}

// createWithParents calls create, making the directory of path if it is missing. It tries
// several times, because git removes empty directories during gc.
func (s *Store) createWithParents(path string, create func() error) error {
	err := create()
	for attempt := 0; attempt < 8 && errors.Is(err, fs.ErrNotExist); attempt++ {
		if err = s.makeDirectory(filepath.Dir(path)); err == nil {
			err = create()
		}
	}
	return err
}

// makeDirectory never brings back a repository that has been deleted.
func (s *Store) makeDirectory(dir string) error {
	if dir == s.commonDir || dir == filepath.Dir(dir) {
		return &fs.PathError{Op: "open", Path: dir, Err: fs.ErrNotExist}
	}
	err := os.Mkdir(dir, 0o777)
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.makeDirectory(filepath.Dir(dir)); err == nil {
			err = os.Mkdir(dir, 0o777)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return s.applySharedPermissions(dir)
}

// classifyWriteError classifies the failures to write that the user can fix.
func (s *Store) classifyWriteError(err error) error {
	switch {
	case errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS):
		return failure.Unavailable.New("the repository is read-only (%w); give this user write access to %s, "+
			"or in a sandbox add it to the writable directories (Codex: %s)", err, s.commonDir, CodexSandboxSetting(s.commonDir, s.gitDir)).
			WithCode("read_only")
	case platform.IsDiskFull(err):
		return failure.Unavailable.New("the disk is full (%w); free some space and try again", err).WithCode("disk_full")
	default:
		return err
	}
}

// CodexSandboxSetting is the option that lets a command in Codex's sandbox
// write to git directories. The sandbox keeps each read-only unless it is named itself.
func CodexSandboxSetting(directories ...string) string {
	var quoted []string
	for _, directory := range directories {
		quoted = append(quoted, strconv.Quote(directory))
	}
	return "sandbox_workspace_write.writable_roots = [" + strings.Join(slices.Compact(quoted), ", ") + "]"
}

// touchFile makes an empty file, unless there is a file already.
func (s *Store) touchFile(path string) error {
	if err := s.writeNew(path, 0o666, func(*os.File) error { return nil }); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
