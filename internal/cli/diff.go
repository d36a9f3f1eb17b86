package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/coderepo"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/present"
	"github.com/git-kata/kata/internal/view"
)

func (a *app) newDiffCommand() *cobra.Command {
	var sinceVerdict, stat, full bool
	cmd := &cobra.Command{
		Use: "diff <ref> [<path>...]", Short: "Show the change that was handed off",
		Long: "Compare the commit of the latest handoff with the commit that the work started from.\n" +
			"If an earlier handoff has a verdict, also list the files that changed since. Paths are relative to the repository's root.",
		Example: "  kata diff k3x9m2\n  kata diff k3x9m2 --since-verdict\n  kata diff k3x9m2 internal/parser",
		Args:    expectArgs(1, -1), ValidArgsFunction: completePositional(a.completeRefs("")),
		RunE: a.withIssueBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			req := view.ReviewRequest{Ref: args[0], SinceVerdict: sinceVerdict}
			for _, path := range args[1:] {
				req.Paths = append(req.Paths, filepath.ToSlash(filepath.Clean(path)))
			}
			if req.DiffOptions = present.NewDiffOptions(req.Paths...); full || stat {
				req.DiffOptions = coderepo.DiffOptions{Paths: req.Paths, OnlyCounts: stat}
			}
			review, err := view.Review(ctx, b, req)
			if err != nil {
				return nil, err
			}
			return output.NewDiff(review, req)
		}),
	}
	cmd.Flags().BoolVar(&sinceVerdict, "since-verdict", false, "compare with the commit of the last verdict on an earlier handoff")
	cmd.Flags().BoolVar(&stat, "stat", false, "list the files without their lines")
	cmd.Flags().BoolVar(&full, "full", false, "include files of any size")
	return cmd
}
