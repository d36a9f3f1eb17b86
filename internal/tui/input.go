package tui

import (
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/git-kata/kata/internal/issue"
)

// handleKey dispatches a key to the focused component.
func (m *model) handleKey(k tea.KeyPressMsg) tea.Cmd {
	m.status = statusMessage{}
	switch {
	case k.String() == "ctrl+c":
		return tea.Quit
	case k.String() == "ctrl+z":
		return tea.Suspend
	case m.onHelp:
		m.onHelp = false
		return nil
	case m.form != nil:
		return m.handleFormKey(k)
	case m.searching:
		return m.handleSearchKey(k)
	}
	for _, a := range m.listActions() {
		if key.Matches(k, a.Binding) {
			return a.do(m)
		}
	}
	return nil
}

// listActions returns the keys of the current page, by precedence. Of the general writes, a review has only help and quit.
func (m *model) listActions() []action {
	if _, isReview := m.getPage().(*reviewPage); isReview {
		return slices.Concat(m.keys.reviewing, m.keys.moving, m.keys.general)
	}
	return slices.Concat(m.keys.moving, m.keys.writing, m.keys.general)
}

func (m *model) handleFormKey(k tea.KeyPressMsg) tea.Cmd {
	switch f := m.form; {
	case f.sending:
	case k.String() == "esc":
		m.saveOpenForm()
		m.form = nil
	case k.String() == "enter":
		return m.submitForm(f)
	default:
		f.handleKey(k)
	}
	return nil
}

func (m *model) handleSearchKey(k tea.KeyPressMsg) tea.Cmd {
	before := m.query.text.String()
	switch k.String() {
	case "enter":
		m.searching = false
	case "esc":
		m.searching = false
		m.query.text.setText("")
	case "down":
		return m.moveCursor(1, 0)
	case "up":
		return m.moveCursor(-1, 0)
	case "tab":
		if !m.canComplete() {
			return m.nextScope()
		}
		m.query.text.setText(m.listSuggestions()[0].Text)
	default:
		m.query.text.handleKey(k)
	}
	if m.query.text.String() == before {
		return nil
	}
	return m.reloadQuery()
}

// handlePaste takes text into a field, and drops it elsewhere, where its letters would be commands.
func (m *model) handlePaste(text string) tea.Cmd {
	switch {
	case m.form != nil && !m.form.sending:
		m.form.handlePaste(text)
	case m.searching:
		m.query.text.insertText(text)
		return m.reloadQuery()
	}
	return nil
}

// getSelected is the issue that a key acts on, and nil while the page is not on the screen.
func (m *model) getSelected() *issue.Issue {
	if m.loadError != nil {
		return nil
	}
	return m.getPage().getSelected()
}

func (m *model) moveCursor(lines, pages int) tea.Cmd {
	if m.getPage().scrollBy(lines, pages) {
		return m.startLoad(&m.pages)
	}
	return m.startLoad(&m.previews)
}

// cycleFocus moves through the links of an issue, or else through the tabs.
func (m *model) cycleFocus(by int) tea.Cmd {
	if d, ok := m.getPage().(*detail); ok {
		d.cycleLink(by)
		return nil
	}
	return m.showTab((m.tab + by + len(m.tabs)) % len(m.tabs))
}

func (m *model) showTab(n int) tea.Cmd {
	m.tab, m.opened = n, nil
	return m.startLoad(&m.pages)
}

func (m *model) pushPage(p page) tea.Cmd {
	m.opened = append(m.opened, p)
	return m.startLoad(&m.pages)
}

func (m *model) openTarget() tea.Cmd {
	if d, ok := m.getPage().(*detail); ok && d.link > 0 && d.links[d.link-1].attachment != "" {
		return m.pushPage(&attachmentPage{board: m.local, issue: d.issue, name: d.links[d.link-1].attachment})
	}
	switch is := m.getPage().getEnterTarget(); {
	case is == nil:
		return nil
	case m.getPage() == m.tabs[plansTab]:
		return m.openTree(is)
	default:
		return m.pushPage(&detail{board: m.local, issue: is})
	}
}

func (m *model) openTree(is *issue.Issue) tea.Cmd {
	// A task means little without its siblings.
	if is.IsTask() && is.Work.Plan == nil && is.Parent != "" {
		tree := newList(newSubtreeSource(m.local, is.Parent))
		tree.items = []item{{issue: is, line: func(int) string { return "" }}} // The cursor stays on it.
		return m.pushPage(tree)
	}
	return m.pushPage(newList(newSubtreeSource(m.local, is.UID)))
}

// goBack clears the marks, or else leaves the page on top, or else clears the search.
func (m *model) goBack() tea.Cmd {
	if l := m.getMarkedList(); l != nil {
		l.selection = selection{}
		return nil
	}
	if n := len(m.opened); n > 0 {
		m.opened = m.opened[:n-1]
		return m.startLoad(&m.pages)
	}
	if m.tab != issuesTab || m.query.text.String() == "" {
		return nil
	}
	m.query.text.setText("")
	return m.reloadQuery()
}

func (m *model) requestQuit() tea.Cmd {
	if len(m.opened) > 0 {
		return m.goBack()
	}
	if m.quitting = true; m.writing > 0 {
		m.status = statusMessage{"finishing a write; ctrl+c quits at once", yellow}
		return nil
	}
	return tea.Quit
}

func (m *model) startSearch() tea.Cmd {
	m.searching = true
	return m.showTab(issuesTab)
}

func (m *model) nextScope() tea.Cmd {
	if m.getPage() == m.tabs[issuesTab] {
		m.query.scope++
	}
	return m.reloadQuery()
}

func (m *model) reloadQuery() tea.Cmd {
	m.tabs[issuesTab].resetSource(m.query.newSource(m.local))
	return m.showTab(issuesTab)
}

func (m *model) copyID(is *issue.Issue) tea.Cmd {
	m.status = statusMessage{"copied " + is.ShortID, green}
	return tea.SetClipboard(is.ShortID)
}
