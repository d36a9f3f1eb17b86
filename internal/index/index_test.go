package index

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/index/table"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/query"
)

func TestIndexMatchesBoardAfterAnyTreeSequence(t *testing.T) {
	for seed := range uint64(2) {
		w, fresh := newFixture(t, seed, 120), newFixture(t, 0, 0).store
		w.openAndAssertConsistent()
		w.changeIssues(100)
		history, deepest := []*boardtree.Tree{w.tree}, 0
		for range 25 {
			if w.IntN(6) == 0 {
				w.tree = pickRandom(w, history...)
			} else {
				w.changeIssues(pickRandom(w, 0, 1, 1, 1, 2, 3, 9))
			}
			history = append(history, w.tree)
			ix := must(pickRandom(w, Open, Open, Open, OpenUnsaved)(w.store, w.tree))
			w.assertConsistent(ix)
			deepest = max(deepest, len(ix.stack.Load().segments))
			ix.Close()

			queries := []string{"crash", "cafe w1", "登录页"}
			if actual := w.searchAll(w.store, queries...); w.IntN(4) == 0 {
				mustSucceed(Drop(fresh))
				w.assertEqual("search", actual, w.searchAll(fresh, queries...))
			}
			if w.IntN(10) == 0 {
				mustSucceed(Compact(w.store))
			}
		}
		if n := len(w.listFiles()); deepest < 2 || n > 6 {
			t.Errorf("the deepest stack had %d segments, and %d files are left", deepest, n)
		}
	}
}

// newStackedFixture returns a world whose cache has a base and a delta.
func newStackedFixture(t testing.TB) *fixture {
	w := newFixture(t, 1, 80)
	for _, n := range []int{80, 2} {
		w.changeIssues(n)
		must(Open(w.store, w.tree)).Close()
	}
	w.assertEqual("files", len(w.listFiles()), 2)
	return w
}

func TestCorruptFilesDoNotChangeResults(t *testing.T) {
	w := newStackedFixture(t)
	for round := range 40 {
		switch file := pickRandom(w, w.listFiles()...); round % 5 {
		case 0:
			mustSucceed(os.Remove(file))
		case 1:
			w.rewriteFile(file, func(b []byte) []byte { return b[:w.IntN(len(b))] })
		default:
			w.rewriteFile(file, func(b []byte) []byte { b[w.IntN(len(b))] ^= 1 << w.IntN(8); return b })
		}
		w.changeIssues(round % 2)
		w.openAndAssertConsistent()
	}
}

func TestCorruptionFoundDuringScanIsRepaired(t *testing.T) {
	w := newStackedFixture(t)
	all, _ := w.parseBoard()
	expected := selectNaively(all, Query{Order: query.ByOldest})
	late := []byte(expected[len(expected)*2/3].Body)
	for _, file := range w.listFiles() {
		w.rewriteFile(file, func(b []byte) []byte { return bytes.Replace(b, late, bytes.ToUpper(late), 1) })
	}
	ix := must(Open(w.store, w.tree))
	before := ix.stack.Load()
	actual := collectResults(ix.Scan(Query{Order: query.ByOldest}))
	w.assertEqual("rebuilt", ix.stack.Load() != before, true)
	ix.Close()
	w.assertEqual("issues, after Close", actual, expected)
	w.assertEqual("files", len(w.listFiles()), 1)
}

func TestForeignCacheIsRebuilt(t *testing.T) {
	w, other := newFixture(t, 7, 20), newStackedFixture(t)
	w.changeIssues(20)
	mustSucceed(os.CopyFS(w.store.CacheDir(), os.DirFS(other.store.CacheDir())))
	w.openAndAssertConsistent()
	// An intact file under the name of another.
	w.rewriteFile(w.listFiles()[0], func([]byte) []byte { return must(os.ReadFile(other.listFiles()[0])) })
	w.openAndAssertConsistent()
}

func TestUnwritableCacheDirectory(t *testing.T) {
	w := newFixture(t, 1, 20)
	w.changeIssues(20)
	mustSucceed(os.WriteFile(w.store.CacheDir(), nil, 0o600)) // unlike permissions, this also stops root
	w.openAndAssertConsistent()
}

func TestOnlyAChangeOfTheTipIsSaved(t *testing.T) {
	w := newStackedFixture(t)
	before := w.listFiles()
	w.openAndAssertConsistent()
	w.changeIssues(5)
	must(OpenUnsaved(w.store, w.tree)).Close()
	w.assertEqual("files", w.listFiles(), before)
	mustSucceed(Drop(w.store))
	w.assertEqual("files after Drop", len(w.listFiles()), 0)
}

