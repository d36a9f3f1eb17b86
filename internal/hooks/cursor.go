package hooks

import "github.com/git-kata/kata/internal/hooks/jsonedit"

// cursorConversationVariables are exported to the commands of Cursor's agent, which kata does not launch.
const cursorConversationVariables = "CURSOR_AGENT CURSOR_TRACE_ID CURSOR_PROJECT_DIR CURSOR_TRANSCRIPT_PATH"

func newCursorHarness() Harness {
	return Harness{
		Name: "cursor", Title: "Cursor", file: ".cursor/hooks.json", dialect: jsonedit.WithComments, version: 1, flat: true,
		contextKey: "additional_context", delayedSessionEnd: true,
		hooks: []hook{
			{role: Start, event: "sessionStart", timeout: 10},
			{role: Brief, event: "sessionStart", timeout: 10},
			{role: End, event: "sessionEnd", timeout: 10},
		},
	}
}
