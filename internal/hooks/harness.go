// Package hooks wires kata into the programs that run coding agents, here
// called harnesses: their settings files, the briefing that agents are given,
// and what each hook does when it fires.
package hooks

import (
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

// Role identifies the function of a hook.
type Role string

// The roles.
const (
	// Start marks the session's issue as being worked on.
	Start Role = "start"
	// End sets needs-human if the agent stopped without reporting.
	End Role = "end"
	// Brief adds the briefing to the agent's context.
	Brief Role = "briefing"
)

// Harness describes how to set up one program, launch it and read its output.
type Harness struct {
	// Name is the value in flags, and Title the product name.
	Name, Title string

	file    string // its settings, from the top of the working tree
	dialect jsonedit.Dialect
	version int  // the "version" that the file must state, if any
	flat    bool // hooks are listed directly under their event, not in groups with a matcher
	exact   bool // a matcher is one trigger, not a pattern
	// newSettings is the content that a new file starts with, or "" for an empty object.
	newSettings string
	// usesPlugin is set if file is a JavaScript plugin that kata owns, instead of JSON settings.
	usesPlugin bool
	// contextKey is the only member of the briefing hook's reply, or "" for Claude Code's hookSpecificOutput.
	contextKey string
	// delayedSessionEnd is set if a replaced session's end hook can run after its successor's start hook.
	delayedSessionEnd bool
	hooks             []hook
	trustNote         string // the manual step that enables new hooks

	// explainDistrust returns why the harness skips a project's hooks, or "". It is nil if the harness never does so silently.
	explainDistrust func(Repository) string
	// servers is nil for a harness that reads .mcp.json, or for which kata lists no MCP server.
	servers serverSettings
	// cli is nil for a harness that kata does not launch.
	cli *agentCLI
}

// hook is one of kata's hooks, as a harness should have it.
type hook struct {
	role  Role
	event string
	// triggers and excludedTriggers partition the reasons for event, separated by spaces. Both are empty if the harness does not distinguish them.
	triggers, excludedTriggers string
	timeout                    int // in the harness's own unit
	maxTimeout                 int // the harness's limit, or 0
}

// Harnesses returns every harness that kata can set up.
//
// A start hook on compaction would overwrite "stuck", and an end hook on clear or resume would flag a session that continues.
func Harnesses() []Harness {
	return []Harness{
		newClaudeHarness(), newCodexHarness(), newGeminiHarness(), newOpenCodeHarness(), newCopilotHarness(), newQwenHarness(), newCursorHarness(),
	}
}

// ListNames lists what Lookup accepts.
func ListNames() []string {
	var names []string
	for _, h := range Harnesses() {
		names = append(names, h.Name)
	}
	return names
}

// Lookup finds a harness by its name or title, in any letter case.
func Lookup(name string) (Harness, error) {
	all := Harnesses()
	normalized := strings.ReplaceAll(strings.TrimSpace(name), "-", " ")
	i := slices.IndexFunc(all, func(h Harness) bool {
		return strings.EqualFold(normalized, h.Name) || strings.EqualFold(normalized, h.Title)
	})
	if i < 0 {
		return Harness{}, failure.Usage.New("unknown harness %q%s; use %s", name, failure.Suggest(name, ListNames()), failure.List(ListNames()))
	}
	return all[i], nil
}

// getHookCommand is the line that runs a hook. It calls the binary directly, and
// reads the same in sh, cmd and PowerShell.
func (h Harness) getHookCommand(role Role) string {
	switch {
	case role != Brief && h.delayedSessionEnd:
		return "kata attention-hook " + string(role) + " --payload"
	case role != Brief:
		return "kata attention-hook " + string(role)
	case h.contextKey != "":
		return "kata agent-contract-hook --harness " + h.Name
	default:
		return "kata agent-contract-hook"
	}
}