func TestOtherVersionFilesAreRemovedAfterSevenDays(t *testing.T) {
	w := newStackedFixture(t)
	for id, kept := range map[string]bool{"0001": false, "ffff": true} {
		file := filepath.Join(w.store.CacheDir(), segmentName{listing, "other", noSegment, id}.String())
		mustSucceed(os.WriteFile(file, nil, 0o600))
		w.changeIssues(1)
		w.openAndAssertConsistent()
		_, err := os.Stat(file)
		w.assertEqual("kept "+id, err == nil, kept)
	}
}

func TestConcurrentOpenKeepsBaseSegment(t *testing.T) {
	w := newStackedFixture(t)
	base := w.listFiles()[1]
	var trees []*boardtree.Tree
	var counts []int
	for range 3 {
		w.changeIssues(1)
		all, _ := w.parseBoard()
		trees, counts = append(trees, w.tree), append(counts, len(selectNaively(all, Query{})))
	}
	var readers sync.WaitGroup
	for reader := range 6 {
		readers.Go(func() {
			for i := reader; i < reader+20; i++ {
				ix := must(Open(w.store, trees[i%3]))
				if actual := len(collectResults(ix.Scan(Query{}))); actual != counts[i%3] {
					t.Errorf("actual %d issues, expected %d", actual, counts[i%3])
				}
				ix.Close()
			}
		})
	}
	readers.Wait()
	if _, err := os.Stat(base); err != nil {
		t.Errorf("the base was rebuilt: %v", err)
	}
}

func TestLargeMergesAreDeferredToCompact(t *testing.T) {
	sized := func(sizes ...int) (segments []*segment) {
		for _, size := range sizes {
			var out bytes.Buffer
			w := table.NewWriter(&out)
			w.Part(make([]byte, size<<10))
			mustSucceed(w.Close())
			segments = append(segments, &segment{file: must(table.FromBytes(out.Bytes()))})
		}
		return segments
	}
	st := sized(20_000, 3800, 500, 70, 10)
	if actual := countRetained(st, 1000); actual != 2 {
		t.Errorf("a small write keeps %d segments", actual)
	}
	if actual := countRetained(st, 10<<20); actual != 0 {
		t.Errorf("a bulk write keeps %d segments", actual)
	}
	if actual := findCompactionStart(st); actual != 0 {
		t.Errorf("Compact keeps %d segments", actual)
	}
}

func FuzzCacheFile(f *testing.F) {
	w := newStackedFixture(f)
	files := w.listFiles()
	intact := [][]byte{must(os.ReadFile(files[0])), must(os.ReadFile(files[1]))}
	f.Add(uint8(0), uint32(0), uint32(0), []byte("x"))
	f.Add(uint8(1), uint32(9000), uint32(8), []byte("01234567"))
	f.Add(uint8(1), uint32(100), ^uint32(0), make([]byte, 16))
	f.Fuzz(func(t *testing.T, which uint8, fromEnd, cut uint32, insert []byte) {
		w.TB = t
		mustSucceed(Drop(w.store))
		mustSucceed(os.MkdirAll(w.store.CacheDir(), 0o700))
		for i, data := range intact {
			if i == int(which%2) {
				at := len(data) - int(fromEnd%uint32(len(data)+1))
				data = slices.Concat(data[:at], insert, data[at+int(min(cut, uint32(len(data)-at))):])
			}
			mustSucceed(os.WriteFile(files[i], data, 0o600))
		}
		w.openAndAssertConsistent()
	})
}

// A cache of an earlier release would be accepted although its terms differ.
func TestVersionRisesWhenTermsChange(t *testing.T) {
	r := row{Issue: issue.Issue{
		Title: "A  Title", Status: issue.Open, Owner: "agent-a", Priority: new(1), Labels: []string{"bug"}, Aliases: []string{"GH-1"},
		Parent: "P", BlockedBy: []events.UID{"B"}, Related: []events.UID{"R"}, Key: events.Key{Key: "k"},
		Metadata: map[string]events.Value{"work.attention": events.Text(issue.Stuck)},
	}}
	actual := fmt.Sprintf("%s %q", version, slices.Sorted(slices.Values(r.listTerms())))
	const expected = `5 ["\x00status:open" "alias:gh-1" "author:" "blocked_by:B" "is:alarmed" "is:child" "is:dependent" "is:owned" "key:k" "label:bug" "meta:work.attention" "owner:agent-a" "parent:P" "priority:1" "related:R" "title:P:a title" "value:work.attention\x00stuck"]`
	if actual != expected {
		t.Errorf("raise version, then expect\n%s", actual)
	}
}

func BenchmarkPeers(b *testing.B) {
	w := newStackedFixture(b)
	ix := must(Open(w.store, w.tree))
	defer ix.Close()
	for term := issue.BlockedByTerm(w.uids[0]); b.Loop(); {
		must(ix.Peers(term))
	}
}
