// Package permission decides whether a shell line runs only allowed commands. It parses the line and executes nothing.
package permission

import (
	"encoding/json"
	"io"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// HookCommand is the kata-fleet command that calls AnswerHook.
const HookCommand = "permission-hook"

// ListCommands returns the source text of each simple command in line, without its variable assignments and redirections.
func ListCommands(line string) (commands []string) {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil {
		return nil
	}
	for node := range syntax.Preorder(file) {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 {
			commands = append(commands, line[call.Args[0].Pos().Offset():call.Args[len(call.Args)-1].End().Offset()])
		}
	}
	return commands
}

// IsAllowed reports whether every command in line starts with one of prefixes, and line does nothing else.
// Arguments may contain quoted text, the variables that hold kata's ids, and the output of allowed commands or of cat with a here-document.
func IsAllowed(line string, prefixes []string) bool {
	file, err := syntax.NewParser().Parse(strings.NewReader(line), "")
	if err != nil || len(file.Stmts) == 0 {
		return false
	}
	for node := range syntax.Preorder(file) {
		if !isAllowedNode(node, line, prefixes) {
			return false
		}
	}
	return true
}

// isAllowedNode checks one node of line, not its children. Any construct that is not listed is refused.
func isAllowedNode(node syntax.Node, line string, prefixes []string) bool {
	switch node := node.(type) {
	case *syntax.File, *syntax.BinaryCmd, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		return true
	case *syntax.CmdSubst:
		return !node.Backquotes
	case *syntax.Stmt:
		return !node.Background && !node.Coprocess
	case *syntax.Redirect:
		return node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc || node.Op == syntax.DplOut && node.Word.Lit() == "1"
	case *syntax.ParamExp:
		// These hold only ids. Other variables can hold secrets or board text, and operators can evaluate a value.
		return slices.Contains([]string{"KATA_REF", "KATA_TARGET", "KATA_ATTEMPT"}, strings.Trim(line[node.Pos().Offset():node.End().Offset()], "${}"))
	case *syntax.CallExpr:
		// A prefix must end where a word does.
		for _, word := range node.Args {
			if slices.Contains(prefixes, line[node.Pos().Offset():word.End().Offset()]) {
				return true
			}
		}
		return len(node.Args) == 1 && node.Args[0].Lit() == "cat"
	}
	return false
}

// AnswerHook reads a PreToolUse payload in Claude Code's format, and approves its command if IsAllowed.
// Otherwise it writes nothing, which leaves the decision to the harness.
func AnswerHook(w io.Writer, payload io.Reader, prefixes []string) error {
	var request struct {
		ToolInput struct {
			Command string `json:"command"`
			// A request to leave the sandbox is for the user to approve.
			DisableSandbox bool `json:"dangerouslyDisableSandbox"`
		} `json:"tool_input"`
	}
	if err := json.NewDecoder(payload).Decode(&request); err != nil {
		return err
	}
	if request.ToolInput.DisableSandbox || !IsAllowed(request.ToolInput.Command, prefixes) {
		return nil
	}
	_, err := io.WriteString(w, `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}`+"\n")
	return err
}
