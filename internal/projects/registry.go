// Package projects keeps the user's registry of repositories that have a board.
package projects

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/storage"
)

// Project is a repository and the name of its board.
type Project struct {
	Name, Root string
}

// ValidateName checks a project's name.
func ValidateName(name string) error {
	if strings.Contains(name, "#") {
		return failure.Validation.New("the project name %q holds a #, which separates a project from a ref; leave it out", name)
	}
	return issue.CheckNonBlank("project name", name, issue.MaxName)
}

// getRegistryDirectory returns the directory with one file per repository, which contains its path.
// Names are read from the boards, so a rename changes nothing here.
func getRegistryDirectory() (string, error) {
	directory, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("finding the list of projects: %w", err)
	}
	return filepath.Join(directory, "kata", "projects"), nil
}

// Register adds the repository at root.
func Register(root string) error {
	directory, err := getRegistryDirectory()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(directory, issue.Fingerprint(root)), []byte(root), 0o600)
}

// Unregister removes the repository at root.
func Unregister(root string) error {
	directory, err := getRegistryDirectory()
	if err != nil {
		return err
	}
	return os.Remove(filepath.Join(directory, issue.Fingerprint(root)))
}

// List returns the registered repositories that have a board, by name, and the paths of those that have none.
func List(env storage.Env) (registered []Project, stalePaths []string, err error) {
	directory, err := getRegistryDirectory()
	if err != nil {
		return nil, nil, err
	}
	entries, _ := os.ReadDir(directory) // A missing directory is an empty registry.
	for _, entry := range entries {
		root, err := os.ReadFile(filepath.Join(directory, entry.Name()))
		if err != nil || len(root) == 0 {
			continue
		}
		if project, ok := readProject(string(root), env); ok {
			registered = append(registered, project)
		} else {
			stalePaths = append(stalePaths, string(root))
		}
	}
	slices.SortFunc(registered, func(a, b Project) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Root, b.Root)) })
	return registered, stalePaths, nil
}

func readProject(root string, env storage.Env) (Project, bool) {
	session, err := storage.OpenSession(root, env.WithoutRepository())
	if err != nil {
		return Project{}, false
	}
	defer session.Store.Close()
	tip, _ := session.Store.Ref(gitstore.BoardRef) // A damaged ref is "".
	snapshot, err := session.OpenSnapshot(session.Store, tip)
	if err != nil || tip == "" || session.RootDirectory() != root {
		return Project{}, false
	}
	return Project{snapshot.Manifest.Project, root}, true
}

// Find returns the one registered project with this name, in any letter case.
func Find(env storage.Env, name string) (Project, error) {
	registered, _, err := List(env)
	if err != nil {
		return Project{}, err
	}
	var names, roots []string
	var match Project
	for _, project := range registered {
		if names = append(names, project.Name); strings.EqualFold(project.Name, name) {
			match, roots = project, append(roots, project.Root)
		}
	}
	switch len(roots) {
	case 0:
		return match, failure.NotFound.New("no project %q%s; run kata init in its repository, or see kata projects list", name, failure.Suggest(name, names)).
			WithCode("project_not_found")
	case 1:
		return match, nil
	default:
		return match, failure.Conflict.New("several repositories are named %q; pick one with -C: %s", name, failure.List(roots)).WithCode("ambiguous_project")
	}
}
