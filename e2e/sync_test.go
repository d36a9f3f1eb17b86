package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/git-kata/kata/internal/boardtree"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/katatest"
)

// newSyncedClones makes a remote and two clones whose boards have one issue.
func newSyncedClones(t *testing.T) (remote, a, b *katatest.Repo, ref string) {
	t.Helper()
	a = katatest.NewRepo(t)
	remote = a.Remote()
	ref = a.Kata("create", "shared", "-q")
	a.Kata("sync")
	b = remote.Clone()
	b.Kata("sync")
	return remote, a, b, ref
}

func getBoardTip(r *katatest.Repo) string { return r.Git("rev-parse", gitstore.BoardRef) }

// assertExit checks a command's exit code, and that its stderr contains each substring.
func assertExit(t *testing.T, actual katatest.Result, code int, substrings ...string) {
	t.Helper()
	if actual.Code != code {
		t.Errorf("exit %d, expected %d: %s%s", actual.Code, code, actual.Stdout, actual.Stderr)
	}
	assertContainsAll(t, actual.Stderr, substrings...)
}

func assertContainsAll(t *testing.T, text string, substrings ...string) {
	t.Helper()
	for _, mention := range substrings {
		if !strings.Contains(text, mention) {
			t.Errorf("no %q in:\n%s", mention, text)
		}
	}
}

