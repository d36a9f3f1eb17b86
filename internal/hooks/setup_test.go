package hooks

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/gitstore"
)

// createWorkTree makes a working tree with these files.
func createWorkTree(t *testing.T, files map[string]string) Repository {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		if err := (file{path: filepath.Join(root, name)}).writeAtomically([]byte(text)); err != nil {
			t.Fatal(err)
		}
	}
	return Repository{Root: root, GitDir: filepath.Join(root, ".git")}
}

func applyRequest(t *testing.T, repo Repository, req Request) *Setup {
	t.Helper()
	s, err := Prepare(repo, req)
	if err == nil {
		err = s.Apply()
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func readContent(t *testing.T, repo Repository, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(repo.Root, name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func requestAllHooks(names ...string) Request { return Request{Attention: names, Briefing: names} }

func createSymlink(t *testing.T, repo Repository, target, name string) {
	t.Helper()
	if err := os.Symlink(target, filepath.Join(repo.Root, name)); err != nil {
		t.Skip("no symbolic links here:", err)
	}
}

const foreignSettings = `{
  "zeta": 1.50, "version": 1,
  "hooks": {
    "SessionStart": [
      { "hooks": [ {"type":"command", "command":"kata attention-hook start && make \u0061"} ] }
    ],
    "sessionEnd": [{"command": "./audit.sh"}]
  },

  "alpha" : null
}
`

func TestInstallAndRemoveKeepEveryForeignByte(t *testing.T) {
	for name, text := range map[string]string{
		"as typed":         foreignSettings,
		"CRLF":             strings.ReplaceAll(foreignSettings, "\n", "\r\n"),
		"byte order mark":  "\ufeff" + foreignSettings,
		"tabs":             strings.ReplaceAll(foreignSettings, "  ", "\t"),
		"no final newline": strings.TrimSpace(foreignSettings),
		"one line":         strings.ReplaceAll(foreignSettings, "\n", ""),
	} {
		for _, h := range slices.DeleteFunc(Harnesses(), func(h Harness) bool { return h.usesPlugin }) {
			t.Run(name+"/"+h.Name, func(t *testing.T) {
				repo := createWorkTree(t, map[string]string{h.file: text})
				applyRequest(t, repo, requestAllHooks(h.Name))
				installed := readContent(t, repo, h.file)
				_, doc, err := readSettings(repo.Root, h.file, h.dialect)
				if err != nil {
					t.Fatal(err)
				}
				for _, expected := range h.hooks {
					if missing := h.listMissingMatchers(expected, h.findEntries(doc)); len(missing) > 0 {
						t.Fatalf("no %s hook on %q:\n%s", expected.role, missing, installed)
					}
				}
				if name == "CRLF" && strings.Count(installed, "\n") != strings.Count(installed, "\r\n") ||
					name == "tabs" && strings.Contains(installed, "  ") {
					t.Errorf("the file's layout was not followed: %q", installed)
				}
				if applyRequest(t, repo, requestAllHooks(h.Name)).Changed() {
					t.Error("a second run changed the file")
				}
				applyRequest(t, repo, Request{RemoveHooks: true})
				if actual := readContent(t, repo, h.file); actual != text {
					t.Errorf("after removal:\n%s", actual)
				}
			})
		}
	}
}

func TestRemoveLeavesNoFileThatInstallMade(t *testing.T) {
	repo := createWorkTree(t, nil)
	applyRequest(t, repo, requestAllHooks(ListNames()...))
	applyRequest(t, repo, Request{RemoveHooks: true})
	if left, _ := os.ReadDir(repo.Root); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestRemoveKeepsForeignHookInSameGroup(t *testing.T) {
	const name = ".claude/settings.json"
	repo := createWorkTree(t, map[string]string{name: `{"hooks":{"Stop":[{"hooks":[{"command":"kata attention-hook end"},{"command":"mine"}]}]}}`})
	applyRequest(t, repo, Request{RemoveHooks: true})
	if actual := readContent(t, repo, name); actual != `{"hooks":{"Stop":[{"hooks":[{"command":"mine"}]}]}}` {
		t.Error(actual)
	}
}

func TestInstallKeepsTheMode(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	for _, mode := range []os.FileMode{0o600, 0o666, 0o444} {
		repo := createWorkTree(t, map[string]string{".mcp.json": "{}"})
		path := filepath.Join(repo.Root, ".mcp.json")
		if err := os.Chmod(path, mode); err != nil {
			t.Fatal(err)
		}
		applyRequest(t, repo, Request{MCP: true})
		if info, err := os.Stat(path); err != nil || info.Mode() != mode {
			t.Errorf("mode %v became %v, %v", mode, info.Mode(), err)
		}
	}
}

func TestSymbolicLinksAreRefused(t *testing.T) {
	for name, target := range map[string]string{".claude": "real", ".codex/hooks.json": "../real/settings.json", "AGENTS.md": "real/absent", ".mcp.json": "real/settings.json"} {
		repo := createWorkTree(t, map[string]string{"real/settings.json": "{}", ".codex/keep": ""})
		createSymlink(t, repo, target, name)
		_, err := Prepare(repo, Request{Attention: ListNames(), Guidance: true, MCP: true})
		if err == nil || failure.Of(err).Code != "symlink" || !strings.HasPrefix(err.Error(), name) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestParseRoleRecognizesEveryCommandAlias(t *testing.T) {
	for command, expected := range map[string]Role{
		"kata attention-hook start --source kata-agent-hook-start":   Start,
		"/usr/local/bin/kata  attention-hook end":                    End,
		`"C:\Program Files\kata\KATA.exe" attention-hook end`:        End,
		"kata agent-contract-hook --source kata-agent-contract-hook": Brief,
		"kata agent-hook contract claude":                            Brief,
		"kata agent-hooks attention start":                           Start,
		"kata agent-hook attention-native codex end":                 End,
		"kata attention-hook end; notify-send done":                  "",
		"echo kata attention-hook start":                             "",
		"mykata attention-hook start":                                "",
		"kata meta set $KATA_REF work.attention ok":                  "",
		"kata agent-hook attention-native":                           "",
	} {
		if actual := parseRole(handler{Command: command}.getKataArguments()); actual != expected {
			t.Errorf("%s: actual %q, expected %q", command, actual, expected)
		}
	}
	if parseRole(handler{Command: "kata", Args: []string{"attention-hook", "start"}}.getKataArguments()) != Start {
		t.Error("a command with separate arguments was not recognised")
	}
}

func TestOlderHooksAreCompletedAndNotRewritten(t *testing.T) {
	const older = `{"matcher":"startup|resume|clear","hooks":[{"type":"command","command":"kata","args":["attention-hook","start"]}]}`
	repo := createWorkTree(t, map[string]string{".claude/settings.json": `{"hooks":{"SessionStart":[` + older + `]}}`})
	assertContainsAll(t, Inspect(t.Context(), repo).Faults, "no start hook runs on SessionStart fork;", "no end hook")
	applyRequest(t, repo, Request{Attention: []string{"Claude-Code"}})
	assertContainsAll(t, []string{readContent(t, repo, ".claude/settings.json")}, older+`,{"matcher":"fork",`)
}

func TestInspectFindsFaults(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	repo := createWorkTree(t, map[string]string{
		".claude/settings.json": `{"disableAllHooks":true,"hooks":{"SessionStart":[{"hooks":[{"command":"kata attention-hook start"}]}]}}`,
		".codex/hooks.json":     `{"hooks":{"SessionEnd":[{"hooks":[{"command":"kata attention-hook end","timeout":10}]}]}}`,
		".gemini/settings.json": "{\n\"kata",
		".cursor/hooks.json":    "{broken, and not ours",
	})
	faults := Inspect(t.Context(), repo).Faults
	assertContainsAll(t, faults, `also runs on "compact"`, "disableAllHooks", "set it to 3", ".gemini/settings.json, line 3", `"kata", which cannot be found`)
	if all := strings.Join(faults, "\n"); strings.Contains(all, ".cursor") {
		t.Error(all)
	}
}

func TestCodexNotes(t *testing.T) {
	for config, warned := range map[string]bool{
		"[hooks]\n": true,
		"\ufeff[[hooks.SessionStart]]\r\nmatcher = 'x'\r\n": true,
		"[features]\nhooks = true\n# [hooks]\n":             false,
	} {
		notes := strings.Join(listCodexNotes(createWorkTree(t, map[string]string{codexConfig: config})), "\n")
		if strings.Contains(notes, "[hooks] table") != warned || !strings.Contains(notes, "writable_roots") {
			t.Errorf("%q: %s", config, notes)
		}
	}
	const gitDir = `C:\my "repo"\.git`
	repo := createWorkTree(t, map[string]string{codexConfig: gitstore.CodexSandboxSetting(gitDir)})
	if notes := listCodexNotes(Repository{Root: repo.Root, GitDir: gitDir}); len(notes) > 0 {
		t.Errorf("the advised setting does not satisfy: %v", notes)
	}
}

func TestFailureRecordIsClearedBySuccessOnSameIssue(t *testing.T) {
	for _, name := range []string{"HOME", "XDG_CACHE_HOME", "LocalAppData"} {
		t.Setenv(name, t.TempDir())
	}
	// In the second, nothing can be made inside the git directory.
	for _, repo := range []Repository{createWorkTree(t, nil), createWorkTree(t, map[string]string{".git/kata": ""})} {
		run := func(ref string, err error) { recordOutcome(repo.GitDir, End, ref, err) }
		run("../a", errors.New("disk full"))
		run("b", nil)
		if actual := Inspect(t.Context(), repo).Failures; len(actual) != 1 || actual[0].Ref != "../a" || actual[0].Error != "disk full" {
			t.Errorf("recorded %v", actual)
		}
		run("../a", nil)
		if actual := Inspect(t.Context(), repo).Failures; len(actual) > 0 {
			t.Errorf("still recorded: %v", actual)
		}
	}
}

func assertContainsAll(t *testing.T, texts []string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(text, part) }) {
			t.Errorf("no %q in:\n%s", part, strings.Join(texts, "\n"))
		}
	}
}

func TestServerEntriesForwardTheActorAndAreRemovedWithTheHooks(t *testing.T) {
	const ownConfig = "\ufeffmodel = \"m\"\r\n[features]\r\nhooks = true\r\n"
	repo := createWorkTree(t, map[string]string{codexConfig: ownConfig})
	applyRequest(t, repo, requestAllHooks("codex"))
	request := requestAllHooks("gemini", "opencode")
	request.MCP = true
	applyRequest(t, repo, request)
	settings, err := parseCodexSettings([]byte(readContent(t, repo, codexConfig)))
	if err != nil || settings.AllowLoginShell == nil || *settings.AllowLoginShell || !settings.Servers["kata"].servesKata() {
		t.Errorf("Codex's settings are %+v, %v", settings, err)
	}
	assertContainsAll(t, []string{readContent(t, repo, ".gemini/settings.json")}, `"KATA_AUTHOR": "$KATA_AUTHOR"`, "SessionEnd")
	if applyRequest(t, repo, request).Changed() {
		t.Error("a second run changed a file")
	}
	applyRequest(t, repo, Request{RemoveHooks: true})
	if actual := readContent(t, repo, codexConfig); actual != ownConfig {
		t.Errorf("after removal: %q", actual)
	}
	if entries, _ := os.ReadDir(repo.Root); len(entries) != 2 {
		t.Errorf("expected only .codex and .mcp.json, actual %v", entries)
	}
}

func TestPluginKeepsItsRolesAndNeverReplacesAnotherFile(t *testing.T) {
	const name = ".opencode/plugins/kata.js"
	repo := createWorkTree(t, nil)
	applyRequest(t, repo, Request{Attention: []string{"opencode"}})
	applyRequest(t, repo, Request{Briefing: []string{"opencode"}})
	assertContainsAll(t, []string{readContent(t, repo, name)}, `const roles = ["briefing","end","start"]`)

	repo = createWorkTree(t, map[string]string{name: "// my kata plugin"})
	if _, err := Prepare(repo, requestAllHooks("opencode")); !failure.Conflict.Is(err) || applyRequest(t, repo, Request{RemoveHooks: true}).Changed() {
		t.Errorf("the user's own file is not protected: %v", err)
	}
}
