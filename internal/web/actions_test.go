package web

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

func TestCreateStoresEveryField(t *testing.T) {
	s := newSite(t)
	other := s.createIssue(ops.Create{Title: "Other"})
	made := s.postForm("issues", "title", " Port it ", "body", "one\r\ntwo", "priority", "0", "labels", "Bug, parser", "owner", "agent-a", "parent", other)
	it := s.getIssue(strings.TrimPrefix(made.expectStatus(http.StatusSeeOther).header.Get("Location"), s.getBasePath()+"/issues/"))
	if it.Title != "Port it" || it.Body != "one\ntwo" || *it.Priority != 0 || !slices.Equal(it.Labels, []string{"bug", "parser"}) ||
		it.Owner != "agent-a" || it.Author != "reviewer" || it.Parent != s.getIssue(other).UID {
		t.Errorf("stored %+v", it.Issue)
	}
	s.postForm("issues", "title", "Other").expectStatus(http.StatusConflict).expectText("an open issue has that title")
	s.postForm("issues", "title", "Other", "force", "yes").expectStatus(http.StatusSeeOther)
	s.postForm("issues", "title", " ").expectStatus(http.StatusBadRequest)
	s.postForm("issues", "title", "Urgent", "priority", "9").expectStatus(http.StatusBadRequest).expectText("use 0 (highest) to 4")
	s.postForm("issues", "title", "Long", "body", strings.Repeat("x", maxFormBytes)).expectStatus(http.StatusBadRequest).expectText("under 1 MiB")
}

func TestCloseValidationAndReopen(t *testing.T) {
	s := newSite(t)
	path := "issues/" + s.createIssue(ops.Create{Title: "Port it"})
	s.postForm(path+"/close", "reason", "done", "text", "Ported and checked.").expectStatus(http.StatusBadRequest).expectText("needs evidence")
	s.postForm(path+"/close", "reason", "done", "text", "Ported and checked.", "commit", "HEAD", "duplicate-of", "typed earlier").expectStatus(http.StatusSeeOther)
	s.getPage(path).selectBetween(`id="closed"`, "</section>").expectText("Closed as done", "Ported and checked.", s.repo.Git("rev-parse", "HEAD")).expectNoText("typed earlier")
	s.postForm(path+"/close", "reason", "wontfix", "text", "From a page that was behind.").expectStatus(http.StatusConflict).expectText("already closed")
	s.postForm(path+"/reopen", "text", "It broke again.").expectStatus(http.StatusSeeOther)
	s.getPage(path).expectText("It broke again.", "reopened", "Close the issue").expectNoText(`id="closed"`)
}

func TestAnswerTargetsDisplayedQuestion(t *testing.T) {
	s := newSite(t)
	id := s.createIssue(ops.Create{Title: "Port it"})
	ask := func(text string) string {
		return string(must(ops.Run(t.Context(), s.board.WithActor("agent-a"), &ops.Ask{Target: ops.Target{Ref: id}, Text: text})).Question)
	}
	first := ask(strings.Repeat("Some background. ", 50) + "Which dialect?")
	s.getPage("").expectText("Which dialect?", `value="answer:`+first+`"`)
	s.postForm("issues/"+id+"/respond", "prompt", "answer:"+first, "text", "The newer one.").expectStatus(http.StatusSeeOther)
	s.getPage("").expectText("Nobody is waiting for you")
	ask("May I drop the old tables?")
	s.postForm("issues/"+id+"/respond", "prompt", "answer:"+first, "text", "Yes.").expectStatus(http.StatusConflict)
	if !s.getIssue(id).Work.Asking() {
		t.Error("the second question was answered")
	}
}

