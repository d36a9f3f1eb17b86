package command

import (
	"context"
	"encoding/json"
	"fmt"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/fleet"
	"github.com/git-kata/kata/internal/sanitize"
)

func (a *app) newListCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list"},
		Short:   "List this clone's agents, with their worktrees",
		Example: "  kata-fleet ls\n  kata-fleet ls --json | jq -r '.agents[] | select(.running).log'",
		Args:    requireArgs(0, 0),
		RunE: a.withFleet(func(ctx context.Context, f *fleet.Fleet, _ []string) error {
			agents, err := f.ListAgents(ctx)
			switch {
			case err != nil:
				return err
			case asJSON:
				return json.NewEncoder(a.Stdout).Encode(map[string][]fleet.Agent{"agents": agents})
			case len(agents) == 0:
				_, err = fmt.Fprintln(a.Stdout, "no agents; start some with kata-fleet run")
				return err
			}
			return a.printAgents(agents)
		}),
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON, with each agent's branch, log and process group")
	return cmd
}

func (a *app) printAgents(agents []fleet.Agent) error {
	w := tabwriter.NewWriter(a.Stdout, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(w, "REF\tTASK\tPHASE\tAGENT\tWORKTREE")
	for _, it := range agents {
		name, state := it.Name, "ended"
		if it.IsAdopted {
			name = it.Title
		}
		if it.Running {
			state = "running " + time.Since(it.Started).Round(time.Second).String()
		}
		_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%s\t%s\n", it.Ref, sanitize.Cut(sanitize.Line(name), 40), it.Phase, state, sanitize.Line(it.Worktree))
	}
	return w.Flush()
}

func (a *app) newStopCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "stop [ref...]",
		Short: "End runs and agents, and refund their attempts",
		Long: "End every run and every agent of this clone. Their worktrees stay as they are.\n" +
			"With refs, end only those issues' agents; a run that is still going does not start them again.",
		Example: "  kata-fleet stop\n  kata-fleet stop k3x9m2",
		RunE:    a.withFleet(func(ctx context.Context, f *fleet.Fleet, refs []string) error { return f.Stop(ctx, refs) }),
	}
}

func (a *app) newCleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "clean",
		Short: "Remove the worktrees and branches of finished tasks",
		Long: "Remove the worktrees of finished tasks, and the branches and logs of closed ones.\n" +
			"Anything that holds uncommitted or unmerged work is kept, and named.",
		Example: "  kata-fleet clean",
		Args:    requireArgs(0, 0),
		RunE:    a.withFleet(func(ctx context.Context, f *fleet.Fleet, _ []string) error { return f.Clean(ctx) }),
	}
}

func (a *app) newLogsCommand() *cobra.Command {
	var req fleet.LogsRequest
	cmd := &cobra.Command{
		Use:     "logs <ref>",
		Short:   "Print an agent's output",
		Long:    "Print the output of the latest agent that this clone started on an issue. A harness's JSON is shown as readable text.",
		Example: "  kata-fleet logs k3x9m2 --follow\n  kata-fleet logs k3x9m2 --check",
		Args:    requireArgs(1, 1),
		RunE: a.withFleet(func(ctx context.Context, f *fleet.Fleet, args []string) error {
			req.Ref = args[0]
			return f.WriteLogs(ctx, a.Stdout, req)
		}),
	}
	cmd.Flags().BoolVarP(&req.Follow, "follow", "f", false, "keep printing until the agent exits")
	cmd.Flags().BoolVar(&req.All, "all", false, "print the earlier agents' output too")
	cmd.Flags().BoolVar(&req.Check, "check", false, "print the whole output of the issue's last check instead")
	return cmd
}
