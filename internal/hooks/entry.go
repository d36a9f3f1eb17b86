package hooks

import (
	"regexp"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

// handler is the JSON form of a hook, common to all harnesses.
type handler struct {
	Type    string   `json:"type,omitempty"`
	Command string   `json:"command"`
	Args    []string `json:"args,omitempty"`
	Timeout float64  `json:"timeout,omitempty"`
}

// group is the handlers that share a matcher.
type group struct {
	Matcher string    `json:"matcher,omitempty"`
	Hooks   []handler `json:"hooks"`
}

// entry is one of kata's hooks, found in a settings file.
type entry struct {
	handler
	role    Role
	event   string
	matcher string
	// node is the JSON value that uninstalling removes: the whole group, if it has no other hook.
	node jsonedit.Node
}

// findEntries returns kata's hooks in doc. Entries of an unexpected shape are skipped.
func (h Harness) findEntries(doc *jsonedit.Document) []entry {
	var found []entry
	for _, event := range doc.Root().Get("hooks").Items() {
		for _, item := range event.Items() {
			nodes := item.Get("hooks").Items()
			if h.flat {
				nodes = []jsonedit.Node{item}
			}
			for _, node := range nodes {
				e := entry{event: event.Name, node: node}
				if len(nodes) == 1 {
					e.node = item
				}
				if node.Decode(&e.handler) != nil || item.Get("matcher").Decode(&e.matcher) != nil {
					continue
				}
				if e.role = parseRole(e.getKataArguments()); e.role != "" {
					found = append(found, e)
				}
			}
		}
	}
	return found
}

// splitCommand separates the program, without its quotes, from its arguments.
func (h handler) splitCommand() (program string, args []string) {
	line := strings.TrimSpace(h.Command)
	if len(h.Args) > 0 {
		return line, h.Args
	}
	end := " "
	if strings.HasPrefix(line, `"`) || strings.HasPrefix(line, "'") {
		end, line = line[:1], line[1:]
	}
	program, rest, _ := strings.Cut(line, end)
	return program, strings.Fields(rest)
}

// getKataArguments returns the arguments that h passes to kata, or nil if h also runs another command.
func (h handler) getKataArguments() []string {
	program, args := h.splitCommand()
	name := strings.ToLower(program[strings.LastIndexAny(program, `/\`)+1:])
	if strings.TrimSuffix(name, ".exe") != "kata" || strings.ContainsAny(h.Command, ";&|<>`(\n") {
		return nil
	}
	return args
}

// parseRole returns the role of the hook command in args, under any of its aliases.
func parseRole(args []string) Role {
	word := func(i int) string {
		if i < len(args) {
			return args[i]
		}
		return ""
	}
	var phase string
	switch grouped := word(0) == "agent-hook" || word(0) == "agent-hooks"; {
	case word(0) == "agent-contract-hook", grouped && word(1) == "contract":
		return Brief
	case word(0) == "attention-hook":
		phase = word(1)
	case grouped && word(1) == "attention":
		phase = word(2)
	case grouped && word(1) == "attention-native":
		phase = word(3)
	}
	if role := Role(phase); role == Start || role == End {
		return role
	}
	return ""
}

// matchesTrigger reports whether the harness runs a hook with this matcher on a trigger.
func (h Harness) matchesTrigger(matcher, trigger string) bool {
	if matcher == "" || matcher == "*" {
		return true
	}
	if h.exact {
		return matcher == trigger
	}
	matched, _ := regexp.MatchString("^(?:"+matcher+")$", trigger)
	return matched
}

// listMissingMatchers returns the matchers that are yet to be added for a hook to run
// whenever it should. The empty matcher stands for every trigger.
func (h Harness) listMissingMatchers(expected hook, installed []entry) []string {
	installed = slices.DeleteFunc(slices.Clone(installed), func(e entry) bool { return !e.matchesHook(expected) })
	if expected.triggers == "" && len(installed) == 0 {
		return []string{""}
	}
	triggers := slices.DeleteFunc(strings.Fields(expected.triggers), func(trigger string) bool {
		return slices.ContainsFunc(installed, func(e entry) bool { return h.matchesTrigger(e.matcher, trigger) })
	})
	if h.exact || len(triggers) == 0 {
		return triggers
	}
	return []string{strings.Join(triggers, "|")}
}

func (e entry) matchesHook(expected hook) bool {
	return e.role == expected.role && e.event == expected.event
}
