package workflow

import (
	"math"
	"slices"
)

// CycleThrough returns a shortest cycle from start back to itself, with start at both ends, or nil if there is none.
func CycleThrough[N comparable](start N, next func(N) []N) []N {
	predecessor := map[N]N{}
	for queue := []N{start}; len(queue) > 0; queue = queue[1:] {
		for _, n := range next(queue[0]) {
			if n == start {
				cycle := []N{start}
				for at := queue[0]; at != start; at = predecessor[at] {
					cycle = append(cycle, at)
				}
				cycle = append(cycle, start)
				slices.Reverse(cycle)
				return cycle
			}
			if _, seen := predecessor[n]; !seen {
				predecessor[n] = queue[0]
				queue = append(queue, n)
			}
		}
	}
	return nil
}

// Cycles returns cycles that share no node, each with its first node at both ends. There is one if the graph has any.
func Cycles[N comparable](nodes []N, next func(N) []N) (cycles [][]N) {
	const done = -1
	// position is a node's 1-based index in path.
	position := map[N]int{}
	var path []N
	var walk func(N)
	walk = func(n N) {
		path = append(path, n)
		position[n] = len(path)
		for _, m := range next(n) {
			switch at := position[m]; {
			case at == 0:
				walk(m)
			case at > 0 && !slices.ContainsFunc(path[at-1:], func(k N) bool { return position[k] == done }):
				cycles = append(cycles, append(slices.Clone(path[at-1:]), m))
				for _, k := range path[at-1:] {
					position[k] = done
				}
			}
		}
		path, position[n] = path[:len(path)-1], done
	}
	for _, n := range nodes {
		if position[n] == 0 {
			walk(n)
		}
	}
	return cycles
}

// edge is a directed edge of a graph.
type edge[N comparable] struct{ from, to N }

// findCycleThroughEdges returns a cycle that starts with one of the edges, or nil. An edge that the graph lacks is ignored.
// It computes strongly connected components with Tarjan's algorithm, so its cost is linear for any number of edges.
func findCycleThroughEdges[N comparable](edges []edge[N], next func(N) []N) []N {
	discovery, component := map[N]int{}, map[N]int{}
	var stack []N
	var visitNode func(N) int
	visitNode = func(n N) (lowLink int) {
		if component[n] != 0 {
			return math.MaxInt
		} else if discovery[n] != 0 {
			return discovery[n]
		}
		depth := len(stack)
		lowLink = len(discovery) + 1
		discovery[n], stack = lowLink, append(stack, n)
		for _, m := range next(n) {
			lowLink = min(lowLink, visitNode(m))
		}
		if lowLink == discovery[n] {
			for _, member := range stack[depth:] {
				component[member] = lowLink
			}
			stack = stack[:depth]
		}
		return lowLink
	}
	for _, e := range edges {
		if visitNode(e.to); component[e.from] == component[e.to] && slices.Contains(next(e.from), e.to) {
			return CycleThrough(e.from, func(n N) []N {
				if n == e.from {
					return []N{e.to}
				}
				return next(n)
			})
		}
	}
	return nil
}
