package importer

import (
	"github.com/git-kata/kata/internal/workflow"
)

// graphEdge is an edge of the graph that breakCycles traverses.
type graphEdge struct{ from, to workflow.Milestone }

// breakCycles searches depth-first from starts, and calls removeEdge with the edges of each cycle. removeEdge returns the
// index of the edge that it removed, or -1. The search resumes at that edge, so its cost is near linear.
func breakCycles(starts []workflow.Milestone, listSuccessors func(workflow.Milestone) []workflow.Milestone, removeEdge func(cycle []graphEdge) int) {
	const finished = -1
	// depth is a node's 1-based index in path. pending has the unvisited successors of each element of path.
	depth := map[workflow.Milestone]int{}
	var path []graphEdge
	var pending [][]workflow.Milestone
	pushNode := func(node workflow.Milestone) {
		path, pending = append(path, graphEdge{from: node}), append(pending, listSuccessors(node))
		depth[node] = len(path)
	}
	truncatePath := func(length, newDepth int) {
		for _, edge := range path[length:] {
			depth[edge.from] = newDepth
		}
		path, pending = path[:length], pending[:length]
	}
	// Nodes that are popped unfinished may be unreachable afterwards, so they are appended to starts.
	for i := 0; i < len(starts); i++ {
		if depth[starts[i]] == 0 {
			pushNode(starts[i])
		}
		for top := len(path) - 1; top >= 0; top = len(path) - 1 {
			if len(pending[top]) == 0 {
				truncatePath(top, finished)
				continue
			}
			next := pending[top][0]
			path[top].to, pending[top] = next, pending[top][1:]
			if nextDepth := depth[next]; nextDepth == 0 {
				pushNode(next)
			} else if nextDepth != finished {
				if removed := removeEdge(path[nextDepth-1:]); removed >= 0 {
					for _, edge := range path[nextDepth+removed:] {
						starts = append(starts, edge.from)
					}
					truncatePath(nextDepth+removed, 0)
				}
			}
		}
	}
}
