package gitstore

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
	"github.com/git-kata/kata/internal/katatest"
)

// fixture is a real repository and a store on it.
type fixture struct {
	*katatest.Repo
	*Store
	t testing.TB
}

func openRepo(t testing.TB, r *katatest.Repo) fixture {
	t.Helper()
	s, err := Open(r.Dir, r.Env)
	requireNoError(t, err)
	t.Cleanup(func() { requireNoError(t, s.Close()) })
	return fixture{r, s, t}
}

// runOnEveryBackend runs a test on each way that a repository can be stored.
func runOnEveryBackend(t *testing.T, test func(*testing.T, fixture)) {
	t.Parallel()
	for name, args := range map[string][]string{
		"sha1":     nil,
		"sha256":   {"--object-format=sha256"},
		"reftable": {"--ref-format=reftable"},
		"plumbing": nil,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := katatest.NewRepo(t, args...)
			if name == "plumbing" {
				// Git ignores an unknown extension in a repository of version 0.
				r.Git("config", "extensions.unheardOf", "true")
			}
			test(t, openRepo(t, r))
		})
	}
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertEqual[T comparable](t testing.TB, what string, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("%s: actual %v, expected %v", what, actual, expected)
	}
}

func assertErrorIs(t testing.TB, what string, err, expected error) {
	t.Helper()
	if !errors.Is(err, expected) {
		t.Errorf("%s: actual error %v, expected %v", what, err, expected)
	}
}

func (f fixture) runGit(args ...string) string {
	f.t.Helper()
	return f.Repo.Git(args...)
}

func (f fixture) runFsck() {
	f.t.Helper()
	f.runGit("fsck", "--strict", "--full")
}

// tryCommitFiles commits files, given as path and content in turn, on the board.
func (f fixture) tryCommitFiles(files ...string) (ID, error) {
	lock, err := f.Lock(f.t.Context())
	if err != nil {
		return "", err
	}
	defer lock.Release()
	tip, err := f.Ref(BoardRef)
	if err != nil {
		return "", err
	}
	who := Signature{"agent-a", "agent-a@example.com", time.Unix(1_700_000_000, 0).UTC()}
	next := Commit{Author: who, Committer: who, Message: "Write\n"}
	if tip != "" {
		parent, err := f.Commit(tip)
		if err != nil {
			return "", err
		}
		next.Tree, next.Parents = parent.Tree, []ID{tip}
	}
	b := f.NewBatch()
	var changes []Change
	for i := 0; i < len(files); i += 2 {
		changes = append(changes, Change{Path: files[i], ID: b.PutBlob([]byte(files[i+1]))})
	}
	if next.Tree, err = b.Edit(next.Tree, changes); err != nil {
		return "", err
	}
	id := b.PutCommit(next)
	if err := b.Flush(); err != nil {
		return "", err
	}
	return id, lock.Move(tip, id)
}

func (f fixture) commitFiles(files ...string) ID {
	f.t.Helper()
	id, err := f.tryCommitFiles(files...)
	requireNoError(f.t, err)
	return id
}

func (f fixture) tryReadFile(path string) (string, error) {
	tip, err := f.Ref(BoardRef)
	if err != nil {
		return "", err
	}
	c, err := f.Commit(tip)
	if err != nil {
		return "", err
	}
	e, err := Lookup(f.Store, c.Tree, path)
	if err != nil {
		return "", err
	}
	data, err := f.Blob(e.ID, objectfile.MaxSize)
	return string(data), err
}

func (f fixture) readFile(path string) string {
	f.t.Helper()
	text, err := f.tryReadFile(path)
	requireNoError(f.t, err)
	return text
}

// generateFiles makes arguments for write: n files so alike that git stores them as deltas.
func generateFiles(directory string, n int) []string {
	var files []string
	for i := range n {
		files = append(files, fmt.Sprintf("%s/%d/%d", directory, i%7, i), fmt.Sprintln(directory, strings.Repeat("a line of text\n", i), i))
	}
	return files
}

func TestGitAndTheStoreReadEachOthersObjects(t *testing.T) {
	runOnEveryBackend(t, func(t *testing.T, f fixture) {
		small := []string{"a/b", "one", "a.b", "two", "a0", "three", "large", strings.Repeat("wide ", 20_000) + "end"}
		bulk := generateFiles("bulk", 2*minPackObjects)
		f.commitFiles(small...)
		f.commitFiles(bulk...)
		f.commitFiles("empty", "")
		f.runFsck()
		assertEqual(t, "git's reading", f.runGit("show", BoardRef+":large"), small[7])
		for _, repack := range [][]string{
			{"version"},
			{"gc", "--quiet", "--aggressive"},
			{"-c", "repack.useDeltaBaseOffset=false", "repack", "-adfq"},
		} {
			f.runGit(repack...)
			for _, reader := range []fixture{f, openRepo(t, f.Repo)} {
				files := append(append(small, "empty", ""), bulk...)
				for i := 0; i < len(files); i += 2 * (1 + i/20) {
					assertEqual(t, files[i], reader.readFile(files[i]), files[i+1])
				}
			}
		}
	})
}