// waitUntil polls until condition is true.
func waitUntil(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !condition(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestEightClonesRaceForEachClaimAndOneWins(t *testing.T) {
	t.Parallel()
	const clones, rounds = 8, 50
	remote, first, _, _ := newSyncedClones(t)
	var beads strings.Builder
	for i := range rounds {
		fmt.Fprintf(&beads, `{"id": "bd-%d", "title": "task %[1]d", "status": "open", "created_at": "2020-01-01T00:00:00Z"}`+"\n", i)
	}
	assertExit(t, runWithStdin(first, beads.String(), "import", "-", "--sync"), 0)
	var racers []*katatest.Repo
	for i := range clones {
		racers = append(racers, remote.Clone().With(fmt.Sprint("KATA_AUTHOR=agent-", i)))
	}
	winners := map[string]string{}
	for round := range rounds {
		var group sync.WaitGroup
		results := make([]katatest.Result, clones)
		for i, r := range racers {
			group.Go(func() { results[i] = r.Try("claim", fmt.Sprint("bd-", round), "--sync") })
		}
		group.Wait()
		title := fmt.Sprint("task ", round)
		for i, actual := range results {
			if actual.Code == 0 && winners[title] == "" {
				winners[title] = fmt.Sprint("agent-", i)
			} else {
				assertExit(t, actual, 5, "is claimed by")
			}
		}
	}
	type row struct {
		Title, Owner string
		Conflicts    []struct{}
	}
	for _, is := range decodeJSON[struct{ Issues []row }](t, first.Kata("list", "--sync", "--limit=0", "--json")).Issues {
		if is.Owner != winners[is.Title] || len(is.Conflicts) > 0 {
			t.Errorf("actual %+v, and the winner was %q", is, winners[is.Title])
		}
	}
	if len(winners) != rounds {
		t.Errorf("%d rounds had a winner, expected %d", len(winners), rounds)
	}
}

func TestSyncConcurrentWithWritersLosesNothing(t *testing.T) {
	t.Parallel()
	_, a, b, _ := newSyncedClones(t)
	var created sync.Map
	create := func(r *katatest.Repo, title string, flags ...string) {
		actual := r.Try(append([]string{"create", title, "-q"}, flags...)...)
		assertExit(t, actual, 0)
		created.Store(strings.TrimSpace(actual.Stdout), true)
	}
	for i := range 20 {
		create(a, fmt.Sprint("a ", i))
		create(b, fmt.Sprint("b ", i))
	}
	var writer, syncers sync.WaitGroup
	var done atomic.Bool
	writer.Go(func() {
		for i := 0; i < 100 && !done.Load(); i++ {
			create(a, fmt.Sprint("meanwhile ", i))
		}
	})
	for i, r := range []*katatest.Repo{a, b, a.Worktree("other")} {
		syncers.Go(func() {
			for round := range 3 {
				assertExit(t, r.Try("sync"), 0)
				create(r, fmt.Sprint("accepted ", i, " ", round), "--sync")
				r.Run(r.Program("git", "fetch", "--quiet")) // It may lose a race for a tracking ref, and must not make kata lose one.
			}
		})
	}
	syncers.Wait()
	done.Store(true)
	writer.Wait()
	for _, r := range []*katatest.Repo{b, a, b} {
		r.Kata("sync")
	}
	if getBoardTip(a) != getBoardTip(b) {
		t.Error("the clones differ")
	}
	listed := b.Kata("list", "--limit=0", "--json")
	for ref := range created.Range {
		assertContainsAll(t, listed, fmt.Sprintf(`"short_id":%q`, ref))
	}
	b.Kata("doctor")
}

// writeIssueFiles writes an issue's files as another program might.
func writeIssueFiles(t *testing.T, files *katatest.Repo, uid events.UID, payloads ...events.Payload) {
	t.Helper()
	is := &issue.Issue{UID: uid}
	for _, p := range payloads {
		e := is.NewEvent(p, "agent-a", events.TimeOf(time.Now()))
		is.Apply(e)
		data, err := events.EncodeUnchecked(e)
		snapshot, failed := events.MarshalUnchecked(is)
		if err != nil || failed != nil {
			t.Fatal(err, failed)
		}
		files.WriteFile(boardtree.EventPath(e.Header), string(data))
		files.WriteFile(boardtree.SnapshotPath(uid), string(snapshot))
	}
}

func getUID(t *testing.T, r *katatest.Repo, ref string) events.UID {
	t.Helper()
	return events.UID(decodeJSON[showJSON](t, r.Kata("show", ref, "--json")).Issue.UID)
}

func TestEqualShortIDsFromTwoClonesAreBothKept(t *testing.T) {
	t.Parallel()
	_, a, b, _ := newSyncedClones(t)
	commitWithGit(t, a, func(files *katatest.Repo) {
		writeIssueFiles(t, files, "01J0000000000000000AK3X9M2", &events.Created{Title: "twin of a"})
	})
	commitWithGit(t, b, func(files *katatest.Repo) {
		writeIssueFiles(t, files, "01J0000000000000000BK3X9M2", &events.Created{Title: "twin of b"})
	})
	assertContainsAll(t, b.Kata("list"), "k3x9m2")
	a.Kata("sync")
	b.Kata("sync")
	assertContainsAll(t, b.Kata("list"), "ak3x9m2", "bk3x9m2")
	before := getBoardTip(b)
	assertExit(t, b.Try("comment", "k3x9m2", "-m", "to which?"), 5, "ak3x9m2 (twin of a)", "bk3x9m2 (twin of b)")
	if getBoardTip(b) != before {
		t.Error("the ambiguous ref changed the board")
	}
	assertContainsAll(t, b.Kata("show", "ak3x9m2"), "twin of a")
}

func TestNewerFormatDataIsPreservedOrRejected(t *testing.T) {
	t.Parallel()
	_, a, b, ref := newSyncedClones(t)
	dir := boardtree.IssuePath(getUID(t, a, ref))
	first, second := events.NewUID(events.TimeOf(time.Now())), events.NewUID(events.TimeOf(time.Now()))
	const header = "type: %s\nactor: agent-a\nat: 2030-01-01T00:00:00Z\nuid: %s\nseq: 2\n"
	newer := map[string]string{
		dir + "/events-00/" + first.Lower() + "-voted.yaml":    fmt.Sprintf(header, "issue.voted", first) + "votes: 3",
		dir + "/events-00/" + second.Lower() + "-labeled.yaml": fmt.Sprintf(header, "issue.labeled", second) + "label: new\ncolour: red",
		"milestones/one.yaml": "name: one",
	}
	commitWithGit(t, a, func(files *katatest.Repo) {
		for path, text := range newer {
			files.WriteFile(path, text)
		}
	})
	a.Kata("sync")
	b.Kata("edit", ref, "--title", "edited")
	b.Kata("sync")
	b.Kata("comment", ref, "-m", "afterwards", "--sync")
	assertContainsAll(t, a.Kata("show", ref, "--sync", "--json"), `"edited"`, `"new"`)
	for path, text := range newer {
		assertContainsAll(t, a.Git("show", gitstore.BoardRef+":"+path), text)
	}

	commitWithGit(t, a, func(files *katatest.Repo) { files.WriteFile("board.yaml", "format: 99\nproject: {name: project}\n") })
	assertExit(t, a.Try("comment", ref, "-m", "too late"), 7, "format 99", "upgrade kata")
	a.Git("push", "origin", gitstore.BoardRef)
	before := getBoardTip(b)
	assertExit(t, b.Try("sync"), 7, "upgrade kata")
	assertExit(t, b.Try("comment", ref, "-m", "too late", "--sync"), 7, "upgrade kata")
	assertExit(t, b.Try("show", ref), 0, "not merged", "upgrade kata")
	if getBoardTip(b) != before {
		t.Error("the newer board was merged")
	}
}

func TestCorruptRemoteFileAffectsOnlyItsIssue(t *testing.T) {
	t.Parallel()
	_, a, b, ref := newSyncedClones(t)
	const broken, dangling = events.UID("01J000000000000000000BR0KE"), events.UID("01J00000000000000000DANG1E")
	healed := boardtree.SnapshotPath(getUID(t, a, ref))
	commitWithGit(t, a, func(files *katatest.Repo) {
		files.WriteFile(boardtree.SnapshotPath(broken), "title: [")
		files.WriteFile(healed, "title: [")
		writeIssueFiles(t, files, dangling, &events.Created{Title: "dangling", BlockedBy: []events.UID{"01J000000000000000000G0NE0"}})
	})
	a.Git("push", "origin", gitstore.BoardRef)
	assertExit(t, b.Try("sync"), 0, boardtree.SnapshotPath(broken), healed)
	listed := b.Try("list")
	assertExit(t, listed, 0, boardtree.SnapshotPath(broken))
	assertContainsAll(t, listed.Stdout, "shared", "dangling")
	b.Kata("comment", string(dangling), "-m", "it still works", "--sync")
	assertContainsAll(t, b.Git("show", gitstore.BoardRef+":"+boardtree.SnapshotPath(broken)), "title: [")
	assertContainsAll(t, a.Kata("show", ref, "--sync"), "shared")

	b.Kata("purge", broken.Short(), "--force", "--confirm", "PURGE project#"+broken.Short())
	if actual := b.Try("list"); actual.Stderr != "" {
		t.Errorf("after the purge: %s", actual.Stderr)
	}
}

func TestValidCloneRepairsRemoteManifest(t *testing.T) {
	t.Parallel()
	remote, a, b, ref := newSyncedClones(t)
	a.Kata("comment", ref, "-m", "before the damage")
	commitWithGit(t, a, func(files *katatest.Repo) { files.WriteFile("board.yaml", "project: [") })
	assertExit(t, a.Try("doctor"), 1, "at an earlier commit")
	a.Git("push", "origin", gitstore.BoardRef)
	fresh := remote.Clone()
	assertExit(t, fresh.Try("sync"), 1, "a clone that has a valid one")

	assertExit(t, b.Try("sync", "--pull"), 0, "this clone's replaces it")
	repaired := getBoardTip(b)
	b.Kata("sync")
	assertContainsAll(t, fresh.Kata("show", ref, "--sync"), "before the damage")
	if getBoardTip(fresh) != repaired {
		t.Error("the board was repaired more than once")
	}
}

func TestCorruptTombstoneFailsNoCommand(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	r.Kata("create", "kept")
	const purged = events.UID("01J000000000000000000G0NE0")
	commitWithGit(t, r, func(files *katatest.Repo) { files.WriteFile(boardtree.TombstonePath(purged)+"/stray", "text") })
	r.Kata("doctor")
	assertContainsAll(t, r.Kata("export"), string(purged))
}

func TestSpecialCharactersSurviveLostConflict(t *testing.T) {
	t.Parallel()
	_, a, b, ref := newSyncedClones(t)
	const loser, winner = "\n\t---\r\nnull 😀\u2028 \x1b[2J\n\n", "  ...\r\n\tx"
	a.Kata("edit", ref, "--body="+loser)
	b.Kata("edit", ref, "--body="+winner, "--sync")
	type conflict struct {
		Value string `json:"losing_value"`
	}
	for _, r := range []*katatest.Repo{a, b} {
		actual := decodeJSON[struct{ Conflicts []conflict }](t, r.Kata("sync", "--json")).Conflicts
		if body := decodeJSON[showJSON](t, r.Kata("show", ref, "--json")).Issue.Body; len(actual) != 1 || actual[0].Value != loser || body != winner {
			t.Errorf("the conflicts are %q and the body is %q", actual, body)
		}
	}
}

func TestWaitReceivesEventsFromOtherClones(t *testing.T) {
	t.Parallel()
	for name, bring := range map[string]func(*katatest.Repo){
		"sync":      func(r *katatest.Repo) { r.Kata("sync") },
		"git fetch": func(r *katatest.Repo) { r.Git("fetch") },
		"fetching":  nil,
	} {
		_, a, b, ref := newSyncedClones(t)
		flags := []string{"--until=stuck", "--poll-interval=1h"}
		if bring == nil {
			flags = []string{"--until=stuck", "--poll-interval=100ms", "--sync"}
		}
		w := startWait(t, b, ref, flags...)
		a.Kata("meta", "set", ref, "work.attention", "stuck", "work.attention_msg", name)
		a.Kata("meta", "set", ref, "work.attention", "ok", "--sync")
		if bring != nil {
			bring(b)
		}
		assertWaitResult(t, w, ref+" attention: stuck — "+name, 0)
	}
}

// startSyncingTail runs events --tail --sync after the first event. It returns readers of the next line and of all warnings.
func startSyncingTail(t *testing.T, r *katatest.Repo) (line, warnings func() string) {
	t.Helper()
	cmd := r.Command("events", "--tail", "--after=0", "--sync", "--poll-interval=100ms", "--json")
	path := filepath.Join(katatest.TempDir(t), "warnings")
	var err error
	if cmd.Stderr, err = os.Create(path); err != nil {
		t.Fatal(err)
	}
	tail := startCommand(t, cmd)
	assertContainsAll(t, tail.readLine(), "issue.created")
	return tail.readLine, func() string {
		text, _ := os.ReadFile(path)
		return string(text)
	}
}

func TestSyncingTailSurvivesRemoteOutage(t *testing.T) {
	t.Parallel()
	remote, a, b, ref := newSyncedClones(t)
	tail, warnings := startSyncingTail(t, b)
	b.Git("config", "remote.origin.url", remote.Dir+"-gone")
	waitUntil(t, "the tail says that the remote is down", func() bool { return strings.Contains(warnings(), "still trying") })
	a.Kata("comment", ref, "-m", "back again", "--sync")
	b.Git("config", "remote.origin.url", remote.Dir)
	assertContainsAll(t, tail(), "back again")
}

func TestAReaderDoesNotWaitToMerge(t *testing.T) {
	t.Parallel()
	_, a, b, ref := newSyncedClones(t)
	a.Kata("edit", ref, "--title", "fetched", "--sync")
	b.Git("fetch")
	store := openStore(t, b)
	lock, _ := store.TryLock()
	actual := b.Try("show", ref)
	lock.Release()
	assertExit(t, actual, 0, "1 event from origin waiting")
	assertContainsAll(t, actual.Stdout, "shared")
	assertContainsAll(t, b.Kata("show", ref), "fetched")

	a.Kata("init", "--project=renamed", "--replace", "--sync")
	b.Git("fetch")
	lock, _ = store.TryLock()
	assertExit(t, b.Try("show", ref), 0, "a change from origin waiting")
	lock.Release()
}

func TestAFollowerThatFetchesIsSilentWhileItWaitsToMerge(t *testing.T) {
	t.Parallel()
	_, a, b, ref := newSyncedClones(t)
	store := openStore(t, b)
	tail, warnings := startSyncingTail(t, b)
	lock, err := store.Lock(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	a.Kata("comment", ref, "-m", "new comment", "--sync")
	waitUntil(t, "the tail has fetched", func() bool { return b.Git("rev-parse", "refs/kata-remotes/origin/board") == getBoardTip(a) })
	time.Sleep(500 * time.Millisecond) // Room for it to look at the board.
	lock.Release()
	if assertContainsAll(t, tail(), "new comment"); warnings() != "" {
		t.Errorf("it said: %s", warnings())
	}
}

func openStore(t *testing.T, r *katatest.Repo) *gitstore.Store {
	t.Helper()
	store, err := gitstore.Open(r.Dir, r.Env)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	return store
}

func TestAutoSyncBatchesWritesAndReportsFailure(t *testing.T) {
	t.Parallel()
	remote, a, b, ref := newSyncedClones(t)
	remote.Git("config", "core.logAllRefUpdates", "always")
	a.Git("config", "kata.sync", "auto")
	a.Git("config", "remote.origin.url", "../"+getRelativePath(t, filepath.Dir(a.Dir), remote.Dir))
	began := time.Now()
	for i := range 8 {
		a.Kata("comment", ref, "-m", fmt.Sprint("note ", i))
	}
	waitUntil(t, "the writes are pushed", func() bool { return getBoardTip(remote) == getBoardTip(a) })
	pushes := len(strings.Fields(remote.Git("reflog", "--format=%H", gitstore.BoardRef)))
	if most := 1 + int(time.Since(began)/(10*time.Second)); pushes > most {
		t.Errorf("%d pushes, expected at most %d", pushes, most)
	}

	b.Git("config", "kata.sync", "auto")
	b.Git("config", "remote.origin.url", remote.Dir+"-gone")
	b.Kata("comment", ref, "-m", "offline")
	waitUntil(t, "the failure shows", func() bool { return strings.Contains(b.Try("list").Stderr, "the last background push failed") })
	b.Git("config", "remote.origin.url", remote.Dir)
	b.Kata("sync")
	if actual := b.Try("list"); actual.Stderr != "" {
		t.Errorf("after a sync: %s", actual.Stderr)
	}
}

func getRelativePath(t *testing.T, from, to string) string {
	t.Helper()
	path, err := filepath.Rel(from, to)
	if err != nil {
		t.Fatal(err)
	}
	return filepath.ToSlash(path)
}
