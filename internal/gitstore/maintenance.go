package gitstore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/gitstore/gitconfig"
	"github.com/git-kata/kata/internal/gitstore/objectfile"
	"github.com/git-kata/kata/internal/gitstore/platform"
	"github.com/git-kata/kata/internal/mmapfile"
)

// Git starts a gc of the whole repository at 6,700 loose objects or 50 packs.
// Maintenance is due long before either.
const (
	// looseObjectThreshold counts in one of the 256 directories of loose objects, so it stands for about 1,500.
	looseObjectThreshold = 6
	packCountThreshold   = 8
	// maxPackCount would slow every read, so they are consolidated even beside a gc.
	maxPackCount = 32
	// A largePack takes seconds to rewrite, so it is left alone while packs are few.
	largePackSize = 24 << 20
)

// NeedsMaintenance reports whether enough loose objects or packs have appeared since
// maintenance last began. Counting only from then keeps the user's own, which
// maintenance skips, from making it due for ever.
func (s *Store) NeedsMaintenance() bool {
	var last time.Time
	if info, err := os.Stat(s.statePath("upkeep")); err == nil && info.ModTime().Before(time.Now()) {
		last = info.ModTime()
	}
	return hasNewFiles(filepath.Join(s.objectDir(), "17"), last, looseObjectThreshold) || hasNewFiles(s.statePath("packs"), last, packCountThreshold)
}

func hasNewFiles(dir string, since time.Time, count int) bool {
	files, _ := os.ReadDir(dir)
	for i, file := range files {
		if count == 0 || len(files)-i < count {
			break
		}
		if info, err := file.Info(); err == nil && info.ModTime().After(since) {
			count--
		}
	}
	return count == 0
}

// RunMaintenance packs the board's loose objects and consolidates kata's small packs into
// larger ones. Writers and readers carry on meanwhile. It does nothing if
// maintenance is already running, and deletes only what it has copied.
func (s *Store) RunMaintenance(ctx context.Context) error {
	lock, held, err := s.tryFlock("upkeep")
	if !held {
		return s.classifyWriteError(err)
	}
	defer lock.Close()
	// Truncating sets the file's time, and unlike Chtimes works for one who does not own it.
	if err := os.WriteFile(lock.Path(), nil, 0o666); err != nil { //nolint:gosec // it exists
		return s.classifyWriteError(err)
	}
	removeStaleTempFiles(s.tempPackPrefix())
	s.removeStaleKeepFiles()
	// A gc packs everything, and may fail if a pack vanishes under it.
	if s.isGCRunning() && len(s.listOwnedPacks()) < maxPackCount {
		return nil
	}
	if err := s.packLoose(ctx); err != nil {
		return err
	}
	return s.consolidatePacks(ctx)
}

// packedTipsNote lists the tips of the last packLoose. Starting from those spares
// git a walk of the whole board, which takes half a second on a large one.
const packedTipsNote = "packed"

func (s *Store) packLoose(ctx context.Context) error {
	refs, err := s.Refs("refs/kata")
	if err != nil {
		return err
	}
	var tips []string
	for _, id := range refs {
		tips = append(tips, string(id))
	}
	revisions := slices.Clone(tips)
	for tip := range strings.FieldsSeq(s.Note(packedTipsNote)) {
		if id, ok := ParseID(tip); ok {
			if _, err := s.Commit(id); err == nil {
				revisions = append(revisions, "^"+tip)
			}
		}
	}
	args := []string{"--revs", "--unpacked", "--incremental", "--local"}
	if s.format.partial {
		args = append(args, "--missing=allow-promisor")
	}
	if _, err := s.packObjects(ctx, revisions, args...); err != nil {
		return err
	}
	s.removePackedLoose()
	return s.SetNote(packedTipsNote, strings.Join(tips, "\n"))
}

// removePackedLoose removes the loose copies of what kata's packs hold. Unlike
// "git prune-packed" it leaves the directories, which the next writes would have to make again.
func (s *Store) removePackedLoose() {
	var packs []*objectfile.Pack
	for _, owned := range s.listOwnedPacks() {
		if p, err := objectfile.OpenPack(owned.stem, s.format.idSize); err == nil {
			defer p.Close()
			packs = append(packs, p)
		}
	}
	dir := s.objectDir()
	for first := range 256 {
		directory := fmt.Sprintf("%02x", first)
		files, _ := os.ReadDir(filepath.Join(dir, directory))
		for _, file := range files {
			id := ID(directory + file.Name())
			if s.format.isValidID(id) && slices.ContainsFunc(packs, func(p *objectfile.Pack) bool { return p.Contains(id.appendRaw(nil)) }) {
				_ = os.Remove(loosePath(dir, id))
			}
		}
	}
}

