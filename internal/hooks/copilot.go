package hooks

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"strings"
)

func newCopilotHarness() Harness {
	return Harness{
		Name: "copilot", Title: "Copilot CLI", file: ".github/hooks/kata.json", version: 1, flat: true, contextKey: "additionalContext",
		hooks: []hook{
			{role: Start, event: "sessionStart", timeout: 10},
			{role: Brief, event: "sessionStart", timeout: 10},
			{role: End, event: "sessionEnd", timeout: 10},
		},
		explainDistrust: explainCopilotDistrust,
		cli: &agentCLI{
			npmPackage: "@github/copilot", buildCommand: buildCopilotCommand, parseEvent: parseCopilotEvent, acceptsSessionID: true,
			sessionLostText: "No session, task, or name matched", setupErrorTexts: []string{"No authentication information found"},
			busyPattern: `esc (to )?interrupt`, hasDialogTimer: true,
			conversationVariables: strings.Fields(`COPILOT_CLI COPILOT_AGENT_SESSION_ID COPILOT_CLI_BINARY_VERSION COPILOT_CLI_RESOLVED_DIST_DIR COPILOT_PROJECT_DIR`),
		},
	}
}

func buildCopilotCommand(l Launch) commandLine {
	c := commandLine{args: []string{"--interactive=" + l.getPrompt()}}
	if !l.Interactive {
		// The event stream has no token counts.
		c.usageFile = filepath.Join(l.StateDirectory, "copilot-usage.json")
		c.args = []string{"--prompt=" + l.getPrompt(), "--output-format=json", "--no-ask-user", "--usage-output-file=" + c.usageFile}
	}
	c.args = append(c.args, "--add-dir="+l.getBriefDirectory(), "--allow-tool=write", "--allow-tool=kata")
	c.args = append(c.args, l.formatRules("--allow-tool=shell(", ":*)")...)
	if len(l.PermissionHook) > 0 && len(l.AllowedCommands) > 0 {
		// A rule matches only a program's name or a subcommand that Copilot CLI knows. A hook's approval
		// overrides the user's deny rules here, so it covers only the commands that the operator named.
		plugin := filepath.Join(l.StateDirectory, "copilot-plugin")
		c.args = append(c.args, "--plugin-dir="+plugin)
		c.files = map[string]string{
			filepath.Join(plugin, "plugin.json"): `{"name":"kata-fleet"}`,
			filepath.Join(plugin, "hooks.json"):  l.formatPermissionHook(l.AllowedCommands),
		}
	}
	if l.ResumeSession != "" {
		c.args = append(c.args, "--resume="+l.ResumeSession)
	}
	return c
}

type copilotEvent struct {
	Type, SessionID string
	Data            struct {
		Content, ToolCallID, ToolName, ErrorType, Message, SessionID string
		StatusCode                                                   int
		Arguments                                                    json.RawMessage
		Result                                                       struct{ Content string }
		Error                                                        struct{ Code, Message string }
	}
	// ModelMetrics is in the usage file, which has no Type.
	ModelMetrics map[string]struct {
		Usage struct{ InputTokens, OutputTokens int64 }
	}
}

func parseCopilotEvent(t *transcript, line []byte) {
	event := decodeEvent[copilotEvent](line)
	t.sessionID = cmp.Or(event.SessionID, t.sessionID)
	switch data := event.Data; event.Type {
	case "assistant.message":
		t.failure = nil
		t.writeText("", data.Content)
	case "tool.execution_start":
		t.addToolCall(data.ToolCallID, data.ToolName, data.Arguments)
	case "tool.execution_complete":
		if data.Error.Code == "denied" {
			t.addDenial(data.ToolCallID)
		}
		t.addToolOutput(cmp.Or(data.Result.Content, data.Error.Message))
	case "session.error":
		t.addFailure(apiFailure{data.StatusCode, data.ErrorType, data.Message})
	case "":
		for _, model := range event.ModelMetrics {
			t.sessionTotals = t.sessionTotals.Add(newTokenUsage(model.Usage.InputTokens, model.Usage.OutputTokens))
		}
	}
}
