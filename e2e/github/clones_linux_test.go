package github_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/git-kata/kata/e2e/github/emulator"
)

func exchangeBoards(a, b fixture) {
	a.t.Helper()
	a.Kata("sync")
	b.Kata("sync")
	a.Kata("sync")
}

// convergeAll syncs two clones with each other and with GitHub, and checks that all three agree and stay idle.
func convergeAll(a, b fixture) {
	a.t.Helper()
	for range 2 {
		exchangeBoards(a, b)
		a.runSync("--full")
		exchangeBoards(a, b)
		b.runSync("--full")
	}
	exchangeBoards(a, b)
	a.assertConverged()
	a.assertIdle("--full")
	b.assertIdle()
	a.Kata("doctor")
}

func TestClonesThatBridgeSeparatelyMergeWithoutDuplicatesOrConflicts(t *testing.T) {
	a := newFixture(t)
	b := a.addClone()
	a.createRemote(owner, object{"title": "first", "labels": []string{"bug"}})
	a.hub.Call(member, "POST /issues/1/comments", object{"body": "from GitHub"})
	published := a.Kata("create", "published", "--priority=1", "--quiet")
	a.Kata("comment", published, "-m", "from a")
	a.Kata("github", "publish", published)
	a.hub.Call(owner, "PATCH /issues/1", object{"title": "second"})
	b.runSync()
	assertEqual(t, "b's copy", b.showIssue("gh-2").Issue.ShortID, published)
	a.hub.Call(owner, "PATCH /issues/1", object{"title": "third"})
	a.runSync()
	// b pulls an edit that a has pushed and since replaced.
	a.Kata("edit", published, "--title", "pushed")
	a.runSync()
	a.Kata("edit", published, "--title", "final")
	b.Kata("comment", "gh-1", "-m", "from b")
	a.hub.Call(owner, "PATCH /issues/1", object{"title": "fourth"})
	b.runSync()

	convergeAll(a, b)
	first, second := a.showIssue("gh-1"), a.showIssue("gh-2")
	assertEqual(t, "gh-1", fmt.Sprint(first.Issue.Title, len(first.Comments), first.Issue.Conflicts), "fourth2 []")
	assertEqual(t, "gh-2", fmt.Sprint(second.Issue.Title, len(second.Comments), second.Issue.Conflicts, *second.Issue.Priority), "final1 [] 1")
}

func TestSimultaneousPushesLeaveOneCopy(t *testing.T) {
	a := newFixture(t)
	b := a.addClone()
	a.createRemote(owner, object{"title": "linked"})
	a.runSync()
	a.Kata("comment", "gh-1", "-m", "posted twice")
	ref := a.Kata("create", "published twice", "--quiet")
	a.Kata("comment", ref, "-m", "once")
	exchangeBoards(a, b)
	// b's whole run comes between a's listing and its first write.
	a.hub.SetInjector(func(_ int, request emulator.Request) *emulator.Fault {
		if request.Method == http.MethodPost {
			a.hub.SetInjector(nil)
			assertResult(t, b.Try("github", "publish", ref), 0)
		}
		return nil
	})
	a.Kata("github", "publish", ref)
	for range 2 {
		a.runSync()
		b.runSync()
		exchangeBoards(a, b)
	}
	assertEqual(t, "comments on GitHub", fmt.Sprint(len(a.listRemote("/issues/1/comments")), len(a.listRemote("/issues/2/comments"))), "1 1")
	assertEqual(t, "the second copy", a.getRemote(3)["state_reason"], "duplicate")
	assertEqual(t, "issues on the board", len(a.listIssues("list", "--status=all")), 2)
	a.assertIdle("--full")
}

func TestRemovedMarkerLeavesOneIssue(t *testing.T) {
	a := newFixture(t)
	b := a.addClone()
	ref := a.Kata("create", "published", "--quiet")
	a.Kata("github", "publish", ref)
	a.hub.Call(owner, "PATCH /issues/1", object{"body": "rewritten without the marker"})
	a.hub.Call(owner, "POST /issues/1/comments", object{"body": "a comment"})
	b.runSync()
	convergeAll(b, a)
	assertEqual(t, "gh-1", a.showIssue("gh-1").Issue.ShortID, ref)
	assertEqual(t, "issues", len(a.listIssues("list")), 1)
}

// randomEditor makes random edits on GitHub and in two clones. Each text is unique.
type randomEditor struct {
	*rand.Rand
	clones   [2]fixture
	serial   int
	comments []string
	// texts are the titles and bodies that were written in a clone.
	texts []string
}

