package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/replication"
)

func (a *app) newSyncCommand() *cobra.Command {
	var req replication.SyncRequest
	cmd := &cobra.Command{
		Use:   "sync [<remote>]",
		Short: "Fetch, merge and push the board",
		Long: "Exchange the board with a remote: a name, a URL, a path or a bundle. The default is git config\n" +
			"kata.remote, else origin. Merging is automatic; an overruled value is reported, and kept.\n" +
			"It runs your own git, so ssh settings, credential helpers and URL rewrites apply.",
		Example:    "  kata sync\n  kata sync --branch\n  kata sync --pull ../other-clone\n  kata sync board.bundle",
		SuggestFor: []string{"push", "pull", "fetch"},
		Args:       expectArgs(0, 1),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			req.Remote = cmp.Or(args...)
			return renderResult(output.NewSync)(b.Replica().Sync(ctx, req))
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&req.Pull, "pull", false, "fetch and merge, and send nothing")
	f.BoolVar(&req.Push, "push", false, "send, and merge only if that needs it")
	f.BoolVar(&req.Branch, "branch", false, "publish to the branch kata/board, for a host that accepts only branches")
	f.BoolVar(&req.Force, "force", false, "merge a board that belongs to another project")
	return cmd
}
