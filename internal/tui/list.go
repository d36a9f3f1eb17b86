package tui

import (
	"context"
	"slices"
	"strconv"

	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/view"
)

// item is one entry of a list.
type item struct {
	issue *issue.Issue
	// line draws it, and note is a second line, if it has one.
	line func(width int) string
	note string
	// heading starts a section of the list.
	heading string
	// queued marks an alert. When it is resolved, the cursor moves to the next item instead of following it.
	queued bool
}

// listing is what a list shows.
type listing struct {
	// caption is the first line, which does not scroll.
	caption string
	items   []item
	// more is true if the limit omitted items.
	more bool
	// empty is displayed when there are no items.
	empty []string
	// total counts the matches of query, if the list has one. suggestions complete completedText.
	total                int
	query, completedText string
	suggestions          []view.Suggestion
}

// source reads at most limit items. It runs off the main loop.
type source func(ctx context.Context, limit int) (listing, error)

// pageSize is how many items a list reads at first, and reads ahead of its cursor.
const pageSize = 100

// list is a page of issues with a cursor. It reads only as far as has been scrolled.
type list struct {
	listing
	selection
	source source
	// top is the first item in view.
	cursor, top int
	limit       int
	// rows is how many items fitted when it was last drawn.
	rows int
}

func newList(s source) *list { return &list{source: s, limit: pageSize} }

func (l *list) prepareLoad() job {
	read, limit := l.source, l.limit
	return func(ctx context.Context) (func(), error) {
		fresh, err := read(ctx, limit)
		return func() { l.setListing(fresh) }, err
	}
}

// setListing takes new items, and keeps the cursor on its issue wherever that has moved.
func (l *list) setListing(fresh listing) {
	if l.getSelected() != nil {
		was := l.items[l.cursor]
		if i := slices.IndexFunc(fresh.items, func(it item) bool { return it.issue.UID == was.issue.UID && (it.queued || !was.queued) }); i >= 0 {
			l.cursor = i
		}
	}
	l.listing = fresh
	l.cursor = max(min(l.cursor, len(l.items)-1), 0)
}

// resetSource points the list at another source. The old items stay on screen, unselected, until the new ones come.
func (l *list) resetSource(s source) {
	l.source, l.limit, l.cursor, l.top, l.selection = s, pageSize, -1, 0, selection{}
}

func (l *list) getSelected() *issue.Issue {
	if l.cursor < 0 || l.cursor >= len(l.items) {
		return nil
	}
	return l.items[l.cursor].issue
}

func (l *list) getEnterTarget() *issue.Issue { return l.getSelected() }

func (l *list) scrollBy(lines, pages int) (reload bool) {
	if l.cursor < 0 {
		return false
	}
	l.cursor = max(min(l.cursor+lines+pages*l.rows, len(l.items)-1), 0)
	if reload = l.more && l.cursor+pageSize/2 > l.limit; reload {
		l.limit *= 2
	}
	return reload
}

func (l *list) renderLines(width, height int, tint func(string) string) []string {
	if len(l.items) == 0 {
		return append([]string{"  " + l.caption}, centerLines(l.empty, width, height-1)...)
	}
	counter := strconv.Itoa(l.cursor+1) + "/" + strconv.Itoa(max(len(l.items), l.total))
	if l.more && l.total == 0 {
		counter += "+"
	}
	if n := l.countMarked(); n > 0 {
		counter = strconv.Itoa(n) + " marked  " + counter
	}
	if l.cursor < 0 {
		counter = "searching…"
	}
	lines := []string{justifyLine("  "+l.caption, faint.applyTo(counter)+" ", width)}
	l.top = max(min(max(l.top, l.findFirstVisible(l.cursor, height-1)), l.cursor, l.findFirstVisible(len(l.items)-1, height-1)), 0)
	for l.rows = 0; l.top+l.rows < len(l.items) && len(lines) < height; l.rows++ {
		it, mark := l.items[l.top+l.rows], " "
		if l.isMarked(it.issue) {
			mark = green.applyTo("✓")
		}
		draw := func(line string) string { return " " + mark + line }
		if l.top+l.rows == l.cursor {
			draw = func(line string) string { return tint(blue.applyTo("▌") + mark + fitToWidth(line, width-2)) }
		}
		if it.heading != "" {
			lines = append(lines, "", "  "+it.heading)
		}
		if lines = append(lines, draw(it.line(width-3))); it.note != "" {
			mark = " "
			lines = append(lines, draw(fitToWidth(it.note, width-3)))
		}
	}
	return lines
}

// findFirstVisible is the earliest item from which the items up to last fit in a height.
func (l *list) findFirstVisible(last, height int) int {
	for ; last >= 0; last-- {
		it := l.items[last]
		if height -= 1 + min(len(it.note), 1) + 2*min(len(it.heading), 1); height < 0 {
			break
		}
	}
	return last + 1
}
