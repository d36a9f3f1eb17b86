package hooks

import (
	"cmp"
	"encoding/json"
	"strings"
)

func newCodexHarness() Harness {
	return Harness{
		Name: "codex", Title: "Codex", file: ".codex/hooks.json", delayedSessionEnd: true,
		hooks: []hook{
			{role: Start, event: "SessionStart", triggers: "startup resume clear fork", excludedTriggers: "compact", timeout: 10},
			{role: Brief, event: "SessionStart", triggers: "startup resume clear fork compact", timeout: 10},
			{role: End, event: "SessionEnd", timeout: 3, maxTimeout: 3},
		},
		trustNote:       "Codex runs a hook only after you have trusted it: start codex here and enter /hooks.",
		explainDistrust: explainCodexDistrust, servers: codexServerSettings{},
		cli: &agentCLI{
			npmPackage: "@openai/codex", buildCommand: buildCodexCommand, parseEvent: parseCodexEvent,
			sessionLostText: "no rollout found for thread id", busyPattern: `esc to interrupt`,
			conversationVariables: strings.Fields(`CODEX_CI CODEX_SANDBOX CODEX_SANDBOX_NETWORK_DISABLED CODEX_SESSION_ID CODEX_THREAD_ID CODEX_TOOL_CALL_ID
				CODEX_VERSION CODEX_MANAGED_* CODEX_APPLY_PATCH_* CODEX_INTERNAL_ORIGINATOR_OVERRIDE`),
		},
	}
}

func buildCodexCommand(l Launch) commandLine {
	c := commandLine{args: []string{"exec", "--json"}, trailingArgs: []string{l.getPrompt()}}
	if l.Interactive {
		// The shared daemon would run every agent's commands in the first agent's environment, and outlive them.
		c.args = []string{"--no-daemon"}
	}
	// A login shell resets PATH, which can remove kata from it.
	c.args = append(c.args, "--sandbox", "workspace-write", "--config", "allow_login_shell=false")
	// The sandbox keeps each git directory read-only unless it is named itself.
	for _, directory := range l.GitDirs {
		c.args = append(c.args, "--add-dir", directory)
	}
	if l.ResumeSession != "" {
		c.trailingArgs = []string{"resume", l.ResumeSession, l.getPrompt()}
	}
	return c
}

type codexEvent struct {
	Type, Message string
	ThreadID      string `json:"thread_id"`
	Error         flexibleText
	Usage         claudeTokens
	Item          struct {
		ID, Type, Status, Text, Message, Server, Tool string
		Output                                        string `json:"aggregated_output"`
		Arguments, Changes                            json.RawMessage
		Error                                         flexibleText
	}
}

func parseCodexEvent(t *transcript, line []byte) {
	event := decodeEvent[codexEvent](line)
	switch event.Type {
	case "thread.started":
		t.sessionID = event.ThreadID
	case "turn.completed":
		t.sessionTotals, t.failure = newTokenUsage(event.Usage.Input, event.Usage.Output), nil
	case "error", "turn.failed":
		t.addFailure(apiFailure{message: cmp.Or(string(event.Error), event.Message)})
	}
	item := event.Item
	if item.Type == "error" {
		t.writeText("warning: ", item.Message)
	} else if item.Type != "" {
		t.failure = nil
	}
	if _, isStarted := t.callsByID[item.ID]; !isStarted {
		switch item.Type {
		case "command_execution":
			t.addToolCall(item.ID, "", decodeEvent[struct{ Item json.RawMessage }](line).Item)
		case "mcp_tool_call":
			t.addToolCall(item.ID, item.Server+"."+item.Tool, item.Arguments)
		case "file_change":
			t.addToolCall(item.ID, "edit", item.Changes)
		}
	}
	if event.Type == "item.completed" {
		if item.Status == "declined" || item.Status == "failed" && (strings.Contains(item.Output, "denied by sandbox") || strings.Contains(item.Output, "Read-only file system")) {
			t.addDenial(item.ID)
		}
		t.addToolOutput(cmp.Or(item.Output, string(item.Error)))
		if item.Type == "agent_message" {
			t.writeText("", item.Text)
		}
	}
}
