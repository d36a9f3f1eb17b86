package gitstore

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/gitstore/objectfile"
	"github.com/git-kata/kata/internal/katatest"
)

func TestMissingAndWrongTypeObjects(t *testing.T) {
	runOnEveryBackend(t, func(t *testing.T, f fixture) {
		tip := f.commitFiles("a", "one")
		for _, id := range []ID{ID(strings.Repeat("1", len(tip))), "", "../../HEAD", tip + "00"} {
			_, err := f.Blob(id, 100)
			assertErrorIs(t, "blob "+string(id), err, ErrMissing)
		}
		if _, err := f.Tree(tip); err == nil {
			t.Error("a commit was read as a tree")
		}
		entries, err := f.Tree(ID(f.runGit("hash-object", "-t", "tree", os.DevNull)))
		requireNoError(t, err)
		assertEqual(t, "entries of the empty tree", len(entries), 0)
		assertEqual(t, "a read after the failures", f.readFile("a"), "one")
	})
}

func TestBlobRefusesWhatIsOverTheLimit(t *testing.T) {
	runOnEveryBackend(t, func(t *testing.T, f fixture) {
		files := generateFiles("f", 60)[100:]
		f.commitFiles(files...)
		for _, state := range []string{"loose", "packed as deltas"} {
			for i := 1; i < len(files); i += 2 {
				id := f.NewBatch().PutBlob([]byte(files[i]))
				_, err := f.Blob(id, len(files[i])-1)
				assertErrorIs(t, state, err, ErrTooLarge)
				_, err = f.Blob(id, len(files[i]))
				requireNoError(t, err)
			}
			f.runGit("gc", "--quiet")
		}
	})
}

func TestCommitsPassFsckWhateverTheNames(t *testing.T) {
	runOnEveryBackend(t, func(t *testing.T, f fixture) {
		when := time.Date(2030, 1, 2, 3, 4, 5, 0, time.FixedZone("", -(3*3600+1800)))
		b := f.NewBatch()
		id := b.PutCommit(Commit{
			Author:    Signature{" a <b>\nparent x\x00", "<c>\n", when},
			Committer: Signature{},
			Message:   "one\x00\n\ntwo",
		})
		requireNoError(t, b.Flush())
		f.runGit("update-ref", BoardRef, string(id))
		f.runFsck()
		assertEqual(t, "git's reading", f.runGit("log", "--format=%an|%ae|%ai|%cn|%B", BoardRef), "a bparent x|c|2030-01-02 03:04:05 -0330|unknown|one\n\ntwo")
		c, err := f.Commit(id)
		requireNoError(t, err)
		assertEqual(t, "date", c.Author.When.Format(time.RFC3339), when.Format(time.RFC3339))
		assertEqual(t, "message", c.Message, "one\n\ntwo\n")
	})
}

func listFiles(t *testing.T, r Reader, tree ID, directory string, files map[string]ID) {
	t.Helper()
	entries, err := r.Tree(tree)
	requireNoError(t, err)
	if len(entries) == 0 && directory != "" {
		t.Errorf("%s is empty", directory)
	}
	for _, e := range entries {
		if e.Dir {
			listFiles(t, r, e.ID, directory+e.Name+"/", files)
		} else {
			files[directory+e.Name] = e.ID
		}
	}
}

func TestEditEqualsSequentialChanges(t *testing.T) {
	t.Parallel()
	f := openRepo(t, katatest.NewRepo(t))
	random := rand.New(rand.NewPCG(1, 2))
	b, expected, tree := f.NewBatch(), map[string]ID{}, ID("")
	for round := range 300 {
		changes := make([]Change, 1+random.IntN(8))
		if round%100 == 99 {
			changes = make([]Change, 2*parallelEditThreshold)
		}
		for i := range changes {
			names := make([]string, 1+random.IntN(3))
			for j := range names {
				names[j] = []string{"a", "a.b", "a0", "a-"}[random.IntN(4)]
			}
			c := Change{Path: strings.Join(names, "/")}
			if random.IntN(3) > 0 {
				c.ID = b.PutBlob(fmt.Append(nil, random.IntN(50)))
			}
			maps.DeleteFunc(expected, func(path string, _ ID) bool {
				return strings.HasPrefix(path+"/", c.Path+"/") || c.ID != "" && strings.HasPrefix(c.Path, path+"/")
			})
			if changes[i] = c; c.ID != "" {
				expected[c.Path] = c.ID
			}
		}
		var err error
		tree, err = b.Edit(tree, changes)
		requireNoError(t, err)
		actual := map[string]ID{}
		if listFiles(t, b, tree, "", actual); !maps.Equal(actual, expected) {
			t.Fatalf("after %v:\ngot  %v\nwant %v", changes, actual, expected)
		}
	}
	requireNoError(t, b.Flush())
	f.runFsck()
}

func TestEditRefusesPathsThatGitWould(t *testing.T) {
	t.Parallel()
	b := openRepo(t, katatest.NewRepo(t)).NewBatch()
	for _, path := range []string{"", "/a", "a/", "a//b", "../a", "a/.GIT/b", "a\x00b"} {
		if _, err := b.Edit("", []Change{{Path: path, ID: b.PutBlob(nil)}}); err == nil {
			t.Errorf("%q was accepted", path)
		}
	}
}

