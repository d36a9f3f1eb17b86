package importer

import (
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/failure"
)

func TestJiraCSV(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	report := b.importText(readFixture(t, "jira.csv"))
	if assertWarnings(t, report); report.Format != Jira || report.Created != 4 {
		t.Errorf("%+v", report)
	}
	b.assertIssue("SHOP-1", `"Rebuild the checkout" open priority:1 labels=[checkout ui] map[deadline_on:2026-03-14 jira.issue_id:10001 jira.issue_type:Epic jira.status:To Do]`)
	b.assertIssue("SHOP-2", `"Validate card numbers" closed (done "" [] by jira) priority:0 owner=agent-a parent=[SHOP-1] map[jira.assignee_id:557058:aa jira.issue_id:10002 `+
		`jira.issue_type:Story jira.resolution:Done jira.sprint:["Sprint 1","Sprint 2"] jira.status:Shipped to QA] <agent-a: Amex has 15 digits; Diners has 14.>`)
	b.assertIssue("SHOP-3", `"Charge the card" open priority:2 owner=agent-b parent=[SHOP-1] blockers=[SHOP-2] map[jira.assignee_id:557058:bb jira.issue_id:10003 `+
		`jira.issue_type:Story jira.outward_issue_link_cloners:SHOP-4 jira.status:With the vendor not_ready:its jira status is With the vendor]`)
	epic := b.getIssue("SHOP-1")
	if b.getIssue("SHOP-4").Close.Reason != events.WontFix || !b.areRelated("SHOP-3", "SHOP-4") ||
		epic.Body != "One page, with no reloads.\nKeep the \"cart\" in the session." || epic.CreatedAt.String() != "2026-01-05T09:30:00.000Z" {
		t.Errorf("the board is\n%s", b.exportText())
	}
}

func TestJiraExportFromAnotherTimeZoneDuplicatesNothing(t *testing.T) {
	const export = "Summary,Issue key,Created,Comment\nOne,K-1,05/Jan/26 %d:30 AM,06/Jan/26 %[1]d:00 AM;agent-a;Seen\n"
	b := newTestBoard(t, openStore(t))
	b.importText(fmt.Sprintf(export, 3))
	if report := b.importText(fmt.Sprintf(export, 9)); report.Created != 0 || report.Comments != 0 {
		t.Errorf("%+v", report)
	}
}

func TestJiraCSVSavedByASpreadsheet(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	assertWarnings(t, b.importText("Summary;Issue key;Issue id;Parent\nEpic;K-1;10.001;\nStory;K-2;10.002;1.0001E+04\nTotal;;;\n"), "4: skipped a row")
	b.assertIssue("K-2", `"Story" open parent=[K-1] map[jira.issue_id:10.002]`)
}

func TestLinearCSV(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	assertWarnings(t, b.importText(readFixture(t, "linear.csv")))
	b.assertIssue("ENG-1", `"Rebuild the checkout" open priority:0 labels=[checkout ui] map[deadline_on:2026-03-14 linear.cycle_number:4 linear.estimate:3 linear.status:Todo linear.team:Shop]`)
	b.assertIssue("ENG-2", `"Validate card numbers" closed (done "" [] by linear) owner=agent-a parent=[ENG-1] map[linear.archived:2026-02-01T00:00:00.000Z linear.status:Live linear.team:Shop]`)
	b.assertIssue("ENG-3", `"Charge the card" open priority:3 parent=[ENG-1] blockers=[ENG-2 ENG-5] map[linear.status:Backlog linear.team:Shop]`)
	b.assertIssue("ENG-4", `"Check card numbers" closed (duplicate "" [] by linear) priority:2 map[linear.status:Canceled linear.team:Shop]`)
	if epic := b.getIssue("ENG-1"); epic.Body != "- one page" || epic.CreatedAt.String() != "2026-01-05T09:30:00.000Z" {
		t.Errorf("the body is %q, created at %s", epic.Body, epic.CreatedAt)
	}
}

