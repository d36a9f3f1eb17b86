package e2e_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

type watchLine struct{ ID, Ref, Kind, Title, Message, Cursor, Text string }

func startWatch(t *testing.T, r *katatest.Repo, flags ...string) runningCommand {
	t.Helper()
	w := startCommand(t, r.Command(append([]string{"watch", "--json"}, flags...)...))
	t.Cleanup(w.kill)
	return w
}

func (r runningCommand) kill() {
	_ = r.Process.Kill()
	r.waitForExit()
}

func (r runningCommand) expectAlert(ref, kind, message string) watchLine {
	r.t.Helper()
	line := decodeJSON[watchLine](r.t, r.readLine())
	if line.Ref != ref || line.Kind != kind || !strings.Contains(line.Message, message) {
		r.t.Fatalf("actual %+v, expected %s %s %q", line, ref, kind, message)
	}
	return line
}

func raiseAlarm(r *katatest.Repo, ref, message string) {
	r.Kata("meta", "set", ref, "work.attention", "stuck", "work.attention_msg", message)
}

func TestWatchReportsEachKindOnceOnAnyIssue(t *testing.T) {
	t.Parallel()
	_, r, other, shared := newSyncedClones(t)
	raiseAlarm(r, shared, "no database")
	w := startWatch(t, r)
	w.expectAlert(shared, "stuck", "no database")
	r.Kata("comment", shared, "-m", "a comment is not an alert")
	r.Kata("meta", "set", shared, "work.attention", "ok")

	later := r.Kata("create", "later", "-q")
	question := strings.Repeat("May I drop the old format? ", 40) + "Really?"
	r.Kata("ask", later, "-m", question)
	w.expectAlert(later, "question", question)

	other.Kata("edit", shared, "--title", "theirs", "--sync")
	r.Kata("edit", shared, "--title", "ours")
	r.Kata("sync")
	w.expectAlert(shared, "conflict", "theirs")

	// An alarm that never gets a message is reported all the same, and a lease expires without a commit.
	silent, leased := r.Kata("create", "silent", "-q"), r.Kata("create", "leased", "-q")
	r.Kata("meta", "set", silent, "work.attention", "needs-human")
	w.expectAlert(silent, "needs-human", "")
	r.Kata("claim", leased, "--ttl", "1s")
	w.expectAlert(leased, "lost", "lease")
}

func TestWatchResumesFromItsCursor(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	refs := map[string]string{}
	for _, title := range []string{"old", "transient", "standing"} {
		refs[title] = r.Kata("create", title, "--label", "agent", "-q")
	}
	unselected := r.Kata("create", "unselected", "-q")
	raiseAlarm(r, refs["old"], "reported already")
	w := startWatch(t, r, "--query", "label:agent")
	cursor := w.expectAlert(refs["old"], "stuck", "reported already").Cursor
	w.kill()

	raiseAlarm(r, unselected, "outside the query")
	raiseAlarm(r, refs["transient"], "cleared since")
	r.Kata("meta", "set", refs["transient"], "work.attention", "ok")
	raiseAlarm(r, refs["standing"], "still there")
	w = startWatch(t, r, "--query", "label:agent", "--after", cursor)
	cursor = w.expectAlert(refs["transient"], "stuck", "cleared since").Cursor
	w.kill()
	startWatch(t, r, "--query", "label:agent", "--after", cursor).expectAlert(refs["standing"], "stuck", "still there")

	// A cursor from the middle of one commit's alerts continues with the next of them.
	w = startWatch(t, r)
	first, second := decodeJSON[watchLine](t, w.readLine()), decodeJSON[watchLine](t, w.readLine())
	startWatch(t, r, "--after", first.Cursor).expectAlert(second.Ref, "stuck", second.Message)
	assertExit(t, r.Try("watch", "--after", "w_nonsense"), 2, "is not a cursor")
	assertExit(t, r.Try("watch", "--webhook", "example.com/hook"), 3, "http or https")
}

func TestWatchRetriesAWebhookThatFailsAndStalls(t *testing.T) {
	t.Parallel()
	var isUp atomic.Bool
	var requestCount atomic.Int32
	received := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		switch {
		case !isUp.Load():
			http.Redirect(w, request, "/elsewhere", http.StatusTemporaryRedirect)
		case requestCount.Add(1) == 1:
			w.WriteHeader(http.StatusInternalServerError)
		case requestCount.Load() == 2:
			<-request.Context().Done()
		default:
			received <- string(body)
		}
		if request.URL.Path != "/secret-path" {
			t.Errorf("a redirect to %s was followed", request.URL)
		}
	}))
	defer server.Close()
	r := katatest.NewRepo(t)
	ref, cursorFile := r.Kata("create", "work", "-q"), filepath.Join(katatest.TempDir(t), "cursor")
	flags := []string{"--webhook", server.URL + "/secret-path", "--cursor-file", cursorFile}
	w := startWatch(t, r, flags...)
	waitUntil(t, "the cursor is saved", func() bool { _, err := os.Stat(cursorFile); return err == nil })
	raiseAlarm(r, ref, "<!channel> & more")
	undelivered := w.expectAlert(ref, "stuck", "<!channel>")
	w.kill()

	// The restart repeats the undelivered alert, and a later one keeps its position behind it.
	isUp.Store(true)
	var warnings strings.Builder
	cmd := r.Command(append([]string{"watch"}, flags...)...)
	cmd.Stderr = &warnings
	w = startCommand(t, cmd)
	raiseAlarm(r, ref, "second")
	first, second := decodeJSON[watchLine](t, <-received), decodeJSON[watchLine](t, <-received)
	w.kill()
	if first.ID != undelivered.ID || first.Message != "<!channel> & more" || second.Message != "second" {
		t.Errorf("the webhook received %+v, then %+v", first, second)
	}
	assertContainsAll(t, first.Text, "project#"+ref+" stuck", "&lt;!channel&gt; &amp; more")
	if assertContainsAll(t, warnings.String(), "HTTP status 500", "retrying"); strings.Contains(warnings.String(), "secret-path") {
		t.Errorf("a warning has the webhook's path: %s", &warnings)
	}
}

func TestWatchPassesBoardTextToProgramsAsData(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		katatest.Skip(t, "the test replaces notify-send")
	}
	r := katatest.NewRepo(t)
	program := r.WriteProgram("bin/notify-send", "#!/bin/sh\nprintf '%s\\n' \"$@\" > desktop.tmp && mv desktop.tmp desktop\n")
	r = r.With("PATH=" + filepath.Dir(program) + ":" + os.Getenv("PATH"))
	ref := r.Kata("create", "$(touch injected) <b>", "-q")
	raiseAlarm(r, ref, "`touch injected`")
	startWatch(t, r, "--desktop", "--exec", "test -e failed-once && cat > event.tmp && mv event.tmp event || { touch failed-once; exit 1; }")
	readFile := func(name string) string {
		data, _ := os.ReadFile(filepath.Join(r.Dir, name))
		return string(data)
	}
	waitUntil(t, "both programs have run", func() bool { return readFile("event") != "" && readFile("desktop") != "" })
	if event := decodeJSON[watchLine](t, readFile("event")); event.Title != "$(touch injected) <b>" || event.Message != "`touch injected`" {
		t.Errorf("the command received %+v", event)
	}
	assertContainsAll(t, readFile("desktop"), "--\nproject#"+ref+" stuck\n$(touch injected) &lt;b&gt;")
	if _, err := os.Stat(filepath.Join(r.Dir, "injected")); err == nil {
		t.Error("board text was run")
	}
}
