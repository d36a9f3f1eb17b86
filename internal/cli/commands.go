package cli

import "github.com/spf13/cobra"

// command is the name and constructor of a top-level command.
type command struct {
	name  string
	build func(*app) *cobra.Command
}

// section is a heading of kata --help, and the commands beneath it.
type section struct {
	title    string
	commands []command
}

func listCommandSections() []section {
	return []section{
		{"Issues:", []command{
			{"create", (*app).newCreateCommand}, {"show", (*app).newShowCommand}, {"list", (*app).newListCommand}, {"search", (*app).newSearchCommand},
			{"ready", (*app).newReadyCommand}, {"next", (*app).newNextCommand}, {"query", (*app).newQueryCommand},
			{"edit", (*app).newEditCommand}, {"comment", (*app).newCommentCommand}, {"meta", (*app).newMetaCommand},
			{"label", (*app).newLabelCommand}, {"labels", (*app).newLabelsCommand},
			{"schedule", (*app).newScheduleCommand}, {"deadline", (*app).newDeadlineCommand}, {"someday", (*app).newSomedayCommand},
			{"close", (*app).newCloseCommand}, {"reopen", (*app).newReopenCommand}, {"undo", (*app).newUndoCommand},
			{"templates", (*app).newTemplatesCommand}, {"move", (*app).newMoveCommand},
			{"delete", (*app).newDeleteCommand}, {"restore", (*app).newRestoreCommand}, {"purge", (*app).newPurgeCommand}, {"redact", (*app).newRedactCommand},
		}},
		{"Working together:", []command{
			{"claim", (*app).newClaimCommand}, {"assign", (*app).newAssignCommand}, {"unassign", (*app).newUnassignCommand},
			{"attach", (*app).newAttachCommand}, {"attachment", (*app).newAttachmentCommand}, {"detach", (*app).newDetachCommand},
			{"wait", (*app).newWaitCommand}, {"notify", (*app).newNotifyCommand}, {"inbox", (*app).newInboxCommand},
		}},
		{"Plans for agents:", []command{
			{"plan", (*app).newPlanCommand}, {"tree", (*app).newTreeCommand}, {"brief", (*app).newBriefCommand},
			{"ask", (*app).newAskCommand}, {"answer", (*app).newAnswerCommand}, {"handoff", (*app).newHandoffCommand}, {"verdict", (*app).newVerdictCommand},
			{"diff", (*app).newDiffCommand}, {"hold", (*app).newHoldCommand}, {"retry", (*app).newRetryCommand},
		}},
		{"Watching:", []command{
			{"status", (*app).newStatusCommand}, {"watch", (*app).newWatchCommand}, {"tui", (*app).newTUICommand}, {"ui", (*app).newUICommand},
			{"events", (*app).newEventsCommand}, {"history", (*app).newHistoryCommand}, {"digest", (*app).newDigestCommand}, {"audit", (*app).newAuditCommand},
		}},
		{"The board:", []command{
			{"init", (*app).newInitCommand}, {"sync", (*app).newSyncCommand}, {"import", (*app).newImportCommand}, {"export", (*app).newExportCommand},
			{"conflict", (*app).newConflictCommand}, {"github", (*app).newGitHubCommand},
			{"projects", (*app).newProjectsCommand}, {"doctor", (*app).newDoctorCommand},
			{"whoami", (*app).newWhoamiCommand}, {"version", (*app).newVersionCommand}, {"job", (*app).newJobCommand},
		}},
		{"Coding agents:", []command{
			{"quickstart", (*app).newQuickstartCommand}, {"mcp", (*app).newMCPCommand},
			{"attention-hook", (*app).newAttentionHookCommand}, {"agent-contract-hook", (*app).newContractHookCommand}, {"agent-hook", (*app).newAgentHookCommand},
		}},
	}
}

// addCommands constructs only the command named by the first argument, if there is one. Constructing all of them takes a
// tenth of a fast command's run time.
func (a *app) addCommands(root *cobra.Command) {
	all := listCommandSections()
	for _, s := range all {
		for _, c := range s.commands {
			if len(a.Args) > 0 && a.Args[0] == c.name {
				root.AddCommand(c.build(a))
				return
			}
		}
	}
	for _, s := range all {
		root.AddGroup(&cobra.Group{ID: s.title, Title: s.title})
		for _, c := range s.commands {
			cmd := c.build(a)
			cmd.GroupID = s.title
			root.AddCommand(cmd)
		}
	}
}
