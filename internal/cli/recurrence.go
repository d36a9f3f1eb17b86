package cli

import (
	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
)

// recurrenceFlags are the flags of schedule that make an issue repeat.
type recurrenceFlags struct{ rule, timezone string }

func (f *recurrenceFlags) declareFlags(cmd *cobra.Command) {
	cmd.Long += "\nWith --repeat, closing the issue as done creates the next occurrence."
	cmd.Example += "\n  kata schedule k3x9m2 2030-03-04T09:00 --repeat 'FREQ=WEEKLY;BYDAY=MO' --timezone Europe/Paris"
	cmd.Flags().StringVar(&f.rule, "repeat", "", "repeat by this RFC 5545 `rule`; - ends the series")
	cmd.Flags().StringVar(&f.timezone, "timezone", "", "read the issue's dates in this IANA `zone`")
	markNonBlank(cmd, "repeat", "timezone")
}

// addValues adds the metadata that the flags set, for an issue scheduled on date.
func (f *recurrenceFlags) addValues(values map[string]events.Value, date string) {
	if f.timezone != "" {
		values[issue.TimezoneKey] = events.Text(f.timezone)
	}
	if f.rule == "-" {
		values[issue.RecurrenceKey] = ""
	} else if f.rule != "" {
		values[issue.RecurrenceKey] = events.Text(issue.AnchorRule(f.rule, date))
	}
}
