package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

func mcpRows() []row {
	const onNew = `{"ref": "{new}", "message": "{text}"`
	return []row{
		newMCPRow("show", `{"ref": "{id}"}`, "show {id}"),
		newMCPRow("list", `{"limit": 50}`, "list --limit 50"),
		newMCPRow("search", `{"query": "{word}", "limit": 20}`, "search {word} --limit 20"),
		newMCPRow("brief", `{"ref": "{id}"}`, "brief {id}"),
		newMCPRow("inbox", `{}`, "inbox"),
		newMCPRow("wait", `{"refs": ["{new}"], "until": ["handoff"]}`, handoff+"; wait {new} --until handoff"),
		newMCPRow("create", `{"title": "{title}", "body": "{text}"}`, "create {title} --body {text}"),
		newMCPRow("edit", `{"ref": "{new}", "title": "{title}"}`, "edit {new} --title {title}"),
		newMCPRow("label", `{"ref": "{new}", "add": ["urgent"]}`, "label add {new} urgent"),
		newMCPRow("comment", `{"ref": "{id}", "message": "{text}"}`, "comment {id} --message {text}"),
		newMCPRow("meta_set", `{"ref": "{id}", "values": {"step": "{n}"}}`, "meta set {id} step {n}"),
		newMCPRow("claim", `{"ref": "{new}"}`, "claim {new}"),
		newMCPRow("close", onNew+`, "reason": "wontfix"}`, "close {new} --wontfix --message {text}"),
		newMCPRow("ask", onNew+`}`, "ask {new} --message {text}"),
		newMCPRow("answer", onNew+`}`, "ask {new} --message {title}; answer {new} --message {text}"),
		newMCPRow("handoff", onNew+`, "status": "success"}`, handoff),
		newMCPRow("verdict", onNew+`, "result": "pass", "as": "reviewer"}`, handoff+"; verdict {new} pass --as reviewer --message {text}"),
	}
}

type object = map[string]any

// An mcpClient speaks just enough of the protocol to call tools, so that little of the time is its own.
type mcpClient struct {
	shell
	in     io.Writer
	out    *bufio.Reader
	serial int
}

// sendRequest sends a request and returns how long the answer took.
func (c *mcpClient) sendRequest(method string, params object) sample {
	c.serial++
	start := time.Now()
	c.checkError(json.NewEncoder(c.in).Encode(object{"jsonrpc": "2.0", "id": c.serial, "method": method, "params": params}))
	for c.checkError(nil) {
		line, err := c.out.ReadBytes('\n')
		elapsed := time.Since(start)
		var response struct {
			ID     int
			Result *struct{ IsError bool }
		}
		if c.checkError(err) && c.checkError(json.Unmarshal(line, &response)) && response.ID == c.serial {
			if response.Result == nil || response.Result.IsError {
				c.checkError(fmt.Errorf("%s: %s", method, line))
			}
			return elapsed
		}
	}
	return 0
}

// newMCPRow compares a tool with the last command of a script. The arguments are JSON with the same placeholders.
func newMCPRow(tool, arguments string, s script) row {
	return row{job("mcp-" + tool), "MCP `" + tool + "`", timesCommand, 1, 1, onlyKata(func(b *board) result {
		server := b.newCommand(b.kata, "mcp", "serve")
		in, errIn := server.StdinPipe()
		out, errOut := server.StdoutPipe()
		if !b.checkError(errIn) || !b.checkError(errOut) || !b.checkError(server.Start()) {
			return result{}
		}
		defer killProcess(server)
		c := &mcpClient{shell: b.shell, in: in, out: bufio.NewReader(out)}
		c.sendRequest("initialize", object{"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": object{"name": "bench", "version": "1"}})
		c.checkError(json.NewEncoder(in).Encode(object{"jsonrpc": "2.0", "method": "notifications/initialized"}))
		var calls, commands []sample
		for range b.runs {
			argv, _ := b.prepareScript(s)
			commands = append(commands, b.byClock().timeCommand(argv...))
			_, names := b.prepareScript(s)
			calls = append(calls, c.sendRequest("tools/call", object{"name": tool, "arguments": b.fillJSON(names.Replace(arguments))}))
		}
		return computeRatio(timesCommand, calls, commands)
	})}
}

// fillJSON replaces the placeholders of fill, each of which is a whole string.
func (b *board) fillJSON(text string) json.RawMessage {
	for _, name := range []string{"{id}", "{title}", "{text}", "{word}", "{n}"} {
		value, err := json.Marshal(b.expandCommand(name, b.anyID())[1])
		b.checkError(err)
		text = strings.ReplaceAll(text, strconv.Quote(name), string(value))
	}
	return json.RawMessage(text)
}
