package brief

import (
	"strings"

	"github.com/git-kata/kata/internal/events"
)

// writeCommands lists the commands for reporting. Only short ids are interpolated.
func (w *writer) writeCommands() {
	is := w.Issue
	if !is.IsOpen() {
		return
	}
	writeBlock := func(intro string, commands ...string) {
		w.Paragraph(intro + "\n\n```sh\n" + strings.ReplaceAll(strings.Join(commands, "\n"), "REF", is.ShortID) + "\n```")
	}
	w.Section("How to report")
	if is.Work.Plan != nil || is.IsTask() && is.Work.Task.Type == events.Subplanner {
		writeBlock("You plan, and others do the work. To add tasks, write a plan (`kata plan schema` gives its fields), apply it, and stop. "+
			"You are started again with their reports.",
			`kata plan apply plan.json --under REF`)
		writeBlock("For a subtask that asks a question, has failed, or is no longer needed:",
			`kata answer SUBTASK -m "the answer"`,
			`kata retry SUBTASK -m "what to do differently"`,
			`kata close SUBTASK --wontfix -m "why it is not needed"`)
		if !is.IsTask() {
			w.Paragraph("If the goal is met, or nothing more can be done, add nothing.")
			return
		}
	}
	writeBlock("For a decision that is not yours, ask. This waits for the answer; if it times out, repeat it, or stop and be started again with the answer.",
		`kata ask REF -m "the question" --wait --timeout 90s`)
	if target := w.phases.Target(is); target != nil {
		writeBlock("Check the work yourself, change nothing, and end with one of:",
			`kata verdict `+target.ShortID+` pass -m "what you ran, and what it showed"`,
			`kata verdict `+target.ShortID+` fail -m "what is wrong, and how to see it"`,
			`kata verdict `+target.ShortID+` inconclusive -m "what kept you from telling"`)
		return
	}
	intro, commit := "Commit your work, and end with one of these.", " --commit HEAD"
	if is.IsTask() && !is.Work.Task.Writes() {
		intro, commit = "When you are done, end with one of these.", ""
	}
	if is.IsTask() {
		writeBlock(intro+" The report is all that the next agent will know of your work. Do not close the issue.",
			`kata handoff REF --status success`+commit+` -m "what you did, how you checked it, and what others should know"`,
			`kata handoff REF --status partial`+commit+` -m "what is done, and what is left"`,
			`kata handoff REF --status blocked -m "what stops you"`)
	} else {
		writeBlock(intro+" Hand off, instead of closing, if someone is to review or continue the work.",
			`kata close REF --done`+commit+` -m "what you did, how you checked it, and what others should know"`,
			`kata handoff REF --status success`+commit+` -m "what you did, and what to review"`,
			`kata handoff REF --status partial`+commit+` -m "what is done, and what is left"`,
			`kata handoff REF --status blocked -m "what stops you"`)
	}
	if is.Claim().Expires != 0 {
		writeBlock("Your claim has a lease. Unless a launcher does so for you, renew it before "+is.Claim().Expires.String()+":", `kata claim REF --ttl 30m`)
	}
}
