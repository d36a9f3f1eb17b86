package gitstore

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
	"github.com/git-kata/kata/internal/gitstore/platform"
)

func loosePath(objectDir string, id ID) string {
	return filepath.Join(objectDir, string(id[:2]), string(id[2:]))
}

// writeLoose flushes all of the content together, then names the files, then
// flushes all of the names: two waits for the disk, however many the objects.
// It replaces a copy that is there already, which may never have been flushed,
// or be old enough for a running gc to prune.
func (s *Store) writeLoose(objects []objectfile.NamedObject) error {
	objectfile.DisableLooseCompression()
	dir := s.objectDir()
	var temps []*os.File
	defer func() { discardFiles(temps...) }()
	for _, o := range objects {
		f, err := s.createFile(generateTempName(filepath.Join(dir, "tmp_obj_")), 0o444)
		if err != nil {
			return err
		}
		temps = append(temps, f)
		if _, err := f.Write(objectfile.EncodeLoose(o.Object)); err != nil {
			return err
		}
		platform.StartFlush(f)
	}
	if err := platform.FlushFiles(temps); err != nil {
		return err
	}
	directories := []string{dir}
	for _, o := range objects {
		path := loosePath(dir, ID(o.ID))
		if err := errors.Join(temps[0].Close(), s.installFile(temps[0].Name(), path)); err != nil {
			return err
		}
		temps, directories = temps[1:], append(directories, filepath.Dir(path))
	}
	return platform.FlushDirectories(directories...)
}
