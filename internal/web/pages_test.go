package web

import (
	"bufio"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/plan"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
)

// applyPlan makes a plan's issues, and returns the short id of its root and of each task.
func (s *site) applyPlan(tasks string) map[string]string {
	p := must(plan.Read("plan.yaml", strings.NewReader("goal: Export the ledger\nrootSlug: export\ntasks:\n"+tasks)))
	root := must(ops.Run(s.Context(), s.board, &ops.ApplyPlan{Plan: p})).Root.ShortID
	ids := map[string]string{"root": root}
	for _, n := range must(view.Tree(s.Context(), s.board, view.TreeRequest{Ref: root})).Nodes[1:] {
		ids[n.Work.Task.Name] = n.ShortID
	}
	return ids
}

func TestWelcomePageWithoutBoard(t *testing.T) {
	s := newSite(t)
	for _, path := range []string{"", "board", "issues", "plans", "trends"} {
		s.getPage(path).expectStatus(http.StatusOK).expectText("No issues yet")
	}
	s.getPage("new").expectStatus(http.StatusOK).expectText("New issue")
	s.postForm("issues", "title", "The first").expectStatus(http.StatusSeeOther)
	s.getPage("").expectText("The first", "Nobody is waiting for you")
	s.getPage("plans").expectText("No plan is under way")
	s.getPage("trends?days=0").expectText("1 opened", "0 closed", "1 now")
}

func TestInvalidURLErrors(t *testing.T) {
	s := newSite(t)
	s.createIssue(ops.Create{Title: "Any"})
	s.getPage("issues/zzzzzz").expectStatus(http.StatusNotFound).expectText("no issue")
	s.getPage("nowhere").expectStatus(http.StatusNotFound).expectText("there is no page")
	s.getPage("trends?days=soon").expectStatus(http.StatusBadRequest).expectText("use a number from 0")
	s.getPage("issues?label=a/b").expectStatus(http.StatusOK).expectText(`id="filters"`, "is not a label")
	s.getPage("board?parent=zz").expectStatus(http.StatusOK).expectText(`id="filters"`, "no issue")
}

func TestBoardPutsEachIssueInOneLane(t *testing.T) {
	s := newSite(t)
	ready := s.createIssue(ops.Create{Title: "Free", Labels: []string{"api"}})
	s.createIssue(ops.Create{Title: "Blocked", Links: ops.Links{BlockedBy: []string{ready}}})
	s.createIssue(ops.Create{Title: "Taken", Owner: "agent-a"})
	s.createIssue(ops.Create{Title: "Alarmed", Owner: "agent-b", Metadata: map[string]events.Value{issue.AttentionKey: events.Text(issue.Stuck)}})
	s.postForm("issues/"+s.createIssue(ops.Create{Title: "Dropped"})+"/close", "reason", "wontfix", "text", "Nobody needs it.")
	page := s.getPage("board").expectText("<title>(1) Board")
	for stage, title := range map[string]string{"ready": "Free", "waiting": "Blocked", "working": "Taken", "alert": "Alarmed", "closed": "Dropped"} {
		page.selectBetween(`id="`+stage+`"`, "</section>").expectText(">"+title+"<").expectCount("data-item", 1)
	}
	s.getPage("board?label=api").expectText(">Free<").expectCount("data-item", 1)
}

func TestListFiltersAndSearches(t *testing.T) {
	s := newSite(t)
	id := s.createIssue(ops.Create{Title: "Encoder", Body: "It drops semicolons.", Priority: new(0)})
	s.createIssue(ops.Create{Title: "Decoder", Owner: "agent-a"})
	for _, query := range []string{"q=semicolons", "q=" + id, "priority=0"} {
		s.getPage("issues?" + query).expectText(">Encoder<").expectNoText(">Decoder<")
	}
	s.getPage("issues?owner=agent-a").expectText(">Decoder<").expectNoText(">Encoder<")
	s.getPage("issues?status=closed").expectText("No issue matches")
}

