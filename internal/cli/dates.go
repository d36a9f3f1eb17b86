package cli

import (
	"github.com/spf13/cobra"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/issue"
	"github.com/git-kata/kata/internal/ops"
)

const dateFormatHelp = "A date is YYYY-MM-DD, YYYY-MM-DDTHH:MM[:SS], or RFC 3339, and - clears it.\n" +
	"One without a zone is in that of the issue's timezone key, else UTC."

func (a *app) newScheduleCommand() *cobra.Command {
	return a.newDateCommand("schedule", issue.ScheduledKey, "Keep an issue out of ready until a date")
}

func (a *app) newDeadlineCommand() *cobra.Command {
	return a.newDateCommand("deadline", issue.DeadlineKey, "Set the date that an issue is due")
}

func (a *app) newDateCommand(name, key, short string) *cobra.Command {
	cmd := &cobra.Command{
		Use: name + " <ref>... <date>", Short: short,
		Long:    short + ". From then it is in the inbox of its owner, else its author.\n" + dateFormatHelp,
		Example: "  kata " + name + " k3x9m2 2030-03-01",
	}
	var recurrence recurrenceFlags
	if key == issue.ScheduledKey {
		recurrence.declareFlags(cmd)
	}
	return a.bindMetadataWrite(cmd, name, bulkWrite{operandCount: 1}, func(operands []string) (_ map[string]events.Value, err error) {
		var value events.Value
		if operands[0] != "-" {
			value, err = ops.ParseValue(key, operands[0], false)
		}
		values := map[string]events.Value{key: value}
		recurrence.addValues(values, value.String())
		return values, err
	})
}

func (a *app) newSomedayCommand() *cobra.Command {
	var clearValue bool
	cmd := &cobra.Command{
		Use: "someday <ref>...", Short: "Keep an issue out of ready, with no date",
		Example: "  kata someday k3x9m2\n  kata someday k3x9m2 --clear",
	}
	cmd.Flags().BoolVar(&clearValue, "clear", false, "let the issue be ready again")
	return a.bindMetadataWrite(cmd, "someday", bulkWrite{}, func([]string) (map[string]events.Value, error) {
		value := events.Value("true")
		if clearValue {
			value = ""
		}
		return map[string]events.Value{issue.SomedayKey: value}, nil
	})
}
