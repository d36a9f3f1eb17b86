package hooks

import (
	"bytes"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

// maxFileSize is far above any settings or instructions that a harness would load.
const maxFileSize = 4 << 20

const byteOrderMark = "\ufeff"

// file is a file of the working tree as it was read.
type file struct {
	name string      // from the top of the working tree, with slashes
	path string      // for the operating system
	info fs.FileInfo // nil if there is no such file
	data []byte
}

// readFile reads a file that may be absent. It refuses a symbolic link at any
// step below root, since a cloned repository could aim one at any file of the user's.
func readFile(root, name string) (file, error) {
	f := file{name: name, path: filepath.Join(root, filepath.FromSlash(name))}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if _, err := inspectPath(root, dir, fs.ModeDir); err != nil {
			return f, err
		}
	}
	var err error
	if f.info, err = inspectPath(root, name, 0); f.info == nil {
		return f, err
	}
	if f.info.Size() > maxFileSize {
		return f, failure.Validation.New("%s is over %d MiB, too large to edit; make it smaller", name, maxFileSize>>20)
	}
	if f.data, err = os.ReadFile(f.path); err != nil {
		return f, failure.Unavailable.New("cannot read %s: %w", name, err)
	}
	return f, nil
}

// inspectPath returns nil for what does not exist, and refuses what is not of this type.
func inspectPath(root, name string, expected fs.FileMode) (fs.FileInfo, error) {
	info, err := os.Lstat(filepath.Join(root, filepath.FromSlash(name)))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, failure.Unavailable.New("cannot read %s: %w", name, err)
	case info.Mode().Type() == expected:
		return info, nil
	case info.Mode()&fs.ModeSymlink != 0:
		return nil, failure.Validation.New("%s is a symbolic link, and kata does not write through one; replace it with a copy of what it points to", name).WithCode("symlink")
	case expected.IsDir():
		return nil, failure.Validation.New("%s is not a directory; move it out of the way", name)
	default:
		return nil, failure.Validation.New("%s is not a regular file; move it out of the way", name)
	}
}

// readSettings reads a JSON file that may be absent.
func readSettings(root, name string, dialect jsonedit.Dialect) (file, *jsonedit.Document, error) {
	f, err := readFile(root, name)
	if err != nil {
		return f, nil, err
	}
	doc, err := f.parseSettings(dialect)
	return f, doc, err
}

func (f file) parseSettings(dialect jsonedit.Dialect) (*jsonedit.Document, error) {
	doc, err := jsonedit.Parse(f.data, dialect)
	if err != nil {
		return nil, f.wrapSyntaxError(err)
	}
	return doc, nil
}

// convertNewlines returns text with the line ends that f has.
func (f file) convertNewlines(text string) []byte {
	if bytes.Contains(f.data, []byte("\r\n")) {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	return []byte(text)
}

// wrapSyntaxError names the file in an error that starts with a line.
func (f file) wrapSyntaxError(err error) error {
	return failure.Validation.New("%s, %w; the file is left as it is, so fix it and run this again", f.name, err).WithCode("malformed_settings")
}

// classifyChange returns the Action that writing data amounts to. Nil data deletes the file.
func (f file) classifyChange(data []byte) Action {
	switch {
	case bytes.Equal(data, f.data):
		return Unchanged
	case len(data) == 0:
		return Deleted
	case f.info == nil:
		return Created
	default:
		return Updated
	}
}

// writeAtomically replaces the file's content by rename, and preserves its mode.
func (f file) writeAtomically(data []byte) error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o777); err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if f.info != nil {
		mode = f.info.Mode().Perm()
	}
	temp, err := os.OpenFile(f.path+"."+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(data)
	if err == nil && f.info != nil {
		err = temp.Chmod(mode) // the umask may have cleared bits
	}
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), f.path)
}

// removeFile deletes the file, and each directory below the root that becomes empty.
func (f file) removeFile() error {
	if err := os.Remove(f.path); err != nil {
		return err
	}
	directory := f.path
	for range strings.Count(f.name, "/") {
		directory = filepath.Dir(directory)
		_ = os.Remove(directory) // fails if the directory is not empty
	}
	return nil
}