func TestLargeBoardPagesAreBounded(t *testing.T) {
	s := newSite(t)
	var lines strings.Builder
	for i := range 2100 {
		fmt.Fprintf(&lines, `{"id":"old-%d","title":"Chore %[1]d","status":"open","priority":1,"created_at":"2024-01-01T00:00:00Z"}`+"\n", i)
	}
	s.repo.WriteFile("old.jsonl", lines.String())
	s.repo.Kata("import", "old.jsonl")
	taken := s.createIssue(ops.Create{Title: "Taken", Owner: "agent-a"})
	s.createIssue(ops.Create{Title: "Blocked", Links: ops.Links{BlockedBy: []string{taken}}})
	page := s.getPage("board")
	page.selectBetween(`id="ready"`, "</section>").expectText(`"count">2,100<`).expectCount("data-item", defaultCards)
	page.selectBetween(`id="working"`, "</section>").expectText(">Taken<", `"count">1<`)
	page.selectBetween(`id="waiting"`, "</section>").expectText(">Blocked<", `"count">1<`)
	must(s.board.ApplyOne(t.Context(), &ops.Hold{Target: ops.Target{Ref: taken}, Reason: "It may hide any issue."}))
	s.getPage("board").selectBetween(`id="ready"`, "</section>").expectText(`"count">2,100<`)
	s.getPage("issues").expectCount("data-item", pageSize).expectText("?page=2")
	s.getPage("issues?page=43").expectCount("data-item", 2).expectNoText(`rel="next"`)
}

func TestHistoryPaginationHasNoGaps(t *testing.T) {
	s := newSite(t)
	id := s.createIssue(ops.Create{Title: "Busy"})
	var first ops.Commented
	for i := range 4 {
		c := must(ops.Run(t.Context(), s.board, &ops.Comment{Ref: id, Body: fmt.Sprintf("message-%d %s", i, strings.Repeat("x", pageBytes/3))}))
		if i == 0 {
			first = c
		}
	}
	must(ops.Run(t.Context(), s.board, &ops.EditComment{Ref: id, Handle: string(first.Comment.UID), Body: "reworded"}))
	s.getPage("issues/"+id).expectText("message-2", "message-3", "?until=3", "3 earlier events").expectNoText("message-1")
	s.getPage("issues/"+id+"?until=3").expectText("created the issue", "reworded", "message-1", "Back to the latest").expectNoText("message-0", "message-2", "earlier event")
}

func TestIssuePageShowsAlerts(t *testing.T) {
	s := newSite(t)
	id := s.createIssue(ops.Create{Title: "Port it"})
	past := must(board.Open(board.Options{Dir: s.repo.Dir, Env: s.repo.Env, Actor: "agent-a", Now: func() time.Time { return time.Now().Add(-time.Hour) }}))
	defer past.Close()
	must(ops.Run(t.Context(), past, &ops.Claim{Target: ops.Target{Ref: id}, TTL: time.Minute}))
	s.getPage("").selectBetween(`id="queue"`, "</section>").expectText(">lost<", "the lease of agent-a ran out")
	s.getPage("issues/" + id).expectText("ran out 59m ago")

	d := must(view.Show(t.Context(), s.board, view.ShowRequest{Ref: id}))
	d.Conflicts = []events.Conflict{{Field: events.FieldTitle, By: "agent-b", Value: "Port <all> of it"}}
	page := httptest.NewRecorder()
	s.renderPage(page, http.StatusOK, frame{}, screen{"issue", d.Title, issuePage{Detail: d}})
	pageResponse{t, page.Code, nil, page.Body.String()}.expectStatus(http.StatusOK).expectText("This <bdi>title</bdi> from <bdi>agent-b</bdi> lost a merge", "Port &lt;all&gt; of it")

	must(s.board.ApplyOne(t.Context(), &ops.Delete{Target: ops.Target{Ref: id}}))
	s.getPage("issues/" + id).expectStatus(http.StatusOK).expectText("This issue is deleted").expectNoText("<textarea")
}

func TestPlanDiagramColorsByPhase(t *testing.T) {
	s := newSite(t)
	ids := s.applyPlan("- {name: write, scopedGoal: Write}\n- {name: check, scopedGoal: Check, verifies: write}\n- {name: ship, scopedGoal: Ship, dependsOn: [write]}")
	must(ops.Run(t.Context(), s.board.WithActor("agent-a"), &ops.Claim{Target: ops.Target{Ref: ids["write"]}}))
	s.getPage("plans").expectText("0/3", "1 working", "2 pending")
	s.getPage("plans/"+ids["root"]).selectBetween(`id="diagram"`, "<figcaption").
		expectCount(`"box blue"`, 1).expectCount(`"box grey"`, 2).expectCount("wire verifies", 1).expectCount("wire blocks", 1).expectText("agent-a")
}

