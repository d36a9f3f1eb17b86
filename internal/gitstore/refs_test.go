package gitstore

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/katatest"
)

func (f fixture) getRef(name string) ID {
	f.t.Helper()
	id, err := f.Ref(name)
	requireNoError(f.t, err)
	return id
}

func TestRefsLooseAndPacked(t *testing.T) {
	runOnEveryBackend(t, func(t *testing.T, f fixture) {
		assertEqual(t, "before the board", f.getRef(BoardRef), "")
		head := ID(f.runGit("rev-parse", "HEAD"))
		for _, name := range []string{"kata-remotes/origin/board", "kata-remotes/a/b/board", "kata/boarding"} {
			f.runGit("update-ref", "refs/"+name, "HEAD")
		}
		f.runGit("tag", "--annotate", "--message=Tag", "v1")
		for range 2 {
			tip := f.commitFiles("a", string(f.getRef(BoardRef)))
			for range 2 {
				assertEqual(t, "board", f.getRef(BoardRef), tip)
				assertEqual(t, "HEAD", f.getRef("HEAD"), head)
				assertEqual(t, "a directory of refs", f.getRef("refs/kata"), "")
				assertEqual(t, "beneath a ref", f.getRef(BoardRef+"/x"), "")
				refs, err := f.Refs("refs/kata-remotes/")
				requireNoError(t, err)
				assertEqual(t, "tracking refs", fmt.Sprint(slices.Sorted(maps.Keys(refs))), "[refs/kata-remotes/a/b/board refs/kata-remotes/origin/board]")
				refs, err = f.Refs("refs/")
				requireNoError(t, err)
				assertEqual(t, "all refs", len(refs), 6)
				assertEqual(t, "board among all", refs[BoardRef], tip)
				f.runGit("pack-refs", "--all")
			}
		}
	})
}

func TestMoveComparesFirst(t *testing.T) {
	runOnEveryBackend(t, func(t *testing.T, f fixture) {
		first, second := f.commitFiles("a", "1"), f.commitFiles("a", "2")
		f.runGit("pack-refs", "--all")
		lock, err := f.Lock(t.Context())
		requireNoError(t, err)
		defer lock.Release()
		assertErrorIs(t, "from absent", lock.Move("", first), ErrMoved)
		assertErrorIs(t, "from an old commit", lock.Move(first, first), ErrMoved)
		assertEqual(t, "after the refusals", f.runGit("rev-parse", BoardRef), string(second))
		requireNoError(t, lock.Move(second, first))
		assertEqual(t, "after the move", f.runGit("rev-parse", BoardRef), string(first))
		f.runFsck()
	})
}

func TestLockSerializesWriters(t *testing.T) {
	runOnEveryBackend(t, func(t *testing.T, f fixture) {
		stores := []fixture{f, openRepo(t, f.Worktree("other"))}
		var writers sync.WaitGroup
		for i := range 16 {
			writers.Go(func() {
				_, err := stores[i%2].tryCommitFiles(fmt.Sprint(i), "text")
				assertEqual(t, "write", err, nil)
			})
		}
		writers.Wait()
		assertEqual(t, "files", len(strings.Fields(f.runGit("ls-tree", "--name-only", BoardRef))), 16)
	})
}

func TestLockWaitIsCancellable(t *testing.T) {
	t.Parallel()
	holder := openRepo(t, katatest.NewRepo(t))
	other := openRepo(t, holder.Repo)
	lock, err := holder.Lock(t.Context())
	requireNoError(t, err)
	requireNoError(t, os.RemoveAll(holder.CacheDir()))
	for _, f := range []fixture{holder, other} {
		_, free := f.TryLock()
		assertEqual(t, "free", free, false)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		_, err := f.Lock(ctx)
		cancel()
		assertErrorIs(t, "wait", err, context.DeadlineExceeded)
	}
	lock.Release()
	lock.Release()
	other.commitFiles("a", "1")
	holder.commitFiles("a", "2")
}

