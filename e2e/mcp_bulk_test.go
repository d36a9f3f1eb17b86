package e2e_test

import (
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

func TestToolsEditInBulkAndUndo(t *testing.T) {
	t.Parallel()
	c := connectMCP(t, katatest.NewRepo(t))
	first := c.callTool("create", `{"title": "first", "body": "text", "labels": ["bug"], "owner": "@me", "as": "lead"}`)
	first.assertJSON(`.issue.owner == "lead"`)
	ref := first.queryJSON(".issue.short_id")
	second := c.callTool("create", `{"title": "second", "labels": ["bug"]}`).queryJSON(".issue.short_id")

	c.callTool("edit", `{"query": "label:bug", "priority": 1, "dry_run": true}`).assertJSON(`[.dry_run, .changed, .changed_count] == [true,false,2]`)
	c.callTool("edit", `{"query": "label:bug", "priority": 1, "add_labels": ["triaged"]}`).assertJSON(`[.changed, .changed_count] == [true,2]`)
	c.callTool("close", `{"refs": [`+ref+`, `+second+`], "reason": "wontfix", "message": "Out of scope."}`).assertJSON(`[.issues[].status] == ["closed","closed"]`)
	c.callTool("undo", `{}`).assertJSON(`[.issues[].status] == ["open","open"]`)
	c.callTool("undo", `{}`).assertJSON(`.changed_count == 2`)
	c.callTool("list", `{"query": "label:triaged OR has:priority"}`).assertJSON(`.issues == []`)

	c.callTool("label", `{"query": "", "add": ["x"]}`).assertJSON(`.error.kind == "usage"`)
	c.callTool("meta_set", `{"ref": `+ref+`, "values": {"work.atention": "stuck"}}`).assertJSON(`.error.code == "misspelled_key"`)
	c.callTool("edit", `{"ref": `+ref+`, "title": "renamed", "body": ""}`).assertJSON(`.error.code == "empty_input"`)
	c.callTool("edit", `{"ref": `+ref+`, "clear_body": true}`).assertJSON(`[.issue.title, .issue.body] == ["first",""]`)
	c.callTool("show", `{"ref": `+ref+`, "commits": true}`).assertJSON(`.commits == []`)
}
