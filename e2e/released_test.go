package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/katatest"
)

// mixedTeam is two clones of one remote: one runs this kata, and the other the first release.
type mixedTeam struct {
	t                 *testing.T
	current, released *katatest.Repo
	releasedKata      string
}

func newMixedTeam(t *testing.T) mixedTeam {
	remote := katatest.NewRemote(t)
	return mixedTeam{t, remote.Clone().With("KATA_AUTHOR=current"), remote.Clone().With("KATA_AUTHOR=released"), katatest.ReleasedKata(t)}
}

func (m mixedTeam) tryReleased(args ...string) katatest.Result {
	return m.released.Run(m.released.Program(m.releasedKata, args...))
}

func (m mixedTeam) runReleased(args ...string) string {
	m.t.Helper()
	result := m.tryReleased(args...)
	if result.Code != 0 {
		m.t.Fatalf("the released kata %s: exit %d: %s%s", args, result.Code, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

// converge has the released kata do the merge, and checks that a further sync of each clone makes no commit.
func (m mixedTeam) converge() {
	m.t.Helper()
	m.current.Kata("sync")
	m.runReleased("sync")
	m.current.Kata("sync")
	tip := m.current.Git("rev-parse", "refs/kata/board")
	m.runReleased("sync")
	m.current.Kata("sync")
	for _, r := range []*katatest.Repo{m.current, m.released} {
		if actual := r.Git("rev-parse", "refs/kata/board"); actual != tip {
			m.t.Fatalf("the clones do not converge: %s follows %s", actual, tip)
		}
	}
}

func (m mixedTeam) assertJSON(output, filter string) {
	m.t.Helper()
	toolReply{t: m.t, json: output}.assertJSON(filter)
}

func TestReleasedKataSharesConflictingEdits(t *testing.T) {
	t.Parallel()
	m := newMixedTeam(t)
	ref := m.runReleased("create", "Started before the upgrade", "-q")
	m.runReleased("meta", "set", ref, "work.attention", "ok", "estimate", "1")
	m.runReleased("edit", ref, "--priority", "2")
	m.runReleased("sync")
	m.current.Kata("sync")

	// Writes in sequence raise no conflict, and each doctor accepts the other's snapshot.
	m.current.Kata("edit", ref, "--priority", "1", "--body", "first")
	m.converge()
	m.runReleased("doctor")
	m.runReleased("edit", ref, "--priority", "3", "--body", "second")
	m.converge()
	m.assertJSON(m.current.Kata("show", ref, "--json"), `.issue | .priority == 3 and .conflicts == null and .revision == 6`)

	// The released kata writes last, with a higher seq, and merges.
	m.current.Kata("meta", "set", ref, "work.attention", "stuck", "work.attention_msg", "no database")
	m.current.Kata("edit", ref, "--priority", "0", "--title", "From the current one")
	for i := range 4 {
		m.runReleased("comment", ref, "-m", fmt.Sprint("note ", i))
	}
	m.runReleased("meta", "unset", ref, "work.attention")
	m.runReleased("edit", ref, "--priority", "4", "--title", "From the released one")
	m.converge()
	m.assertJSON(m.current.Kata("show", ref, "--json"), `.issue | .priority == 4 and .comment_count == 4 and .metadata["work.attention"] == "stuck" and
		([.conflicts[].field] | sort) == ["meta:work.attention", "priority", "title"]`)
	m.assertJSON(m.runReleased("show", ref, "--json"), `.issue.metadata["work.attention"] == "stuck"`)

	m.current.Kata("conflict", ref, "--keep")
	m.converge()
	m.assertJSON(m.runReleased("show", ref, "--json"), `.issue.conflicts == null`)
	m.current.Kata("doctor")
	m.runReleased("doctor", "--fix")
	m.converge()
	m.current.Kata("doctor")
}

func TestReleasedKataKeepsNewerFeatures(t *testing.T) {
	t.Parallel()
	m := newMixedTeam(t)
	ref, other := m.current.Kata("create", "Crash", "-q"), m.current.Kata("create", "Other", "-q")
	m.converge()

	m.current.WriteFile("run.log", "panic")
	m.current.Kata("attach", ref, "run.log")
	handle := decodeJSON[struct{ Comment struct{ Handle string } }](t, m.current.Kata("comment", ref, "-m", "@ana see "+other, "--json")).Comment.Handle
	m.current.Kata("comment", ref, "--reply", handle, "-m", "And the log.")
	m.current.Kata("query", "save", "crashes", "crash")
	m.current.Kata("schedule", other, "2030-03-04", "--repeat", "FREQ=WEEKLY")
	// The released kata rewrites the snapshots, in a merge and then in a write.
	for _, edited := range []string{ref, other} {
		m.runReleased("label", "add", edited, "before-merge")
	}
	m.converge()
	m.runReleased("comment", ref, "-m", "After the merge.")
	m.converge()

	m.assertJSON(m.current.Kata("show", ref, "--json"), `.issue.labels == ["before-merge"] and .issue.conflicts == null and [.comments[].reply_kind] == [null, "reply", null]`)
	m.assertJSON(m.current.Kata("show", other, "--json"), fmt.Sprintf(`.backlinks[0].issue.short_id == %q`, ref))
	m.assertJSON(m.current.Kata("inbox", "--for", "ana", "--json"), `.requests | length == 1`)
	m.assertJSON(m.current.Kata("list", "--query", "query:crashes", "--json"), `.issues | length == 1`)
	m.assertJSON(m.current.Kata("show", other, "--json"), `.issue.metadata.rrule != null`)
	m.assertJSON(m.runReleased("show", ref, "--json"), `.comments | length == 3`)
	if actual := m.current.Kata("attachment", ref, "run.log"); actual != "panic" {
		t.Errorf("the attachment is %q", actual)
	}
	m.current.Kata("doctor")

	// It also imports the newer export, with the events that it does not know.
	export := filepath.Join(katatest.TempDir(t), "board.jsonl")
	m.current.Kata("export", "--output", export)
	m.released = katatest.NewRepo(t)
	m.runReleased("import", export)
	m.released.Kata("comment", ref, "-m", "After the upgrade.")
	m.assertJSON(m.released.Kata("show", ref, "--json"), `.issue.attachments | length == 1`)
}

func TestReleasedKataPreservesEveryEventType(t *testing.T) {
	t.Parallel()
	m := newMixedTeam(t)
	ref := m.current.Kata("create", "Every type", "-q")
	m.converge()
	header, rest, _ := strings.Cut(m.current.Kata("export"), "\n")
	created, trailer, _ := strings.Cut(rest, "\n")
	uid, lines := decodeJSON[struct{ Issue events.UID }](t, created).Issue, []string{header, created}
	for i, payload := range events.ListPayloads() {
		at := uid.Time() + events.Time(i+1)
		e := events.Event{Payload: payload, Header: events.Header{
			Type: payload.Type(), Actor: "current", At: at, UID: events.NewUID(at), Seq: i + 2, FoldVersion: events.FoldVersion,
		}}
		lines = append(lines, fmt.Sprintf(`{"issue":%q,"event":%s}`, uid, events.AppendJSON(nil, e)))
	}
	m.current.WriteFile("board.jsonl", strings.Join(append(lines, trailer), "\n"))
	m.current.Kata("import", "board.jsonl")
	before := m.current.Kata("export")
	if count := strings.Count(before, `"event":`); count <= len(events.ListPayloads()) {
		t.Fatalf("the board has only %d events", count)
	}
	m.runReleased("comment", ref, "-m", "Offline.")
	m.converge()
	m.runReleased("comment", ref, "-m", "After the merge.")
	m.converge()
	after := m.released.Kata("export")
	for line := range strings.Lines(before) {
		if !strings.Contains(after, line) {
			t.Errorf("lost: %s", line)
		}
	}
}

func TestReleasedKataSaysToUpgradeAfterRedaction(t *testing.T) {
	t.Parallel()
	m := newMixedTeam(t)
	ref := m.current.Kata("create", "Rotate the key", "--body", "it is hunter2-secret", "-q")
	m.converge()
	m.runReleased("comment", ref, "-m", "Not yet pushed.")
	m.current.WriteFile("secret.txt", "hunter2-secret")
	m.current.Kata("redact", ref, "--text-file", "secret.txt", "--force", "--confirm", "REDACT "+
		decodeJSON[struct {
			Issue struct {
				ID string `json:"qualified_id"`
			}
		}](t, m.current.Kata("show", ref, "--json")).Issue.ID)
	m.current.Kata("sync")
	if result := m.tryReleased("sync"); result.Code == 0 || !strings.Contains(result.Stderr, "upgrade") {
		t.Fatalf("actual exit %d: %s", result.Code, result.Stderr)
	}
	// After the upgrade, its unpushed work merges.
	m.released.Kata("sync")
	m.current.Kata("sync")
	m.assertJSON(m.current.Kata("show", ref, "--json"), `.comments[0].body == "Not yet pushed." and (.issue.body | contains("hunter2") | not)`)
}

func TestReleasedKataKeepsConflictsOfHiddenWrites(t *testing.T) {
	t.Parallel()
	m := newMixedTeam(t)
	ref := m.runReleased("create", "Closed while stuck", "-q")
	m.runReleased("sync")
	m.current.Kata("sync")
	m.runReleased("close", ref, "--wontfix", "-m", "This is out of scope for the present release, and for the next one.")
	m.runReleased("sync")
	m.current.Kata("meta", "set", ref, "work.attention", "stuck")
	m.converge()
	m.runReleased("comment", ref, "-m", "Written after the merge.")
	m.converge()
	m.assertJSON(m.current.Kata("show", ref, "--json"), `.issue | .status == "closed" and [.conflicts[].losing_value] == ["work.attention: stuck"]`)

	m.runReleased("reopen", ref)
	m.converge()
	m.assertJSON(m.current.Kata("show", ref, "--json"), `.issue | .conflicts == null and .metadata["work.attention"] == "stuck"`)
	m.current.Kata("doctor")
}
