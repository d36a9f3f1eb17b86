package cli

import (
	"context"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
)

// addFromCommitsMode adds --from-commits, which takes a commit range instead of a ref.
func (a *app) addFromCommitsMode(cmd *cobra.Command) *cobra.Command {
	var revisions *string
	declareOptionalString(cmd.Flags(), &revisions, "from-commits", "instead of a ref: close each issue that Fixes, Closes or Resolves names in this `range` of commits")
	checkRef, closeRef := cmd.Args, cmd.RunE
	cmd.Args = func(cmd *cobra.Command, args []string) (err error) {
		if revisions == nil {
			return checkRef(cmd, args)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if f.Changed && f.Name != "from-commits" && f.Name != "dry" && f.Name != "done" {
				args = append(args, "--"+f.Name)
			}
		})
		if len(args) > 0 {
			return failure.Usage.New("--from-commits takes the issues, message and evidence from the commits; leave out %s", args[0])
		}
		return nil
	}
	closeRange := a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
		isDryRun, _ := cmd.Flags().GetBool("dry") // bindBulkWrite declares it.
		done, err := ops.Run(ctx, b.WithDryRun(isDryRun), &ops.CloseFromCommits{Revisions: *revisions})
		if err != nil {
			return nil, err
		}
		return output.NewClosedFromCommits(done), done.Refusal()
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if revisions == nil {
			return closeRef(cmd, args)
		}
		return closeRange(cmd, args)
	}
	return cmd
}
