package e2e_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/itchyny/gojq"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/git-kata/kata/internal/katatest"
)

// mcpClient is the SDK's client, connected to a real kata mcp serve.
type mcpClient struct {
	*sdk.ClientSession
	t *testing.T
}

func connectMCP(t *testing.T, r *katatest.Repo, flags ...string) mcpClient {
	t.Helper()
	transport := &sdk.CommandTransport{Command: r.Command(append([]string{"mcp", "serve"}, flags...)...)}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return mcpClient{session, t}
}

// toolReply is a tool's JSON result and the warnings after it.
type toolReply struct {
	t        *testing.T
	json     string
	warnings string
	failed   bool
}

// startCall calls a tool, and returns a function that waits for its reply.
func (c mcpClient) startCall(tool, arguments string) func() toolReply {
	var result *sdk.CallToolResult
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = c.CallTool(c.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
		done <- err
	}()
	return func() toolReply {
		c.t.Helper()
		if err := <-done; err != nil {
			c.t.Fatalf("%s %s: %v", tool, arguments, err)
		}
		var texts []string
		for _, content := range result.Content {
			if text, ok := content.(*sdk.TextContent); ok {
				texts = append(texts, text.Text)
			}
		}
		return toolReply{c.t, texts[0], strings.Join(texts[1:], "\n"), result.IsError}
	}
}

func (c mcpClient) callTool(tool, arguments string) toolReply {
	c.t.Helper()
	return c.startCall(tool, arguments)()
}

// queryJSON returns what a jq filter makes of the reply, as JSON.
func (r toolReply) queryJSON(filter string) string {
	r.t.Helper()
	var value any
	query, err := gojq.Parse(filter)
	if err := errors.Join(err, json.Unmarshal([]byte(r.json), &value)); err != nil {
		r.t.Fatal(err)
	}
	value, _ = query.Run(value).Next()
	data, _ := json.Marshal(value)
	return string(data)
}

// assertJSON checks that a jq filter is true of the reply, and that an error is flagged as one.
func (r toolReply) assertJSON(filter string) toolReply {
	r.t.Helper()
	if r.queryJSON(filter) != "true" || r.failed != (r.queryJSON(`has("error")`) == "true") {
		r.t.Fatalf("not %s (flagged as an error: %v): %s", filter, r.failed, r.json)
	}
	return r
}

func TestAgentsRunAPlanThroughMCP(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	r.WriteFile("plan.json", `{"goal": "export widgets", "rootSlug": "export", "tasks": [
		{"name": "encoder", "scopedGoal": "write the encoder"},
		{"name": "check", "type": "verifier", "verifies": "encoder", "scopedGoal": "check the encoder"}]}`)
	root := toolReply{t: t, json: r.Kata("plan", "apply", "plan.json", "--as", "planner", "--json")}.queryJSON(".root")
	planner, worker := connectMCP(t, r, "--as", "planner"), connectMCP(t, r.Worktree("agent-a").With("KATA_AUTHOR=agent-a"))

	worker.callTool("list", `{"ready": true, "parent": `+root+`}`).assertJSON(`.issues | length == 1`)
	ref := worker.callTool("claim", `{"next": true, "under": `+root+`}`).assertJSON(`.issue.owner == "agent-a" and .attempt_number == 1`).queryJSON(".issue.short_id")
	on := func(arguments string) string { return `{"ref": ` + ref + `, ` + arguments + `}` }
	planner.callTool("claim", on(`"ttl": "5m"`)).assertJSON(`.error.kind == "conflict"`)
	worker.callTool("brief", `{"ref": `+ref+`}`).assertJSON(`.brief | contains("write the encoder")`)
	worker.callTool("meta_set", on(`"values": {"work.attention": "ok"}`)).assertJSON(`.issue.metadata["work.attention"] == "ok"`)

	answered := worker.startCall("ask", on(`"message": "CSV or TSV?", "wait": true`))
	cursor := planner.callTool("wait", `{"under": `+root+`}`).assertJSON(`.results[0].report.text == "CSV or TSV?"`).queryJSON(".cursor")
	planner.callTool("inbox", `{}`).assertJSON(`.requests[0].ref == ` + ref)
	// The worker's server takes other calls while one blocks.
	worker.callTool("comment", on(`"message": "reading the spec meanwhile"`)).assertJSON(`.changed`)
	planner.callTool("answer", on(`"message": "CSV"`)).assertJSON(`.changed`)
	answered().assertJSON(`.answer == "CSV"`)

	awaitReply := planner.startCall("wait", `{"under": `+root+`, "until": ["question", "handoff"], "after": `+cursor+`}`)
	worker.callTool("handoff", on(`"status": "success", "message": "it round-trips", "commit": "HEAD"`)).assertJSON(`.issue.phase == "handed-off"`)
	awaitReply().assertJSON(`.results[0].reason == "handoff"`)

	worker.callTool("verdict", on(`"result": "pass", "message": "I agree with myself"`)).assertJSON(`.error.exit_code == 5`)
	worker.callTool("claim", `{"next": true, "under": `+root+`, "as": "reviewer"}`).assertJSON(`.issue.owner == "reviewer"`)
	worker.callTool("verdict", on(`"result": "pass", "message": "the tests pass", "as": "reviewer"`)).assertJSON(`.issue.phase == "accepted"`)
	planner.callTool("close", on(`"reason": "done", "message": "Merged the encoder.", "evidence": ["commit:HEAD"]`)).
		assertJSON(`.issue.close.evidence[0].sha == "` + r.Git("rev-parse", "HEAD") + `"`)
	worker.callTool("wait", `{"refs": [`+ref+`]}`).assertJSON(`.results[0].reason == "closed"`)
}

