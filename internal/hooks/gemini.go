package hooks

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

func newGeminiHarness() Harness {
	return Harness{
		Name: "gemini", Title: "Gemini CLI", file: ".gemini/settings.json", dialect: jsonedit.WithComments, exact: true,
		hooks: []hook{
			{role: Start, event: "SessionStart", timeout: 10_000},
			{role: Brief, event: "SessionStart", timeout: 10_000},
			{role: End, event: "SessionEnd", triggers: "exit logout prompt_input_exit other", excludedTriggers: "clear", timeout: 10_000},
		},
		explainDistrust: explainGeminiDistrust,
		// Gemini CLI withholds a variable whose name looks secret, such as KATA_AUTHOR, unless the entry names it.
		servers: jsonServerSettings{".gemini/settings.json", jsonedit.WithComments, "mcpServers",
			`{"command":"kata","args":["mcp","serve"],"env":{` + formatServerVariables(`"NAME":"$NAME"`, ",") + `}}`},
		cli: &agentCLI{
			npmPackage: "@google/gemini-cli", buildCommand: buildGeminiCommand, parseEvent: parseGeminiEvent, acceptsSessionID: true,
			sessionLostText: "Error resuming session", busyPattern: `\(esc to cancel, \d`,
			setupErrorTexts:       []string{"not running in a trusted directory", "Please set an Auth method", "must specify the GEMINI_API_KEY", "Error authenticating"},
			conversationVariables: strings.Fields(`GEMINI_CLI GEMINI_CLI_IN_SHELL GEMINI_CLI_NO_RELAUNCH GEMINI_CLI_IDE_* GEMINI_SESSION_ID GEMINI_PROJECT_DIR GEMINI_CWD`),
		},
	}
}

// geminiPolicy has the lowest priority of the user's tier, so that the user's own rules prevail. It is formatted with an array of command prefixes.
const geminiPolicy = `[[rule]]
toolName = "run_shell_command"
commandPrefix = %s
decision = "allow"
priority = 0

[[rule]]
mcpName = "kata"
toolName = "*"
decision = "allow"
priority = 0
`

// buildGeminiCommand uses a policy file, because --allowed-tools denies every other command without asking.
func buildGeminiCommand(l Launch) commandLine {
	c := commandLine{args: []string{"--prompt=" + l.getPrompt(), "--output-format=stream-json"}}
	if l.Interactive {
		c.args = []string{"--prompt-interactive=" + l.getPrompt()}
	}
	settingsPaths := []string{
		cmp.Or(os.Getenv("GEMINI_CLI_SYSTEM_SETTINGS_PATH"), "/etc/gemini-cli/settings.json"), getUserPath("GEMINI_CLI_HOME", "", ".gemini", "settings.json"),
	}
	if isTrustedByGemini(l.Repository) {
		// Unlike --skip-trust, the variable takes effect before the project's settings are loaded.
		c.env, settingsPaths = []string{"GEMINI_CLI_TRUST_WORKSPACE=true"}, append(settingsPaths, filepath.Join(l.Worktree, ".gemini", "settings.json"))
	}
	policyPath := filepath.Join(l.StateDirectory, "gemini-policy.toml")
	prefixes, _ := json.Marshal(l.listAllowedCommands())
	c.files = map[string]string{policyPath: fmt.Sprintf(geminiPolicy, prefixes)}
	c.args = append(c.args, "--approval-mode=auto_edit", "--include-directories="+l.getBriefDirectory())
	for _, path := range append(listGeminiPolicyPaths(settingsPaths), policyPath) {
		c.args = append(c.args, "--policy="+path)
	}
	if l.ResumeSession != "" {
		c.args = append(c.args, "--resume="+l.ResumeSession)
	}
	return c
}

// listGeminiPolicyPaths returns the user's own policies, which any --policy flag would otherwise replace.
func listGeminiPolicyPaths(settingsPaths []string) (paths []string) {
	for _, settingsPath := range settingsPaths {
		var configured []string
		_ = readUserSettings(settingsPath).Get("policyPaths").Decode(&configured)
		paths = append(paths, configured...)
	}
	if directory := getUserPath("GEMINI_CLI_HOME", "", ".gemini", "policies"); len(paths) == 0 {
		if _, err := os.Stat(directory); err == nil {
			return []string{directory}
		}
	}
	return paths
}

type geminiEvent struct {
	Type, Role, Content, Output, Status, Message string
	SessionID                                    string `json:"session_id"`
	ToolID                                       string `json:"tool_id"`
	ToolName                                     string `json:"tool_name"`
	Parameters                                   json.RawMessage
	Error                                        struct{ Type, Message string }
	Stats                                        *struct {
		Total  int64 `json:"total_tokens"`
		Input  int64 `json:"input_tokens"`
		Output int64 `json:"output_tokens"`
	}
}

func parseGeminiEvent(t *transcript, line []byte) {
	switch event := decodeEvent[geminiEvent](line); event.Type {
	case "init":
		t.sessionID = event.SessionID
	case "message":
		if event.Role == "assistant" {
			t.partialText.WriteString(event.Content)
		}
	case "tool_use":
		t.addToolCall(event.ToolID, event.ToolName, event.Parameters)
	case "tool_result":
		if event.Error.Type == "policy_violation" || event.Error.Type == "tool_not_registered" || event.Error.Type == "path_not_in_workspace" {
			t.addDenial(event.ToolID)
		}
		t.addToolOutput(cmp.Or(event.Output, event.Error.Message))
	case "error":
		t.writeText("warning: ", event.Message)
	case "result":
		if stats := event.Stats; stats != nil {
			// output_tokens omits the reasoning tokens, which total_tokens includes.
			t.usage = newTokenUsage(stats.Input, max(stats.Output, stats.Total-stats.Input))
		}
		if event.Status == "error" {
			// The HTTP status is only in the error report on stderr that precedes this event.
			message, _, _ := strings.Cut(event.Error.Message, "\nPlease wait and try again later") // The advice mentions a quota, whatever the cause.
			t.addFailure(apiFailure{status: findHTTPStatus(string(t.diagnostics)), message: message})
		}
	}
}