func TestSheetVariantsGiveIdenticalIssues(t *testing.T) {
	clean := readFixture(t, "sheet.csv")
	rewrite := func(separator rune) string {
		reader := csv.NewReader(strings.NewReader(clean))
		reader.LazyQuotes = true
		rows, err := reader.ReadAll()
		requireNoError(t, err)
		var out strings.Builder
		writer := csv.NewWriter(&out)
		writer.Comma = separator
		requireNoError(t, writer.WriteAll(rows))
		return out.String()
	}
	store := openStore(t)
	for name, text := range map[string]string{
		"clean": clean, "CR": strings.ReplaceAll(clean, "\n", "\r"), "decimal ids": strings.Replace(clean, "\n1,", "\n1.0,", 1),
		"semicolons": "sep=;\n" + rewrite(';'), "tabs": rewrite('\t'), "BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"title and empty rows": "[Draft] Party tasks,,\n,,\n" + clean + ",,,\n\n", "upper case": strings.Replace(clean, "ID,Task,Notes", "id,TASK, notes ", 1),
		"day first": strings.NewReplacer("2026-03-14", "14/03/2026", "2026-03-20", "20.3.26").Replace(clean), "serial": strings.Replace(clean, "2026-03-14", "46095", 1),
		"month names": strings.NewReplacer("2026-03-14", `"March 14, 2026"`, "2026-03-20", "20-Mar-26").Replace(clean),
	} {
		t.Run(name, func(t *testing.T) {
			b := newTestBoard(t, store)
			assertWarnings(t, b.importText(text))
			b.assertIssue("1", `"Book the café" closed (done "" [] by csv) priority:1 owner=agent-a labels=[venue] map[csv.estimate:2 csv.status:Done deadline_on:2026-03-14]`)
			b.assertIssue("2", `"Send invitations" open priority:2 labels=[guests mail] blockers=[1] map[csv.estimate:0.5 csv.status:To do deadline_on:2026-03-20]`)
			b.assertIssue("3", `"Order the 12\" cakes" open priority:4 owner=agent-b blockers=[1 2] map[csv.estimate:1 csv.status:Blocked not_ready:its csv status is Blocked]`)
			b.assertIssue("4", `"Hire a band" closed (wontfix "" [] by csv) map[csv.status:Cancelled]`)
			b.assertNoChange(text)
		})
	}
}

func TestInvalidCSVNamesItsCause(t *testing.T) {
	for text, expected := range map[string]string{
		"a,b\n1,2\n":                                              "no CSV header with a Title",
		"Title,Due\nOne,01/02/2026\n":                             `line 2: Due: "01/02/2026" can be day/month or month/day; add --date-order`,
		"Title,Due\nOne,13/02/2026\nTwo,02/14/2026\n":             `line 3: Due: "02/14/2026" is not a time`,
		"Title,Notes\nOne,\"cut here\nTwo,text\n":                 "line 2: a quoted cell is not closed",
		"Title,Notes\nOne, two, three,x\n":                        "line 2: the row has 4 cells and the header has 2",
		"Title\ncaf\xe9\n":                                        "line 2: the text is not UTF-8",
		"ID,Status,Priority\n1,Todo,2\n":                          "no CSV header with a Title",
		"```json\n{}":                                             "text before the JSON",
		"PK\x03\x04":                                              "save the sheet as CSV",
		"Issue key,Summary,Status,Labels\nK-1,One,Done,a\nK-2,Tw": "line 3: the file ends in the middle of a row",
	} {
		if _, err := Read(strings.NewReader(text), Options{}); !failure.Validation.Is(err) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%q: actual %v, expected %s", text, err, expected)
		}
	}
	var rest infiniteReader
	if _, err := Read(io.MultiReader(strings.NewReader("Title\n"), &rest), Options{}); err == nil || !strings.Contains(err.Error(), "line 2: the row is over 16 MiB") || rest.byteCount > MaxRecord+1<<20 {
		t.Errorf("after %d bytes: %v", rest.byteCount, err)
	}
}

func TestSheetWithFewerColumnsClearsNothing(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	b.importText(readFixture(t, "sheet.csv"))
	b.assertNoChange("ID,Title\n1,Book the café\n3,\"Order the 12\"\" cakes\"\n")
	b.importText("ID,Title,Status,Tags\n2,Send invitations,done,\n3,\"Order the 12\"\" cakes\",open\n")
	b.assertIssue("2", `"Send invitations" closed (done "" [] by csv) priority:2 blockers=[1] map[csv.estimate:0.5 csv.status:done deadline_on:2026-03-20]`)
	b.assertIssue("3", `"Order the 12\" cakes" open priority:4 owner=agent-b blockers=[1 2] map[csv.estimate:1]`)
}

func TestUnrelatedSheetWithSameIDsOverwritesNothing(t *testing.T) {
	const other = "ID,Title,Parent\n1,Paint the hall,\n2,Buy brushes,1\n"
	b := newTestBoard(t, openStore(t))
	b.importText(readFixture(t, "sheet.csv"))
	f, err := Read(strings.NewReader(other), Options{})
	requireNoError(t, err)
	if _, err := b.storeFile(f); err == nil || !strings.Contains(err.Error(), "--id-prefix") {
		t.Fatal(err)
	}
	f, err = Read(strings.NewReader(other), Options{IDPrefix: "hall-"})
	requireNoError(t, err)
	_, err = b.storeFile(f)
	requireNoError(t, err)
	b.assertIssue("hall-2", `"Buy brushes" open parent=[hall-1]`)
}

func TestRowsWithoutIDsAreIdentifiedByTitle(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	b.importText("Task,Done\nSweep,no\nSweep,no\nMop,no\n")
	if report := b.importText("Task,Done\nDust,\nMop,yes\nSweep,no\nSweep,no\n"); report.Created != 1 || report.Updated != 1 || report.Unchanged != 2 {
		t.Errorf("%+v", report)
	}
	for _, is := range b.listIssues() {
		if len(is.Aliases) > 0 || is.CreatedAt.UTC().Year() != 2026 || is.IsOpen() == (is.Title == "Mop") {
			t.Errorf("%+v", is)
		}
	}
}