func TestToolResultsMatchCommandJSON(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	c := connectMCP(t, r)
	c.callTool("list", `null`).assertJSON(`.error.code == "project_not_initialized"`)
	first := c.callTool("create", `{"title": "port the lexer", "owner": null}`)
	if !strings.Contains(first.warnings, "started a board") {
		t.Errorf("warnings: %q", first.warnings)
	}
	blocker := first.queryJSON(".issue.short_id")
	parser := `{"title": "port the parser", "body": "<b>é</b>\n", "priority": 0, "labels": ["port"], "meta": {"a": "1"}, "blocked_by": [` + blocker + `], "idempotency_key": "k"}`
	ref := c.callTool("create", parser).assertJSON(`.issue | .priority == 0 and .body == "<b>é</b>\n"`).queryJSON(".issue.short_id")
	c.callTool("create", parser).assertJSON(`.reused and .issue.short_id == ` + ref)
	on := func(arguments string) string { return `{"ref": ` + ref + `, ` + arguments + `}` }
	c.callTool("list", `{"ready": true}`).assertJSON(`[.issues[].short_id] == [` + blocker + `]`)
	c.callTool("edit", on(`"title": "port the whole parser", "remove_blocked_by": [`+blocker+`]`)).assertJSON(`.changes.blocked_by_removed | length == 1`)
	c.callTool("label", on(`"add": ["urgent"], "remove": ["port"]`)).assertJSON(`.events | length == 2`)
	c.callTool("meta_set", on(`"values": {"someday": "true"}`)).assertJSON(`.issue.metadata.someday == true`)
	c.callTool("meta_set", on(`"unset": ["a", "someday"]`)).assertJSON(`.issue.metadata == {}`)

	id := strings.Trim(ref, `"`)
	for command, call := range map[string][2]string{
		"show " + id:                            {"show", on(`"full": false`)},
		"brief " + id:                           {"brief", `{"ref": ` + ref + `}`},
		"list --label urgent":                   {"list", `{"labels": ["urgent"]}`},
		"ready":                                 {"list", `{"ready": true}`},
		"search port":                           {"search", `{"query": "port"}`},
		"inbox":                                 {"inbox", `{}`},
		"show zzzzzz":                           {"show", `{"ref": "zzzzzz"}`},
		"close --done -m Finished. " + id:       {"close", on(`"reason": "done", "message": "Finished."`)},
		"meta set " + id + " a 2 --if-match 99": {"meta_set", on(`"values": {"a": "2"}, "if_match": 99`)},
		"handoff -m x --status maybe " + id:     {"handoff", on(`"status": "maybe", "message": "x"`)},
		"wait --until stuk " + id:               {"wait", `{"refs": [` + ref + `], "until": ["stuk"]}`},
		"edit --priority 9 " + id:               {"edit", on(`"priority": 9`)},
	} {
		expected, actual := r.Try(append(strings.Fields(command), "--json")...), c.callTool(call[0], call[1])
		if actual.json != expected.Stdout+expected.Stderr || actual.failed != (expected.Code != 0) {
			t.Errorf("%s:\n   tool %s\ncommand %+v", command, actual.json, expected)
		}
	}
}

