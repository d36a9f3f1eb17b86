package index

import (
	"cmp"
	"fmt"
	"iter"
	"math/rand/v2"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/words"
)

// A fixture is a board that changes at random. Its objects stay in memory.
type fixture struct {
	testing.TB
	*rand.Rand
	store *gitstore.Store
	batch *gitstore.Batch
	tree  *boardtree.Tree
	uids  []events.UID
}

func newFixture(t testing.TB, seed uint64, issues int) *fixture {
	repo := katatest.NewRepo(t)
	w := &fixture{TB: t, Rand: rand.New(rand.NewPCG(seed, 0))}
	w.store = must(gitstore.Open(repo.Dir, repo.Env))
	t.Cleanup(func() { _ = w.store.Close() })
	w.batch = w.store.NewBatch()
	w.tree = boardtree.Open(w.batch, "")
	for i := range issues {
		uid := events.DeriveUID(fmt.Sprint(seed, i))
		if i%10 == 9 { // two equal short ids
			uid = uid[:20] + w.uids[i-1][20:]
		}
		w.uids = append(w.uids, uid)
	}
	return w
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func mustSucceed(err error) { must(0, err) }

func pickRandom[T any](w *fixture, from ...T) T { return from[w.IntN(len(from))] }

func (w *fixture) randomText(n int) string {
	parts := make([]string, 1+w.IntN(n))
	for i := range parts {
		parts[i] = pickRandom(w, "crash", "crashes", "Login", "café", "登录页面", "页面登录", "cache", "slow", fmt.Sprint("w", w.IntN(500)))
	}
	return strings.Join(parts, " ")
}

// editTree advances the board by one tree.
func (w *fixture) editTree(change func(*boardtree.Edit)) {
	e := boardtree.NewEdit(w.batch, w.tree.ID())
	mustSucceed(e.PutManifest("test"))
	change(e)
	w.tree = must(e.Tree())
}

// changeIssues rewrites, removes or corrupts n issues.
func (w *fixture) changeIssues(n int) {
	w.editTree(func(e *boardtree.Edit) {
		for _, i := range w.Perm(len(w.uids))[:n] {
			switch uid := w.uids[i]; w.IntN(12) {
			case 0:
				e.Put(gitstore.Change{Path: path.Dir(boardtree.SnapshotPath(uid))})
			case 1:
				e.PutFile(boardtree.SnapshotPath(uid), []byte("title: ["))
			default:
				putIssue(e, w.randomIssue(uid), pickRandom(w, nil, []string{w.randomText(5)})...)
			}
		}
	})
}

func (w *fixture) randomIssue(uid events.UID) *issue.Issue {
	is := &issue.Issue{
		UID: uid, Title: w.randomText(4), Body: w.randomText(200), Status: issue.Open, Author: "agent-a",
		CreatedAt: events.Time(1 + w.IntN(9)), UpdatedAt: events.Time(1 + w.IntN(9)), DeletedAt: pickRandom[events.Time](w, 0, 0, 0, 5),
		Priority: pickRandom(w, nil, new(0), new(3)), Labels: pickRandom(w, nil, []string{"a"}, []string{"a", "b"}, []string{"c"}),
		Parent: pickRandom(w, "", w.uids[0]),
	}
	if w.IntN(2) == 0 {
		is.Status, is.Close = issue.Closed, &issue.Close{Reason: "done", Stamp: issue.Stamp{By: "agent-a", At: 10}}
	}
	return is
}

func putIssue(e *boardtree.Edit, is *issue.Issue, comments ...string) {
	is.Comments = len(comments)
	for i, body := range comments {
		event := is.NewEvent(&events.Commented{Body: body}, "agent-a", 1)
		event.UID = events.DeriveUIDAt(events.Time(i), body)
		mustSucceed(e.PutEvent(event))
	}
	mustSucceed(e.PutIssue(is, false))
}

func (w *fixture) listFiles() []string {
	return must(filepath.Glob(filepath.Join(w.store.CacheDir(), "*")))
}

func (w *fixture) rewriteFile(file string, change func([]byte) []byte) {
	mustSucceed(os.WriteFile(file, change(must(os.ReadFile(file))), 0o600))
}

func collectResults[T any](results iter.Seq2[*T, error]) (out []*T) {
	for result, err := range results {
		out = append(out, must(result, err))
	}
	return out
}

func (w *fixture) assertEqual(what string, actual, expected any) {
	w.Helper()
	if !reflect.DeepEqual(actual, expected) {
		w.Fatalf("%s:\n actual %+v\nwant %+v", what, actual, expected)
	}
}

// parseBoard reads the board without any index.
func (w *fixture) parseBoard() (all []*issue.Issue, problems int) {
	for _, uid := range slices.Sorted(slices.Values(w.uids)) {
		if is, err := w.tree.Issue(uid); err != nil {
			problems++
		} else if is != nil {
			all = append(all, is)
		}
	}
	return all, problems
}

// selectNaively is Scan without an index, on issues in order of uid.
func selectNaively(all []*issue.Issue, q Query) (out []*issue.Issue) {
	for _, is := range all {
		has := func(t issue.Term) bool { return slices.Contains(is.Terms(), t) }
		lacks := func(t issue.Term) bool { return !has(t) }
		if (q.Deleted || !is.Deleted()) && (q.Status == "" || q.Status == is.Status) &&
			!slices.ContainsFunc(q.Terms, lacks) && !slices.ContainsFunc(q.Without, has) {
			out = append(out, is)
		}
	}
	key := func(is *issue.Issue) events.Time {
		return [...]events.Time{
			query.ByUpdated: -is.UpdatedAt, query.ByNewest: -is.CreatedAt, query.ByOldest: is.CreatedAt,
			query.ByPriority: events.Time(*cmp.Or(is.Priority, new(5)))*100 + is.CreatedAt,
		}[q.Order]
	}
	slices.SortStableFunc(out, func(a, b *issue.Issue) int { return cmp.Compare(key(a), key(b)) })
	return out
}

// assertConsistent checks every kind of answer against the parsed board.
func (w *fixture) assertConsistent(ix *Index) {
	w.Helper()
	all, problems := w.parseBoard()
	a, b := issue.LabelTerm("a"), issue.LabelTerm("b")
	for _, q := range []Query{
		{Deleted: true}, {Order: query.ByNewest}, {Order: query.ByPriority, Status: issue.Open}, {Terms: []issue.Term{"label:none"}},
		{Order: query.ByOldest, Terms: []issue.Term{a, b}}, {Status: issue.Closed, Terms: []issue.Term{a}, Without: []issue.Term{b}},
	} {
		expected := selectNaively(all, q)
		w.assertEqual(fmt.Sprintf("Scan %+v", q), collectResults(ix.Scan(q)), expected)
		w.assertEqual("Count", must(ix.Count(q)), len(expected))
	}
	w.assertEqual("Problems", len(ix.Problems()), problems)

	byUID, labels, closed := map[events.UID]*issue.Issue{}, map[string]int{}, 0
	for _, is := range all {
		byUID[is.UID] = is
	}
	for _, is := range selectNaively(all, Query{}) {
		for _, label := range is.Labels {
			labels[label]++
		}
	}
	w.assertEqual("Tally", must(ix.CountTerms(issue.LabelTerm(""), Query{})), labels)
	for _, life := range must(ix.ListLifetimes(Query{})) {
		closed += int(life.Closed / 10)
	}
	w.assertEqual("Lifetimes", closed, len(selectNaively(all, Query{Status: issue.Closed})))

	for _, uid := range w.uids {
		w.assertEqual("Get", must(ix.Get(uid)), byUID[uid])
		_, found, err := ix.Peer(uid)
		w.assertEqual("Peer", must(found, err), byUID[uid] != nil && !byUID[uid].Deleted())
	}
	parent := issue.ParentTerm(w.uids[0])
	children := selectNaively(all, Query{Terms: []issue.Term{parent}, Order: query.ByOldest})
	w.assertEqual("Issues", must(ix.Issues(parent)), children)
	var peers []Peer
	for _, is := range children {
		peers = append(peers, Peer{is.UID, is.ShortID, is.Status})
	}
	w.assertEqual("Peers", must(ix.Peers(parent)), peers)
}

func (w *fixture) openAndAssertConsistent() {
	w.Helper()
	ix := must(Open(w.store, w.tree))
	defer ix.Close()
	w.assertConsistent(ix)
}

func (w *fixture) searchAll(store *gitstore.Store, queries ...string) (hits []*Hit) {
	s := must(OpenSearchable(store, w.tree, false))
	defer s.Close()
	for _, query := range queries {
		hits = append(hits, collectResults(s.Search(Search{Words: words.Parse(query)}))...)
	}
	return hits
}
