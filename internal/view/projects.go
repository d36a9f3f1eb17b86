package view

import (
	"cmp"
	"context"

	"github.com/git-kata/kata/internal/board"
)

// ProjectOverview is the summary of one registered project.
type ProjectOverview struct {
	Summary
	Root string
}

// Projects returns a summary of each repository that init has registered.
func Projects(ctx context.Context, options board.Options) (overviews []ProjectOverview, err error) {
	registered, err := board.ListProjects(options)
	for _, project := range registered {
		err = cmp.Or(err, board.VisitProject(options, project, func(b *board.Board) error {
			summary, err := Overview(ctx, b, 1)
			overviews = append(overviews, ProjectOverview{summary, project.Root})
			return err
		}))
	}
	return overviews, err
}
