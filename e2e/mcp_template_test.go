package e2e_test

import (
	"testing"

	"github.com/git-kata/kata/internal/katatest"
)

func TestCreateToolUsesTemplatesAndRecurs(t *testing.T) {
	t.Parallel()
	r := katatest.NewRepo(t)
	r.WriteFile(".github/ISSUE_TEMPLATE/audit.yml", "title: 'audit: '\nbody: [{type: input, id: scope, attributes: {label: Scope}, validations: {required: true}}]")
	c := connectMCP(t, r)
	c.callTool("create", `{"title": "keys", "template": "audit"}`).assertJSON(`.error.message | contains("requires scope")`)
	ref := c.callTool("create", `{"title": "keys", "template": "audit", "fields": {"scope": "staging"}, "meta": {"rrule": "FREQ=MONTHLY"}}`).
		assertJSON(`.issue | .title == "audit: keys" and .body == "### Scope\n\nstaging"`).queryJSON(".issue.short_id")
	c.callTool("close", `{"ref": `+ref+`, "reason": "done", "message": "Every key of staging was checked against the vault.", "evidence": ["test:make audit"]}`)
	c.callTool("list", `{}`).assertJSON(`[.issues[].metadata.previous_occurrence] == [` + ref + `]`)
}
