package exporter

import (
	"github.com/git-kata/kata/internal/boardtree"
)

// listQueryVersions returns every version of every named query, so that an import merges as a sync would.
func listQueryVersions(tree *boardtree.Tree) (all []QueryVersion, problems []boardtree.Problem, _ error) {
	names, err := tree.ListQueryNames()
	for _, name := range names {
		versions, unreadable, err := tree.ReadQueryVersions(name)
		if err != nil {
			return nil, nil, err
		}
		for _, version := range versions {
			all = append(all, QueryVersion(version))
		}
		problems = append(problems, unreadable...)
	}
	return all, problems, err
}
