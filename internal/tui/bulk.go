package tui

import (
	"context"
	"maps"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/git-kata/kata/internal/forms"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/present"
)

// selection is the marked issues of a list.
type selection struct {
	marked map[string]bool
	// isAll marks every match of the list's query, including those that are not loaded.
	isAll bool
}

func (l *list) isMarked(is *issue.Issue) bool { return l.isAll || l.marked[string(is.UID)] }

func (l *list) countMarked() int {
	if l.isAll {
		return l.total
	}
	return len(l.marked)
}

// markLoaded marks the loaded items one by one.
func (l *list) markLoaded() {
	l.selection = selection{marked: map[string]bool{}}
	for _, it := range l.items {
		l.marked[string(it.issue.UID)] = true
	}
}

// getMarkedList returns the current page if it is a list with marked issues.
func (m *model) getMarkedList() *list {
	if l, ok := m.getPage().(*list); ok && l.countMarked() > 0 {
		return l
	}
	return nil
}

func (m *model) toggleMark(is *issue.Issue) tea.Cmd {
	l, ok := m.getPage().(*list)
	if !ok {
		return nil
	}
	if l.isAll {
		l.markLoaded()
	} else if l.marked == nil {
		l.marked = map[string]bool{}
	}
	if l.marked[string(is.UID)] = !l.isMarked(is); !l.isMarked(is) {
		delete(l.marked, string(is.UID))
	}
	return m.moveCursor(1, 0)
}

func (m *model) toggleAllMarks() tea.Cmd {
	switch l, ok := m.getPage().(*list); {
	case !ok || l.cursor < 0:
	case l.countMarked() > 0:
		l.selection = selection{}
	case l.more && l.query != "":
		l.isAll = true
	default:
		l.markLoaded()
	}
	return nil
}

// withMarked makes a key open the bulk form on action while issues are marked, and otherwise call single.
func withMarked(action string, single func(*model, *issue.Issue) tea.Cmd) func(*model, *issue.Issue) tea.Cmd {
	return func(m *model, is *issue.Issue) tea.Cmd {
		if l := m.getMarkedList(); l != nil {
			return m.openBulkForm(l, action)
		}
		return single(m, is)
	}
}

func (m *model) openBulkForm(l *list, initialAction string) tea.Cmd {
	bulk := ops.Bulk{Refs: slices.Sorted(maps.Keys(l.marked))}
	if l.isAll {
		bulk = ops.Bulk{Query: new(l.query)}
	}
	submit := func(ctx context.Context, input submission) (_ string, err error) {
		if bulk.Operation, err = forms.NewBulkOperation(input.values); err != nil {
			return "", err
		}
		result, err := m.board.Apply(ctx, &bulk)
		if err != nil || !result.Changed {
			return forms.SummarizeBulk(result), err
		}
		return forms.SummarizeBulk(result) + "; u undoes it", nil
	}
	return m.openForm("Change "+present.FormatCount(l.countMarked(), "issue"), new(issue.Issue), func() (*form, error) {
		action := newChoiceField("action")
		for _, a := range forms.ListBulkActions() {
			action.choices = append(action.choices, choice{a.Name, a.Hint})
		}
		action.initial = initialAction
		action.setValue(initialAction)
		f := newForm(submit, action, newLineField("value", ""), newLineField("evidence", "For done: a commit, or pr:URL"))
		f.onAccept = func(submission) { l.selection = selection{} }
		return f, nil
	})
}

// openUndoForm shows the actor's last change, and reverts exactly that one when it is confirmed.
func (m *model) openUndoForm() tea.Cmd {
	return m.openForm("Undo", new(issue.Issue), func() (*form, error) {
		preview := new(ops.Undo)
		if _, err := m.local.WithDryRun(true).Apply(m.ctx, preview); err != nil {
			return nil, err
		}
		f := newForm(func(ctx context.Context, _ submission) (string, error) {
			_, err := m.board.Apply(ctx, &ops.Undo{Commit: string(preview.Result.ID)})
			return "undid: " + preview.Result.Subject, err
		}, newChoiceField("", "revert this change"))
		f.quote = preview.Result.Subject
		return f, nil
	})
}
