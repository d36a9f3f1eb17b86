package output

import (
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/api"
	"github.com/git-kata/kata/internal/brief"
	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// Tree is the result of tree.
type Tree struct {
	Root treeNode `json:"root"`
	// Tasks holds every descendant, each parent before its children.
	Tasks   []treeNode             `json:"tasks"`
	Counts  map[workflow.Phase]int `json:"counts"`
	Drained bool                   `json:"drained"`
	Done    bool                   `json:"done"`
	Cursor  string                 `json:"cursor"`
	// Usage is the sum over the root and its descendants.
	Usage  *api.Usage `json:"usage,omitempty"`
	Report string     `json:"report,omitempty"`

	nodes     []view.Node
	full      bool
	usageText string
}

type treeNode struct {
	api.Issue
	Parent  string       `json:"parent_short_id,omitempty"`
	Depth   int          `json:"depth"`
	Reports []api.Report `json:"reports,omitempty"`
}

// TreeStyle selects the content of a Tree. Report requires a tree that was read with its reports.
type TreeStyle struct{ Report, Full bool }

// NewTree makes the result of tree.
func NewTree(tree view.Subtree, style TreeStyle) *Tree {
	ids := map[events.UID]string{}
	nodes := api.MapSlice(tree.Nodes, func(n view.Node) treeNode {
		ids[n.UID] = n.ShortID
		return treeNode{api.NewIssue(n.Item), ids[n.Parent], n.Depth, api.MapSlice(n.Reports, api.NewReport)}
	})
	out := &Tree{Root: nodes[0], Tasks: nodes[1:], Counts: tree.Counts, Drained: tree.Drained, Done: tree.Done, Cursor: tree.Cursor}
	out.Usage, out.usageText = api.NewUsage(tree.Usage), present.FormatUsage(tree.Usage)
	if out.nodes, out.full = tree.Nodes, style.Full; style.Report {
		out.Report = out.buildReport()
	}
	return out
}

// maxNodes is how many issues the text shows by default.
const maxNodes = 100

// selectNodes returns at most maxNodes nodes in tree order, preferring failed, awaiting and working ones.
func (r *Tree) selectNodes(t *Text) []view.Node {
	if r.full || len(r.nodes) <= maxNodes {
		return r.nodes
	}
	keep := map[events.UID]bool{r.Root.UID: true}
	for _, phase := range []workflow.Phase{workflow.Failed, workflow.Awaiting, workflow.Working, workflow.HandedOff, workflow.Ready, workflow.Pending, workflow.Accepted, workflow.Closed} {
		for _, n := range r.nodes {
			if n.Phase == phase && len(keep) < maxNodes {
				keep[n.UID] = true
			}
		}
	}
	t.More(fmt.Sprintf("%d of %d issues are shown; kata tree %s --full has them all", maxNodes, len(r.nodes), r.Root.ShortID))
	return slices.DeleteFunc(slices.Clone(r.nodes), func(n view.Node) bool { return !keep[n.UID] })
}

// formatPhaseCounts returns the number of descendants in each phase.
func (r *Tree) formatPhaseCounts() string {
	var parts []string
	for _, phase := range workflow.AllPhases() {
		if n := r.Counts[phase]; n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", phase))
		}
	}
	return strings.Join(parts, ", ")
}

// Agent implements Result.
func (r *Tree) Agent(t *Text) {
	t.OK("tree", Word(r.Root.ShortID), Int("count", len(r.Tasks)), Bool("drained", r.Drained), Bool("done", r.Done), Opt("usage", r.usageText))
	if r.Report != "" {
		t.Block("", r.Report)
		return
	}
	for _, n := range r.selectNodes(t) {
		t.Row(KV("issue", n.ShortID), Int("depth", n.Depth), KV("phase", string(n.Phase)), KV("title", truncateToWidth(n.Title, maxCellWidth)), Opt("reason", n.Reason))
	}
}

// Human implements Result.
func (r *Tree) Human(t *Text) {
	if r.Report != "" {
		t.Block("", r.Report)
		return
	}
	t.Table("", 3, api.MapSlice(r.selectNodes(t), func(n view.Node) []Span {
		return []Span{Cyan.Of(n.ShortID), renderBadge(present.NewBadge(n.Phase)), Plain.Of(indentTitle(n.Title, n.Depth)), Faint.Of(n.Reason)}
	}))
	if counts := r.formatPhaseCounts(); counts != "" {
		t.Line(Faint.Of(counts))
	}
	if r.usageText != "" {
		t.Line(Faint.Of("usage: " + r.usageText))
	}
}

// buildReport summarizes the tree in Markdown.
func (r *Tree) buildReport() string {
	var page brief.Page
	root, tasks := r.nodes[0], r.nodes[1:]
	page.Title(root.Title)
	page.Body(root.Issue)
	page.Paragraph(strings.TrimSuffix(fmt.Sprintf("%s is %s. Beneath it: %s", root.ShortID, root.Phase, r.formatPhaseCounts()), " Beneath it: ") + ".")
	if r.usageText != "" {
		page.Paragraph("Usage: " + r.usageText + ".")
	}
	if plan := root.Work.Plan; plan != nil {
		page.List("Acceptance criteria:", plan.Acceptance)
	}
	if len(tasks) == 0 {
		tasks = r.nodes
	}
	var omitted []string
	page.Section("Work and evidence")
	for _, n := range tasks {
		if !n.Phase.Done() {
			omitted = append(omitted, brief.FormatLabel(n.Issue)+" is "+present.FormatProgress(n.Item))
		}
		reports := brief.SelectCurrentReports(n.Issue, n.Reports)
		// A verifier's verdict is shown with its target task.
		if n.Work.Target() != "" && n.Phase.Done() || len(reports) == 0 && n.Close == nil {
			continue
		}
		page.Paragraph(fmt.Sprintf("### %s: %s", brief.FormatLabel(n.Issue), n.Phase))
		for _, report := range reports {
			page.Report(n.Issue, report)
		}
		page.Closed(n.Issue)
	}
	if page.Section("What is left"); len(omitted) == 0 {
		page.Paragraph("Nothing: every task is accepted or closed.")
	}
	page.List("", omitted)
	return page.String()
}
