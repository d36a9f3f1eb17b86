package importer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/failure"
)

func TestBeads(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	assertWarnings(t, b.importText(readFixture(t, "beads.jsonl")),
		`1: the label "Area/Checkout" becomes "area-checkout"`, `4: skipped the link to its blocker "ops-404"`, `7: skipped a "memory" record`)
	b.assertIssue("shop-a1", `"Rebuild the checkout" open priority:1 labels=[area-checkout ui] map[beads.issue_type:epic]`)
	b.assertIssue("shop-a1.1", `"Validate card numbers" closed (done "done" [] by beads) priority:0 owner=agent-a parent=[shop-a1] `+
		`map[beads.estimated_minutes:30 beads.issue_type:task] <agent-a: Amex has 15 digits.> <agent-a: And Diners has 14.>`)
	b.assertIssue("shop-a1.2", `"Charge the card and send a receipt" open priority:2 owner=agent-b parent=[shop-a1] blockers=[ops-7 shop-a1.1] `+
		`map[beads.issue_type:feature beads.metadata:{"a":[true],"b":1} beads.started_at:2026-01-08T09:00:00Z beads.status:in_progress not_ready:its beads status is in_progress]`)
	b.assertIssue("ops-7", `"Get keys for the payment sandbox" open priority:2 `+
		`map[beads.discovered-from:["shop-a1"] beads.issue_type:errand beads.status:awaiting_vendor deadline_on:2026-02-01T00:00:00Z not_ready:its beads status is awaiting_vendor]`)
	b.assertIssue("shop-b2", `"Gift wrapping" open priority:4 map[beads.issue_type:feature beads.status:deferred someday:true]`)
	b.assertIssue("shop-c3", `"Old basket page" open deleted priority:2 map[beads.delete_reason:filed twice beads.issue_type:task]`)
	if !b.areRelated("ops-7", "shop-a1") {
		t.Error("discovered-from made no related link")
	}
	epic, card := b.getIssue("shop-a1"), b.getIssue("shop-a1.1")
	if expected := "One page, with no reloads.\n\n## Design\n\nKeep the cart in the session.\n\n## Acceptance criteria\n\n- An order takes three clicks"; epic.Body != expected {
		t.Errorf("the body is %q", epic.Body)
	}
	actual := fmt.Sprint(card.Author, " ", card.CreatedAt, card.Close.At, epic.UpdatedAt)
	if expected := "planner 2026-01-05T09:30:00.123Z 2026-01-07T12:00:00.000Z 2026-01-06T10:00:00.000Z"; actual != expected {
		t.Errorf("the author and times are %s", actual)
	}
}

func TestGitHub(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	assertWarnings(t, b.importText(readFixture(t, "github.json")), `1: the label "Good First Issue" becomes`, `1: the label "🐛 bug" becomes "bug"`,
		`1: skipped the link to its blocker "https://example.com/acme/ops/issues/11"`)
	b.assertIssue("gh-12", `"An empty cart shows a total" open owner=agent-a labels=[bug good-first-issue] blockers=[gh-11] map[github.assignees:["agent-a","agent-b"] `+
		`github.milestone:Spring github.url:https://example.com/acme/shop/issues/12] <agent-a: Seen on Safari too.>`)
	b.assertIssue("gh-11", `"Move to another framework" closed (wontfix "" [] by github) parent=[gh-12] map[github.url:https://example.com/acme/shop/issues/11]`)
}

func TestUpstreamPreservesIDsAndOmitsSecrets(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	assertWarnings(t, b.importText(readFixture(t, "upstream.jsonl")), `5: skipped the link to its parent`)
	b.assertIssue("k3x9", `"Index the catalogue" closed (done "Both indexes are built on start-up." [commit:4f2a9c1 test:go test ./catalogue] by agent-a) `+
		`priority:0 owner=agent-a map[work.branch:catalogue]`)
	b.assertIssue("7qmd", `"Search by maker" open labels=[search] blockers=[k3x9] map[estimate:{"high":2,"low":0} kata.reply.c0mm02:reply c:c0mm01] `+
		`<agent-a: Should a maker's old name match?> <planner: Yes, for a year.>`)
	b.assertIssue("w2rt", `"Filed by mistake" open deleted`)
	export := b.exportText()
	if !strings.Contains(export, `"reply_to":"01KJMDEC000000000000C0MM01","reply_kind":"reply"`) {
		t.Error("the reply is not in its thread")
	}
	if strings.Contains(export, "SECRET") || b.getIssue("k3x9").UID != "01KJM6A1000000000000AAK3X9" || !strings.Contains(export, "01KJMF5A000000000000C0MM02") {
		t.Errorf("the board is\n%s", export)
	}
}

