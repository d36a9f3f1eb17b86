package tui

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/importer"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/katatest"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// session is the UI on a real board, with each command run to its end before the next key.
type session struct {
	*model
	t    *testing.T
	repo *katatest.Repo
}

func newSession(t *testing.T) session {
	repo := katatest.NewRepo(t)
	b, err := board.Open(board.Options{Dir: repo.Dir, Env: katatest.Env(t), Actor: "reviewer"})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	s := session{newModel(t.Context(), b), t, repo}
	s.sendMessage(tea.WindowSizeMsg{Width: 80, Height: 24})
	return s
}

func (s session) sendMessage(msg tea.Msg) {
	if batch, ok := msg.(tea.BatchMsg); ok {
		for _, cmd := range batch {
			s.sendMessage(cmd())
		}
	} else if _, cmd := s.Update(msg); cmd != nil {
		s.sendMessage(cmd())
	}
}

// pressKeys presses named keys, and types anything else.
func (s session) pressKeys(keys ...string) {
	named := map[string]rune{"enter": tea.KeyEnter, "esc": tea.KeyEscape, "tab": tea.KeyTab, "up": tea.KeyUp, "left": tea.KeyLeft, "backspace": tea.KeyBackspace}
	for _, k := range keys {
		if code, ok := named[k]; ok {
			s.sendMessage(tea.KeyPressMsg{Code: code})
		} else if letter, ok := strings.CutPrefix(k, "ctrl+"); ok {
			s.sendMessage(tea.KeyPressMsg{Code: rune(letter[0]), Mod: tea.ModCtrl})
		} else {
			for _, r := range k {
				s.sendMessage(tea.KeyPressMsg{Code: r, Text: string(r)})
			}
		}
	}
}

func (s session) expectScreen(texts ...string) {
	s.t.Helper()
	screen := ansi.Strip(s.View().Content)
	for _, text := range texts {
		if absent, ok := strings.CutPrefix(text, "!"); ok == strings.Contains(screen, absent) {
			s.t.Fatalf("expected %q of\n%s", text, screen)
		}
	}
}

// createIssue creates an issue outside the UI, and notifies the UI.
func (s session) createIssue(req ops.Create) string {
	o, err := s.board.WithActor("agent-a").ApplyOne(s.ctx, &req)
	s.notifyChange(err)
	return o.ShortID
}

func (s session) notifyChange(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
	s.sendMessage(changed{})
}

func (s session) getIssue(ref string) view.Detail {
	s.t.Helper()
	d, err := view.Show(s.ctx, s.board, view.ShowRequest{Ref: ref, Budget: view.Unbounded()})
	if err != nil {
		s.t.Fatal(err)
	}
	return d
}

func newStuckMetadata(why string) map[string]events.Value {
	return map[string]events.Value{issue.AttentionKey: events.Text(issue.Stuck), issue.AttentionMessageKey: events.Text(why)}
}

func TestCreateClaimAndClose(t *testing.T) {
	s := newSession(t)
	s.notifyChange(nil)
	s.expectScreen("no board yet")
	s.pressKeys("n", "Port the parsr", "left", "e", "tab", "one", "ctrl+j", "two", "tab", "1", "tab", "core, cli", "enter", "c")
	ref := s.getSelected().ShortID
	if is := s.getIssue(ref); fmt.Sprint(is.Title, "|", is.Body, "|", *is.Priority, is.Labels, is.Owner) != "Port the parser|one\ntwo|1 [cli core]reviewer" {
		t.Fatalf("%+v", is.Issue)
	}
	s.pressKeys("x", "It passes the old suite.", "enter")
	s.expectScreen("needs evidence", "It passes the old suite.")
	s.pressKeys("tab", "test:go test", "enter")
	s.expectScreen("closed "+ref, "No open issues")
	if c := s.getIssue(ref).Close; c.Evidence[0].String() != "test:go test" {
		t.Fatalf("%+v", c)
	}
}

func TestWriteTargetsSelectedIssueAfterReorder(t *testing.T) {
	s := newSession(t)
	chosen := s.createIssue(ops.Create{Title: "Chosen"})
	s.createIssue(ops.Create{Title: "Newer"})
	s.pressKeys("m", "Half a thou", "esc")
	s.createIssue(ops.Create{Title: "Urgent", Metadata: newStuckMetadata("no disk")})
	s.expectScreen("●1", "no disk")
	s.pressKeys("m", "ght", "enter")
	if thread := s.getIssue(chosen).Thread; len(thread) != 1 || thread[0].Body != "Half a thought" {
		t.Fatalf("%+v", thread)
	}
}