func TestServerRejectsOtherProjects(t *testing.T) {
	t.Parallel()
	r, ref := newRepoWithIssue(t)
	other := r.Clone()
	other.Kata("init", "--project", "other", "--replace")
	other.Kata("show", "project#"+ref)
	connectMCP(t, other).callTool("show", `{"ref": "project#`+ref+`"}`).assertJSON(`has("error")`)
	connectMCP(t, other, "--project", "project").callTool("show", `{"ref": "project#`+ref+`"}`).assertJSON(`.issue.title == "port the parser"`)
}

func TestClaimsThroughSyncingServersExcludeEachOther(t *testing.T) {
	t.Parallel()
	r, ref := newRepoWithIssue(t)
	remote := r.Remote()
	r.Kata("sync")
	connectMCP(t, remote.Clone(), "--sync", "--as", "agent-a").callTool("claim", `{"ref": "`+ref+`"}`).assertJSON(`.issue.owner == "agent-a"`)
	connectMCP(t, r, "--sync", "--as", "agent-b").callTool("claim", `{"ref": "`+ref+`"}`).assertJSON(`.error.data.current_owner == "agent-a"`)
}

func TestToolsExplainBadArguments(t *testing.T) {
	t.Parallel()
	r, ref := newRepoWithIssue(t)
	c := connectMCP(t, r)
	for _, bad := range [][3]string{
		{"create", `{"titel": "x"}`, "did you mean title"},
		{"create", `{"title": null}`, "title is missing"},
		{"create", `{"title": "x", "labels": "a"}`, "give an array of strings"},
		{"create", `{"title": "x", "meta": {"a": 1}}`, "give an object of strings"},
		{"meta_set", `{"ref": "` + ref + `", "values": {"k": "v"}, "unset": ["k"]}`, "both set and unset"},
		{"close", `{"ref": "` + ref + `", "reason": "done", "message": "It works.", "evidence": ["test:x", "test:x"]}`, "given twice"},
		{"wait", `{"refs": ["` + ref + `"], "timeout": "30"}`, "give it a unit"},
		{"wait", `{"refs": ["` + ref + `"], "timeout": 30}`, "argument timeout has a number; give a value of type string"},
		{"claim", `{}`, "either a ref or next"},
		{"meta_set", `{"ref": "` + ref + `"}`, "values or unset"},
	} {
		c.callTool(bad[0], bad[1]).assertJSON(`.error | .kind == "usage" and (.message | contains("` + bad[2] + `"))`)
	}
}

func TestBlankActorDefaultsToServerActor(t *testing.T) {
	t.Parallel()
	r, ref := newRepoWithIssue(t)
	connectMCP(t, r, "--as", "reviewer").callTool("claim", `{"ref": "`+ref+`", "as": " "}`).assertJSON(`.issue.owner == "reviewer"`)
}

func TestBlockingToolsReturnInTimeAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	r, ref := newRepoWithIssue(t)
	waitArguments := `{"refs": ["` + ref + `"], "timeout": "1h"}`
	hurried := connectMCP(t, r, "--max-wait", "50ms")
	hurried.callTool("wait", waitArguments).assertJSON(`.timed_out and .pending == ["` + ref + `"]`)
	hurried.callTool("ask", `{"ref": "`+ref+`", "message": "CSV?", "wait": true}`).assertJSON(`.error.kind == "timeout"`)

	// A cancelled claim must not claim an issue that is created afterwards.
	patient := connectMCP(t, r, "--max-wait", "1h")
	ctx, cancel := context.WithCancel(t.Context())
	cancelled := make(chan error)
	go func() {
		_, err := patient.CallTool(ctx, &sdk.CallToolParams{Name: "claim", Arguments: json.RawMessage(`{"next": true, "labels": ["later"], "wait": true}`)})
		cancelled <- err
	}()
	patient.callTool("list", `{}`)
	cancel()
	if err := <-cancelled; !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	patient.callTool("wait", `{"refs": ["`+ref+`"], "timeout": "200ms"}`).assertJSON(`.timed_out`)
	later := patient.callTool("create", `{"title": "port the emitter", "labels": ["later"]}`).queryJSON(".issue.short_id")
	patient.callTool("wait", `{"refs": [`+later+`], "timeout": "200ms"}`).assertJSON(`.timed_out`)
	patient.callTool("show", `{"ref": `+later+`}`).assertJSON(`.issue.owner == null`)
}

