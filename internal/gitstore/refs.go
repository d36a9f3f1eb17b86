package gitstore

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sort"
	"strings"
	"syscall"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore/objectfile"
	"github.com/git-kata/kata/internal/mmapfile"
)

// Ref is the object that a ref of this full name points to, or "" if there is no such ref.
func (s *Store) Ref(name string) (ID, error) {
	if !isValidPath(name) {
		return "", nil
	}
	return s.refs.readRef(name)
}

// Refs gives the refs whose full names start with prefix, itself starting with "refs/".
func (s *Store) Refs(prefix string) (map[string]ID, error) { return s.refs.listRefs(prefix) }

// fileRefs keeps refs in loose files and in packed-refs. Git packs a ref before
// it removes the loose file, so reading the loose file first never misses one.
type fileRefs struct{ store *Store }

func (r fileRefs) refPath(name string) string {
	if !strings.HasPrefix(name, "refs/") {
		return filepath.Join(r.store.gitDir, name)
	}
	return filepath.Join(r.store.commonDir, name)
}

func (r fileRefs) readRef(name string) (ID, error) {
	const maxSymbolic = 5
	for range maxSymbolic {
		data, err := os.ReadFile(r.refPath(name))
		if isAbsent(err) {
			refs, err := r.readPackedRefs(name)
			return refs[name], err
		}
		if err != nil {
			return "", err
		}
		id, target := parseLooseRef(data)
		if id != "" {
			return id, nil
		}
		if target == "" {
			break
		}
		name = target
	}
	return "", failure.Unavailable.New("the ref file %s is damaged; write the id of its last commit in it (`git fsck --lost-found` lists them)",
		r.refPath(name)).WithCode("ref_damaged")
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR)
}

// parseLooseRef gives the object or the other ref that a file names, or neither if it is damaged.
func parseLooseRef(data []byte) (id ID, target string) {
	text := strings.TrimSpace(string(data))
	if target, ok := strings.CutPrefix(text, "ref:"); ok {
		if target = strings.TrimSpace(target); strings.HasPrefix(target, "refs/") && isValidPath(target) {
			return "", target
		}
	}
	id, _ = ParseID(text)
	return id, ""
}

func (r fileRefs) listRefs(prefix string) (map[string]ID, error) {
	loose := map[string]ID{}
	if err := r.listLoose(prefix[:strings.LastIndexByte(prefix, '/')+1], prefix, loose); err != nil {
		return nil, err
	}
	refs, err := r.readPackedRefs(prefix)
	if err != nil {
		return nil, err
	}
	maps.Copy(refs, loose)
	return refs, nil
}

func (r fileRefs) listLoose(directory, prefix string, refs map[string]ID) error {
	files, err := os.ReadDir(r.refPath(directory))
	if err != nil && !isAbsent(err) {
		return err
	}
	for _, file := range files {
		name := directory + file.Name()
		if !strings.HasPrefix(name, prefix) || strings.HasSuffix(name, ".lock") || file.Name()[0] == '.' {
			continue
		}
		var id ID
		if file.IsDir() {
			err = r.listLoose(name+"/", prefix, refs)
		} else if id, err = r.readRef(name); id != "" {
			refs[name] = id
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r fileRefs) readPackedRefs(prefix string) (map[string]ID, error) {
	path := filepath.Join(r.store.commonDir, "packed-refs")
	file, err := mmapfile.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return map[string]ID{}, nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	refs, err := searchPackedRefs(file.Bytes(), []byte(prefix))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return refs, nil
}

// searchPackedRefs finds the refs with a prefix, by bisection if the file says that it is sorted.
func searchPackedRefs(data, prefix []byte) (map[string]ID, error) {
	sorted := false
	if bytes.HasPrefix(data, []byte("#")) {
		var header []byte
		header, data, _ = bytes.Cut(data, []byte("\n"))
		sorted = bytes.Contains(header, []byte(" sorted"))
	}
	if sorted {
		at := sort.Search(len(data), func(i int) bool {
			line, _, _ := bytes.Cut(data[findRecordStart(data, i):], []byte("\n"))
			_, name, _ := bytes.Cut(line, []byte(" "))
			return bytes.Compare(name, prefix) >= 0
		})
		data = data[at:]
	}
	refs := map[string]ID{}
	for line := range bytes.Lines(data) {
		if line[0] == '^' {
			continue
		}
		hash, name, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
		id, ok := ParseID(string(hash))
		switch {
		case !ok || len(name) == 0:
			return nil, objectfile.ErrCorrupt
		case bytes.HasPrefix(name, prefix):
			refs[string(name)] = id
		case sorted:
			return refs, nil
		}
	}
	return refs, nil
}

// findRecordStart finds the start of the record that holds byte i. A line that
// starts with "^" belongs to the tag before it.
func findRecordStart(data []byte, i int) int {
	start := bytes.LastIndexByte(data[:i], '\n') + 1
	if start > 0 && data[start] == '^' {
		start = bytes.LastIndexByte(data[:start-1], '\n') + 1
	}
	return start
}
