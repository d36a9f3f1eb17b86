package gitstore

import (
	"bytes"
	"encoding/hex"
	"os"
	"path/filepath"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
	"github.com/git-kata/kata/internal/gitstore/platform"
)

// writePack stores objects as one pack. The index is renamed last, since that
// makes the pack visible to git.
func (s *Store) writePack(objects []objectfile.NamedObject) error {
	pack, err := objectfile.EncodePack(objects, s.format.newHash())
	if err != nil {
		return err
	}
	var index bytes.Buffer
	if err := pack.EncodeIndex(&index); err != nil {
		return err
	}
	tempPack, err := s.writeTemp(s.tempPackPrefix(), 0o444, func(f *os.File) error { return writeFlushed(f, pack.Data) })
	if err != nil {
		return err
	}
	defer os.Remove(tempPack)
	tempIndex, err := s.writeTemp(s.tempPackPrefix(), 0o444, func(f *os.File) error { return writeFlushed(f, index.Bytes()) })
	if err != nil {
		return err
	}
	defer os.Remove(tempIndex)
	stem := s.packStem(hex.EncodeToString(pack.Checksum))
	if err := s.writeKeepFile(stem); err != nil {
		return err
	}
	if err := s.installFile(tempPack, stem+".pack"); err != nil {
		return err
	}
	if err := s.installFile(tempIndex, stem+".idx"); err != nil {
		return err
	}
	if err := s.markPackOwned(stem); err != nil {
		return err
	}
	return platform.FlushDirectories(filepath.Dir(stem), s.objectDir())
}

func (s *Store) tempPackPrefix() string { return filepath.Join(s.objectDir(), "pack", "tmp_kata_") }

// packStem is the path, less its extension, of the pack with this checksum.
func (s *Store) packStem(checksum string) string {
	return filepath.Join(s.objectDir(), "pack", "pack-"+checksum)
}
