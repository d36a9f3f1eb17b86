package hooks

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/git-kata/kata/internal/events"
	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

func newOpenCodeHarness() Harness {
	return Harness{
		Name: "opencode", Title: "OpenCode", file: ".opencode/plugins/kata.js", usesPlugin: true, contextKey: "context",
		servers: jsonServerSettings{"opencode.json", jsonedit.WithComments, "mcp", `{"type":"local","command":["kata","mcp","serve"]}`},
		cli: &agentCLI{
			npmPackage: "opencode-ai", buildCommand: buildOpenCodeCommand, parseEvent: parseOpenCodeEvent, reportsCost: true,
			sessionLostText: "Session not found", busyPattern: `esc (again to )?interrupt`,
			conversationVariables: []string{"OPENCODE", "OPENCODE_PID"},
		},
	}
}

// buildOpenCodeCommand allows no commands: OpenCode runs any that the user's own rules do not restrict.
func buildOpenCodeCommand(l Launch) commandLine {
	c := commandLine{args: []string{"run", l.getPrompt(), "--format=json"}}
	if l.Interactive {
		c.args = []string{"--prompt=" + l.getPrompt()}
	}
	if l.ResumeSession != "" {
		c.args = append(c.args, "--session="+l.ResumeSession)
	}
	// OpenCode merges the variable into the configured rules. Rules that the operator has put in it are kept.
	if rules, err := jsonedit.Parse([]byte(os.Getenv("OPENCODE_PERMISSION")), jsonedit.Strict); err == nil &&
		rules.Add("allow", "external_directory", filepath.Join(l.getBriefDirectory(), "*")) == nil {
		c.env = []string{"OPENCODE_PERMISSION=" + string(rules.Bytes())}
	}
	return c
}

type openCodeEvent struct {
	Type, SessionID string
	Timestamp       int64
	Part            struct {
		Text, Tool, CallID string
		Cost               float64
		State              struct {
			Input         json.RawMessage
			Output, Error string
		}
		Tokens struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message         string
			StatusCode      int
			ResponseHeaders map[string]string
		}
	}
}

func parseOpenCodeEvent(t *transcript, line []byte) {
	event := decodeEvent[openCodeEvent](line)
	t.sessionID = cmp.Or(event.SessionID, t.sessionID)
	switch part := event.Part; event.Type {
	case "text":
		t.writeText("", part.Text)
	case "tool_use":
		t.addToolCall(part.CallID, part.Tool, part.State.Input)
		if strings.Contains(part.State.Error, "rejected permission") || strings.Contains(part.State.Error, "rule which prevents") {
			t.addDenial(part.CallID)
		}
		t.addToolOutput(cmp.Or(part.State.Output, part.State.Error))
	case "step_finish":
		step := newTokenUsage(part.Tokens.Input+part.Tokens.Cache.Read+part.Tokens.Cache.Write, part.Tokens.Output+part.Tokens.Reasoning)
		if part.Cost > 0 { // The cost of a model without a known price is reported as 0.
			step.CostMicroUSD = new(events.ToMicroUSD(part.Cost))
		}
		t.usage, t.failure = t.usage.Add(step), nil
	case "error":
		data := event.Error.Data
		t.addFailure(apiFailure{data.StatusCode, event.Error.Name, cmp.Or(data.Message, event.Error.Name)})
		if seconds, err := strconv.Atoi(data.ResponseHeaders["retry-after"]); err == nil {
			t.resetAt = time.UnixMilli(event.Timestamp).Add(time.Duration(seconds) * time.Second)
		}
	}
}
