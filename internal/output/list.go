package output

import (
	"bytes"
	"cmp"
	"encoding/json/v2"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/sanitize"
	"github.com/git-kata/kata/internal/view"
)

// List is the result of list and of ready.
type List struct {
	NextCursor string    `json:"next_cursor,omitempty"`
	Complete   bool      `json:"complete"`
	Truncated  bool      `json:"truncated"`
	Total      *int      `json:"total,omitempty"`
	Issues     []api.Row `json:"issues"`

	rows  []view.Row
	style ListStyle
}

// ListStyle selects the layout of a list's text.
type ListStyle struct {
	// Ready is the ready command's list. Ordered keeps the order, where human
	// text would put alarms first and children under their parents.
	Ready, Ordered bool
	// Qualified names each issue with its project.
	Qualified bool
}

// NewList makes the result of a page.
func NewList(page view.Page, style ListStyle) *List {
	return &List{page.NextCursor, !page.Truncated, page.Truncated, page.Total, api.MapSlice(page.Rows, api.NewRow), page.Rows, style}
}

func (l *List) formatRef(r view.Row) string {
	if l.style.Qualified {
		return r.QualifiedID()
	}
	return r.ShortID
}

// Agent implements Result.
func (l *List) Agent(t *Text) {
	command := "list"
	if l.style.Ready {
		command = "ready"
	}
	t.OK(command, Int("count", len(l.rows)), Flag("truncated", l.Truncated), Opt("next_cursor", l.NextCursor), Opt("total", formatOptional(l.Total)))
	for _, r := range l.rows {
		var status, labels Pair
		if !l.style.Ready {
			status, labels = KV("status", string(r.Status)), Opt("labels", sanitize.Cut(strings.Join(r.Labels, ","), maxListWidth))
		}
		t.Row(KV("issue", l.formatRef(r)), status, Opt("priority", formatOptional(r.Priority)), Opt("owner", r.Owner), labels,
			KV("title", sanitize.Cut(r.Title, maxCellWidth)), Opt("attention", sanitize.Cut(r.Attention(), maxCellWidth)), Flag("blocked", r.Blocked()),
			Opt("phase", string(r.Phase)))
	}
	l.writeTruncationHint(t)
}

// Human implements Result.
func (l *List) Human(t *Text) {
	rows, depths := l.rows, map[events.UID]int{}
	if !l.style.Ordered {
		rows, depths = arrangeRows(l.rows)
	}
	table := make([][]Span, len(rows))
	for i, r := range rows {
		table[i] = formatRowCells(r, l.formatRef(r), depths[r.UID])
	}
	t.Table("", titleColumn, table)
	switch {
	case len(rows) == 0 && l.style.Ready:
		t.Notef("no issue is ready")
	case len(rows) == 0:
		t.Notef("no issues match")
	case l.Total != nil:
		t.Notef("%s in all", present.FormatCount(*l.Total, "issue"))
	}
	l.writeTruncationHint(t)
}

func (l *List) writeTruncationHint(t *Text) {
	if l.Truncated {
		t.More(fmt.Sprintf("only the first %d are shown; add a filter, or --limit 0 for all", len(l.rows)))
	}
}

// titleColumn is the index of the title in formatRowCells.
const titleColumn = 3

func formatRowCells(r view.Row, ref string, depth int) []Span {
	title := indentTitle(r.Title, depth)
	if r.Children > 0 {
		title += fmt.Sprintf(" (%d/%d)", r.Children-r.OpenChildren, r.Children)
	}
	note := Faint.Of(strings.Join(r.Labels, ","))
	if r.IsShownByPhase() && r.Reason != "" {
		note = Faint.Of(r.Reason)
	} else if r.Setback.Cause != "" {
		note = Faint.Of(r.Setback.Cause)
	} else if r.NeedsAttention() && r.AttentionMessage() != "" {
		note = Yellow.Of(r.AttentionMessage())
	}
	return []Span{Cyan.Of(ref), renderBadge(present.NewStateBadge(r)), Plain.Of(present.FormatPriority(r.Priority)), Plain.Of(title), Faint.Of(formatOwner(r.Owner)), note}
}

// indentTitle indents a title beneath its parent's.
func indentTitle(title string, depth int) string {
	if depth == 0 {
		return title
	}
	return strings.Repeat("  ", min(depth, 8)-1) + "└ " + title
}

func formatOwner(name string) string {
	if name == "" {
		return ""
	}
	return "@" + name
}

// formatOptional returns "" for nil.
func formatOptional(n *int) string {
	if n == nil {
		return ""
	}
	return strconv.Itoa(*n)
}

