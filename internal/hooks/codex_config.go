package hooks

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
)

const codexConfig = ".codex/config.toml"

// codexLoginShellLine is the line that init adds to codexConfig, and --remove-hooks deletes.
const codexLoginShellLine = "allow_login_shell = false # Added by kata init: a login shell can reset PATH, which hides kata."

// codexSettings are the members of a Codex config.toml that affect kata.
type codexSettings struct {
	AllowLoginShell *bool `toml:"allow_login_shell"`
	Hooks           *struct {
		// State has the approval of each hook, under a key that starts with the path of its file.
		State map[string]struct {
			TrustedHash string `toml:"trusted_hash"`
		}
	}
	Sandbox struct {
		WritableRoots []string `toml:"writable_roots"`
	} `toml:"sandbox_workspace_write"`
	Servers  map[string]handler `toml:"mcp_servers"`
	Projects map[string]struct {
		TrustLevel string `toml:"trust_level"`
	}
}

func parseCodexSettings(data []byte) (settings codexSettings, err error) {
	err = toml.Unmarshal(bytes.TrimPrefix(data, []byte(byteOrderMark)), &settings)
	return settings, err
}

// disableCodexLoginShell sets allow_login_shell, unless the project has a value or its file cannot be parsed, which listCodexNotes reports.
func (s *Setup) disableCodexLoginShell() {
	f, err := s.readFile(codexConfig)
	settings, parseErr := parseCodexSettings(f.data)
	if err != nil || parseErr != nil || settings.AllowLoginShell != nil {
		return
	}
	// A top-level key must precede every table.
	rest := bytes.TrimPrefix(f.data, []byte(byteOrderMark))
	s.stageChange(f, slices.Concat(f.data[:len(f.data)-len(rest)], f.convertNewlines(codexLoginShellLine+"\n"), rest), "Codex settings", "codex")
}

// removeCodexText deletes text that kata added to codexConfig. It keeps text that a key follows, since the key would join another table.
func (s *Setup) removeCodexText(text, purpose string) {
	f, _ := s.readFile(codexConfig) // An unreadable file has no data.
	before, after, found := bytes.Cut(f.data, f.convertNewlines(text))
	if rest := bytes.TrimSpace(after); found && (!strings.Contains(text, "[") || len(rest) == 0 || rest[0] == '[') {
		s.stageChange(f, slices.Concat(before, after), purpose, "codex")
	}
}

// codexServerSettings is the mcp_servers table of codexConfig.
type codexServerSettings struct{}

// formatCodexServerTable returns kata's entry. Codex passes a server only the variables that env_vars names.
func formatCodexServerTable() string {
	return "\n[mcp_servers.kata]\ncommand = \"kata\"\nargs = [\"mcp\", \"serve\"]\nenv_vars = [" + formatServerVariables(`"NAME"`, ", ") + "]\n"
}

func (codexServerSettings) removeServer(s *Setup, _ string) {
	s.removeCodexText(formatCodexServerTable(), "MCP server removed")
}

func (codexServerSettings) addServer(s *Setup, harness string) error {
	f, err := s.readFile(codexConfig)
	if err != nil {
		return err
	}
	settings, err := parseCodexSettings(f.data)
	for _, server := range settings.Servers {
		if server.servesKata() {
			s.stageChange(f, f.data, "MCP server", harness)
			return nil
		}
	}
	if _, isTaken := settings.Servers["kata"]; isTaken {
		return failure.Conflict.New(`%s: a server named "kata" runs something other than "kata mcp serve"; rename or remove it, and run this again`, f.name)
	}
	data := slices.Concat(f.data, f.convertNewlines(formatCodexServerTable()))
	if err == nil {
		_, err = parseCodexSettings(data) // An inline mcp_servers table cannot be extended.
	}
	if err != nil {
		return f.wrapSyntaxError(err)
	}
	s.stageChange(f, data, "MCP server", harness)
	return nil
}

// listCodexNotes reports the settings in Codex's configuration that affect the hooks.
func listCodexNotes(repo Repository) (notes []string) {
	var settings codexSettings
	f, err := readFile(repo.Root, codexConfig)
	if err == nil {
		settings, err = parseCodexSettings(f.data)
	}
	if err != nil {
		notes = append(notes, fmt.Sprintf("%s could not be checked for a [hooks] table: %v", codexConfig, err))
	}
	if settings.Hooks != nil {
		notes = append(notes, codexConfig+" has a [hooks] table. Codex runs those hooks as well as the ones in hooks.json, so keep kata's in one of the two.")
	}
	directories := []string{repo.GitDir}
	if own, err := repo.runGit(context.Background(), "rev-parse", "--absolute-git-dir"); err == nil {
		directories = append(directories, own)
	}
	if slices.ContainsFunc(directories, func(directory string) bool { return !slices.Contains(settings.Sandbox.WritableRoots, directory) }) {
		notes = append(notes, "Codex's sandbox keeps git directories read-only, so the agent's commits and kata writes fail. To allow them in any worktree, run:\n"+
			`  codex --add-dir "$(git rev-parse --path-format=absolute --git-common-dir)" --add-dir "$(git rev-parse --absolute-git-dir)"`+"\n"+
			"For this worktree only, put this in ~/.codex/config.toml:\n  "+gitstore.CodexSandboxSetting(directories...))
	}
	return notes
}

// explainCodexDistrust returns why Codex skips repo's hooks, or "". A linked worktree has the trust of the main one.
func explainCodexDistrust(repo Repository) string {
	data, _ := os.ReadFile(getUserPath("CODEX_HOME", ".codex", "config.toml"))
	settings, _ := parseCodexSettings(data)
	roots := []string{repo.Root, repo.getMainRoot()}
	if !slices.ContainsFunc(roots, func(root string) bool { return settings.Projects[root].TrustLevel == "trusted" }) {
		return "Codex does not trust this project; start codex here, trust the folder, and enter /hooks"
	}
	if settings.Hooks != nil {
		for key, state := range settings.Hooks.State {
			if state.TrustedHash != "" && slices.ContainsFunc(roots, func(root string) bool { return containsPath(root, key) }) {
				return ""
			}
		}
	}
	return "Codex has not been told to trust them; start codex here and enter /hooks"
}