func TestReplyDoesNotClearNewerAlarm(t *testing.T) {
	s := newSession(t)
	ref := s.createIssue(ops.Create{Title: "Upload", Metadata: newStuckMetadata("no disk")})
	s.pressKeys("a", "Freed some.")
	_, err := s.board.ApplyOne(s.ctx, &ops.SetMetadata{Target: ops.Target{Ref: ref}, Values: newStuckMetadata("no network")})
	s.notifyChange(err)
	s.pressKeys("enter")
	s.expectScreen("changed while you wrote")
	s.pressKeys("esc", "a", "enter")
	s.expectScreen("Nothing needs you")
	if is := s.getIssue(ref); is.Attention() != issue.OK || is.Thread[0].Body != "Freed some." {
		t.Fatalf("%+v", is)
	}
}

func TestEditKeepsConcurrentChanges(t *testing.T) {
	s := newSession(t)
	ref := s.createIssue(ops.Create{Title: "Old title", Body: "old"})
	s.pressKeys("e", "ctrl+u", "New title")
	_, err := s.board.ApplyOne(s.ctx, &ops.Edit{Target: ops.Target{Ref: ref}, Body: new("theirs")})
	s.notifyChange(err)
	s.pressKeys("enter")
	if is := s.getIssue(ref); is.Title != "New title" || is.Body != "theirs" {
		t.Fatalf("%+v", is.Issue)
	}
}

func TestEditDraftWarnsBeforeOverwrite(t *testing.T) {
	s := newSession(t)
	ref := s.createIssue(ops.Create{Title: "Title", Body: "    code"})
	s.pressKeys("e", "tab", " of mine", "esc")
	for _, body := range []string{"theirs", "a third one's"} {
		_, err := s.board.ApplyOne(s.ctx, &ops.Edit{Target: ops.Target{Ref: ref}, Body: &body})
		s.notifyChange(err)
		s.pressKeys("e", "enter")
		s.expectScreen("edited by someone else")
		s.pressKeys("esc")
	}
	s.pressKeys("e", "enter")
	if body := s.getIssue(ref).Body; body != "    code of mine" {
		t.Fatalf("%q", body)
	}
}

func TestEditDraftKeepsOnlyChangedFields(t *testing.T) {
	s := newSession(t)
	target, owner := ops.Target{Ref: s.createIssue(ops.Create{Title: "Title"})}, "agent-a"
	s.pressKeys("e", " of mine", "esc")
	_, err := s.board.ApplyOne(s.ctx, &ops.Edit{Target: target, Owner: &owner})
	s.notifyChange(err)
	s.pressKeys("e")
	s.expectScreen("Title of mine", "!Nobody")
	s.pressKeys("enter")
	if is := s.getIssue(target.Ref); is.Title != "Title of mine" || is.Owner != owner {
		t.Fatalf("%q is owned by %q", is.Title, is.Owner)
	}
}

func TestRejectedCloseKeepsText(t *testing.T) {
	s := newSession(t)
	ref := s.createIssue(ops.Create{Title: "Title"})
	s.pressKeys("x", "It passes the old suite.", "tab", "test:go test")
	_, err := s.board.ApplyOne(s.ctx, &ops.Close{Target: ops.Target{Ref: ref}, Reason: events.WontFix, Message: "It is not needed."})
	s.notifyChange(err)
	s.pressKeys("enter")
	s.expectScreen("already closed", "It passes the old suite.")
}

func TestAnswerDraftIsKeyedByQuestion(t *testing.T) {
	s := newSession(t)
	target := ops.Target{Ref: s.createIssue(ops.Create{Title: "Title"})}
	ask := func(text string) {
		_, err := ops.Run(s.ctx, s.board, &ops.Ask{Target: target, Text: text})
		s.notifyChange(err)
	}
	ask("Keep the tests?")
	s.pressKeys("a", "Certainly", "esc")
	_, err := s.board.ApplyOne(s.ctx, &ops.Answer{Target: target, Text: "Yes."})
	s.notifyChange(err)
	ask("Drop the table?")
	s.pressKeys("a")
	s.expectScreen("Drop the table?", "Your answer", "!Certainly")
}

func TestSearchFiltersAndLinks(t *testing.T) {
	s := newSession(t)
	lexer := s.createIssue(ops.Create{Title: "Port the lexer", Body: "Mind the heredocs.\n- **Scope:** all\n- src/** and lib/**", Labels: []string{"core"}})
	s.createIssue(ops.Create{Title: "Port the parser", Links: ops.Links{BlockedBy: []string{lexer}}})
	s.pressKeys("/", "heredoc")
	s.expectScreen("Port the lexer", "Mind the heredocs", "!parser")
	s.pressKeys("ctrl+u", "label:core")
	s.expectScreen("Port the lexer", "!parser")
	s.pressKeys("esc", "f")
	s.expectScreen("Port the lexer", "!parser")
	s.pressKeys("/", lexer, "enter", "enter")
	s.expectScreen("• Scope: all", "• src/** and lib/**")
	s.pressKeys("tab", "enter")
	s.expectScreen("blocked-by    " + lexer)
	s.sendMessage(tea.PasteMsg{Content: "xq"})
	s.expectScreen("Timeline", "!Close ")
}

