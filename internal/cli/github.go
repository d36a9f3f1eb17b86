package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/github"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/storage"
)

func (a *app) newGitHubCommand() *cobra.Command {
	return newCommandGroup("github", "Sync the board with a GitHub repository's issues",
		a.newGitHubLinkCommand(), a.newGitHubUnlinkCommand(), a.newGitHubSyncCommand(), a.newGitHubPublishCommand(), a.newGitHubApproveCommand())
}

func (a *app) newGitHubLinkCommand() *cobra.Command {
	var apiURL string
	cmd := &cobra.Command{
		Use:   "link <owner/repo>",
		Short: "Choose the repository that this clone syncs with",
		Long: "Store the repository in this clone's git config. The token comes from GH_TOKEN, GITHUB_TOKEN or gh auth token,\n" +
			"and is never stored.",
		Example: "  kata github link octocat/widgets\n  kata github link platform/widgets --api-url https://github.example.com/api/v3",
		Args:    expectArgs(1, 1),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, args []string) (output.Result, error) {
			config, err := github.ParseConfig(args[0], apiURL)
			if err != nil {
				return nil, err
			}
			return renderResult(func(l github.Linked) *output.GitHubLink {
				return &output.GitHubLink{Repository: l.Repository, APIURL: l.APIURL, Linked: true, CanWrite: l.CanWrite}
			})(github.Link(ctx, b, config))
		}),
	}
	cmd.Flags().StringVar(&apiURL, "api-url", "", "the API's `url`, for GitHub Enterprise")
	return cmd
}

func (a *app) newGitHubUnlinkCommand() *cobra.Command {
	return &cobra.Command{
		Use: "unlink", Short: "Stop syncing this clone with GitHub", Args: expectArgs(0, 0),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
			return renderResult(func(c github.Config) *output.GitHubLink {
				return &output.GitHubLink{Repository: c.Repository, APIURL: c.APIURL}
			})(github.Unlink(ctx, b))
		}),
	}
}

func (a *app) newGitHubSyncCommand() *cobra.Command {
	var req github.Request
	var watch bool
	var interval time.Duration
	cmd := &cobra.Command{
		Use:   "sync",
		Short: "Exchange edits and comments with GitHub",
		Long: "Pull GitHub's issues, and merge their title, body, state, labels, assignee, comments, parent and blockers in both\n" +
			"directions. The board's own issues stay private until kata github publish.",
		Example: "  kata github sync --dry\n  kata github sync\n  kata github sync --watch --sync",
		Args:    expectArgs(0, 0),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
			switch {
			case !watch:
				return a.syncGitHub(ctx, b, req)
			case interval <= 0:
				return nil, failure.Validation.New("--interval must be positive, such as 30s")
			default:
				return nil, a.watchGitHub(ctx, b, req, interval)
			}
		}),
	}
	f := cmd.Flags()
	f.BoolVar(&req.IsDryRun, "dry", false, "show what would change, and change neither side")
	f.BoolVar(&req.IsPullOnly, "pull-only", false, "change nothing on GitHub")
	f.BoolVar(&req.IsFull, "full", false, "read every issue and comment, and not only those that changed")
	f.BoolVar(&watch, "watch", false, "sync again and again, until interrupted")
	f.DurationVar(&interval, "interval", 30*time.Second, "with --watch, the `duration` between syncs")
	markExclusive(cmd, "dry", "watch")
	return cmd
}

func (a *app) syncGitHub(ctx context.Context, b *board.Board, req github.Request) (output.Result, error) {
	ctx, stop := withInterrupt(ctx)
	defer stop()
	result, err := a.runGitHubSync(ctx, b, req)
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (a *app) runGitHubSync(ctx context.Context, b *board.Board, req github.Request) (*output.GitHubSync, error) {
	if a.stderrIsTerminal {
		req.OnProgress = a.out.PrintProgressBar
		defer a.out.PrintTransferProgress("")
	}
	result, err := github.Sync(ctx, b, req)
	rendered := &output.GitHubSync{
		Repository: result.Repository, DryRun: result.IsDryRun, Changes: []output.GitHubChange{},
		Unapproved: append([]string{}, result.Unapproved...), Requests: result.RequestCount,
	}
	rendered.SetConflicts(result.Conflicts)
	for _, c := range result.Changes {
		if c.Direction == github.Pulled {
			rendered.Pulled++
		} else {
			rendered.Pushed++
		}
		rendered.Changes = append(rendered.Changes, output.GitHubChange{
			Direction: string(c.Direction), Issue: c.Issue, ShortID: c.ShortID, Number: c.Number, URL: c.URL, Fields: c.Fields,
		})
	}
	return rendered, err
}

// watchGitHub prints each sync that changed something. It continues after a failure that time can repair.
func (a *app) watchGitHub(ctx context.Context, b *board.Board, req github.Request, interval time.Duration) error {
	ctx, stop := withInterrupt(ctx)
	defer stop()
	transientCodes := []string{"github_unavailable", "github_rate_limited", "github_retry", "remote_unavailable", "outcome_unknown"}
	for isFirst := true; ; isFirst = false {
		result, err := a.runGitHubSync(ctx, b, req)
		delay := interval
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil && slices.Contains(transientCodes, failure.Of(err).Code):
			a.out.PrintNote(err.Error())
			delay, err = max(delay, github.GetRetryDelay(err)), nil
		case err == nil && (isFirst || len(result.Changes) > 0):
			req.IsFull, err = false, a.out.Stream(result)
		}
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(delay):
		}
	}
}

func (a *app) newGitHubPublishCommand() *cobra.Command {
	var req github.Request
	var queryText string
	cmd := &cobra.Command{
		Use:   "publish <ref>...",
		Short: "Create the board's issues on GitHub",
		Long: "Create each issue on GitHub with its title, body, state, labels, assignee and comments, and sync it from then on.\n" +
			"Metadata, reports, logs and links to unpublished issues are never sent.",
		Example:           "  kata github publish k3x9m2\n  kata github publish --query 'label:public' --dry",
		ValidArgsFunction: a.completeRefs(issue.Open),
	}
	cmd.RunE = a.withBoard(func(ctx context.Context, b *board.Board, args []string) (_ output.Result, err error) {
		selection := &ops.Bulk{Refs: args, Operation: &ops.Approve{}} // The operation is never applied.
		if cmd.Flags().Changed("query") {
			selection.Query = &queryText
		}
		if err := selection.Validate(); err != nil {
			return nil, err
		}
		if req.Publish, err = board.Read(ctx, b, selection.SelectIssues); err != nil {
			return nil, err
		}
		return a.syncGitHub(ctx, b, req)
	})
	a.declareQueryFlag(cmd, &queryText, "instead of refs: publish every issue that this `query` selects")
	cmd.Flags().BoolVar(&req.IsDryRun, "dry", false, "show what would change, and change neither side")
	return cmd
}

func (a *app) newGitHubApproveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve <ref>...",
		Short: "Let agents work on an issue by someone without write access",
		Long: "Accept an issue's present title and body as instructions for an agent. Read them first.\n" +
			"If they change on GitHub, they need approval again.",
		Example: "  kata list --meta github.unapproved\n  kata show gh-12\n  kata github approve gh-12",
	}
	return a.bindBulkWrite(cmd, bulkWrite{build: func(_ context.Context, _ *board.Board, request bulkRequest) (ops.TargetOperation, renderFunc, error) {
		return &ops.Approve{Target: request.Target}, func(o storage.Outcome) singleResult { return output.NewMutation("approve", "approved", o) }, nil
	}})
}