func TestUpstreamWithSeveralProjectsRequiresSelection(t *testing.T) {
	text := readFixture(t, "upstream.jsonl") + `{"kind":"project","data":{"id":3,"name":"blog"}}
{"kind":"issue","data":{"id":4,"uid":"01KJM6A4000000000000DDB10G","project_id":3,"short_id":"b10g","title":"Write a post"}}
{"kind":"link","data":{"from_issue_id":4,"to_issue_id":2,"type":"blocks"}}`
	if _, err := Read(strings.NewReader(text), Options{}); !failure.Validation.Is(err) || !strings.Contains(err.Error(), `["shop" "blog"]`) {
		t.Errorf("without a choice: %v", err)
	}
	if _, err := Read(strings.NewReader(text), Options{Project: "wiki"}); !failure.NotFound.Is(err) {
		t.Errorf("with a wrong choice: %v", err)
	}
	f, err := Read(strings.NewReader(text), Options{Project: "Blog"})
	if err != nil || len(f.Records) != 1 || f.Records[0].ID != "b10g" || !strings.Contains(fmt.Sprint(f.warnings), `line 19: b10g: skipped a "blocks" link`) {
		t.Errorf("with a choice: %+v, %v", f, err)
	}
}

func TestInvalidLinksBecomeRelated(t *testing.T) {
	line := func(id string, deps ...string) string {
		for i, d := range deps {
			kind, to, _ := strings.Cut(d, " ")
			deps[i] = fmt.Sprintf(`{"type":%q,"depends_on_id":%q}`, kind, to)
		}
		return fmt.Sprintf(`{"id":%q,"title":"t","created_at":"2026-01-0%sT00:00:00Z","dependencies":[%s]}`+"\n", id, id[2:], strings.Join(deps, ","))
	}
	b := newTestBoard(t, openStore(t))
	report := b.importText(line("x-1", "blocks x-2", "ParentChild x-3") + line("x-2", "Blocked_By x-1", "blocks x-2") +
		line("x-3", "parent-child x-1") + line("x-4", "parent-child x-1", "parent-child x-2"))
	assertWarnings(t, report, "2: skipped a link to itself", "2: its blocker x-1 would make a cycle", "3: its parent x-1 would make a cycle", "4: an issue has one parent")
	b.assertIssue("x-1", `"t" open parent=[x-3] blockers=[x-2]`)
	b.assertIssue("x-2", `"t" open`)
	b.assertIssue("x-4", `"t" open parent=[x-1]`)
	if !b.areRelated("x-1", "x-2") || !b.areRelated("x-1", "x-3") || !b.areRelated("x-4", "x-2") {
		t.Error("a link was lost")
	}
}

func TestInvalidRecordsAreNormalizedWithWarnings(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	assertWarnings(t, b.importText(`{"_schema":"beads-jsonl/1"}
{"id":"x-1","title":"new","updated_at":"2026-01-02T00:00:00Z","priority":"P1","labels":["バグ","C++","Durée: XL"]}
{"id":"X-1","title":"old","updated_at":"2026-01-01T00:00:00Z"}
{"id":"x-2","title":" ","priority":9,"status":"Won't Fix","closed_at":"2026-01-01","comments":[{"text":""},{"text":"cut \ud83d"}]}
{"title":"nameless"}`),
		"2: this issue, and any other without", `2: the label "バグ" has no valid form`, `2: the label "C++" becomes "cpp"`, "2: the label",
		"3: skipped for line 2", `4: the priority "9"`, "4: has no title", "4: skipped a comment", "5: skipped a record that has no id")
	b.assertIssue("x-1", `"new" open priority:1 labels=[cpp duree:xl] map[beads.labels:["バグ"]]`)
	b.assertIssue("x-2", `"x-2" closed (wontfix "" [] by beads) map[beads.priority:9 beads.status:won't_fix] <beads: cut �>`)
}
