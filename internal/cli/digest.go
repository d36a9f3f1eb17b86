package cli

import (
	"cmp"
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/query"
	"github.com/git-kata/kata/internal/view"
)

// periodFlags select a time range and a set of actors.
type periodFlags struct {
	since, until string
	actors       []string
	limit        int
}

func (p *periodFlags) declareFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.StringVar(&p.since, "since", "", "from this `time`: RFC 3339, a date, or a duration such as 24h or 7d")
	f.StringVar(&p.until, "until", "", "up to this `time` (default now)")
	f.StringArrayVar(&p.actors, "actor", nil, "only what this `name` did")
	f.IntVar(&p.limit, "limit", defaultLimit, "at most `n` lines of text; 0 for no limit. JSON has none")
}

func (p *periodFlags) parsePeriod() (view.Period, error) {
	now := time.Now()
	since, sinceErr := query.ParseTime(p.since, now)
	until, untilErr := query.ParseTime(p.until, now)
	return view.Period{Since: since, Until: until, Actors: p.actors}, cmp.Or(sinceErr, untilErr)
}

func (a *app) newDigestCommand() *cobra.Command {
	var flags periodFlags
	var all bool
	cmd := &cobra.Command{
		Use: "digest --since <time>", Short: "Summarize a period: what merged, failed and waits, the cost, and each actor's activity", Example: "  kata digest --since 24h", Args: expectArgs(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			period, err := flags.parsePeriod()
			if err != nil {
				return err
			}
			var activities []*view.Activity
			var alerts []view.Alert
			err = a.forEachBoard(cmd.Context(), all, func(b *board.Board) error {
				more, err := view.Digest(cmd.Context(), b, period)
				summary, alertsErr := view.Overview(cmd.Context(), b, 0)
				activities, alerts = append(activities, more...), append(alerts, summary.Alerts...)
				return cmp.Or(err, alertsErr)
			})
			if err != nil {
				return err
			}
			period.Until = cmp.Or(period.Until, a.out.Now())
			return a.out.Print(output.NewDigest(period, activities, alerts, flags.limit))
		},
	}
	flags.declareFlags(cmd)
	declareAllProjectsFlag(cmd, &all)
	markRequired(cmd, "since", "24h")
	markNonBlank(cmd, "since")
	return cmd
}

func (a *app) newAuditCommand() *cobra.Command {
	var flags periodFlags
	var req view.AuditRequest
	closes := &cobra.Command{
		Use: "closes", Short: "List who closed what, and with what evidence", Example: "  kata audit closes --since 7d --no-evidence", Args: expectArgs(0, 0),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (_ output.Result, err error) {
			if req.Period, err = flags.parsePeriod(); err != nil {
				return nil, err
			}
			return renderResult(func(list []*view.Activity) *output.Audit { return output.NewAudit(list, flags.limit) })(view.AuditCloses(ctx, b, req))
		}),
	}
	flags.declareFlags(closes)
	closes.Flags().StringVar(&req.Parent, "parent", "", "only the children of this `ref`")
	closes.Flags().StringVar(&req.Reason, "reason", "", "only closes with this `reason`")
	closes.Flags().BoolVar(&req.NoEvidence, "no-evidence", false, "only closes without evidence")
	return newCommandGroup("audit", "Review what was done", closes, a.newAuditSignaturesCommand())
}
