package tui

import (
	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/git-kata/kata/internal/issue"
)

// action is a key with what it does. The help and the footer are made from the same list.
type action struct {
	key.Binding
	do func(*model) tea.Cmd
	// word is its label in the footer, shown while isApplicable returns true.
	word         string
	isApplicable func(*model) bool
}

// keymap is the actions, in the columns of the help.
type keymap struct{ moving, writing, reviewing, general []action }

func newAction(shown, help string, do func(*model) tea.Cmd, keys ...string) action {
	if keys == nil {
		keys = []string{shown}
	}
	return action{Binding: key.NewBinding(key.WithKeys(keys...), key.WithHelp(shown, help)), do: do}
}

// withHint puts an action in the footer while a test holds.
func (a action) withHint(word string, when func(*model) bool) action {
	a.word, a.isApplicable = word, when
	return a
}

// newIssueAction makes an action of a write to the selected issue.
func newIssueAction(shown, help string, do func(*model, *issue.Issue) tea.Cmd) action {
	return newAction(shown, help, func(m *model) tea.Cmd {
		if is := m.getSelected(); is != nil {
			return do(m, is)
		}
		return nil
	})
}

// testSelected makes a test of the selected issue.
func testSelected(test func(*issue.Issue) bool) func(*model) bool {
	return func(m *model) bool { return m.getSelected() != nil && test(m.getSelected()) }
}

func newKeymap() keymap {
	const far = 1 << 24
	move := func(lines, pages int) func(*model) tea.Cmd {
		return func(m *model) tea.Cmd { return m.moveCursor(lines, pages) }
	}
	turn := func(by int) func(*model) tea.Cmd { return func(m *model) tea.Cmd { return m.cycleFocus(by) } }
	tab := func(n int) func(*model) tea.Cmd { return func(m *model) tea.Cmd { return m.showTab(n) } }
	onTab := func(m *model) bool { return len(m.opened) == 0 }
	open := testSelected((*issue.Issue).IsOpen)
	return keymap{
		moving: []action{
			newAction("↓ j", "down", move(1, 0), "down", "j"),
			newAction("↑ k", "up", move(-1, 0), "up", "k"),
			newAction("space", "a screen down", move(0, 1), "space", "pgdown", "ctrl+d", "ctrl+f"),
			newAction("b", "a screen up", move(0, -1), "b", "pgup", "ctrl+u", "ctrl+b"),
			newAction("g", "to the top", move(-far, 0), "g", "home"),
			newAction("G", "to the end", move(far, 0), "G", "end"),
			newAction("enter", "open", (*model).openTarget, "enter", "right", "l").withHint("open", func(m *model) bool { return m.getPage().getEnterTarget() != nil }),
			newAction("esc", "back", (*model).goBack, "esc", "left", "h").withHint("back", func(m *model) bool { return !onTab(m) }),
			newAction("tab", "next tab, or next link", turn(1)),
			newAction("", "", turn(-1), "shift+tab"),
			newAction("1 2 3", "Home, Issues, Plans", tab(homeTab), "1"),
			newAction("", "", tab(issuesTab), "2"),
			newAction("", "", tab(plansTab), "3"),
			newAction("/", "search", (*model).startSearch).withHint("search", onTab),
			newAction("f", "next filter", (*model).nextScope).withHint("filter", func(m *model) bool { return onTab(m) && m.tab == issuesTab }),
			newIssueAction(".", "mark, for e, x and o", (*model).toggleMark),
			newAction("*", "mark all, or none", (*model).toggleAllMarks),
			newIssueAction("t", "tree of the issue", (*model).openTree),
		},
		writing: []action{
			newIssueAction("a", "answer, reply or retry", (*model).openResponseForm).withHint("answer", testSelected((*issue.Issue).AwaitsReply)),
			newIssueAction("v", "review the handoff", (*model).openReview).withHint("review", testSelected(func(is *issue.Issue) bool {
				return is.IsOpen() && is.Work.Handoff.IsSuccessful()
			})),
			newIssueAction("m", "comment", (*model).openCommentForm).withHint("comment", testSelected(func(*issue.Issue) bool { return true })),
			newIssueAction("M", "reply to a comment", (*model).openReplyForm),
			newIssueAction("A", "attach a file", (*model).openAttachForm),
			newIssueAction("x", "close", withMarked("done", (*model).openCloseForm)).withHint("close", open),
			newIssueAction("o", "reopen", withMarked("reopen", (*model).reopenIssue)).withHint("reopen", testSelected(func(is *issue.Issue) bool { return is.Status == issue.Closed })),
			newAction("n", "new issue", (*model).openCreateForm).withHint("new", onTab),
			newIssueAction("c", "claim", (*model).claimIssue).withHint("claim", testSelected(func(is *issue.Issue) bool { return is.IsOpen() && is.Owner == "" })),
			newIssueAction("e", "edit", withMarked("label", (*model).openEditForm)).withHint("edit", testSelected(func(*issue.Issue) bool { return true })),
			newIssueAction("R", "resolve a conflict", (*model).openConflictForm).withHint("resolve", testSelected(func(is *issue.Issue) bool { return len(is.Conflicts) > 0 })),
			newAction("u", "undo your last change", (*model).openUndoForm),
			newIssueAction("r", "grant a task another attempt", (*model).openRetryForm),
			newIssueAction("H", "hold, or clear the hold", (*model).toggleHold),
			newAction("s", "sync", (*model).startSync).withHint("sync", onTab),
			newIssueAction("y", "copy the issue's id", (*model).copyID),
		},
		reviewing: newReviewActions(),
		general: []action{
			newAction("?", "this help", func(m *model) tea.Cmd { m.onHelp = true; return nil }),
			newAction("q", "back, or quit", (*model).requestQuit),
		},
	}
}
