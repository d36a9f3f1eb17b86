package board

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/projects"
	"github.com/git-kata/kata/internal/storage"
)

// InDirectory returns the options for another repository.
func (options Options) InDirectory(directory string) Options {
	options.Dir, options.Env = directory, options.Env.WithoutRepository()
	return options
}

// OpenFor opens the board that a qualified ref names, else that of project, else the one at options.Dir.
func OpenFor(ctx context.Context, options Options, project, ref string) (*Board, error) {
	qualifier, _ := storage.SplitRef(ref)
	if project = cmp.Or(qualifier, project); project == "" {
		return Open(options)
	}
	if current, ok := getCurrentProject(ctx, options); ok && strings.EqualFold(current.Name, project) {
		return Open(options)
	}
	registered, err := projects.Find(options.Env, project)
	if err != nil {
		return nil, err
	}
	return Open(options.InDirectory(registered.Root))
}

func getCurrentProject(ctx context.Context, options Options) (projects.Project, bool) {
	b, err := Open(Options{Dir: options.Dir, Env: options.Env})
	if err != nil {
		return projects.Project{}, false
	}
	defer b.Close()
	name, err := b.GetProject(ctx)
	return projects.Project{Name: name, Root: b.session.RootDirectory()}, err == nil
}

// ListProjects returns the registered repositories that have a board, and warns about the others.
func ListProjects(options Options) ([]projects.Project, error) {
	registered, stalePaths, err := projects.List(options.Env)
	for _, root := range stalePaths {
		options.warnf("left out %s, where no board can be read; if it has moved, run kata init there, and remove this path with kata projects prune", root)
	}
	return registered, err
}

// PruneProjects unregisters the repositories that have no board.
func PruneProjects(options Options) error {
	_, stalePaths, err := projects.List(options.Env)
	for _, root := range stalePaths {
		if err := projects.Unregister(root); err != nil {
			return err
		}
		options.warnf("unregistered %s", root)
	}
	return err
}

func (options Options) warnf(format string, args ...any) {
	(&storage.Session{OnWarning: options.OnWarning}).Warnf(format, args...)
}

// VisitAllProjects calls visit with the board of each registered project.
// Of several clones of one project it takes the one at options.Dir, else the first.
func VisitAllProjects(ctx context.Context, options Options, visit func(*Board) error) error {
	registered, err := ListProjects(options)
	if err != nil {
		return err
	}
	if current, ok := getCurrentProject(ctx, options); ok {
		registered = slices.Insert(registered, 0, current)
	}
	var visited []projects.Project
	for _, project := range registered {
		err := VisitProject(options, project, func(b *Board) error {
			if slices.ContainsFunc(visited, func(other projects.Project) bool { return other.Name == project.Name && b.isCloneOf(ctx, other) }) {
				return nil
			}
			visited = append(visited, project)
			return visit(b)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *Board) isCloneOf(ctx context.Context, project projects.Project) (isClone bool) {
	_ = VisitProject(b.options, project, func(other *Board) error { // A board that cannot be opened is no clone.
		isClone = b.Replica().IsCloneOf(ctx, other.Replica())
		return nil
	})
	return isClone
}

// VisitProject opens a project's board for the duration of visit.
func VisitProject(options Options, project projects.Project, visit func(*Board) error) error {
	b, err := Open(options.InDirectory(project.Root))
	if err == nil {
		err = cmp.Or(visit(b), b.Close())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", project.Name, err)
	}
	return nil
}
