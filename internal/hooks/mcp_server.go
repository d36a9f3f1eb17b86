package hooks

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/git-kata/kata/internal/failure"
	"github.com/git-kata/kata/internal/hooks/jsonedit"
)

// serverVariables identify the agent to kata's MCP server.
const serverVariables = "KATA_REF KATA_AUTHOR KATA_ATTEMPT KATA_TEAMMATE KATA_INBOX_USER"

// serverSettings is a file that lists MCP servers.
type serverSettings interface {
	// addServer lists kata's server for harness, unless the file has one.
	addServer(s *Setup, harness string) error
	// removeServer deletes the entry that addServer writes, unless it has been edited.
	removeServer(s *Setup, harness string)
}

// jsonServerSettings is a JSON file with an object of servers under key.
type jsonServerSettings struct {
	file    string
	dialect jsonedit.Dialect
	key     string
	// entry is the compact JSON of kata's server.
	entry string
}

// addServers lists kata's MCP server in .mcp.json, and in the own file of each harness that has or gets kata's hooks.
func (s *Setup) addServers(rolesByHarness map[string][]Role) error {
	err := jsonServerSettings{".mcp.json", jsonedit.Strict, "mcpServers", `{"command":"kata","args":["mcp","serve"]}`}.addServer(s, "")
	for _, h := range Harnesses() {
		if err == nil && h.servers != nil && (len(rolesByHarness[h.Name]) > 0 || h.mayContainHooks(s.repo.Root)) {
			err = h.servers.addServer(s, h.Name)
		}
	}
	return err
}

func (j jsonServerSettings) addServer(s *Setup, harness string) error {
	f, doc, err := s.readSettings(j.file, j.dialect)
	if err != nil {
		return err
	}
	servers := doc.Root().Get(j.key)
	if !slices.ContainsFunc(servers.Items(), isKataServer) {
		if taken := servers.Get("kata"); taken.Exists() {
			return failure.Conflict.New(`%s, line %d: a server named "kata" runs something other than "kata mcp serve"; rename or remove it, and run this again`, f.name, taken.Line())
		}
		if err := doc.Add(json.RawMessage(j.entry), j.key, "kata"); err != nil {
			return f.wrapSyntaxError(err)
		}
	}
	s.stageChange(f, doc.Bytes(), "MCP server", harness)
	return nil
}

func (j jsonServerSettings) removeServer(s *Setup, harness string) {
	f, doc, err := s.readSettings(j.file, j.dialect)
	if err != nil {
		return
	}
	var entry json.RawMessage
	if node := doc.Root().Get(j.key).Get("kata"); node.Decode(&entry) == nil && string(entry) == j.entry && doc.Remove(node) == nil {
		data := doc.Bytes()
		if bytes.Equal(data, Harness{}.getEmptySettings()) {
			data = nil
		}
		s.stageChange(f, data, "MCP server removed", harness)
	}
}

func isKataServer(server jsonedit.Node) bool {
	var command handler
	var argv []string // OpenCode's form
	if server.Get("command").Decode(&argv) == nil && len(argv) > 0 {
		return handler{Command: argv[0], Args: argv[1:]}.servesKata()
	}
	return server.Decode(&command) == nil && command.servesKata()
}

func (h handler) servesKata() bool {
	args := h.getKataArguments()
	i := slices.Index(args, "mcp")
	return i >= 0 && slices.Contains(args[i:], "serve")
}

// formatServerVariables replaces NAME in template with each of serverVariables, and joins the results with separator.
func formatServerVariables(template, separator string) string {
	var items []string
	for name := range strings.FieldsSeq(serverVariables) {
		items = append(items, strings.ReplaceAll(template, "NAME", name))
	}
	return strings.Join(items, separator)
}
