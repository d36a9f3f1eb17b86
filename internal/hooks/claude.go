package hooks

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
)

func newClaudeHarness() Harness {
	return Harness{
		Name: "claude", Title: "Claude Code", file: ".claude/settings.json",
		hooks: []hook{
			{role: Start, event: "SessionStart", triggers: "startup resume clear fork", excludedTriggers: "compact", timeout: 10},
			{role: Brief, event: "SessionStart", triggers: "startup resume clear fork compact", timeout: 10},
			{role: End, event: "SessionEnd", triggers: "logout prompt_input_exit bypass_permissions_disabled other", excludedTriggers: "clear resume", timeout: 10},
		},
		cli: &agentCLI{
			npmPackage: "@anthropic-ai/claude-code", buildCommand: buildClaudeCommand, parseEvent: parseClaudeEvent,
			reportsCost: true, acceptsSessionID: true,
			sessionLostText: "No conversation found with session ID", busyPattern: `esc to interrupt`,
			conversationVariables: strings.Fields(`CLAUDECODE CLAUDE_PID CLAUDE_EFFORT CLAUDE_PROJECT_DIR CLAUDE_ENV_FILE CLAUDE_PLUGIN_ROOT
				CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_EXECPATH CLAUDE_CODE_SSE_PORT CLAUDE_CODE_SESSION_ID CLAUDE_CODE_SESSION_ATTENDED CLAUDE_CODE_CHILD_*
				CLAUDE_CODE_MESSAGING_* CLAUDE_CODE_STARTER_* CLAUDE_CODE_PERSONS_* CLAUDE_CODE_TASK_LIST_ID CLAUDE_CODE_PARENT_SESSION_ID`),
		},
	}
}

func buildClaudeCommand(l Launch) commandLine {
	// The prompt precedes the flags that take any number of values.
	args := []string{l.getPrompt()}
	if !l.Interactive {
		args = []string{"--print", l.getPrompt(), "--output-format", "stream-json", "--verbose"}
	}
	args = append(args, "--permission-mode", "acceptEdits", "--add-dir", l.getBriefDirectory(), "--allowedTools", "mcp__kata")
	args = append(args, l.formatRules("Bash(", ":*)")...)
	if len(l.PermissionHook) > 0 {
		// The rules above do not match a command with a variable, or with a quoted line that starts with #.
		args = append(args, "--settings", l.formatPermissionHook(l.listAllowedCommands()))
	}
	if l.ResumeSession != "" {
		args = append(args, "--resume="+l.ResumeSession)
	}
	return commandLine{args: args}
}

// claudeEvent is a line of Claude Code's stream-json format, which Qwen Code also uses.
type claudeEvent struct {
	Type, Subtype  string
	SessionID      string          `json:"session_id"`
	ToolUseID      string          `json:"tool_use_id"`
	TerminalReason string          `json:"terminal_reason"`
	Message        json.RawMessage `json:"message"`
	// Error is a category in Claude Code, and a message in Qwen Code.
	Error, Errors, Result flexibleText
	IsError               bool     `json:"is_error"`
	IsAPIError            bool     `json:"is_api_error_message"`
	APIErrorStatus        int      `json:"api_error_status"`
	RetryStatus           int      `json:"error_status"`
	TotalCostUSD          *float64 `json:"total_cost_usd"`
	Usage                 claudeTokens
	ModelUsage            map[string]struct{ InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64 }
	PermissionDenials     []struct {
		ToolUseID string `json:"tool_use_id"`
	} `json:"permission_denials"`
	RateLimitInfo struct {
		Status   string
		ResetsAt int64
	} `json:"rate_limit_info"`
}

type claudeTokens struct {
	Input         int64 `json:"input_tokens"`
	Output        int64 `json:"output_tokens"`
	CacheRead     int64 `json:"cache_read_input_tokens"`
	CacheCreation int64 `json:"cache_creation_input_tokens"`
}

type claudeMessage struct {
	ID      string
	Usage   claudeTokens
	Content []struct {
		Type, ID, Name, Text string
		Input                json.RawMessage
		Content              flexibleText
	}
}

func parseClaudeEvent(t *transcript, line []byte) {
	event := decodeEvent[claudeEvent](line)
	// Per-message counts serve a launch that is killed before its result. Each content block repeats them.
	if message := addClaudeMessage(t, event); event.Type == "assistant" && message.ID != t.lastMessageID {
		u := message.Usage
		t.usage, t.lastMessageID = t.usage.Add(newTokenUsage(u.Input+u.CacheRead+u.CacheCreation, u.Output)), message.ID
	}
	switch {
	case event.Subtype == "permission_denied":
		t.addDenial(event.ToolUseID)
	case event.Subtype == "api_retry":
		t.addFailure(apiFailure{event.RetryStatus, string(event.Error), "a request failed (" + string(event.Error) + "), and is being retried"})
	case event.Type == "rate_limit_event":
		if t.resetAt = (time.Time{}); event.RateLimitInfo.Status == "rejected" && event.RateLimitInfo.ResetsAt > 0 {
			t.resetAt = time.Unix(event.RateLimitInfo.ResetsAt, 0)
		}
	case event.Type == "result":
		t.sessionTotals = newTokenUsage(0, 0)
		for _, u := range event.ModelUsage {
			t.sessionTotals = t.sessionTotals.Add(newTokenUsage(u.InputTokens+u.CacheReadInputTokens+u.CacheCreationInputTokens, u.OutputTokens))
		}
		if event.TotalCostUSD != nil {
			t.sessionTotals.CostMicroUSD = new(events.ToMicroUSD(*event.TotalCostUSD))
		}
	}
}

// addClaudeMessage adds the parts of event that Claude Code and Qwen Code have in common, and returns its message.
func addClaudeMessage(t *transcript, event claudeEvent) claudeMessage {
	t.sessionID = cmp.Or(event.SessionID, t.sessionID)
	message := decodeEvent[claudeMessage](event.Message)
	if event.Type == "assistant" && !event.IsAPIError {
		t.failure = nil
	}
	for _, block := range message.Content {
		switch {
		case event.IsAPIError:
			t.addFailure(apiFailure{event.APIErrorStatus, string(event.Error), block.Text})
		case block.Type == "text" && event.Type == "assistant":
			t.writeText("", block.Text)
		case block.Type == "tool_use":
			t.addToolCall(block.ID, block.Name, block.Input)
		case block.Type == "tool_result":
			t.addToolOutput(string(block.Content))
		}
	}
	for _, denial := range event.PermissionDenials {
		t.addDenial(denial.ToolUseID)
	}
	if event.Type == "result" {
		text := cmp.Or(string(event.Errors), string(event.Error), string(event.Result), event.Subtype)
		if !event.IsError {
			t.failure = nil
		} else if t.failure == nil || t.failure.message != text {
			t.addFailure(apiFailure{status: event.APIErrorStatus, message: text})
		}
	}
	return message
}
