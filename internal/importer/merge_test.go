package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
)

// Three versions of one beads board.
const (
	commonPrefix = `{"id":"x-2","title":"Two","created_at":"2026-01-01T00:00:00Z"}
{"id":"x-3","title":"Three","created_at":"2026-01-01T00:00:00Z"}
{"id":"x-1","created_at":"2026-01-01T00:00:00Z",`
	firstComment = `{"author":"agent-a","text":"First","created_at":"2026-01-01T08:00:00.6Z"}`
	version1     = commonPrefix + `"title":"One","updated_at":"2026-01-02T00:00:00Z","priority":1,"assignee":"agent-a","labels":["a","b"],"spec_id":"s1",
		"dependencies":[{"type":"blocks","depends_on_id":"x-2"},{"type":"parent-child","depends_on_id":"x-3"}],"comments":[` + firstComment + `]}`
	version2 = commonPrefix + `"title":"Uno","updated_at":"2026-01-03T00:00:00Z","priority":3,"assignee":"agent-b","labels":["b","c"],"sender":"s2","status":"closed",
		"dependencies":[{"type":"blocks","depends_on_id":"x-3"},{"type":"parent-child","depends_on_id":"x-2"}],
		"comments":[` + firstComment + `,{"author":"agent-b","text":"Second","created_at":"2026-01-03T00:00:00Z"}]}`
	version3 = commonPrefix + `"title":"Eins","updated_at":"2026-01-04T00:00:00Z",
		"comments":[` + firstComment + `,{"author":"agent-b","text":"Second, edited","created_at":"2026-01-03T00:00:00Z"}]}`

	state2 = `"Uno" closed (done "" [] by beads) priority:3 owner=agent-b labels=[b c] parent=[x-2] blockers=[x-3] map[beads.sender:s2] <agent-a: First> <agent-b: Second>`
	state3 = `"Eins" open <agent-a: First> <agent-b: Second, edited>`
)

func (b *testBoard) assertNoChange(text string) {
	b.t.Helper()
	before := b.tree.ID()
	if report := b.importText(text); b.tree.ID() != before || report.Created+report.Updated > 0 {
		b.t.Errorf("the import changed the board: %+v", report)
	}
}

func TestNewerFileUpdatesAndOlderFileIsIgnored(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	b.importText(version1)
	b.assertNoChange(version1)
	if report := b.importText(version2); report.Updated != 1 || report.Unchanged != 2 || report.Comments != 1 {
		t.Errorf("%+v", report)
	}
	b.assertIssue("x-1", state2)
	b.assertNoChange(version1)
	assertWarnings(t, b.importText(version1), "3: skipped, because a newer version")
	b.importText(version3)
	b.assertIssue("x-1", state3)
	b.assertNoChange(version2)
	b.assertNoChange(version3)
}

func TestLocalEditsOverrideNewerFile(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	b.importText(version1)
	b.applyEvent("x-1", &events.Updated{Title: new("Ours")})
	b.applyEvent("x-1", &events.Unlabeled{Label: "b"})
	b.applyEvent("x-1", &events.Unassigned{})
	b.applyEvent("x-1", &events.MetadataUpdated{Diff: map[string]events.Change{"beads.spec_id": {To: `"ours"`}}})
	assertWarnings(t, b.importText(version2), "3: its title changed both", "3: its owner changed both", "3: its metadata beads.spec_id changed both")
	b.assertIssue("x-1", `"Ours" closed (done "" [] by beads) priority:3 labels=[c] parent=[x-2] blockers=[x-3] `+
		`map[beads.sender:s2 beads.spec_id:ours] <agent-a: First> <agent-b: Second>`)
	b.assertNoChange(version2)
}

