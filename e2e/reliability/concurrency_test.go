package reliability

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/katatest"
)

func addWorktrees(r *katatest.Repo) []*katatest.Repo {
	return []*katatest.Repo{r, r.Worktree("two"), r.Worktree("three"), r.Worktree("four")}
}

func TestConcurrentWritersLoseNothingDuringGC(t *testing.T) {
	runOnEveryRefFormat(t, func(t *testing.T, r *katatest.Repo) {
		const writers, comments = 20, 10
		trees, ref := addWorktrees(r), createIssue(r, "shared")
		wait := startWait(trees[1], ref)
		// These two can fail on each other's locks, which does not affect kata.
		stopGc := startLoop(func() { r.Run(r.Program("git", "gc", "--quiet")) })
		stopPacking := startLoop(func() { r.Run(r.Program("git", "pack-refs", "--all")) })
		runConcurrently(writers, func(i int) {
			for n := range comments {
				runJSON(t, trees[i%4], "comment", ref, "--body", fmt.Sprint(i, " ", n))
			}
			runJSON(t, trees[i%4], "meta", "set", ref, fmt.Sprint("key", i), "set")
		})
		runJSON(t, trees[2], "meta", "set", ref, "work.attention", "stuck", "work.attention_msg", "look")
		result := wait()
		stopGc()
		stopPacking()
		assertWaitReason(t, result, "attention")

		shown := runJSON(t, r, "show", ref, "--full")
		bodies := map[string]bool{}
		for _, c := range shown.Comments {
			bodies[c.Body] = true
		}
		assertEqual(t, "comments", len(shown.Comments), writers*comments)
		assertEqual(t, "distinct comments", len(bodies), writers*comments)
		assertEqual(t, "keys", len(shown.Issue.Metadata), writers+2)
		assertIntegrity(r)
	})
}

func TestSixteenWorktreesRaceForEachClaimAndOneWins(t *testing.T) {
	t.Parallel()
	const rounds = 100
	r := katatest.NewRepo(t)
	// They share one login, so only its worktree distinguishes a competitor from the others.
	competitors := make([]*katatest.Repo, 16)
	for i := range competitors {
		competitors[i] = r.Worktree(fmt.Sprint("racer-", i)).With("KATA_AUTHOR=")
	}
	for round := range rounds {
		ref, codes := createIssue(r, fmt.Sprint("round ", round)), make([]int, len(competitors))
		runConcurrently(len(competitors), func(i int) { codes[i] = competitors[i].Try("claim", ref).Code })
		slices.Sort(codes)
		assertEqual(t, "exit codes", fmt.Sprint(codes), fmt.Sprint(append([]int{0}, slices.Repeat([]int{5}, len(competitors)-1)...)))
	}
	assertEqual(t, "commits", r.Git("rev-list", "--count", gitstore.BoardRef), fmt.Sprint(2*rounds))
}

func TestRacingKeyedCreatesMakeOneIssue(t *testing.T) {
	runOnEveryRefFormat(t, func(t *testing.T, r *katatest.Repo) {
		katatest.Bin(t)
		trees, outputs := addWorktrees(r), make([]jsonOutput, 16)
		runConcurrently(len(outputs), func(i int) { outputs[i] = runJSON(t, trees[i%4], "create", "once", "--idempotency-key=launch") })
		issues := runJSON(t, r, "list").Issues
		if len(issues) != 1 {
			t.Fatalf("actual %d issues", len(issues))
		}
		for _, output := range outputs {
			assertEqual(t, "id", output.Issue.ShortID, issues[0].ShortID)
		}
		assertEqual(t, "creates that changed something", len(slices.DeleteFunc(outputs, func(r jsonOutput) bool { return !r.Changed })), 1)
		assertEqual(t, "commits", r.Git("rev-list", "--count", gitstore.BoardRef), "1")
	})
}

func TestParallelWritersStoreTheSameObjectsUnderAutocrlf(t *testing.T) {
	t.Parallel()
	origin := katatest.NewRepo(t)
	origin.Git("clone", "--quiet", "--config=core.autocrlf=true", ".", "with space")
	r := origin.At("with space")
	ref := createIssue(r, "shared", "--body", "one\r\ntwo\nthree")
	before := getBoardTip(r)
	// Going back to an earlier commit leaves objects that the next round stores again.
	for range 2 {
		r.Git("update-ref", gitstore.BoardRef, before)
		runConcurrently(8, func(i int) {
			runJSON(t, r, "create", fmt.Sprint("issue ", i), "--idempotency-key", fmt.Sprint("key", i))
		})
	}
	assertEqual(t, "issues", len(runJSON(t, r, "list").Issues), 9)
	assertEqual(t, "line endings kept", strings.Contains(r.Kata("show", ref, "--json"), `one\r\ntwo\nthree`), true)
	assertIntegrity(r)
}

func TestReadersAndASlowInputBlockNoWriter(t *testing.T) {
	r := katatest.NewRepo(t)
	ref := createIssue(r, "shared")
	slow := r.Command("create", "typed slowly", "--body-stdin")
	input, err := slow.StdinPipe()
	requireNoError(t, err)
	slowEnd := startCommand(r, slow)
	var waits []func() katatest.Result
	for range 10 {
		waits = append(waits, startWait(r, ref))
	}
	var lists []func()
	for range 30 {
		lists = append(lists, startLoop(func() {
			runJSON(t, r, "list")
			time.Sleep(50 * time.Millisecond)
		}))
	}
	for i := range 5 {
		runJSON(t, r, "comment", ref, "--body", fmt.Sprint(i))
	}
	runJSON(t, r, "meta", "set", ref, "work.attention", "stuck", "work.attention_msg", "look")
	runConcurrently(len(lists), func(i int) { lists[i]() })
	for _, wait := range waits {
		assertWaitReason(t, wait(), "attention")
	}
	_, err = io.WriteString(input, "at last")
	requireNoError(t, err)
	requireNoError(t, input.Close())
	assertEqual(t, "the slow create's exit code", slowEnd().Code, 0)
	assertEqual(t, "issues", len(runJSON(t, r, "list").Issues), 2)
}

func TestReadsFinishWhileTheWriteLockIsHeld(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	ref := createIssue(r, "shared", "--meta=work.attention=stuck")
	store, err := gitstore.Open(r.Dir, r.Env)
	requireNoError(t, err)
	defer store.Close()
	lock, err := store.Lock(t.Context())
	requireNoError(t, err)
	defer lock.Release()
	queued := startCommand(r, r.Command("comment", ref, "--body=queued"))

	assertEqual(t, "issues", len(runJSON(t, r, "list").Issues), 1)
	r.Kata("events")
	assertWaitReason(t, startWait(r, ref)(), "attention")
	assertEqual(t, "comments while locked", len(runJSON(t, r, "show", ref).Comments), 0)
	lock.Release()
	assertEqual(t, "the queued write's exit code", queued().Code, 0)
	assertEqual(t, "comments afterwards", len(runJSON(t, r, "show", ref).Comments), 1)
}