func (e *randomEditor) generateText() string {
	e.serial++
	return fmt.Sprintf("text-%d-end", e.serial)
}

func (e *randomEditor) pickOne(choices ...string) string { return choices[e.IntN(len(choices))] }

func (e *randomEditor) editRemote(issues []object) {
	f, text := e.clones[0], e.generateText()
	is, other := issues[e.IntN(len(issues))], issues[e.IntN(len(issues))]
	path, otherID := fmt.Sprint(" /issues/", is["number"]), emulator.ToInt(other["id"])
	switch e.IntN(9) {
	case 0:
		f.createRemote(member, object{"title": text})
	case 1:
		f.hub.Call(member, "PATCH"+path, object{"title": text})
	case 2:
		f.hub.Call(member, "PATCH"+path, object{"body": text + footerPattern.FindString(fmt.Sprint(is["body"]))})
	case 3:
		f.hub.Call(member, "PATCH"+path, object{"state": e.pickOne("open", "closed"), "state_reason": e.pickOne("completed", "not_planned")})
	case 4:
		f.hub.Call(member, "PATCH"+path, object{"labels": []string{"x", "y"}[:e.IntN(3)]})
	case 5:
		f.hub.Call(member, "PATCH"+path, object{"assignees": []string{e.pickOne(owner, member)}[:e.IntN(2)]})
	case 6:
		f.hub.Call(member, "POST"+path+"/comments", object{"body": text})
		e.comments = append(e.comments, text)
	case 7: // Links lead to lower numbers, so that they form no cycle.
		if emulator.ToInt(other["number"]) > emulator.ToInt(is["number"]) {
			f.hub.Call(member, "POST"+path+"/sub_issues", object{"sub_issue_id": otherID, "replace_parent": true})
		}
	default:
		if emulator.ToInt(other["number"]) < emulator.ToInt(is["number"]) {
			f.hub.TryCall(member, "POST"+path+"/dependencies/blocked_by", object{"issue_id": otherID})
		}
	}
}

// editClone ignores a refusal, as of an issue that the clone has yet to pull.
func (e *randomEditor) editClone(f fixture, issueCount int) {
	number, text := 1+e.IntN(issueCount), e.generateText()
	ref, earlier := fmt.Sprint("gh-", number), fmt.Sprint("gh-", e.IntN(number))
	switch e.IntN(8) {
	case 0:
		f.Kata("github", "publish", f.Kata("create", text, "--label=x", "--quiet"))
	case 1, 2:
		if f.Try("edit", ref, e.pickOne("--title", "--body"), text).Code == 0 {
			e.texts = append(e.texts, text)
		}
	case 3:
		f.Try([][]string{{"reopen", ref}, {"close", ref, "--wontfix", "-m", "Closed by the test."}}[e.IntN(2)]...)
	case 4:
		f.Try("label", e.pickOne("add", "rm"), ref, e.pickOne("x", "y"))
	case 5:
		f.Try([][]string{{"unassign", ref}, {"assign", ref, e.pickOne(owner, member)}}[e.IntN(2)]...)
	case 6:
		if f.Try("comment", ref, "-m", text).Code == 0 {
			e.comments = append(e.comments, text)
		}
	default:
		f.Try("edit", ref, e.pickOne("--parent", "--blocked-by", "--remove-blocked-by"), earlier)
	}
}

func TestRandomEditsConverge(t *testing.T) {
	seedCount, _ := strconv.Atoi(os.Getenv("KATA_TEST_SEEDS"))
	for seed := range max(seedCount, 6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			a := newFixture(t)
			e := &randomEditor{Rand: rand.New(rand.NewPCG(uint64(seed), 0)), clones: [2]fixture{a, a.addClone()}}
			for range 2 {
				a.createRemote(owner, object{"title": e.generateText()})
			}
			for _, f := range e.clones {
				f.runSync()
			}
			for range 80 {
				switch f, issues := e.clones[e.IntN(2)], a.listRemote("/issues?state=all&per_page=100"); e.IntN(9) {
				case 0, 1:
					f.runSync()
				case 2:
					f.Kata("sync")
				case 3, 4:
					e.editRemote(issues)
				default:
					e.editClone(f, len(issues))
				}
			}
			convergeAll(a, e.clones[1])
			board, history := a.describeBoard(), a.Kata("export")
			for _, text := range e.comments {
				assertEqual(t, "copies of the comment "+text, strings.Count(board, text), 1)
			}
			assertEqual(t, "a lost edit", slices.IndexFunc(e.texts, func(text string) bool { return !strings.Contains(history, text) }), -1)
		})
	}
}
