package harnesses_test

// agentCLI says how to point a real CLI at the mock model, and what its tools are called.
// In env and files, URL is the mock's address and REPO the repository.
type agentCLI struct {
	name string
	env  []string
	// files are relative to the home directory.
	files map[string]string
	// Each tool is its name followed by the names of its arguments.
	shellTool, readTool, writeTool, commentTool string
	// restrictedArguments make a shell call ask for approval, in a CLI that otherwise runs any command in its sandbox.
	restrictedArguments map[string]string
	// promptText is in the permission prompt for a command.
	promptText string
}

func listCLIs() []agentCLI {
	const googleSettings = `"privacy":{"usageStatisticsEnabled":false},"general":{"enableAutoUpdate":false,"maxAttempts":1}`
	return []agentCLI{{
		name: "claude",
		env: []string{
			"ANTHROPIC_BASE_URL=URL", "ANTHROPIC_API_KEY=dummy", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_MAX_RETRIES=0",
		},
		files: map[string]string{
			".claude.json": `{"hasCompletedOnboarding":true,"customApiKeyResponses":{"approved":["dummy"]},"projects":{"REPO":{"hasTrustDialogAccepted":true}}}`,
		},
		shellTool: "Bash command", readTool: "Read file_path", writeTool: "Write file_path content", commentTool: "mcp__kata__comment ref message",
		promptText: "Do you want to proceed?",
	}, {
		name: "codex",
		env:  []string{"MOCK_API_KEY=dummy"},
		files: map[string]string{".codex/config.toml": `model = "mock"
model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
sandbox_workspace_write = { exclude_slash_tmp = true, exclude_tmpdir_env_var = true }
projects."REPO".trust_level = "trusted"
[model_providers.mock]
name = "mock"
base_url = "URL/v1"
wire_api = "responses"
env_key = "MOCK_API_KEY"
request_max_retries = 0
stream_max_retries = 0
`},
		shellTool: "exec_command cmd", commentTool: "mcp__kata.comment ref message",
		restrictedArguments: map[string]string{"sandbox_permissions": "require_escalated", "justification": "It writes outside the worktree."},
		promptText:          "Would you like to run the following command?",
	}, {
		name: "gemini",
		env:  []string{"GOOGLE_GEMINI_BASE_URL=URL", "GEMINI_API_KEY=dummy"},
		files: map[string]string{
			".gemini/settings.json":       `{"model":{"name":"gemini-2.5-pro"},"security":{"auth":{"selectedType":"gemini-api-key"}},` + googleSettings + `}`,
			".gemini/trustedFolders.json": `{"REPO":"TRUST_FOLDER"}`,
		},
		shellTool: "run_shell_command command", readTool: "read_file file_path", writeTool: "write_file file_path content", commentTool: "mcp_kata_comment ref message",
		promptText: "Allow execution of",
	}, {
		name: "opencode",
		env:  []string{"OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "npm_config_offline=true"},
		files: map[string]string{".config/opencode/opencode.json": `{"model":"mock/mock","provider":{"mock":{"npm":"@ai-sdk/openai-compatible",` +
			`"options":{"baseURL":"URL/v1","apiKey":"dummy"},"models":{"mock":{"cost":{"input":3,"output":15}}}}}}`},
		shellTool: "bash command", readTool: "read filePath", writeTool: "write filePath content", commentTool: "kata_comment ref message",
	}, {
		name:      "copilot",
		env:       []string{"COPILOT_PROVIDER_BASE_URL=URL/v1", "COPILOT_PROVIDER_API_KEY=dummy", "COPILOT_MODEL=mock", "COPILOT_OFFLINE=true"},
		files:     map[string]string{".copilot/config.json": `{"trustedFolders":["REPO"]}`},
		shellTool: "bash command description", readTool: "view path", writeTool: "create path file_text", commentTool: "kata-comment ref message",
		promptText: "Do you want to run this command?",
	}, {
		name: "qwen",
		env:  []string{"OPENAI_BASE_URL=URL/v1", "OPENAI_API_KEY=dummy", "OPENAI_MODEL=mock"},
		files: map[string]string{
			".qwen/settings.json": `{"mcpServers":{"kata":{"command":"kata","args":["mcp","serve"]}},"security":{"auth":{"selectedType":"openai"}},"memory":{"enableManagedAutoMemory":false},` + googleSettings + `}`,
		},
		shellTool: "run_shell_command command", readTool: "read_file file_path", writeTool: "write_file file_path content", commentTool: "mcp__kata__comment ref message",
		promptText: "Allow execution of",
	}}
}
