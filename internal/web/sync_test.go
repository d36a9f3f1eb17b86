package web

import (
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/replication"
	"github.com/git-kata/kata/internal/workflow"
)

// writeConcurrently has two clones write offline, the site's own last, and merges them.
func (s *site) writeConcurrently(write func(b *board.Board, name string)) {
	remote := s.repo.Remote()
	sync := func(b *board.Board) { must(b.Replica().Sync(s.Context(), replication.SyncRequest{})) }
	// The site's own board read git's configuration before there was a remote.
	own := must(board.Open(board.Options{Dir: s.repo.Dir, Env: s.repo.Env, Actor: "agent-b"}))
	defer own.Close()
	sync(own)
	clone := remote.Clone()
	other := must(board.Open(board.Options{Dir: clone.Dir, Env: clone.Env, Actor: "agent-a"}))
	defer other.Close()
	sync(other)
	write(other, "agent-a")
	write(own, "agent-b")
	sync(other)
	sync(own)
}

func (s *site) postResolution(id string, field events.Field, more ...string) pageResponse {
	conflicts := s.getIssue(id).Conflicts
	c := conflicts[slices.IndexFunc(conflicts, func(c events.Conflict) bool { return c.Field == field })]
	s.getPage("issues/" + id).expectText(`value="` + string(c.Loser) + `"`)
	return s.postForm("issues/"+id+"/resolve", append([]string{"field", string(field), "loser", string(c.Loser)}, more...)...)
}

func TestResolveConflictForEitherSide(t *testing.T) {
	s := newSite(t)
	id := s.createIssue(ops.Create{Title: "Port it"})
	long := strings.Repeat("More than an issue's state repeats. ", 500)
	s.writeConcurrently(func(b *board.Board, name string) {
		target := ops.Target{Ref: id}
		must(b.ApplyOne(t.Context(), &ops.Edit{Target: target, Title: new("Title of " + name), Body: new(long + name)}))
		must(b.ApplyOne(t.Context(), &ops.Close{Target: target, Reason: "wontfix", Message: "Nobody needs this any more, in the view of " + name + ", who has asked all its users."}))
	})
	s.postResolution(id, events.FieldTitle).expectStatus(http.StatusSeeOther)
	s.postResolution(id, events.FieldBody, "take", "").expectStatus(http.StatusSeeOther)
	s.postResolution(id, events.FieldStatus).expectStatus(http.StatusSeeOther)
	if it := s.getIssue(id); it.Title != "Title of agent-b" || it.Body != long+"agent-a" || !strings.Contains(it.Close.Message, "agent-b") || len(it.Conflicts) > 0 {
		t.Errorf("actual %q, %+v and %d conflicts", it.Title, it.Close, len(it.Conflicts))
	}
	s.postForm("issues/"+id+"/resolve", "field", "title", "loser", "gone").expectStatus(http.StatusConflict)
}

func TestKeepingOwnerPreservesAttempt(t *testing.T) {
	s := newSite(t)
	ids := s.applyPlan("- {name: one, scopedGoal: One}\n- {name: two, scopedGoal: Two}")
	s.writeConcurrently(func(b *board.Board, _ string) {
		must(ops.Run(t.Context(), b, &ops.ClaimNext{}))
		must(ops.Run(t.Context(), b, &ops.ClaimNext{}))
	})
	for name, keep := range map[string]func(string){
		"one": func(id string) { s.postResolution(id, events.FieldOwner).expectStatus(http.StatusSeeOther) },
		"two": func(id string) {
			must(s.board.ApplyOne(t.Context(), &ops.Assign{Target: ops.Target{Ref: id}, Owner: "agent-a"}))
		},
	} {
		before := s.getIssue(ids[name])
		keep(ids[name])
		if it := s.getIssue(ids[name]); it.Claim() != before.Claim() || it.Phase != workflow.Working || it.Spent != 0 || len(it.Conflicts) > 0 {
			t.Errorf("%s: the claim %+v became %+v, with %+v", name, before.Claim(), it.Claim(), it.Progress)
		}
	}
}

func TestPagesLoadWhenRemoteIsUnreachable(t *testing.T) {
	t.Parallel()
	repo := katatest.NewRepo(t)
	remote := repo.Remote()
	repo.Kata("create", "Port it", "--sync")
	if err := os.RemoveAll(remote.Dir); err != nil {
		t.Fatal(err)
	}
	s := startSite(t, repo, true)
	for deadline := time.Now().Add(time.Minute); s.feed.getFetchError() == nil && time.Now().Before(deadline); {
		time.Sleep(10 * time.Millisecond)
	}
	s.getPage("").expectStatus(http.StatusOK).expectText("Port it", "as it was last fetched", "cannot fetch the board from origin")
	s.postForm("issues", "title", "Another").expectStatus(http.StatusServiceUnavailable)
}

func TestRestoreIssueWhoseDeletionHidesWrite(t *testing.T) {
	s := newSite(t)
	id := s.createIssue(ops.Create{Title: "Port it"})
	s.writeConcurrently(func(b *board.Board, name string) {
		if name == "agent-a" {
			must(b.ApplyOne(t.Context(), &ops.Delete{Target: ops.Target{Ref: id}}))
		} else {
			must(b.ApplyOne(t.Context(), &ops.Comment{Ref: id, Body: "Written offline."}))
		}
	})
	s.getPage("").expectText("Port it")
	s.getPage("issues/" + id).expectText("write to the deleted issue")
	s.postForm("issues/"+id+"/resolve", "field", string(events.FieldDeleted), "take", "").expectStatus(http.StatusSeeOther)
	if it := s.getIssue(id); it.Deleted() || len(it.Conflicts) > 0 {
		t.Errorf("deleted is %v, with the conflicts %v", it.Deleted(), it.Conflicts)
	}
}
