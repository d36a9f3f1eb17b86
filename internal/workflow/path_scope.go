package workflow

import (
	"slices"

	"github.com/git-kata/kata/internal/issue"
)

// PathScope restricts the files that a task may change. The zero value allows all.
type PathScope struct {
	ReadOnly bool
	// Allowed holds lists of patterns, each of which must cover a file.
	Allowed   [][]string
	Forbidden []string
}

// GetPathScope combines a task's own paths with those of its subplanner ancestors.
func (g *Phases) GetPathScope(is *issue.Issue) (f PathScope) {
	if !is.IsTask() {
		return f
	}
	f.ReadOnly = is.Work.Task.ReadOnly
	for _, one := range append([]*issue.Issue{is}, g.ListAncestors(is)...) {
		task := one.Work.Task
		if task == nil {
			continue
		}
		if f.Forbidden = append(f.Forbidden, task.PathsForbidden...); len(task.PathsAllowed) > 0 {
			f.Allowed = append(f.Allowed, task.PathsAllowed)
		}
	}
	return f
}

// Empty reports whether every file may be changed.
func (f PathScope) Empty() bool { return !f.ReadOnly && len(f.Allowed)+len(f.Forbidden) == 0 }

// Outside lists those of the files that may not be changed.
func (f PathScope) Outside(files []string) []string {
	return slices.DeleteFunc(slices.Clone(files), func(file string) bool {
		missed := func(patterns []string) bool { return !Covers(patterns, file) }
		return !f.ReadOnly && !slices.ContainsFunc(f.Allowed, missed) && missed(f.Forbidden)
	})
}