func TestChangeWithSameUpdateTimeIsApplied(t *testing.T) {
	const plain = commonPrefix + `"title":"One","updated_at":"2026-01-02T00:00:00Z"`
	const linked = plain + `,"dependencies":[{"type":"blocks","depends_on_id":"x-2","created_at":"2026-01-05T00:00:00Z"}]`
	b := newTestBoard(t, openStore(t))
	for range 2 {
		for _, v := range [][2]string{{plain + "}", `"One" open`}, {linked + "}", `"One" open blockers=[x-2]`}} {
			b.importText(v[0])
			b.assertIssue("x-1", v[1])
			b.assertNoChange(v[0])
		}
	}
}

func TestFileWithoutUpdateTimesIsNewest(t *testing.T) {
	const one = `[{"number":1,"title":"One","createdAt":"2026-01-01T00:00:00Z",%s}]`
	b := newTestBoard(t, openStore(t))
	b.importText(fmt.Sprintf(one, `"state":"OPEN","updatedAt":"2026-01-02T00:00:00Z"`))
	for _, state := range []string{"CLOSED", "OPEN", "CLOSED", "OPEN"} {
		text := fmt.Sprintf(one, `"state":"`+state+`"`)
		if b.importText(text); b.getIssue("gh-1").IsOpen() != (state == "OPEN") {
			t.Errorf("after %s: %s", state, b.describeIssue("gh-1"))
		}
		b.assertNoChange(text)
	}
}

func TestUndatedIssuesWithDifferentURLsAreDistinct(t *testing.T) {
	const blog = `[{"number":1,"title":"Of the blog","url":"https://example.test/o/blog/issues/1"%s}]`
	b := newTestBoard(t, openStore(t))
	b.importText(`[{"number":1,"title":"Of the shop","url":"https://example.test/o/shop/issues/1"}]`)
	b.assertNoChange(fmt.Sprintf(blog, ""))
	assertWarnings(t, b.importText(fmt.Sprintf(blog, "")), "1: this issue", "1: skipped, because the board has that id with another URL")
	if report := b.importText(fmt.Sprintf(blog, `,"createdAt":"2026-01-01T00:00:00Z"`)); report.Created != 1 || len(b.listIssues()) != 2 {
		t.Errorf("%+v", report)
	}
}

func TestTombstoneMatchesRoundedCreationTimes(t *testing.T) {
	store := openStore(t)
	times := []string{`,"created_at":"2026-01-01T00:00:00.7Z"}`, `,"created_at":"2026-01-01T00:00:01Z"}`, "}"}
	const leak = `{"id":"x-1","title":"A secret"`
	for _, first := range times {
		a, b := newTestBoard(t, store), newTestBoard(t, store)
		a.importText(leak + first)
		b.editTree(func(edit *boardtree.Edit) {
			edit.PutFile(boardtree.TombstonePath(a.getIssue("x-1").UID), []byte("by: reviewer\n"))
		})
		for _, changed := range times {
			b.assertNoChange(leak + changed)
		}
	}
}

func TestTruncatedExportIsRejected(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	b.importText(version1)
	whole := b.exportText()
	b.assertNoChange(whole + whole)
	lines := strings.SplitAfter(whole, "\n")
	for n := 1; n < len(lines)-1; n++ {
		cut := strings.Join(lines[:n], "")
		for _, text := range []string{cut, cut + whole, whole + cut} {
			if _, err := Read(strings.NewReader(text), Options{}); err == nil || !strings.Contains(err.Error(), "truncated") {
				t.Errorf("after %d lines: %v", n, err)
			}
		}
	}
}

func TestRoundedTimesCreateNoDuplicates(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	b.importText(strings.ReplaceAll(version1, "2026-01-01T00:00:00Z", "2025-12-31T23:59:59.7Z"))
	if report := b.importText(strings.Replace(version2, "08:00:00.6Z", "08:00:01Z", 1)); report.Created != 0 {
		t.Errorf("%+v", report)
	}
	b.assertIssue("x-1", state2)
}