func TestListLoadsMoreOnScroll(t *testing.T) {
	s := newSession(t)
	var file strings.Builder
	for i := range 3 * pageSize {
		fmt.Fprintf(&file, `{"id":"x-%d","title":"Issue %[1]d","created_at":%d}`, i, 1_700_000_000+i)
	}
	_, err := importer.Import(s.ctx, s.board, importer.Request{From: strings.NewReader(file.String())})
	s.notifyChange(err)
	s.expectScreen("1/100+", "Issue 299")
	s.pressKeys("GGG")
	s.expectScreen("300/300", "Issue 0")
}

// For any keys and size, the frame fits the screen and untrusted text is escaped.
func TestFramesFitAndEscapeUntrustedText(t *testing.T) {
	const hostile = "<script>\x1b[2J\x1b]0;x\a\u009b31m\u202eשלום 世界 👩‍👩‍👧\r\n\te\u0301"
	s := newSession(t)
	values := newStuckMetadata(hostile)
	values[hostile], values[issue.BranchKey] = events.Text(hostile), events.Text(hostile)
	root := s.createIssue(ops.Create{Title: hostile, Body: "# " + hostile + "\n- " + hostile + "\n```\n" + hostile, Metadata: values})
	child := s.createIssue(ops.Create{Title: strings.Repeat(hostile, 9), Links: ops.Links{Parent: root}})
	_, err := ops.Run(s.ctx, s.board, &ops.Ask{Target: ops.Target{Ref: child, Comment: hostile}, Text: hostile})
	s.notifyChange(err)
	keys := append(strings.Split("j k g G b v c 1 2 3 / f t a m x n e H ? q enter enter enter esc esc esc tab tab up left backspace ctrl+w ctrl+j", " "), " ")
	sizes := []int{0, 1, 3, 9, 24, 40, 80, 80, 150}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		switch k := keys[random.IntN(len(keys))]; {
		case random.IntN(10) == 0:
			s.sendMessage(tea.WindowSizeMsg{Width: sizes[random.IntN(len(sizes))], Height: 1 + sizes[random.IntN(6)]})
		case random.IntN(20) == 0:
			s.sendMessage(tea.PasteMsg{Content: hostile})
		case k != "enter" || s.form == nil:
			s.pressKeys(k)
		}
		lines := strings.Split(s.View().Content, "\n")
		for _, line := range lines {
			if len(lines) != s.height || ansi.StringWidth(line) != s.width || strings.ContainsFunc(stripStyles(line), sanitize.IsControl) {
				t.Fatalf("%q is one of %d lines at %d by %d", line, len(lines), s.width, s.height)
			}
		}
	}
}

func stripStyles(line string) string {
	for attr := range ansi.Attr(50) {
		line = strings.ReplaceAll(line, ansi.SGR(attr), "")
	}
	return line
}

func TestEditRejectsConcurrentEditOfSameField(t *testing.T) {
	s := newSession(t)
	ref := s.createIssue(ops.Create{Title: "Old title"})
	s.pressKeys("e", "ctrl+u", "Mine")
	_, err := s.board.ApplyOne(s.ctx, &ops.Edit{Target: ops.Target{Ref: ref}, Title: new("Theirs")})
	s.notifyChange(err)
	s.pressKeys("enter")
	s.expectScreen("edited by someone else")
	s.pressKeys("esc", "e", "enter")
	if is := s.getIssue(ref); is.Title != "Mine" {
		t.Fatalf("%+v", is.Issue)
	}
}

func TestVerifierTimelineShowsVerdict(t *testing.T) {
	own := &events.HandedOff{Status: events.Success, Verdict: events.Fail, Text: "Commas are lost."}
	var m view.HistoryEntry
	m.Payload = own
	lines := renderTimeline(view.IssueHistory{Moments: []view.HistoryEntry{m}}, nil, 80, false)
	if actual := ansi.Strip(strings.Join(lines, "\n")); !strings.Contains(actual, "gave a verdict: fail") || strings.Contains(actual, "success") {
		t.Fatal(actual)
	}
}

func TestHeaderShowsUnreachableRemote(t *testing.T) {
	s := newSession(t)
	s.createIssue(ops.Create{Title: "Port it"})
	s.sendMessage(fetched{errors.New("no route")})
	s.pressKeys("j")
	s.expectScreen("remote unreachable", "Port it")
	s.sendMessage(fetched{errors.New("no route")})
	s.sendMessage(fetched{})
	s.expectScreen("!unreachable", "!no route")
}
