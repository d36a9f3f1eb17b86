package gitstore

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/git-kata/kata/internal/gitstore/platform"
)

// gitRefs reads and moves refs through git's plumbing.
type gitRefs struct {
	store *Store

	// Every change to a reftable rewrites its list of tables. While that stays
	// the same so do the answers, and polling starts no process.
	mu      sync.Mutex
	tables  string
	results map[string]map[string]ID
}

func (r *gitRefs) readRef(name string) (ID, error) {
	if strings.HasPrefix(name, "refs/") {
		refs, err := r.listRefs(name)
		return refs[name], err
	}
	out, err := r.store.Git(context.Background(), "rev-parse", "--quiet", "--verify", "--end-of-options", name)
	if failed, ok := errors.AsType[*GitError](err); ok && failed.ExitCode == 1 {
		return "", nil
	}
	id, _ := ParseID(out)
	return id, err
}

func (r *gitRefs) listRefs(prefix string) (map[string]ID, error) {
	// One question covers the board and its tracking refs, which are read together.
	asked := prefix
	if strings.HasPrefix(prefix, "refs/kata") {
		asked = "refs/kata"
	}
	refs, err := r.queryRefs(asked)
	refs = maps.Clone(refs)
	maps.DeleteFunc(refs, func(name string, _ ID) bool { return !strings.HasPrefix(name, prefix) })
	return refs, err
}

func (r *gitRefs) queryRefs(prefix string) (map[string]ID, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if tables := readLine(r.tableListPath()); tables == "" || tables != r.tables {
		r.tables, r.results = tables, map[string]map[string]ID{}
	}
	if refs, ok := r.results[prefix]; ok {
		return refs, nil
	}
	out, err := r.store.Git(context.Background(), "for-each-ref", "--format=%(objectname) %(refname)", "--", prefix+"*", prefix+"*/**")
	if err != nil {
		return nil, err
	}
	refs, err := searchPackedRefs([]byte(out), nil)
	if err == nil {
		r.results[prefix] = refs
	}
	return refs, err
}

func (r *gitRefs) tableListPath() string {
	return filepath.Join(r.store.commonDir, "reftable", "tables.list")
}

func (r *gitRefs) updateRef(name string, from, to ID) error {
	timeout := strconv.FormatInt(refLockTimeout.Milliseconds(), 10)
	cmd := r.store.newCommand(context.Background(), "-c", fsyncAllConfig, "-c", "reftable.lockTimeout="+timeout,
		"-c", "core.filesRefLockTimeout="+timeout, "update-ref", name, string(to), string(from))
	// A kill aimed at kata's process group must not leave git's lock behind.
	platform.SetProcessGroup(cmd)
	err := runWriter(cmd)
	changed := fileRefs{r.store}.refPath(name)
	if r.store.format.reftable {
		changed = r.tableListPath()
	}
	if err == nil {
		return platform.FlushDirectories(filepath.Dir(changed))
	}
	if current, getErr := r.readRef(name); getErr == nil && current == to {
		return platform.FlushDirectories(filepath.Dir(changed))
	} else if getErr == nil && current != from {
		return ErrMoved
	}
	if pathExists(changed + ".lock") {
		return newRefLockedError(changed + ".lock")
	}
	return err
}