func TestAKilledWritersLockIsRemoved(t *testing.T) {
	t.Parallel()
	f := openRepo(t, katatest.NewRepo(t))
	tip := f.commitFiles("a", "1")
	draft, board := f.statePath("draft"), fileRefs{f.Store}.refPath(BoardRef)
	for name, leave := range map[string]func() error{
		"before locking": func() error { return nil },
		"while locked":   func() error { return os.Link(draft, board+".lock") },
		"after moving":   func() error { _ = os.Remove(board); return os.Link(draft, board) },
	} {
		f.WriteFile(draft, string(tip)+"\n")
		requireNoError(t, leave())
		tip = f.commitFiles("a", name)
		assertEqual(t, "content", f.readFile("a"), name)
	}
	assertEqual(t, "commits", f.runGit("rev-list", "--count", BoardRef), "4")
}

func TestAnotherProgramsLockIsAwaitedAndThenNamed(t *testing.T) {
	t.Parallel()
	f := openRepo(t, katatest.NewRepo(t))
	f.commitFiles("a", "1")
	lock := fileRefs{f.Store}.refPath(BoardRef) + ".lock"
	f.WriteFile(lock, "")
	time.AfterFunc(50*time.Millisecond, func() { _ = os.Remove(lock) })
	f.commitFiles("a", "2")

	f.WriteFile(lock, "")
	f.WriteFile(f.statePath("draft"), "")
	requireNoError(t, os.Chtimes(lock, time.Time{}, time.Now().Add(-time.Minute)))
	_, err := f.tryCommitFiles("a", "3")
	if !failure.Unavailable.Is(err) || !strings.Contains(err.Error(), lock) {
		t.Errorf("actual %v, expected an error that names %s", err, lock)
	}
	assertEqual(t, "the lock is kept", pathExists(lock), true)
	assertEqual(t, "content", f.readFile("a"), "2")
}

func TestEmptyRefFileDoesNotFallBackToPackedRef(t *testing.T) {
	t.Parallel()
	f := openRepo(t, katatest.NewRepo(t))
	f.commitFiles("a", "1")
	f.runGit("pack-refs", "--all")
	f.WriteFile(fileRefs{f.Store}.refPath(BoardRef), "")
	_, err := f.Ref(BoardRef)
	assertEqual(t, "refused", failure.Unavailable.Is(err), true)
}

func TestWatchSeesEveryKindOfChange(t *testing.T) {
	runOnEveryBackend(t, func(_ *testing.T, f fixture) {
		for name, w := range map[string]func() *Watch{
			"notified": func() *Watch { return f.Watch(time.Hour, true) },
			"polled":   func() *Watch { return f.Watch(5*time.Millisecond, false) },
		} {
			watch := w()
			tracking := "refs/kata-remotes/" + name + "/board"
			f.awaitChange(watch, BoardRef, func() { f.commitFiles(name, "1") })
			f.runGit("pack-refs", "--all")
			f.awaitChange(watch, BoardRef, func() { f.commitFiles(name, "2") })
			f.awaitChange(watch, tracking, func() { f.runGit("update-ref", tracking, BoardRef) })
			f.runGit("pack-refs", "--all")
			f.awaitChange(watch, tracking, func() { f.runGit("update-ref", tracking, BoardRef+"~") })
			watch.Close()
			watch.Close()
		}
	})
}

// awaitChange fails unless a hint comes after which the ref reads differently.
func (f fixture) awaitChange(w *Watch, ref string, change func()) {
	f.t.Helper()
	before, seen := f.getRef(ref), make(chan struct{})
	go func() {
		for range w.Hints() {
			if now, err := f.Ref(ref); err == nil && now != before {
				close(seen)
				return
			}
		}
	}()
	change()
	select {
	case <-seen:
	case <-time.After(time.Minute):
		f.t.Fatalf("no hint of the change to %s", ref)
	}
}
