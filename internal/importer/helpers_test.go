package importer

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/exporter"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/katatest"
)

// testBoard is a board whose objects stay in one batch.
type testBoard struct {
	t     testing.TB
	batch *gitstore.Batch
	tree  *boardtree.Tree
}

func openStore(t testing.TB) *gitstore.Store {
	store, err := gitstore.Open(katatest.NewRepo(t).Dir, nil)
	requireNoError(t, err)
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func newTestBoard(t testing.TB, store *gitstore.Store) *testBoard {
	b := &testBoard{t: t, batch: store.NewBatch()}
	b.tree = boardtree.Open(b.batch, "")
	b.editTree(func(edit *boardtree.Edit) { requireNoError(t, edit.PutManifest("shop")) })
	return b
}

func requireNoError(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readFixture(t testing.TB, name string) string {
	data, err := os.ReadFile("testdata/" + name)
	requireNoError(t, err)
	return string(data)
}

func (b *testBoard) editTree(do func(*boardtree.Edit)) {
	edit := boardtree.NewEdit(b.batch, b.tree.ID())
	do(edit)
	var err error
	b.tree, err = edit.Tree()
	requireNoError(b.t, err)
}

func (b *testBoard) importText(text string) Report {
	b.t.Helper()
	f, err := Read(strings.NewReader(text), Options{})
	requireNoError(b.t, err)
	report, err := b.storeFile(f)
	requireNoError(b.t, err)
	return report
}

func (b *testBoard) storeFile(f *File) (report Report, err error) {
	b.editTree(func(edit *boardtree.Edit) {
		get := func(uid events.UID) *issue.Issue {
			is, err := b.tree.Issue(uid)
			requireNoError(b.t, err)
			return is
		}
		report, err = f.Store(Target{Tree: b.tree, FindByAlias: b.findByAlias, GetIssue: get, FindChildren: b.findChildren, Now: 1_790_000_000_000, Edit: edit, OnProgress: func(int, int) error { return nil }})
	})
	return report, err
}

func (b *testBoard) exportText() string {
	var out bytes.Buffer
	total, err := exporter.WriteTree(&out, b.tree)
	if err != nil || len(total.Problems) > 0 {
		b.t.Fatal(err, total.Problems)
	}
	return out.String()
}

func (b *testBoard) listIssues() (all []*issue.Issue) {
	changes, err := b.tree.Changed("")
	requireNoError(b.t, err)
	for _, c := range changes {
		is, err := b.tree.Load(c)
		requireNoError(b.t, err)
		all = append(all, is)
	}
	return all
}

func (b *testBoard) findByAlias(id string) map[events.UID]events.Time {
	found := map[events.UID]events.Time{}
	for _, is := range b.listIssues() {
		if slices.Contains(is.Aliases, id) {
			found[is.UID] = is.CreatedAt
		}
	}
	return found
}

func (b *testBoard) findChildren(uid events.UID) []*issue.Issue {
	return slices.DeleteFunc(b.listIssues(), func(is *issue.Issue) bool { return is.Parent != uid || is.Deleted() })
}

func getSourceID(is *issue.Issue) string { return append(is.Aliases, is.ShortID)[0] }

func (b *testBoard) getIssue(id string) *issue.Issue {
	b.t.Helper()
	for _, is := range b.listIssues() {
		if getSourceID(is) == id {
			return is
		}
	}
	b.t.Fatalf("no issue %s", id)
	return nil
}

// applyEvent changes an issue as a command would, on a day after any in the files.
func (b *testBoard) applyEvent(id string, p events.Payload) {
	is := b.getIssue(id)
	e := is.NewEvent(p, "reviewer", 1_800_000_000_000)
	is.Apply(e)
	b.editTree(func(edit *boardtree.Edit) {
		requireNoError(b.t, edit.PutEvent(e))
		requireNoError(b.t, edit.PutIssue(is, true))
	})
}

// describeIssue gives an issue as one line, with other issues by their old ids.
func (b *testBoard) describeIssue(id string) string {
	b.t.Helper()
	is := b.getIssue(id)
	names := func(uids ...events.UID) (list []string) {
		for _, uid := range uids {
			if other, _ := b.tree.Issue(uid); other != nil {
				list = append(list, getSourceID(other))
			}
		}
		return toSortedSet(list)
	}
	text := fmt.Sprintf("%q %s", is.Title, is.Status)
	appendIf := func(applies bool, format string, args ...any) {
		if applies {
			text += " " + fmt.Sprintf(format, args...)
		}
	}
	if c := is.Close; c != nil {
		appendIf(true, "(%s %q %v by %s)", c.Reason, c.Message, c.Evidence, c.By)
	}
	appendIf(is.Deleted(), "deleted")
	appendIf(is.Priority != nil, "%s", issue.PriorityTerm(is.Priority))
	appendIf(is.Owner != "", "owner=%s", is.Owner)
	appendIf(len(is.Labels) > 0, "labels=%v", is.Labels)
	appendIf(is.Parent != "", "parent=%v", names(is.Parent))
	appendIf(len(is.BlockedBy) > 0, "blockers=%v", names(is.BlockedBy...))
	appendIf(len(is.Metadata) > 0, "%v", is.Metadata)
	comments, err := b.tree.Comments(is.UID, 100)
	requireNoError(b.t, err)
	for _, c := range comments {
		appendIf(true, "<%s: %s>", c.Author, c.Body)
	}
	return text
}

func (b *testBoard) assertIssue(id, expected string) {
	b.t.Helper()
	if actual := b.describeIssue(id); actual != expected {
		b.t.Errorf("%s is\n%s\nand should be\n%s", id, actual, expected)
	}
}

func (b *testBoard) areRelated(x, y string) bool {
	return slices.Contains(b.getIssue(x).Related, b.getIssue(y).UID) || slices.Contains(b.getIssue(y).Related, b.getIssue(x).UID)
}

// assertWarnings checks that each warning, written "line: message", starts as given.
func assertWarnings(t testing.TB, report Report, expected ...string) {
	t.Helper()
	if !slices.EqualFunc(report.Warnings, expected, func(w Warning, start string) bool {
		return strings.HasPrefix(fmt.Sprintf("%d: %s", w.Line, w.Message), start)
	}) {
		t.Errorf("the warnings are %+v, and should be %q", report.Warnings, expected)
	}
}
