package tui

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// Widths of a row's columns, with the gap after each.
const (
	idWidth    = 8
	stateWidth = 12
	// wideRowWidth is the width from which a row shows labels too.
	wideRowWidth = 100
)

// newHomeSource lists what needs someone, and then the other open issues by their last change.
func newHomeSource(b *board.Board) source {
	return func(ctx context.Context, limit int) (l listing, err error) {
		o, err := view.Overview(ctx, b, limit)
		if err != nil {
			return l, err
		}
		listed := map[events.UID]bool{}
		for _, a := range o.Alerts {
			it := newRowItem(a.Row, present.NewBadge(a.Kind))
			it.note, it.queued = indentNote(sanitizeLine(a.Message)), true
			l.items, listed[a.UID] = append(l.items, it), true
		}
		if l.caption, l.more = bold.applyTo("Needs you"), o.MoreAlerts > 0; l.more {
			return l, nil
		}
		page, err := view.List(ctx, b, view.ListRequest{Filter: query.Filter{Status: issue.Open}, Order: query.ByUpdated, Limit: limit + len(listed)})
		for _, row := range page.Rows {
			if !listed[row.UID] {
				l.items = append(l.items, newRowItem(row, present.NewStateBadge(row)))
			}
		}
		if len(l.items) > len(o.Alerts) {
			l.items[len(o.Alerts)].heading = bold.applyTo("Open") + faint.applyTo("  last changed first")
		}
		if len(o.Alerts) == 0 {
			l.caption = green.applyTo("✓ Nothing needs you")
		}
		l.more, l.empty = page.Truncated, []string{"No open issues.", "", "Press " + bold.applyTo("n") + " to create one."}
		return l, err
	}
}

// indentNote puts a note under a row's title.
func indentNote(note string) string {
	if note == "" {
		return ""
	}
	return strings.Repeat(" ", idWidth+stateWidth) + faint.applyTo("└ ") + note
}

func newRowItem(row view.Row, state present.Badge) item {
	return item{issue: row.Issue, note: indentNote(yellow.applyTo(sanitizeLine(row.Setback.Cause))), line: func(width int) string {
		title := renderTitle(row.Issue, "")
		if row.Children > 0 && row.Work.Plan == nil {
			title += faint.applyTo(fmt.Sprintf("  %d/%d", row.Children-row.OpenChildren, row.Children))
		}
		if width >= wideRowWidth {
			title += "  " + magenta.applyTo(sanitizeLine(strings.Join(row.Labels, " ")))
		}
		return renderColumns(row.Issue, state, joinNonEmpty(" ", renderPriority(row.Issue), title), width)
	}}
}

// renderTitle draws an issue's title and note. For a task, note defaults to the first line of its goal.
func renderTitle(is *issue.Issue, note string) string {
	if note == "" && is.IsTask() && !is.IsAdopted() {
		note, _, _ = strings.Cut(is.Body, "\n")
	}
	return joinNonEmpty("  ", sanitizeLine(is.Title), faint.applyTo(sanitizeLine(note)))
}

// renderColumns lays out the line of an issue in any list.
func renderColumns(is *issue.Issue, state present.Badge, title string, width int) string {
	id := cyan.applyTo(fitToWidth(is.ShortID, max(len(is.ShortID)+1, idWidth)))
	owner := ""
	if is.Owner != "" && is.IsOpen() {
		owner = blue.applyTo(strings.TrimRight(fitToWidth("@"+sanitizeLine(is.Owner), 14), " "))
	}
	return justifyLine(id+renderBadge(state, stateWidth-1)+" "+title, joinNonEmpty(" ", owner, faint.applyTo(fmt.Sprintf("%4s", formatShortAge(is.UpdatedAt)))), width)
}

func renderPriority(is *issue.Issue) string {
	if is.Priority == nil {
		return ""
	}
	text := present.FormatPriority(is.Priority)
	switch *is.Priority {
	case 0:
		return red.applyTo(text)
	case 1:
		return yellow.applyTo(text)
	default:
		return faint.applyTo(text)
	}
}

// newPlansSource lists the open plans and then the closed ones, each with its progress.
func newPlansSource(b *board.Board) source {
	return func(ctx context.Context, limit int) (l listing, err error) {
		l.caption = bold.applyTo("Plans")
		l.empty = []string{"No plans.", "", faint.applyTo("kata plan apply FILE makes one, and t shows the tree of any issue.")}
		for _, status := range []issue.Status{issue.Open, issue.Closed} {
			trees, moreCount, err := view.Plans(ctx, b, status, limit-len(l.items))
			if l.more = l.more || moreCount > 0; err != nil {
				return l, err
			}
			for i, tree := range trees {
				it := newNodeItem(tree.Nodes[0], "")
				if it.note = strings.Repeat(" ", idWidth) + renderProgress(tree); i == 0 && status == issue.Closed {
					it.heading = bold.applyTo("Finished")
				}
				l.items = append(l.items, it)
			}
		}
		return l, nil
	}
}

// newSubtreeSource lists an issue and all beneath it, with their phases.
func newSubtreeSource(b *board.Board, root events.UID) source {
	return func(ctx context.Context, _ int) (listing, error) {
		tree, err := view.Tree(ctx, b, view.TreeRequest{Ref: string(root)})
		l := listing{caption: joinNonEmpty("  ", bold.applyTo("Tree"), renderProgress(tree))}
		for i, branch := range renderBranches(tree.Nodes) {
			l.items = append(l.items, newNodeItem(tree.Nodes[i], branch))
		}
		return l, err
	}
}

func newNodeItem(n view.Node, branch string) item {
	if n.Phase == workflow.Working {
		n.Reason = "" // The owner's name says as much.
	}
	return item{issue: n.Issue, line: func(width int) string {
		return renderColumns(n.Issue, present.NewBadge(n.Phase), faint.applyTo(branch)+renderTitle(n.Issue, n.Reason), width)
	}}
}

// renderBranches draws the lines that lead to each node of a tree.
func renderBranches(nodes []view.Node) []string {
	const deepest = 12
	drawn := make([]string, len(nodes))
	// below records, for each depth, whether a later sibling exists.
	var below [deepest + 1]bool
	for i, n := range slices.Backward(nodes) {
		depth := min(n.Depth, deepest)
		for d := 1; d <= depth; d++ {
			switch {
			case d == depth && below[d]:
				drawn[i] += "├ "
			case d == depth:
				drawn[i] += "└ "
			case below[d]:
				drawn[i] += "│ "
			default:
				drawn[i] += "  "
			}
		}
		below[depth] = true
		clear(below[depth+1:])
	}
	return drawn
}

// renderProgress draws a progress bar and the count of each phase, by urgency.
func renderProgress(tree view.Subtree) string {
	const cells = 10
	var parts []string
	done, all := 0, len(tree.Nodes)-1
	if all <= 0 {
		return faint.applyTo("nothing lies beneath this issue")
	}
	for _, phase := range [...]workflow.Phase{
		workflow.Failed, workflow.Awaiting, workflow.Working, workflow.HandedOff,
		workflow.Ready, workflow.Pending, workflow.Accepted, workflow.Closed,
	} {
		n, span := tree.Counts[phase], present.NewBadge(phase)
		if phase.Done() {
			done += n
		}
		if span.Text = strconv.Itoa(n) + " " + span.Text; n > 0 {
			parts = append(parts, renderBadge(span, 0))
		}
	}
	full := done * cells / all
	return green.applyTo(strings.Repeat("━", full)) + faint.applyTo(strings.Repeat("─", cells-full)) + "  " + strings.Join(parts, faint.applyTo(" · "))
}