func TestStreamReportsBoardCreation(t *testing.T) {
	s := newSite(t)
	response, err := http.DefaultClient.Do(s.newGetRequest("changes"))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	lines := bufio.NewScanner(response.Body)
	next := func() string {
		for lines.Scan() {
			if version, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				return version
			}
		}
		return "the end of the stream"
	}
	// Version 1 is the poll that found no board.
	before := next()
	if before == "0" {
		before = next()
	}
	s.repo.Kata("create", "The first")
	if after := next(); before != "1" || after != "2" {
		t.Errorf("actual %s, then %s", before, after)
	}
}

func TestLaneLinkKeepsTheQuery(t *testing.T) {
	s := newSite(t)
	var operations []storage.Operation
	blocker := s.createIssue(ops.Create{Title: "Blocker", Labels: []string{"api"}})
	for i := range maxCards + 2 {
		operations = append(operations, &ops.Create{Title: fmt.Sprint("Chore ", i), Labels: []string{[]string{"other", "api"}[min(i, 1)]}, Links: ops.Links{BlockedBy: []string{blocker}}, ForceNew: true})
	}
	must(s.board.Apply(t.Context(), operations...))
	link := s.getPage("board?limit=200&q=label:api").selectBetween(`id="waiting"`, "List the rest").selectBetween(`class="link small" href="`+s.getBasePath()+"/", `"`)
	s.getPage(html.UnescapeString(link.body)).expectText("201 issues").expectCount(`>api<`, pageSize).expectNoText(">Chore 0<", ">Blocker<")
}

func TestNamedQueryIsSavedAndCounted(t *testing.T) {
	s := newSite(t)
	s.createIssue(ops.Create{Title: "Encoder", Labels: []string{"bug"}})
	s.createIssue(ops.Create{Title: "Decoder"})
	s.postForm("queries", "name", "bugs", "query", "label:bug").expectStatus(http.StatusSeeOther)
	s.getPage("issues?q=query:bugs").expectText("<bdi>bugs</bdi> 1<", ">Encoder<").expectNoText(">Decoder<")
}

func TestReportAndFinishedPlans(t *testing.T) {
	s := newSite(t)
	ids := s.applyPlan("- {name: write, scopedGoal: Write, maxAttempts: 3}")
	agent, task := s.board.WithActor("agent-a"), ops.Target{Ref: ids["write"]}
	attempt := must(agent.ApplyOne(t.Context(), &ops.Claim{Target: task})).Work.Attempt.ID
	must(agent.ApplyOne(t.Context(), &ops.RecordUsage{Ref: task.Ref, Usage: events.Usage{CostMicroUSD: new(int64(1_250_000))}}))
	must(agent.ApplyOne(t.Context(), &ops.EndAttempt{Ref: task.Ref, Attempt: attempt, Reason: "the command exited with status 137"}))
	s.getPage("").selectBetween(`id="queue"`, "</section>").expectText("status 137", ">Retry<")
	page := s.getPage("report")
	page.selectBetween(`id="waiting"`, "</section>").expectText("status 137")
	page.selectBetween(`id="cost"`, "</div>").expectText("$1.25")

	for _, name := range []string{"write", "root"} {
		s.postForm("issues/"+ids[name]+"/close", "reason", "done", "text", "Merged into main.", "commit", "HEAD").expectStatus(http.StatusSeeOther)
	}
	page = s.getPage("report?since=7d")
	page.selectBetween(`id="merged"`, "</section>").expectText(">write<", "Merged into main.", "$1.25")
	page.selectBetween(`id="failed"`, "</section>").expectText("status 137", "done since")
	s.getPage("report?since=2001-01-01&until=2001-01-02").expectNoText(">write<")
	s.getPage("report?since=soon").expectStatus(http.StatusBadRequest)
	s.getPage("plans").selectBetween(`id="finished"`, "</section>").expectText("1/1")
}
