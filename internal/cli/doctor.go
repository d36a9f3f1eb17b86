package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/board"
	"github.com/git-kata/kata/internal/doctor"
	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/hooks"
	"github.com/git-kata/kata/internal/output"
	"github.com/git-kata/kata/internal/present"
)

func (a *app) newDoctorCommand() *cobra.Command {
	var fix bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the board, the cache, the remote's set-up and the hooks",
		Long: "Check each issue's snapshot against its events, and then the links, ids, cache, sync settings and hooks.\n" +
			"It exits with 1 on a fault. A warning marks a state that may be intended, and does not affect the exit code.",
		Example: "  kata doctor\n  kata doctor --fix",
		Args:    expectArgs(0, 0),
		RunE: a.withBoard(func(ctx context.Context, b *board.Board, _ []string) (output.Result, error) {
			d, err := doctor.Run(ctx, b, fix)
			if err != nil {
				return nil, err
			}
			d.Findings = append(d.Findings, checkHooks(ctx, b, fix)...)
			if n := d.CountErrors(); n > 0 {
				err = failure.ChecksFailed.New("found %s", present.FormatCount(n, "fault"))
			}
			return output.NewDiagnosis(d), err
		}),
	}
	cmd.Flags().BoolVar(&fix, "fix", false, "apply the automatic repairs")
	return cmd
}

func checkHooks(ctx context.Context, b *board.Board, fix bool) (findings []doctor.Finding) {
	report := hooks.Inspect(ctx, hooks.Repository{Root: b.WorkTree(), GitDir: b.CommonDir()})
	for _, fault := range report.Faults {
		findings = append(findings, doctor.Finding{Check: doctor.CheckHooks, Message: fault})
	}
	for _, warning := range report.Warnings {
		findings = append(findings, doctor.Finding{Check: doctor.CheckHooks, Message: warning, Warning: true})
	}
	cleared := fix && hooks.ClearFailures(b.CommonDir()) == nil
	for _, f := range report.Failures {
		findings = append(findings, doctor.Finding{
			Check: doctor.CheckHooks, Fixable: true, Fixed: cleared,
			Message: fmt.Sprintf("the %s hook for %s failed at %s: %s", f.Role, f.Ref, f.Time.Local().Format(time.DateTime), f.Error),
		})
	}
	return findings
}
