package hooks

import (
	"encoding/json"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/sanitize"
)

// agentCLI is the part of a Harness that launches it and reads its output.
type agentCLI struct {
	// npmPackage installs the program, whose name is the harness's.
	npmPackage   string
	buildCommand func(Launch) commandLine
	// parseEvent adds one JSON line of headless output to the transcript.
	parseEvent func(*transcript, []byte)
	// reportsCost is set if the output has a cost in US dollars.
	reportsCost bool
	// acceptsSessionID is set if --session-id assigns the id of a new session.
	acceptsSessionID bool
	// sessionLostText is in the error for resuming an unknown session.
	sessionLostText string
	// setupErrorTexts are in the errors that precede any event when a login or trust is missing.
	setupErrorTexts []string
	// busyPattern is a regular expression that matches the interactive screen only during a turn.
	busyPattern string
	// hasDialogTimer is set if an elapsed time keeps counting on the screen while a dialog is open.
	hasDialogTimer bool
	// conversationVariables are exported to the agent's commands. A trailing * matches any suffix.
	conversationVariables []string
}

// Launch describes one start of an agent. The command's working directory is Worktree.
type Launch struct {
	// Interactive selects the terminal interface instead of JSON lines.
	Interactive bool
	// ResumeSession is the id of the session to continue, or "" for a new one.
	ResumeSession string
	// NewSession is a UUID for a new session. It is ignored unless Harness.AcceptsSessionID.
	NewSession string
	Model      string
	BriefPath  string
	Worktree   string
	// StateDirectory exists, and holds the files of this launch that the agent must not change.
	StateDirectory string
	// Repository is a path in the user's checkout. Its worktrees are trusted only if the user has trusted it.
	Repository string
	// GitDirs are the common git directory and the worktree's own.
	GitDirs []string
	// AllowedCommands are command prefixes to permit beside kata and git's local commands.
	AllowedCommands []string
	// PermissionHook is the argv of a program that approves commands; the allowed prefixes are appended to it.
	PermissionHook []string
	// Flags is shell text from the operator.
	Flags string
}

// commandLine is a harness's argv, split where Launch.Flags is inserted.
type commandLine struct {
	args, trailingArgs []string
	env                []string
	// files maps each path to write before the launch to its content.
	files map[string]string
	// usageFile is a JSON file that the program writes at exit, which is then copied to its output.
	usageFile string
}

// ListAgents returns the harnesses that can be launched.
func ListAgents() []Harness {
	return slices.DeleteFunc(Harnesses(), func(h Harness) bool { return h.cli == nil })
}

// FindAgent returns the harness to launch if command is exactly its name.
func FindAgent(command string) (Harness, bool) {
	for _, h := range ListAgents() {
		if h.Name == strings.TrimSpace(command) {
			return h, true
		}
	}
	return Harness{}, false
}

// ReportsCost reports whether a headless launch's Result has a cost.
func (h Harness) ReportsCost() bool { return h.cli != nil && h.cli.reportsCost }

// AcceptsSessionID reports whether Launch.NewSession takes effect.
func (h Harness) AcceptsSessionID() bool { return h.cli != nil && h.cli.acceptsSessionID }

// CheckInstalled returns an error with the install command if the program is not on PATH.
func (h Harness) CheckInstalled() error {
	if _, err := exec.LookPath(h.Name); err != nil {
		return failure.Unavailable.New("%s is not on PATH; install %s with npm install -g %s, or give a shell command as the agent",
			h.Name, h.Title, h.cli.npmPackage).WithCode("harness_missing")
	}
	return nil
}

// BuildCommand returns a line for sh, and the variables to add to its environment. Every value but l.Flags is quoted.
func (h Harness) BuildCommand(l Launch) (line string, env []string) {
	c := h.cli.buildCommand(l)
	if l.Model != "" {
		c.args = append(c.args, "--model="+l.Model)
	}
	if l.ResumeSession == "" && l.NewSession != "" && h.cli.acceptsSessionID {
		c.args = append(c.args, "--session-id="+l.NewSession)
	}
	line = strings.TrimSpace(strings.Join([]string{h.Name, quoteWords(c.args), l.Flags, quoteWords(c.trailingArgs)}, " "))
	if c.usageFile != "" {
		path := sanitize.Quote(c.usageFile)
		line = "rm -f " + path + "; " + line + "\nstatus=$?; [ ! -f " + path + ` ] || { tr -d '\r\n' <` + path + "; echo; }; exit $status"
	}
	for path, content := range c.files {
		line = "mkdir -p " + sanitize.Quote(filepath.Dir(path)) + "; printf %s " + sanitize.Quote(content) + " >" + sanitize.Quote(path) + "; " + line
	}
	return line, c.env
}

func quoteWords(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = sanitize.Quote(word)
	}
	return strings.Join(quoted, " ")
}

// getPrompt only names the brief: a harness interprets @ and / in a prompt, so no text from the board goes there.
func (l Launch) getPrompt() string {
	if l.ResumeSession != "" {
		return "Your brief is the file " + l.BriefPath + ". It has changed since you stopped: read it again, continue the work, and report as it says."
	}
	return "Your brief is the file " + l.BriefPath + ". Read it, do what it says, and report as it says."
}

func (l Launch) getBriefDirectory() string { return filepath.Dir(l.BriefPath) }

// listAllowedCommands returns the prefixes of the commands that a brief asks for. None of git's contacts a remote.
func (l Launch) listAllowedCommands() []string {
	prefixes := []string{"kata"}
	for name := range strings.FieldsSeq("add blame checkout cherry-pick commit diff log ls-files merge mv reset restore rev-parse revert rm show status") {
		prefixes = append(prefixes, "git "+name)
	}
	return append(prefixes, l.AllowedCommands...)
}

// formatPermissionHook returns settings, in Claude Code's format, with which l.PermissionHook approves the commands that start with prefixes.
func (l Launch) formatPermissionHook(prefixes []string) string {
	approver := handler{Type: "command", Command: quoteWords(slices.Concat(l.PermissionHook, prefixes))}
	settings, _ := json.Marshal(map[string]map[string][]group{"hooks": {"PreToolUse": {{Matcher: "Bash", Hooks: []handler{approver}}}}})
	return string(settings)
}

// RuleMetacharacters separate, end or widen a harness's permission rules.
const RuleMetacharacters = ",()*\n"

// formatRules returns one permission rule for each allowed command: before, the command, then after.
// A command with one of RuleMetacharacters is omitted, since it could not be matched literally.
func (l Launch) formatRules(before, after string) (rules []string) {
	for _, prefix := range l.listAllowedCommands() {
		if !strings.ContainsAny(prefix, RuleMetacharacters) {
			rules = append(rules, before+prefix+after)
		}
	}
	return rules
}

// RemoveConversationVariables returns env without the variables that tie a process to an enclosing agent's session.
// A harness that inherits them treats itself as nested, or attaches to that session. Keys and settings are kept.
func RemoveConversationVariables(env []string) []string {
	patterns := []string{"AI_AGENT", "AGENT"}
	for _, h := range ListAgents() {
		patterns = append(patterns, h.cli.conversationVariables...)
	}
	patterns = append(patterns, strings.Fields(cursorConversationVariables)...)
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			prefix, isPrefix := strings.CutSuffix(pattern, "*")
			return name == pattern || isPrefix && strings.HasPrefix(name, prefix)
		})
	})
}
