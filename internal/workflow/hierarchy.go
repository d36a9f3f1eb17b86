package workflow

import (
	"cmp"
	"slices"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// ListAncestors lists the issue's ancestors, its parent first.
func (g *Phases) ListAncestors(is *issue.Issue) []*issue.Issue {
	ancestors, ok := g.ancestors[is.Parent]
	if !ok && is.Parent != "" {
		seen := map[events.UID]bool{}
		for ancestor := g.source.Get(is.Parent); ancestor != nil && !seen[ancestor.UID]; ancestor = g.source.Get(ancestor.Parent) {
			ancestors, seen[ancestor.UID] = append(ancestors, ancestor), true
		}
		g.ancestors[is.Parent] = ancestors
	}
	return ancestors
}

// IsDescendant reports whether root is among the issue's ancestors.
func (g *Phases) IsDescendant(is *issue.Issue, root events.UID) bool {
	return slices.ContainsFunc(g.ListAncestors(is), func(ancestor *issue.Issue) bool { return ancestor.UID == root })
}

// Children lists an issue's children, oldest first.
func (g *Phases) Children(is *issue.Issue) []*issue.Issue {
	return g.source.Issues(issue.ParentTerm(is.UID))
}

// ListDescendants lists the issue's descendants, each parent before its children.
func (g *Phases) ListDescendants(root *issue.Issue) []*issue.Issue {
	var all []*issue.Issue
	var walk func(*issue.Issue)
	walk = func(parent *issue.Issue) {
		for _, child := range g.Children(parent) {
			// An issue has one parent, so the only cycle that a walk can meet is through its root.
			if child.UID != root.UID {
				all = append(all, child)
				walk(child)
			}
		}
	}
	walk(root)
	return all
}

// Verifiers lists the tasks that judge this one.
func (g *Phases) Verifiers(is *issue.Issue) []*issue.Issue {
	return g.source.Issues(issue.VerifiesTerm(is.UID))
}

// Blockers lists the issues that this one depends on, oldest first.
func (g *Phases) Blockers(is *issue.Issue) (list []*issue.Issue) {
	for _, uid := range is.BlockedBy {
		if on := g.source.Get(uid); on != nil {
			list = append(list, on)
		}
	}
	slices.SortFunc(list, CompareAge)
	return list
}

// BuildsOn lists the issues whose commits a task's branch may hold: what it and those above
// it depend on or verify, and all beneath any of these or the task itself.
func (g *Phases) BuildsOn(task *issue.Issue) []*issue.Issue {
	list, seen := g.ListDescendants(task), map[events.UID]bool{task.UID: true}
	queue := append([]*issue.Issue{task}, g.ListAncestors(task)...)
	for i := 0; i < len(queue); i++ {
		for _, on := range append(g.Blockers(queue[i]), g.Target(queue[i])) {
			if on != nil && !seen[on.UID] {
				seen[on.UID], list = true, append(append(list, on), g.ListDescendants(on)...)
				// A handoff's commit already holds all that it was built on.
				if on.Work.Handoff == nil || on.Work.Handoff.Commit == "" {
					queue = append(queue, on)
				}
			}
		}
	}
	return list
}

// FindCyclicIssues finds the issues of list that are in a dependency cycle, which manual links or a merge can create.
func (g *Phases) FindCyclicIssues(list []*issue.Issue) map[events.UID]bool {
	cyclic, walk := map[events.UID]bool{}, map[events.UID]int{}
	for i, is := range list {
		for ; is != nil && walk[is.UID] == 0 && is.Work.Hold == ""; is = g.Of(is).On {
			walk[is.UID] = i + 1
		}
		for ; is != nil && walk[is.UID] == i+1 && !cyclic[is.UID]; is = g.Of(is).On {
			cyclic[is.UID] = true
		}
	}
	return cyclic
}

// CompareAge orders issues by age.
func CompareAge(a, b *issue.Issue) int {
	return cmp.Or(cmp.Compare(a.CreatedAt, b.CreatedAt), cmp.Compare(a.UID, b.UID))
}

// CompareClaimOrder orders issues as they are claimed: by priority, then oldest first.
func CompareClaimOrder(a, b *issue.Issue) int {
	rank := func(is *issue.Issue) int {
		if is.Priority == nil {
			return issue.LowestPriority + 1
		}
		return *is.Priority
	}
	if by := cmp.Compare(rank(a), rank(b)); by != 0 {
		return by
	}
	return CompareAge(a, b)
}