// arrangeRows puts the issues that need someone first, and each other one under its parent, where that is listed.
func arrangeRows(rows []view.Row) (arranged []view.Row, depths map[events.UID]int) {
	urgency := func(r view.Row) int {
		return cmp.Or(slices.Index([]present.Color{present.Red, present.Amber}, present.NewStateBadge(r).Color)+1, 3)
	}
	rows = slices.SortedStableFunc(slices.Values(rows), func(a, b view.Row) int { return urgency(a) - urgency(b) })
	listed := map[events.UID]bool{}
	for _, r := range rows {
		listed[r.UID] = urgency(r) == 3
	}
	nested := func(r view.Row) bool { return listed[r.UID] && listed[r.Parent] }
	children := map[events.UID][]view.Row{}
	for _, r := range rows {
		if nested(r) {
			children[r.Parent] = append(children[r.Parent], r)
		}
	}
	depths = map[events.UID]int{}
	var appendRow func(view.Row, int)
	appendRow = func(r view.Row, depth int) {
		if _, placed := depths[r.UID]; !placed {
			arranged, depths[r.UID] = append(arranged, r), depth
			for _, child := range children[r.UID] {
				appendRow(child, depth+1)
			}
		}
	}
	// The second pass appends parent cycles, which only a merge can create.
	for _, r := range append(slices.DeleteFunc(slices.Clone(rows), nested), rows...) {
		appendRow(r, 0)
	}
	return arranged, depths
}

// Next is the result of next.
type Next struct {
	Issue *api.Row `json:"issue"`

	list *List
}

// NewNext makes the result of a page of at most one ready issue.
func NewNext(page view.Page, qualified bool) *Next {
	page.Truncated = false
	n := &Next{list: NewList(page, ListStyle{Ready: true, Ordered: true, Qualified: qualified})}
	if len(page.Rows) > 0 {
		n.Issue = &n.list.Issues[0]
	}
	return n
}

// Agent implements Result.
func (n *Next) Agent(t *Text) {
	if n.Issue == nil {
		t.Fields("OK next", Bool("found", false))
		return
	}
	r := n.list.rows[0]
	t.Fields("OK next", KV("issue", n.list.formatRef(r)), Opt("priority", formatOptional(r.Priority)), Opt("owner", r.Owner), KV("title", r.Title))
}

// Human implements Result.
func (n *Next) Human(t *Text) { n.list.Human(t) }

// PrintList prints a page. Its JSON is that of a List, but is written as it is made.
func (p *Printer) PrintList(page view.Page, style ListStyle) error {
	if p.Format != JSON {
		return p.Print(NewList(page, style))
	}
	return p.printRows(page, func(each func(view.Row)) error {
		for _, r := range page.Rows {
			each(r)
		}
		return nil
	})
}

// PrintEvery prints the JSON of a complete List while list is still finding its
// rows. So a list of any length needs little memory, and uses a second core.
// If list fails late, the start of the JSON has been written.
func (p *Printer) PrintEvery(list func(each func(view.Row)) error) error {
	return p.printRows(view.Page{}, list)
}

// printRows prints page, with the rows from list instead of page.Rows.
func (p *Printer) printRows(page view.Page, list func(each func(view.Row)) error) error {
	const batchSize, tail = 64, "]}\n"
	page.Rows = nil
	empty, err := Marshal(NewList(page, ListStyle{}))
	if err != nil {
		return err
	}
	out := bytes.NewBuffer(bytes.TrimSuffix(empty, []byte(tail)))
	batches, written := make(chan []view.Row, 2), make(chan error)
	go func() { written <- p.writeRows(out, batches) }()
	batch := make([]view.Row, 0, batchSize)
	err = list(func(r view.Row) {
		if batch = append(batch, r); len(batch) == batchSize {
			batches <- batch
			batch = make([]view.Row, 0, batchSize)
		}
	})
	batches <- batch
	close(batches)
	if err := cmp.Or(<-written, err); err != nil {
		return err
	}
	out.WriteString(tail)
	return p.writeJSON(p.Out, out.Bytes())
}

// writeRows adds the rows to out, with commas between, and writes out whenever it is full.
func (p *Printer) writeRows(out *bytes.Buffer, batches <-chan []view.Row) (err error) {
	const full = 64 << 10
	var row api.Row
	enc, comma := newEncoder(out), ""
	for batch := range batches {
		for i := 0; i < len(batch) && err == nil; i++ {
			out.WriteString(comma)
			row, comma = api.NewRow(batch[i]), ","
			err = json.MarshalEncode(enc, &row)
			out.Truncate(len(bytes.TrimSuffix(out.Bytes(), []byte("\n"))))
			if err == nil && out.Len() >= full {
				err = p.writeJSON(p.Out, out.Bytes())
				out.Reset()
			}
		}
	}
	return err
}
