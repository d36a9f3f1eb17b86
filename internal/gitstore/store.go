// Package gitstore keeps files on a git ref: it finds the repository, reads and
// writes objects, moves the ref and watches it. It knows nothing of issues.
//
// Reads and writes go straight to the repository's files, by git's own rules.
// Whatever is stored in a form that this package does not know goes through
// git's plumbing commands instead.
package gitstore

import (
	"path/filepath"
	"sync"

	"github.com/git-kata/kata/internal/gitstore/cache"
	"github.com/git-kata/kata/internal/gitstore/gitconfig"
	"github.com/git-kata/kata/internal/gitstore/objectfile"
)

// BoardRef is the ref that holds the board.
const BoardRef = "refs/kata/board"

// Store is one git repository, as seen from one of its worktrees. It is safe
// for concurrent use.
type Store struct {
	location
	dir string
	env environment

	format format
	// local is the repository's own configuration file.
	local     gitconfig.Config
	config    func() gitconfig.Config
	objects   objectStore
	refs      refStore
	trees     *cache.Cache[ID, []Entry]
	keepFiles keepFiles
	// routedRemotes has the names of the remotes that SetRoute has changed, since config is read only once.
	routedRemotes sync.Map
	// writerQueue queues this process's writers, so that only one waits on the flock.
	writerQueue chan struct{}
}

// objectStore is where objects are kept.
type objectStore interface {
	// readObject fails with ErrMissing, or with ErrTooLarge past limit bytes.
	readObject(id ID, limit int) (objectfile.Object, error)
	// writeObjects returns once the objects are on disk.
	writeObjects(objects []objectfile.NamedObject) error
	Close() error
}

// refStore is where refs are kept.
type refStore interface {
	readRef(name string) (ID, error)
	listRefs(prefix string) (map[string]ID, error)
	// updateRef is called only by the holder of the writers' lock.
	updateRef(name string, from, to ID) error
}

// Open finds the repository that git would use in dir, given the environment
// env, which child gits get too.
func Open(dir string, env []string) (*Store, error) {
	dir, err := resolveSymlinks(dir)
	if err != nil {
		return nil, newNotRepositoryError(dir)
	}
	s := &Store{dir: dir, env: env, trees: cache.New[ID, []Entry](4 << 20), writerQueue: make(chan struct{}, 1)}
	local, err := s.discoverRepository()
	if err != nil {
		return nil, err
	}
	if s.format, err = readFormat(local); err != nil {
		return nil, err
	}
	s.local = local
	s.config = sync.OnceValue(func() gitconfig.Config { return s.loadConfig(local) })
	s.objects, s.refs = newFileObjects(s), fileRefs{s}
	if s.format.unknownExtension {
		s.objects = &gitObjects{store: s}
	}
	if s.format.unknownExtension || s.format.reftable {
		s.refs = &gitRefs{store: s}
	}
	return s, nil
}

// Close releases the store's mappings and child processes.
func (s *Store) Close() error {
	s.removeKeepFiles()
	return s.objects.Close()
}

// CommonDir is the git directory that all worktrees share.
func (s *Store) CommonDir() string { return s.commonDir }

// GitDir is this worktree's own git directory.
func (s *Store) GitDir() string { return s.gitDir }

// WorkTree is the top of the working tree, or "" where there is none.
func (s *Store) WorkTree() string { return s.workTree }

// CacheDir is the directory for derived files. It may not exist, and anyone may
// delete it at any time.
func (s *Store) CacheDir() string { return filepath.Join(s.commonDir, "kata") }

// statePath names a file by which kata's processes coordinate. These lie outside
// CacheDir, since deleting a lock that is held would let a second writer in.
func (s *Store) statePath(name string) string {
	return filepath.Join(s.commonDir, "kata-store", name)
}

// objectDir is the directory that new objects go to. A receive hook's quarantine
// is passed over, because git deletes it if the push is refused.
func (s *Store) objectDir() string {
	if dir := s.env.getVariable("GIT_OBJECT_DIRECTORY"); dir != "" && s.env.getVariable("GIT_QUARANTINE_PATH") == "" {
		return resolvePath(s.dir, dir)
	}
	return filepath.Join(s.commonDir, "objects")
}
