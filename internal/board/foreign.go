package board

import (
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/projects"
	"github.com/git-kata/kata/internal/storage"
)

// findProjectRoots implements storage.Session.FindProjectRoots with the registry.
func findProjectRoots(env storage.Env, name string) (roots []string, err error) {
	registered, _, err := projects.List(env)
	var names []string
	for _, project := range registered {
		if names = append(names, project.Name); strings.EqualFold(project.Name, name) {
			roots = append(roots, project.Root)
		}
	}
	if roots == nil && err == nil {
		err = failure.NotFound.New("no project %q on this machine%s; clone its repository and run kata init there", name, failure.Suggest(name, names)).
			WithCode("project_not_found")
	}
	return roots, err
}