func TestServerExitsWhenClientDisconnectsDuringWait(t *testing.T) {
	t.Parallel()
	r, ref := newRepoWithIssue(t)
	cmd := r.Command("mcp", "serve", "--max-wait", "1h")
	cmd.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"wait","arguments":{"refs":["` + ref + `"]}}}
`)
	if actual := r.Run(cmd); actual.Code != 0 {
		t.Errorf("%+v", actual)
	}
}

func TestEveryToolIsDocumented(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../docs/mcp.md")
	if err != nil {
		t.Fatal(err)
	}
	c := connectMCP(t, katatest.NewDir(t).With("KATA_REF=k3x9m2"))
	if text := c.InitializeResult().Instructions; !strings.HasPrefix(text, "Your issue is k3x9m2.") {
		t.Errorf("instructions: %s", text)
	}
	for tool, err := range c.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		var schema struct {
			Properties map[string]struct{ Type string }
		}
		data, _ := json.Marshal(tool.InputSchema)
		if err := json.Unmarshal(data, &schema); err != nil {
			t.Errorf("%s: an argument has several types: %v", tool.Name, err)
		}
		row := string(regexp.MustCompile("(?m)^\\| `" + tool.Name + "` \\|.*").Find(page))
		for name := range schema.Properties {
			if name != "as" && !regexp.MustCompile(`\|.*\|.*\b`+name+`\b`).MatchString(row) {
				t.Errorf("docs/mcp.md lacks %s of %s", name, tool.Name)
			}
		}
	}
}

func TestToolsTruncateLongBodiesWithWarning(t *testing.T) {
	t.Parallel()
	c := connectMCP(t, katatest.NewRepo(t))
	body, _ := json.Marshal(strings.Repeat("é \"y\" z\n", 10_000))
	made := c.callTool("create", `{"title": "big", "body": `+string(body)+`}`).assertJSON(`.issue | .body_truncated and (.body | length) <= 500`)
	ref := `{"ref": ` + made.queryJSON(".issue.short_id")
	for _, reply := range []toolReply{made, c.callTool("list", `{}`), c.callTool("search", `{"query": "big"}`), c.callTool("comment", ref+`, "message": `+string(body)+`}`)} {
		if len(reply.json) > 10_000 || !strings.Contains(reply.warnings, "show with full") {
			t.Errorf("%d bytes, and the warnings %q", len(reply.json), reply.warnings)
		}
	}
	c.callTool("show", ref+`}`).assertJSON(`.issue | .body_truncated and (.body | length) > 8000 and (.body | length) <= 8192`)
	c.callTool("show", ref+`, "full": true}`).assertJSON(`.issue | .body == ` + string(body) + ` and .body_truncated == null`)
}

func TestToolsDoNotTruncateMetadataNamedBody(t *testing.T) {
	t.Parallel()
	r, ref := newRepoWithIssue(t)
	value := `{"body": "` + strings.Repeat("x", 1000) + `"}`
	r.Kata("meta", "set", ref, "draft", value, "--json-value")
	c := connectMCP(t, r)
	c.callTool("list", `{}`).assertJSON(`.issues[0].metadata.draft == ` + value)
	c.callTool("meta_set", `{"ref": "`+ref+`", "unset": ["draft"]}`).assertJSON(`.event.payload.diff.draft.from == ` + value)
}

func TestRepeatedWaitMissesNoEventBetweenCalls(t *testing.T) {
	t.Parallel()
	r, ref := newRepoWithIssue(t)
	c := connectMCP(t, r, "--as", "agent-a")
	wait := `{"refs": ["` + ref + `"], "until": ["reply"]`
	cursor := c.callTool("wait", wait+`, "timeout": "50ms"}`).assertJSON(`.timed_out`).queryJSON(".cursor")
	r.Kata("notify", ref, "--to", "agent-a", "-m", "go ahead")
	c.callTool("wait", wait+`, "after": `+cursor+`}`).assertJSON(`.results[0].reason == "reply"`)

	wait = `{"refs": ["` + ref + `"], "until": ["attention"]`
	cursor = c.callTool("wait", wait+`, "timeout": "50ms"}`).assertJSON(`.timed_out`).queryJSON(".cursor")
	r.Kata("meta", "set", ref, "work.attention", "stuck")
	r.Kata("meta", "set", ref, "work.attention_msg", "the disk is full")
	r.Kata("meta", "set", ref, "work.attention", "ok")
	c.callTool("wait", wait+`, "after": `+cursor+`}`).assertJSON(`.results[0].attention_msg == "the disk is full"`)
}
