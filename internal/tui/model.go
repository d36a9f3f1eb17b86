package tui

import (
	"context"
	"image/color"
	"sync"

	tea "charm.land/bubbletea/v2"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/view"
)

// page fills the screen between the header and the footer.
type page interface {
	// prepareLoad prepares a reading of the board for the page as it now is.
	prepareLoad() job
	renderLines(width, height int, tint func(string) string) []string
	// scrollBy moves by lines and by screenfuls, and reports whether more must be read.
	scrollBy(lines, pages int) bool
	// getSelected is the issue that a write acts on, and target the one that enter opens. Either may be nil.
	getSelected() *issue.Issue
	getEnterTarget() *issue.Issue
}

// job reads the board off the main loop, and returns what to do with the result on it.
type job func(context.Context) (apply func(), err error)

// loader runs one job at a time, so that a burst of changes costs two readings and not one each.
type loader struct {
	next         func() job
	running, due bool
}

// Messages of the main loop.
type (
	// changed signals that the board ref may have changed.
	changed struct{}
	// outputTick is sent every second, since an agent's log grows without a change to the board.
	outputTick struct{}
	loaded     struct {
		loader *loader
		apply  func()
		err    error
	}
	// written ends a write. The form, if any, is the one that asked for it.
	written struct {
		form *form
		text string
		err  error
	}
	// statusMessage is a line for the footer.
	statusMessage struct {
		text  string
		style style
	}
)

type model struct {
	ctx context.Context
	// board takes the writes. Local is for reading, and never waits for a remote.
	board, local *board.Board
	keys         keymap
	// busy is read-locked by whatever uses the board off the main loop.
	busy sync.RWMutex

	width, height int
	// background is the terminal's background colour, once reported.
	background color.Color

	overview view.Summary
	tabs     [3]*list
	tab      int
	// opened is the stack of pages above the tab.
	opened  []page
	preview *detail
	query   issueFilter

	remote remote

	pages, previews, remotes loader
	// loadError is why the board could not be read.
	loadError error

	form              *form
	drafts            map[string]forms.Draft
	draftStore        forms.DraftStore
	searching, onHelp bool
	status            statusMessage
	// writing counts the pending writes, which quitting waits for.
	writing  int
	quitting bool
}

// The tabs.
const (
	homeTab = iota
	issuesTab
	plansTab
)

func newModel(ctx context.Context, b *board.Board) *model {
	m := &model{ctx: ctx, board: b, local: b.WithSync(false), keys: newKeymap(), drafts: map[string]forms.Draft{}}
	m.draftStore = forms.NewDraftStore(b.CommonDir(), "tui "+b.Actor().Address())
	for _, draft := range m.draftStore.List() {
		m.drafts[draft.Name] = draft
	}
	m.tabs = [...]*list{newList(newHomeSource(m.local)), newList(m.query.newSource(m.local)), newList(newPlansSource(m.local))}
	m.pages.next, m.previews.next, m.remotes.next = m.fetchPage, m.fetchPreview, m.fetchRemote
	return m
}

func (m *model) getPage() page {
	if n := len(m.opened); n > 0 {
		return m.opened[n-1]
	}
	return m.tabs[m.tab]
}

// Init implements tea.Model.
func (m *model) Init() tea.Cmd { return tea.Batch(m.startLoad(&m.pages), tea.RequestBackgroundColor) }

// Update implements tea.Model.
func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	var cmd tea.Cmd
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
		cmd = m.startLoad(&m.previews)
	case tea.BackgroundColorMsg:
		m.background = msg.Color
	case tea.KeyPressMsg:
		cmd = m.handleKey(msg)
	case tea.PasteMsg:
		cmd = m.handlePaste(msg.Content)
	case changed:
		cmd = tea.Batch(m.startLoad(&m.pages), m.startLoad(&m.remotes))
	case outputTick:
		cmd = m.reloadOutput()
	case synced:
		cmd = m.finishSync(msg)
	case fetched:
		if m.remote.unreachable, m.status = msg.err != nil, (statusMessage{}); m.remote.unreachable {
			m.status = statusMessage{msg.err.Error(), red}
		}
	case loaded:
		cmd = m.finishLoad(msg)
	case written:
		cmd = m.finishWrite(msg)
	case statusMessage:
		m.status = msg
	}
	return m, cmd
}

// reloadOutput reads the displayed issue again if an agent is working on it.
func (m *model) reloadOutput() tea.Cmd {
	if is := m.getSelected(); is == nil || !is.Work.Attempt.IsActive() {
		return nil
	}
	if _, isDetail := m.getPage().(*detail); isDetail {
		return m.startLoad(&m.pages)
	}
	return m.startLoad(&m.previews)
}

// runAsync runs work off the main loop.
func (m *model) runAsync(work func(context.Context) tea.Msg) tea.Cmd {
	return func() tea.Msg {
		m.busy.RLock()
		defer m.busy.RUnlock()
		return work(m.ctx)
	}
}

func (m *model) startLoad(l *loader) tea.Cmd {
	if l.due = l.running; l.running {
		return nil
	}
	run := l.next()
	if l.running = run != nil; !l.running {
		return nil
	}
	return m.runAsync(func(ctx context.Context) tea.Msg {
		apply, err := run(ctx)
		return loaded{l, apply, err}
	})
}

func (m *model) finishLoad(msg loaded) tea.Cmd {
	var cmds []tea.Cmd
	if msg.loader.running = false; msg.err == nil {
		msg.apply()
	}
	if msg.loader.due {
		cmds = append(cmds, m.startLoad(msg.loader))
	}
	if msg.loader == &m.pages {
		m.loadError = msg.err
		cmds = append(cmds, m.startLoad(&m.previews))
	}
	return tea.Batch(cmds...)
}

// fetchPage reads the header's counts and the page in view.
func (m *model) fetchPage() job {
	readPage := m.getPage().prepareLoad()
	return func(ctx context.Context) (func(), error) {
		fresh, err := view.Overview(ctx, m.local, 1)
		if err != nil {
			return nil, err
		}
		show, err := readPage(ctx)
		return func() {
			m.overview = fresh
			show()
		}, err
	}
}

// fetchPreview reads the issue under a list's cursor, where there is room to show it.
func (m *model) fetchPreview() job {
	is := m.getPage().getSelected()
	if !m.hasPreview() || is == nil {
		m.preview = nil
		return nil
	}
	next := &detail{board: m.local, issue: is, brief: true}
	read := next.prepareLoad()
	return func(ctx context.Context) (func(), error) {
		show, err := read(ctx)
		return func() {
			show()
			m.preview = next
		}, err
	}
}
