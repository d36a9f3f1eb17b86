package tui

import (
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/brief"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/plan"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/workflow"
)

// applyAs commits an operation outside the UI, and notifies the UI.
func (s session) applyAs(actor string, operation storage.Operation) {
	s.t.Helper()
	_, err := s.board.WithActor(actor).ApplyOne(s.ctx, operation)
	s.notifyChange(err)
}

// createTask returns the only task of a new plan, which has one attempt.
func (s session) createTask() ops.Target {
	p, err := plan.Read("plan.yaml", strings.NewReader("goal: Port it\nrootSlug: port\ntasks:\n- {name: port, scopedGoal: Port the parser, maxAttempts: 1}\n"))
	s.notifyChange(err)
	applied, err := ops.Run(s.ctx, s.board, &ops.ApplyPlan{Plan: p})
	s.notifyChange(err)
	return ops.Target{Ref: applied.Tasks["port"]}
}

func (s session) handOffFile(task ops.Target, content string) {
	s.applyAs("agent-a", &ops.Claim{Target: task})
	s.repo.WriteFile("a.go", content)
	s.repo.Git("add", "a.go")
	s.repo.Git("commit", "--quiet", "--message", "work")
	s.applyAs("agent-a", &ops.Handoff{Target: task, Status: events.Success, Commit: "HEAD", Text: "Ported it."})
}

// restart replaces the model, as quitting and starting kata tui does.
func (s session) restart() session {
	s.saveOpenForm()
	width, height := s.width, s.height
	s.model = newModel(s.ctx, s.board)
	s.width, s.height = width, height
	s.notifyChange(nil)
	return s
}

func TestReviewSendsLineCommentsToTheBrief(t *testing.T) {
	s := newSession(t)
	s.repo.Git("switch", "--quiet", "--create", "work")
	task := s.createTask()
	s.handOffFile(task, "package a\nconst limit = 1 // \x1b[2J "+strings.Repeat("long ", 20)+"end\n")
	s.pressKeys("/", task.Ref, "enter", "v")
	s.expectScreen("Ported it.", "1 file, +2 -0", `2 + const limit = 1 // \x1b[2J`, "end")
	s.pressKeys("]jjj", "c", "Use 3.", "enter")
	s.expectScreen("┃ Use 3.")

	s = s.restart()
	s.pressKeys("/", task.Ref, "enter", "v")
	s.expectScreen("┃ Use 3.")
	s.pressKeys("v", "tab", "Nearly.", "enter")
	s.expectScreen("sent back", "reviewer sent it back: Nearly.")
	next, err := brief.Read(s.ctx, s.board, task.Ref)
	if err != nil || !strings.Contains(next.Text, "`a.go:2`") || !strings.Contains(next.Text, "Use 3.") {
		t.Fatal(next.Text, err)
	}

	s.handOffFile(task, "package a\nconst limit = 3\n")
	s.pressKeys("v")
	s.expectScreen("changed since the verdict", "!Use 3.")
	s.pressKeys("d")
	s.expectScreen("since the last verdict", "2 - const limit = 1")
	s.pressKeys("v", "a")
	s.applyAs("lead", &ops.Verdict{Target: task, Result: events.Fail, Text: "No.", Grant: true})
	s.handOffFile(task, "package a\nconst limit = 4\n")
	s.pressKeys("enter")
	s.expectScreen("handed off again")
	s.pressKeys("esc", "v")
	s.expectScreen("limit = 4")
	s.pressKeys("v", "a", "enter")
	if d := s.getIssue(task.Ref); d.Phase != workflow.Accepted || d.Reports[len(d.Reports)-1].Status != "pass" {
		t.Fatalf("%+v", d.Work.Handoff)
	}
}

func TestRetryAfterAnotherRetryGrantsNothing(t *testing.T) {
	s := newSession(t)
	task := s.createTask()
	s.applyAs("agent-a", &ops.Claim{Target: task})
	s.applyAs("agent-a", &ops.Handoff{Target: task, Status: events.Blocked, Text: "No sample data."})
	s.expectScreen("No sample data.")
	s.pressKeys("g", "r", "It is there now.")
	s.applyAs("lead", &ops.Retry{Target: task})
	s.pressKeys("enter")
	s.expectScreen("your text is a comment", "Nothing needs you")
	if d := s.getIssue(task.Ref); d.Allowed-d.Spent != 1 || d.Thread[0].Body != "It is there now." {
		t.Fatalf("%d of %d attempts are spent, with %+v", d.Spent, d.Allowed, d.Thread)
	}
}

func TestDraftsSurviveRestart(t *testing.T) {
	s := newSession(t)
	target := ops.Target{Ref: s.createIssue(ops.Create{Title: "Upload", Metadata: newStuckMetadata("no disk")})}
	s.pressKeys("n", "Half", "tab", "tab", "1", "esc", "x", "Nobody needs it.", "esc", "a", "yes go ahead")
	s.applyAs("agent-a", &ops.SetMetadata{Target: target, Values: newStuckMetadata("drop the table?")})
	s = s.restart()
	s.pressKeys("n")
	s.expectScreen("Half", "● 1")
	s.pressKeys("enter", "g", "a")
	s.expectScreen("drop the table?", "changed after you began", "!yes go ahead")
	s.pressKeys("ctrl+y")
	s.applyAs("agent-a", &ops.SetMetadata{Target: target, Values: map[string]events.Value{issue.AttentionKey: events.Text(issue.OK)}})
	s.pressKeys("enter")
	s.expectScreen("your text is a comment")

	s.applyAs("lead", &ops.Close{Target: target, Reason: events.WontFix, Message: "Somebody else was faster."})
	s.pressKeys("/", target.Ref, "enter", "m", "enter")
	if thread := s.getIssue(target.Ref).Thread; len(thread) != 2 || thread[0].Body != "yes go ahead" || thread[1].Body != "Nobody needs it." {
		t.Fatalf("%+v", thread)
	}
}

func TestEditChangesLinksAndMetadata(t *testing.T) {
	s := newSession(t)
	other := s.createIssue(ops.Create{Title: "Lexer"})
	ref := s.createIssue(ops.Create{Title: "Parser", Labels: []string{"core"}, Metadata: map[string]events.Value{"count": "3", "old": "true"}})
	s.pressKeys("g", "e", "!", "tab", "tab", "tab", "tab", "ctrl+u", "bug", "tab", "tab", other, "tab", "tab", "tab", "tab", "2030-01-02", "tab", "ctrl+u", "note = two words")
	s.expectScreen("count = 3")
	s.applyAs("lead", &ops.Label{Target: ops.Target{Ref: ref}, Add: []string{"theirs"}})
	s.applyAs("lead", &ops.Edit{Target: ops.Target{Ref: ref}, Title: new("Theirs")})
	s.pressKeys("enter")
	s.expectScreen(`the title is now "Theirs"`)
	s.pressKeys("enter")
	d := s.getIssue(ref)
	if d.Title != "Parser!" || strings.Join(d.Labels, " ") != "bug theirs" || len(d.Blockers) != 1 || d.Text(issue.DeadlineKey) != "2030-01-02" ||
		d.Metadata["count"] != "3" || d.Metadata["old"] != "" || d.Text("note") != "two words" {
		t.Fatalf("%+v", d.Issue)
	}
}