func TestRetryAndHold(t *testing.T) {
	s := newSite(t)
	ids := s.applyPlan("- {name: write, scopedGoal: Write}")
	agent, task := s.board.WithActor("agent-a"), ops.Target{Ref: ids["write"]}
	must(ops.Run(t.Context(), agent, &ops.Claim{Target: task}))
	must(ops.Run(t.Context(), agent, &ops.Handoff{Target: task, Status: events.HandoffStatus("blocked"), Text: "No sample data."}))
	s.getPage("").selectBetween(`id="queue"`, "</section>").expectText("No sample data.", ">Retry<")
	for _, step := range []struct {
		path     string
		expected workflow.Phase
	}{
		{ids["write"] + "/respond", workflow.Ready}, {ids["root"] + "/hold", workflow.Pending}, {ids["root"] + "/resume", workflow.Ready},
	} {
		s.postForm("issues/"+step.path, "prompt", "retry:0", "text", "The samples are in.").expectStatus(http.StatusSeeOther)
		if it := s.getIssue(ids["write"]); it.Phase != step.expected || it.Status != issue.Open {
			t.Errorf("after %s the task is %s, expected %s", step.path, it.Phase, step.expected)
		}
	}
}

func TestReplyClearsOnlyDisplayedAlarm(t *testing.T) {
	s := newSite(t)
	id := s.createIssue(ops.Create{Title: "Upload"})
	alarm := func(why string) string {
		values := map[string]events.Value{issue.AttentionKey: events.Text(issue.Stuck), issue.AttentionMessageKey: events.Text(why)}
		must(s.board.ApplyOne(t.Context(), &ops.SetMetadata{Target: ops.Target{Ref: id}, Values: values}))
		return s.getPage("").selectBetween(`name="prompt" value="`, `"`).body
	}
	first, second := alarm("no disk"), alarm("no network")
	s.postForm("issues/"+id+"/respond", "prompt", first, "text", "Freed some.").expectStatus(http.StatusConflict)
	s.postForm("issues/"+id+"/respond", "prompt", second, "text", "Plugged it in.").expectStatus(http.StatusSeeOther)
	s.getPage("").expectText("Nobody is waiting for you")
	s.getPage("issues/" + id).expectText("Plugged it in.").expectNoText("Freed some.")
}

func TestRefusalsNameNoFlags(t *testing.T) {
	s := newSite(t)
	parent, deleted := s.createIssue(ops.Create{Title: "Parent"}), s.createIssue(ops.Create{Title: "Deleted"})
	child := s.createIssue(ops.Create{Title: "Child", Links: ops.Links{Parent: parent}})
	must(s.board.ApplyOne(t.Context(), &ops.Delete{Target: ops.Target{Ref: deleted}}))
	const message = "A message that is long enough."
	for _, form := range [][]string{
		{"issues", "title", "Parent"}, {"issues", "title", "Other", "parent", deleted}, {"issues", "title", "Other", "blocked-by", "zzzzzz"},
		{"issues/" + child + "/close", "reason", "done", "text", message}, {"issues/" + child + "/close", "reason", "duplicate", "text", message},
		{"issues/" + child + "/close", "reason", "wontfix", "text", "done"}, {"issues/" + child + "/close", "reason", "done", "text", message, "commit", "nowhere"},
		{"issues/" + parent + "/close", "reason", "wontfix", "text", message}, {"issues/" + parent + "/edit", "parent", child},
		{"issues/" + child + "/edit", "blocked-by", child}, {"issues/" + child + "/edit", "metadata", "no sign"}, {"issues/" + child + "/edit", "deadline_on", "soon"},
	} {
		request := s.newPostRequest(form[0], form[1:]...)
		request.Header.Set("Accept", "text/plain")
		if actual := s.sendRequest(request).expectNoText(" --", " -m"); actual.status < http.StatusBadRequest {
			t.Errorf("%q was accepted", form)
		}
	}
}

func TestPurgeRemovesDrafts(t *testing.T) {
	s := newSite(t)
	purged, kept := s.getIssue(s.createIssue(ops.Create{Title: "Leak"})), s.getIssue(s.createIssue(ops.Create{Title: "Other"}))
	for _, it := range []storage.Item{purged, kept} {
		if err := s.drafts.Save(forms.Draft{Name: it.Title, Issue: it.UID, Fields: map[string]string{"body": "text of " + it.Title}}); err != nil {
			t.Fatal(err)
		}
	}
	must(s.board.ApplyOne(t.Context(), &ops.Purge{Ref: purged.ShortID}))
	s.getPage("drafts").expectText("text of Other").expectNoText("Leak")
}