// packObjects has git make a flushed pack, and marks it as kata's. It returns
// the pack's stem, or "" if there was nothing to pack.
func (s *Store) packObjects(ctx context.Context, input []string, args ...string) (string, error) {
	if len(input) == 0 {
		return "", nil
	}
	cmd := s.newCommand(ctx, slices.Concat(
		[]string{"-c", fsyncAllConfig, "-c", "pack.packSizeLimit=0", "pack-objects", "--quiet", "--non-empty", "--delta-base-offset", "--threads=1"},
		args, []string{filepath.Join(s.objectDir(), "pack", "pack")})...)
	cmd.Stdin = strings.NewReader(strings.Join(input, "\n") + "\n")
	out, err := captureOutput(cmd)
	if err != nil || out == "" {
		return "", err
	}
	stem := s.packStem(strings.TrimSpace(out))
	if err := platform.FlushDirectories(filepath.Dir(stem)); err != nil {
		return "", err
	}
	return stem, s.markPackOwned(stem)
}

// markPackOwned records that kata made a pack. The pack itself is named like any
// other, because some readers of git repositories see no others.
func (s *Store) markPackOwned(stem string) error { return s.touchFile(s.ownershipMarkerPath(stem)) }

func (s *Store) ownershipMarkerPath(stem string) string {
	return filepath.Join(s.statePath("packs"), filepath.Base(stem))
}

type sizedPack struct {
	stem string
	size int64
}

// listOwnedPacks lists the packs that kata may replace, smallest first, and unmarks
// those that git has removed.
func (s *Store) listOwnedPacks() []sizedPack {
	var packs []sizedPack
	marks, _ := os.ReadDir(s.statePath("packs"))
	for _, mark := range marks {
		stem := filepath.Join(s.objectDir(), "pack", mark.Name())
		info, err := os.Stat(stem + ".pack")
		switch {
		case err != nil:
			_ = os.Remove(s.ownershipMarkerPath(stem))
		case pathExists(stem+".idx") && !pathExists(stem+".keep") && !pathExists(stem+".promisor"):
			packs = append(packs, sizedPack{stem, info.Size()})
		}
	}
	slices.SortFunc(packs, func(a, b sizedPack) int { return cmp.Compare(a.size, b.size) })
	return packs
}

// consolidatePacks merges the smallest packs until each pack is over twice the size of
// all smaller ones together. So the packs stay few, and each object is copied
// only a few times in its life.
func (s *Store) consolidatePacks(ctx context.Context) error {
	if gitconfig.IsTrue(s.Config("extensions.preciousobjects")) {
		return nil
	}
	packs := slices.DeleteFunc(s.listOwnedPacks(), func(p sizedPack) bool { return isInMultiPackIndex(p.stem) })
	if len(packs) < maxPackCount/2 {
		packs = slices.DeleteFunc(packs, func(p sizedPack) bool { return p.size > largePackSize })
	}
	var total int64
	count := 0
	for i, p := range packs {
		if p.size <= 2*total {
			count = i + 1
		}
		total += p.size
	}
	var names []string
	for _, p := range packs[:count] {
		names = append(names, filepath.Base(p.stem)+".pack")
	}
	consolidated, err := s.packObjects(ctx, names, "--stdin-packs")
	if err != nil {
		if slices.ContainsFunc(packs, func(p sizedPack) bool { return !pathExists(p.stem + ".pack") }) {
			return nil // A concurrent gc removed the pack.
		}
		return err
	}
	for _, p := range packs[:count] {
		if consolidated != "" && p.stem != consolidated && !isInMultiPackIndex(p.stem) {
			s.removePack(p.stem)
		}
	}
	return nil
}

// removePack starts with the index, without which git ignores the rest.
func (s *Store) removePack(stem string) {
	if os.Remove(stem+".idx") == nil {
		for _, path := range []string{stem + ".pack", stem + ".rev", s.ownershipMarkerPath(stem)} {
			_ = os.Remove(path)
		}
	}
}

// isInMultiPackIndex reports whether an index of git's names the pack, and so
// would be broken by its loss. Where git keeps one, it consolidates packs itself.
func isInMultiPackIndex(stem string) bool {
	single := filepath.Join(filepath.Dir(stem), "multi-pack-index")
	paths := []string{single}
	layers, _ := os.ReadDir(single + ".d")
	for _, layer := range layers {
		paths = append(paths, filepath.Join(single+".d", layer.Name()))
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		file, err := mmapfile.Open(path)
		if err != nil {
			return !errors.Is(err, fs.ErrNotExist)
		}
		defer file.Close()
		return bytes.Contains(file.Bytes(), []byte(filepath.Base(stem)))
	})
}
