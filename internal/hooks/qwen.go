package hooks

import (
	"strings"

	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

func newQwenHarness() Harness {
	return Harness{
		Name: "qwen", Title: "Qwen Code", file: ".qwen/settings.json", dialect: jsonedit.WithComments,
		// Qwen Code rewrites a file that has no $version, which would leave every worktree modified.
		newSettings: "{\n  \"$version\": 4\n}\n",
		hooks: []hook{
			{role: Start, event: "SessionStart", triggers: "startup resume clear branch", excludedTriggers: "compact", timeout: 10},
			{role: Brief, event: "SessionStart", triggers: "startup resume clear branch compact", timeout: 10},
			{role: End, event: "SessionEnd", triggers: "logout prompt_input_exit bypass_permissions_disabled other", excludedTriggers: "clear", timeout: 10},
		},
		trustNote: "Qwen Code runs hooks only after you have approved them: start qwen here, approve them, and restart it.", explainDistrust: explainQwenDistrust,
		cli: &agentCLI{
			npmPackage: "@qwen-code/qwen-code", buildCommand: buildQwenCommand, parseEvent: parseQwenEvent, acceptsSessionID: true,
			sessionLostText: "No saved session found with ID", busyPattern: `esc to cancel\)`,
			conversationVariables: strings.Fields(`QWEN_CODE QWEN_PROJECT_DIR QWEN_CODE_AGENT_ID QWEN_CODE_CLI QWEN_CODE_MANAGED_NPM_* QWEN_CODE_MODEL
				QWEN_CODE_MODEL_IDENTITY QWEN_CODE_PRIVATE_* QWEN_CODE_PROJECT_DIR QWEN_CODE_PROMPT_ID QWEN_CODE_SESSION_ID QWEN_CODE_STARTUP_VERSION
				QWEN_CODE_TOOL_CALL_ID QWEN_CODE_NO_RELAUNCH QWEN_CODE_IDE_*`),
		},
	}
}

func buildQwenCommand(l Launch) commandLine {
	args := []string{l.getPrompt(), "--output-format=stream-json"}
	if l.Interactive {
		args = []string{"--prompt-interactive=" + l.getPrompt()}
	}
	// A headless launch has no shell tool unless a rule uses the tool's own name.
	rules := append(l.formatRules("run_shell_command(", " *)"), "mcp__kata")
	args = append(args, "--approval-mode=auto-edit", "--include-directories="+l.getBriefDirectory(), "--allowed-tools="+strings.Join(rules, ","))
	if l.ResumeSession != "" {
		args = append(args, "--resume="+l.ResumeSession)
	}
	return commandLine{args: args}
}

// parseQwenEvent differs from parseClaudeEvent in that input_tokens includes the cached ones.
func parseQwenEvent(t *transcript, line []byte) {
	event := decodeEvent[claudeEvent](line)
	if event.Subtype == "retry" {
		t.addFailure(apiFailure{category: "unavailable", message: "a request failed, and is being retried"})
	}
	// A launch that is stopped during its retries has still ended in an outage.
	if pending := t.failure; pending != nil && event.TerminalReason == "cancelled" {
		defer func() { t.failure = pending }()
	}
	switch message := addClaudeMessage(t, event); event.Type {
	case "assistant":
		t.usage = t.usage.Add(newTokenUsage(message.Usage.Input, message.Usage.Output))
	case "result":
		t.sessionTotals = newTokenUsage(event.Usage.Input, event.Usage.Output)
	}
}
