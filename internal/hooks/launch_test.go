package hooks

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestNoLaunchDisablesPermissionChecks(t *testing.T) {
	t.Setenv("GEMINI_CLI_HOME", t.TempDir())
	t.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "")
	bypassFlags := regexp.MustCompile(`(?i)dangerous|bypass|yolo|allow-all|--auto\b|trust|full-access`)
	for _, h := range ListAgents() {
		for _, l := range []Launch{{}, {Interactive: true}, {ResumeSession: "s"}} {
			if line, env := h.BuildCommand(l); bypassFlags.MatchString(line + strings.Join(env, " ")) {
				t.Errorf("%s: %s %q", h.Name, line, env)
			}
		}
	}
}

func TestGeminiWorktreeInheritsOnlyExistingTrust(t *testing.T) {
	root := t.TempDir()
	rulesPath := filepath.Join(root, "rules.json")
	t.Setenv("GEMINI_CLI_HOME", root)
	t.Setenv("GEMINI_CLI_TRUST_WORKSPACE", "")
	t.Setenv("GEMINI_CLI_TRUSTED_FOLDERS_PATH", rulesPath)
	rules := `{"ROOT/a": "TRUST_FOLDER", "ROOT/a/private": "DO_NOT_TRUST", "ROOT/b/child": "TRUST_PARENT"}`
	if err := os.WriteFile(rulesPath, []byte(strings.ReplaceAll(rules, "ROOT", filepath.ToSlash(root))), 0o600); err != nil {
		t.Fatal(err)
	}
	for directory, expected := range map[string]bool{"a": true, "a/x": true, "a/private/x": false, "ab": false, "b/sibling": true} {
		_, env := mustFindAgent(t, "gemini").BuildCommand(Launch{Repository: filepath.Join(root, directory)})
		if slices.Contains(env, "GEMINI_CLI_TRUST_WORKSPACE=true") != expected {
			t.Errorf("%s: %q", directory, env)
		}
	}
}

func TestRemoveConversationVariablesKeepsKeysAndSettings(t *testing.T) {
	kept := strings.Fields("ANTHROPIC_API_KEY=k CLAUDE_CODE_OAUTH_TOKEN=k CLAUDE_CODE_USE_BEDROCK=1 CODEX_HOME=h GEMINI_CLI_TRUST_WORKSPACE=true AGENTS=1")
	removed := strings.Fields("CLAUDECODE=1 CLAUDE_PROJECT_DIR=d CLAUDE_CODE_MESSAGING_TOKEN=t CODEX_THREAD_ID=1 GEMINI_CLI=1 OPENCODE=1 COPILOT_CLI=1 QWEN_CODE=1 CURSOR_AGENT=1")
	if actual := RemoveConversationVariables(slices.Concat(removed, kept)); !slices.Equal(actual, kept) {
		t.Errorf("actual %q, expected %q", actual, kept)
	}
}

func TestFindPrompt(t *testing.T) {
	const dialog = "╭──╮\n│ ⊶ make │\n\n Do you want to proceed?\n ❯ 1. Yes\n"
	for name, c := range map[string]struct{ previous, current, expected string }{
		"a dialog beside a spinner": {strings.Replace(dialog, "⊶", "⊷", 1), dialog, "make | Do you want to proceed? | ❯ 1. Yes"},
		"a changing screen":         {"Working (4s)", "Working (6s)", ""},
		"a stalled turn":            {"esc to interrupt", "esc to interrupt", ""},
		"a blank screen":            {"\n", "\n", ""},
	} {
		if actual := mustFindAgent(t, "claude").FindPrompt(c.previous, c.current); actual != c.expected {
			t.Errorf("%s: actual %q, expected %q", name, actual, c.expected)
		}
	}
}