func TestOneIDFromTwoSourcesIsTwoIssues(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	b.importText(`[{"number":1,"title":"Of the shop","createdAt":"2026-01-01T00:00:00Z"}]`)
	b.importText(`[{"number":1,"title":"Of the blog","createdAt":"2026-03-01T00:00:00Z"}]`)
	if n := len(b.listIssues()); n != 2 {
		t.Errorf("%d issues", n)
	}
}

func TestOmittedFieldsAreNotCleared(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	b.importText(readFixture(t, "github.json"))
	expected, closed := strings.Replace(b.describeIssue("gh-12"), "a total", "a sum", 1), b.describeIssue("gh-11")
	b.importText(`[{"number":12,"title":"An empty cart shows a sum","updatedAt":"2026-05-01T00:00:00Z"},
		{"number":11,"title":"Move to another framework","state":"CLOSED","updatedAt":"2026-05-01T00:00:00Z"}]`)
	b.assertIssue("gh-12", expected)
	b.assertIssue("gh-11", closed)
	if b.getIssue("gh-12").Body == "" {
		t.Error("the body is gone")
	}
}

func TestLinksResolveToPreviouslyImportedIssues(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	b.importText(version1)
	const later = `{"id":"y-1","title":"t","created_at":"2026-02-01","dependencies":[{"type":"blocks","depends_on_id":"x-1"},{"type":"related","depends_on_id":"x-2"}]}`
	assertWarnings(t, b.importText(later))
	b.assertIssue("y-1", `"t" open blockers=[x-1]`)
	if actual := b.getIssue("x-2").Related; len(actual) != 1 || actual[0] != b.getIssue("y-1").UID {
		t.Errorf("the smaller uid stores %v", actual)
	}
	b.assertNoChange(later)
	b.assertNoChange(version1)
}

func TestIndependentImportsConverge(t *testing.T) {
	store := openStore(t)
	a, b, c := newTestBoard(t, store), newTestBoard(t, store), newTestBoard(t, store)
	for _, text := range []string{version1, version2} {
		if a.importText(text); b.importText(text).Format != Beads || a.tree.ID() != b.tree.ID() {
			t.Fatalf("one file gave\n%s\nand\n%s", a.exportText(), b.exportText())
		}
	}
	// A clone that began with a later file holds other events, and no other comments.
	c.importText(version3)
	a.importText(c.exportText())
	a.importText(version3)
	a.assertIssue("x-1", state3)
	a.assertNoChange(version3)
}

func TestExportPreservesUnknownEvents(t *testing.T) {
	store := openStore(t)
	a, b := newTestBoard(t, store), newTestBoard(t, store)
	a.importText(version1)
	h := events.Header{Type: "issue.sung", UID: "01KZZZZZZZ0000000000000000", Seq: 9, Issue: a.getIssue("x-1").UID}
	a.editTree(func(edit *boardtree.Edit) {
		edit.PutFile(boardtree.EventPath(h), []byte("# by hand\ntype: issue.sung\nuid: "+h.UID+"\nseq: 9\ntune: [do, re]\n"))
		edit.PutFile(boardtree.TombstonePath("01KZZZZZZZ0000000000000001"), []byte("by: reviewer\n"))
	})
	export := a.exportText()
	if b.importText(export); b.exportText() != export || !strings.Contains(export, "tune: [do, re]") || !strings.Contains(export, "by: reviewer") {
		t.Errorf("\n%s\ncame back as\n%s", export, b.exportText())
	}
	b.assertNoChange(export)
}

func TestPurgedIssueIsNotReimported(t *testing.T) {
	store := openStore(t)
	a, b := newTestBoard(t, store), newTestBoard(t, store)
	a.importText(version1)
	b.editTree(func(edit *boardtree.Edit) {
		edit.PutFile(boardtree.TombstonePath(a.getIssue("x-1").UID), []byte("by: reviewer\n"))
	})
	for _, text := range []string{version1, a.exportText()} {
		if report := b.importText(text); len(b.listIssues()) != 2 || !strings.Contains(report.Warnings[0].Message, "purged") {
			t.Errorf("%+v", report)
		}
	}
}