func TestReadsSurviveRepacking(t *testing.T) {
	runOnEveryBackend(t, func(t *testing.T, f fixture) {
		f.commitFiles("kept", "text")
		done := make(chan struct{})
		var readers sync.WaitGroup
		defer readers.Wait()
		defer close(done)
		for range 2 {
			readers.Go(func() {
				for {
					select {
					case <-done:
						return
					case <-time.After(time.Millisecond):
					}
					if text, err := f.tryReadFile("kept"); text != "text" {
						t.Errorf("read %q, %v", text, err)
						return
					}
				}
			})
		}
		for i := range 8 {
			f.commitFiles("other", fmt.Sprint(i))
			f.runGit("repack", "-adq")
			f.runGit("pack-refs", "--all")
		}
	})
}

func TestParallelWritersMayStoreTheSameObjects(t *testing.T) {
	runOnEveryBackend(t, func(t *testing.T, f fixture) {
		var writers sync.WaitGroup
		for i := range 8 {
			b := openRepo(t, f.Repo).NewBatch()
			for n := range []int{3, minPackObjects}[i%2] {
				b.PutBlob(fmt.Append(nil, n))
			}
			writers.Go(func() { assertEqual(t, "flush", b.Flush(), nil) })
		}
		writers.Wait()
		f.runFsck()
	})
}

func TestRewritingAnObjectRepairsIt(t *testing.T) {
	t.Parallel()
	f := openRepo(t, katatest.NewRepo(t))
	f.commitFiles("a", "text")
	id := f.NewBatch().PutBlob([]byte("text"))
	path := loosePath(f.objectDir(), id)
	requireNoError(t, os.Remove(path))
	f.WriteFile(path, "")
	_, err := f.Blob(id, 10)
	assertErrorIs(t, "an empty object file", err, objectfile.ErrCorrupt)
	f.commitFiles("b", "text")
	assertEqual(t, "after another write", f.readFile("a"), "text")
}

func TestAlternatesMayBeRelativeChainedAndCircular(t *testing.T) {
	t.Parallel()
	first, second, third := openRepo(t, katatest.NewRepo(t)), openRepo(t, katatest.NewRepo(t)), openRepo(t, katatest.NewRepo(t))
	first.commitFiles(generateFiles("packed", minPackObjects)...)
	tip := first.commitFiles("loose", "text")
	for from, to := range map[*Store]*Store{third.Store: second.Store, second.Store: first.Store, first.Store: third.Store} {
		path, err := filepath.Rel(from.objectDir(), to.objectDir())
		requireNoError(t, err)
		first.WriteFile(filepath.Join(from.objectDir(), "info", "alternates"), "# shared\n"+path+"\n")
	}
	third.runGit("update-ref", BoardRef, string(tip))
	assertEqual(t, "loose", third.readFile("loose"), "text")
	assertEqual(t, "packed", third.readFile("packed/0/0"), "packed  0\n")
}

func TestAPartialCloneFetchesWhatItLacks(t *testing.T) {
	t.Parallel()
	origin := openRepo(t, katatest.NewRepo(t))
	origin.runGit("config", "uploadpack.allowFilter", "true")
	origin.commitFiles("a", "one", "b", "two")
	r := origin.Clone("--no-local", "--filter=blob:none")
	r.Git("fetch", "--quiet", "origin", BoardRef+":"+BoardRef)
	clone := openRepo(t, r)
	assertEqual(t, "a promised file", clone.readFile("a"), "one")

	clone.runGit("remote", "set-url", "origin", filepath.Join(r.Dir, "gone"))
	clone = openRepo(t, r)
	_, err := clone.tryReadFile("b")
	assertErrorIs(t, "with the remote gone", err, ErrMissing)
	clone.commitFiles("c", "three")
	requireNoError(t, clone.RunMaintenance(t.Context()))
	assertEqual(t, "a file written offline", clone.readFile("c"), "three")
}

// Clones rewrite history independently, so the encoding must not change between releases.
func TestEncodingMatchesGit(t *testing.T) {
	runOnEveryBackend(t, func(t *testing.T, f fixture) {
		parents := []ID{f.commitFiles("a/b", "one", "a.b", "two"), f.getRef("HEAD")}
		for _, zone := range []string{"+0000", "+0545", "-0330", "-0030"} {
			date := "1700000000 " + zone
			expected := f.With("GIT_AUTHOR_DATE="+date, "GIT_COMMITTER_DATE="+date).
				Git("commit-tree", "-p", string(parents[0]), "-p", string(parents[1]), "-m", "Title\n\nKey: é", BoardRef+"^{tree}")
			c, err := f.Commit(ID(expected))
			requireNoError(t, err)
			entries, err := f.Tree(c.Tree)
			requireNoError(t, err)
			assertEqual(t, "tree", f.NewBatch().PutTree(entries), c.Tree)
			assertEqual(t, "commit in "+zone, f.NewBatch().PutCommit(c), ID(expected))
		}
	})
}
