package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

func TestToolsAttachFilesAndReplyInThreads(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	r.WriteFile("run.log", strings.Repeat("é", 10_000)+"the end")
	r.WriteFile("../outside.txt", "private")
	client, ref := connectMCP(t, r), r.Kata("create", "Crash", "-q")
	call := func(tool, arguments string) toolReply {
		return client.callTool(tool, fmt.Sprintf(`{"ref": %q, %s}`, ref, arguments))
	}
	call("attach", `"path": "run.log"`).assertJSON(`.issue.attachments[0].size == 20007`)
	call("attach", `"path": "../outside.txt"`).assertJSON(`.error.message | contains("inside the work tree")`)
	call("attach", `"text": "notes", "name": "notes.md"`).assertJSON(`.issue.attachments | length == 2`)
	call("attachment", `"name": "run.log"`).assertJSON(`.next_offset == 16384`)
	call("attachment", `"name": "run.log", "offset": -8`).assertJSON(`.text == "éthe end" and .next_offset == null`)

	handle := call("comment", `"message": "@bob, is it the cache?", "as": "ana"`).queryJSON(".comment.handle")
	client.callTool("inbox", `{"as": "bob"}`).assertJSON(`.requests[0].kind == "mention"`)
	call("comment", fmt.Sprintf(`"message": "It is.", "reply_to": %s, "as": "bob"`, handle)).assertJSON(`.comment.reply_kind == "reply"`)
	call("show", fmt.Sprintf(`"thread": %s`, handle)).assertJSON(`.comments | length == 2`)
	client.callTool("clear_mentions", `{"as": "ana"}`).assertJSON(`.cleared == 1`)
	call("edit", `"body": "stale", "if_match": 1`).assertJSON(`.error.code == "revision_conflict"`)
	call("conflict", `"take": false`).assertJSON(`.error.code == "no_conflict"`)
}