func TestRecordsThatShareOnlyAnIDAreTwoIssues(t *testing.T) {
	const twoRepositories = `[{"number":1,"title":"Here","createdAt":"2026-01-01T00:00:00.6Z"}]
[{"number":1,"title":"There","createdAt":"2026-02-01T00:00:00Z"}]
[{"number":1,"title":"Here, later","createdAt":"2026-01-01T00:00:01Z","updatedAt":"2026-03-01T00:00:00Z"}]
[{"number":2,"title":"Child","createdAt":"2026-02-02T00:00:00Z","parent":{"number":1}}]`
	b := newTestBoard(t, openStore(t))
	report := b.importText(twoRepositories)
	assertWarnings(t, report, "1: skipped for line 3", `4: skipped the link to its parent "gh-1", since 2 issues`)
	if report.Created != 3 {
		t.Errorf("%d issues were made, and should be 3", report.Created)
	}
	b.assertNoChange(twoRepositories)
}

// buildLinkedPair is a version of two issues, of which the parent waits for its child.
func buildLinkedPair(day int, child, parent string) string {
	const createdAt = `"created_at":"2026-01-01T00:00:00Z"`
	return fmt.Sprintf(`{"id":%q,"title":"Child",%s,"updated_at":"2026-01-0%dT00:00:00Z","dependencies":[{"type":"parent-child","depends_on_id":%q}]}
		{"id":%[4]q,"title":"Parent",%[2]s,"updated_at":"2026-01-0%[3]dT00:00:00Z","dependencies":[{"type":"blocks","depends_on_id":%[1]q}]}`, child, createdAt, day, parent)
}

func TestImportedLinkFormsNoCycleWithLocalLink(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	b.importText(commonPrefix + `"title":"One"}`)
	one, two := b.getIssue("x-1").UID, b.getIssue("x-2").UID
	b.applyEvent("x-2", &events.LinksChanged{ParentSet: one})
	b.applyEvent("x-1", &events.LinksChanged{BlockedByAdded: []events.UID{two}})
	assertWarnings(t, b.importText(buildLinkedPair(2, "x-1", "x-2")), "1: its parent x-2 would make a cycle", "2: its blocker x-1 would make a cycle")
	if child, parent := b.getIssue("x-2"), b.getIssue("x-1"); parent.Parent != "" || len(child.BlockedBy) > 0 || !b.areRelated("x-1", "x-2") || child.Parent != one {
		t.Errorf("x-1 is %s, and x-2 is %s", b.describeIssue("x-1"), b.describeIssue("x-2"))
	}
	b.assertNoChange(buildLinkedPair(2, "x-1", "x-2"))
}

func TestReversedLinkIsNotACycle(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	b.importText(buildLinkedPair(2, "x-1", "x-2"))
	assertWarnings(t, b.importText(buildLinkedPair(3, "x-2", "x-1")))
	b.assertIssue("x-2", `"Child" open parent=[x-1]`)
	b.assertIssue("x-1", `"Parent" open blockers=[x-2]`)

	one, two := b.getIssue("x-1").UID, b.getIssue("x-2").UID
	b.applyEvent("x-2", &events.LinksChanged{ParentRemoved: one, BlockedByAdded: []events.UID{one}})
	b.applyEvent("x-1", &events.LinksChanged{ParentSet: two, BlockedByRemoved: []events.UID{two}})
	b.assertNoChange(buildLinkedPair(3, "x-2", "x-1"))
}

func TestOlderRecordChangesNoRelatedLinkOnTheOtherIssue(t *testing.T) {
	const later = commonPrefix + `"title":"One"}` + "\n" + `{"id":"y-1","title":"t","created_at":"2026-02-01","updated_at":"2026-02-0%d","dependencies":[{"type":"related","depends_on_id":%q}]}`
	b := newTestBoard(t, openStore(t))
	b.importText(fmt.Sprintf(later, 3, "x-2"))
	b.assertNoChange(fmt.Sprintf(later, 2, "x-3"))
}
