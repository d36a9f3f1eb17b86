package reliability

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/katatest"
)

// runUnderStrace runs kata under strace, and returns the calls that succeeded, in the order that they ended.
func runUnderStrace(t *testing.T, r *katatest.Repo, options []string, args ...string) (katatest.Result, []string) {
	t.Helper()
	if r.Run(r.Program("strace", "-z", "true")).Code != 0 {
		katatest.Skip(t, "strace is not installed, or not allowed")
	}
	log := filepath.Join(t.TempDir(), "trace")
	kata := filepath.Join(katatest.Bin(t), "kata")
	result := r.Run(r.Program("strace", slices.Concat([]string{"-f", "-y", "-z", "-s4096", "-o", log}, options, []string{kata}, args)...))
	text, err := os.ReadFile(log)
	requireNoError(t, err)
	return result, strings.Split(string(text), "\n")
}

// disk follows a trace to know which contents and which names would survive a power cut.
type disk struct {
	flushed map[string]bool
	// unflushedDirectories holds the directories with a name that is not yet flushed.
	unflushedDirectories map[string]bool
}

func TestObjectsAreFlushedBeforeTheRefMoves(t *testing.T) {
	t.Parallel()
	var bulk strings.Builder
	for i := range 60 {
		bulk.WriteString(`{"id":"bd-` + strings.Repeat("a", i+1) + `","title":"imported","status":"open"}` + "\n")
	}
	r := katatest.NewRepo(t)
	r.WriteFile("bulk.jsonl", bulk.String())
	for _, args := range [][]string{{"create", "first"}, {"create", "second"}, {"import", "bulk.jsonl"}} {
		before := listObjectFiles(t, r)
		result, trace := runUnderStrace(t, r, []string{"-e", "trace=/^(fsync|link|rename|mkdir)"}, args...)
		assertEqual(t, result.Stderr, result.Code, 0)
		added := slices.DeleteFunc(listObjectFiles(t, r), func(path string) bool { return slices.Contains(before, path) })
		assertFlushOrder(t, r, trace, added)
	}
}

func listObjectFiles(t *testing.T, r *katatest.Repo) []string {
	paths, err := filepath.Glob(r.At(".git/objects/*/*").Dir)
	requireNoError(t, err)
	return paths
}

func assertFlushOrder(t *testing.T, r *katatest.Repo, trace, added []string) {
	t.Helper()
	board := r.At(".git/" + gitstore.BoardRef).Dir
	flush := regexp.MustCompile(`fsync\(\d+<([^>]+)>`)
	name := regexp.MustCompile(`(?:link|rename)\w*\([^"]*"([^"]+)"[^"]*"([^"]+)"`)
	mkdir := regexp.MustCompile(`mkdir\w*\([^"]*"([^"]+/(?:objects|refs)/[^"]+)"`)
	d, moved := disk{map[string]bool{}, map[string]bool{}}, false
	for _, line := range trace {
		if m := flush.FindStringSubmatch(line); m != nil {
			d.flushed[m[1]] = true
			delete(d.unflushedDirectories, m[1])
		} else if m := mkdir.FindStringSubmatch(line); m != nil {
			d.unflushedDirectories[filepath.Dir(m[1])] = true
		} else if m := name.FindStringSubmatch(line); m != nil {
			d.flushed[m[2]], d.unflushedDirectories[filepath.Dir(m[2])] = d.flushed[m[1]], true
			if m[2] == board {
				moved = true
				d.assertDurable(t, "when the ref moved", added)
			}
		}
	}
	assertEqual(t, "the ref moved, to new objects", moved && len(added) > 0, true)
	d.assertDurable(t, "at exit", []string{board})
}

func (d disk) assertDurable(t *testing.T, when string, paths []string) {
	t.Helper()
	for _, path := range paths {
		if directory := filepath.Dir(path); !d.flushed[path] || d.unflushedDirectories[directory] || d.unflushedDirectories[filepath.Dir(directory)] {
			t.Errorf("%s, %s was not yet safe", when, path)
		}
	}
}

func TestAWriterStoppedAtEachStepOfMovingTheRef(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	ref := createIssue(r, "shared")
	lock, draft := r.At(".git/"+gitstore.BoardRef+".lock").Dir, r.At(".git/kata-store/draft").Dir
	for _, step := range []struct {
		call, path string
		applied    bool
	}{
		{"fsync", r.At(".git/objects").Dir, false},
		{"write", draft, false},
		{"fsync", draft, false},
		{"/^link", lock, false},
		{"/^rename", lock, false},
		{"fsync", filepath.Dir(lock), true},
	} {
		for _, fault := range []string{"signal=KILL", "error=ENOSPC"} {
			if step.call == "/^link" && fault != "signal=KILL" {
				continue // A writer that cannot link makes a plain lock file.
			}
			r.Kata(setPair(ref, "old")...)
			result, _ := runUnderStrace(t, r, []string{"-P", step.path, "-e", "inject=" + step.call + ":" + fault}, setPair(ref, "new")...)
			what := fault + " at " + step.call + " of " + step.path
			assertEqual(t, what+": acknowledged", result.Code == 0, false)
			assertEqual(t, what+": applied", readPair(t, r, ref) == "new", step.applied)
		}
	}
	r.Kata(setPair(ref, "last")...)
	assertIntegrity(r)
}

func TestAFileSystemWithoutHardLinks(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	ref := createIssue(r, "shared")
	result, _ := runUnderStrace(t, r, []string{"-e", "inject=/^link:error=EPERM"}, setPair(ref, "new")...)
	assertEqual(t, result.Stderr, result.Code, 0)
	assertEqual(t, "value", readPair(t, r, ref), "new")
}
