package web

import (
	"cmp"
	"context"
	"net/http"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/storage"
	"github.com/git-kata/kata/internal/view"
	"github.com/git-kata/kata/internal/workflow"
)

// How much of the plans a page shows.
const maxPlans, maxBoxes, maxTasks = 48, 120, 300

// planSummary is how far a plan has come.
type planSummary struct {
	storage.Item
	Done, Total int
	Shares      []share
}

// share is a phase's part of a meter, in percent.
type share struct {
	present.Badge
	Count        int
	Start, Width float64
}

func newSummary(t view.Subtree) planSummary {
	p := planSummary{Item: t.Nodes[0].Item, Total: len(t.Nodes) - 1}
	start := 0.0
	for _, phase := range []workflow.Phase{
		workflow.Closed, workflow.Accepted, workflow.HandedOff, workflow.Working,
		workflow.Awaiting, workflow.Failed, workflow.Ready, workflow.Pending,
	} {
		n := t.Counts[phase]
		if n == 0 {
			continue
		}
		if phase.Done() {
			p.Done += n
		}
		s := share{newPhaseBadge(phase), n, start, toPercent(n, p.Total)}
		p.Shares, start = append(p.Shares, s), start+s.Width
	}
	return p
}

// newPhaseBadge colours closed tasks green, to distinguish them from pending ones in a meter.
func newPhaseBadge(phase workflow.Phase) present.Badge {
	if phase.Done() {
		return present.Badge{Text: string(phase), Color: present.Green}
	}
	return present.NewBadge(phase)
}

type planList struct {
	Plans     []planSummary
	MoreCount int
}

func (s *Server) summarizePlans(ctx context.Context, status issue.Status, limit int) (planList, error) {
	trees, moreCount, err := view.Plans(ctx, s.board, status, limit)
	list := planList{MoreCount: moreCount}
	for _, tree := range trees {
		list.Plans = append(list.Plans, newSummary(tree))
	}
	return list, err
}

func (s *Server) loadPlans(r *http.Request) (screen, error) {
	open, openErr := s.summarizePlans(r.Context(), issue.Open, maxPlans)
	finished, finishedErr := s.summarizePlans(r.Context(), issue.Closed, maxPlans)
	return screen{"plans", "Plans", struct{ Open, Finished planList }{open, finished}}, cmp.Or(openErr, finishedErr)
}

// task is an issue beneath the root of a plan.
type task struct {
	view.Node
	Chip present.Badge
	At   point
}

type planPage struct {
	planSummary
	Limits  events.Limits
	Diagram diagram
	// Drawn are the tasks in the diagram, and Listed those in the table.
	Drawn, Listed []task
}

func (s *Server) loadPlan(r *http.Request) (screen, error) {
	t, err := view.Tree(r.Context(), s.board, view.TreeRequest{Ref: r.PathValue("ref")})
	if err != nil {
		return screen{}, err
	}
	p := planPage{planSummary: newSummary(t), Limits: t.Limits, Drawn: selectTasks(t.Nodes[1:], maxBoxes), Listed: selectTasks(t.Nodes[1:], maxTasks)}
	p.Diagram = layOutDiagram(len(p.Drawn), listArrows(p.Drawn))
	for i, at := range p.Diagram.Boxes {
		p.Drawn[i].At = at
	}
	return screen{"plan", p.Title, p}, nil
}

// selectTasks returns at most maximum tasks, in order. It omits finished tasks first.
func selectTasks(nodes []view.Node, maximum int) (tasks []task) {
	surplus := len(nodes) - maximum
	for _, n := range nodes {
		if surplus > 0 && n.Phase.Done() {
			surplus--
		} else if len(tasks) < maximum {
			tasks = append(tasks, task{Node: n, Chip: newPhaseBadge(n.Phase)})
		}
	}
	return tasks
}

func listArrows(tasks []task) (list []arrow) {
	box := map[events.UID]int{}
	for i, t := range tasks {
		box[t.UID] = i
	}
	for to, t := range tasks {
		add := func(uid events.UID, kind string) {
			if from, ok := box[uid]; ok && from != to {
				list = append(list, arrow{from, to, kind})
			}
		}
		add(t.Parent, subtask)
		add(t.Work.Target(), verifies)
		for _, blocker := range t.BlockedBy {
			if blocker != t.Work.Target() {
				add(blocker, blocks)
			}
		}
	}
	return list
}
