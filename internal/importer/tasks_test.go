package importer

import (
	"maps"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/git-kata/kata/internal/failure"
)

func TestTaskMaster(t *testing.T) {
	b := newTestBoard(t, openStore(t))
	report := b.importText(readFixture(t, "tasks.json"))
	if assertWarnings(t, report, "0: an earlier task has its number", "0: its parent tm-1 is closed"); report.Created != 8 {
		t.Errorf("%+v", report)
	}
	const tag = " taskmaster.tag:master]"
	b.assertIssue("tm-1.1", `"Add a licence" open priority:1 map[not_ready:its taskmaster task tm-1 is done taskmaster.status:pending`+tag)
	b.assertIssue("tm-2", `"Parse the input" open priority:0 blockers=[tm-1] map[taskmaster.complexity:7 taskmaster.status:in-progress`+tag)
	b.assertIssue("tm-2.2", `"Write the parser" open priority:0 parent=[tm-2] blockers=[tm-1.1 tm-2.1] map[not_ready:its taskmaster status is review taskmaster.status:review`+tag)
	b.assertIssue("tm-2.2-2", `"Report errors" closed (wontfix "" [] by taskmaster) priority:0 parent=[tm-2] map[taskmaster.status:cancelled`+tag)
	b.assertIssue("tm-3", `"Write a manual" open priority:3 blockers=[tm-2] map[someday:true taskmaster.status:deferred`+tag)
	b.assertIssue("tm-web-ui-1", `"Draw the page" open map[taskmaster.status:pending taskmaster.tag:Web UI]`)
	if body := b.getIssue("tm-1").Body; body != "Create it.\n\n## Details\n\nUse the template.\n\n## Test strategy\n\nClone it." {
		t.Errorf("the body is %q", body)
	}
	b.assertNoChange(readFixture(t, "tasks.json"))
	b.assertNoChange(`{"tasks":[{"id":3,"title":"Write a manual","status":"deferred","priority":"low","dependencies":[2]}]}`)

	f, err := Read(strings.NewReader(readFixture(t, "tasks.json")), Options{Project: "Web UI"})
	if err != nil || len(f.Records) != 1 || f.omitted["issue of another project"] != 7 {
		t.Errorf("with one tag: %+v, %v", f, err)
	}
}

func TestBacklogDirectory(t *testing.T) {
	directory := fstest.MapFS{}
	for name, text := range map[string]string{
		"config.yml":              "statuses: [\"To Do\", \"Doing\", \"Live\"]\n",
		"docs/doc-1.md":           "A page.",
		"tasks/readme.md":         "# Tasks",
		"tasks/notes.md":          "No front matter.",
		"tasks/back-1.md":         "---\nid: BACK-1\ntitle: Parse\nstatus: To Do\nassignee: [@agent-a, '@agent-b']\nreporter: @planner\ncreated_date: '2026-01-05 09:30'\npriority: high\nmilestone: m-1\n---\n",
		"tasks/back-2.md":         "\ufeff---\r\nid: BACK-2\r\ntitle: Lex\r\nstatus: Live\r\nassignee:\r\n  - @agent-a\r\ncreated_date: 06-01-26\r\n---\r\n",
		"drafts/draft-1.md":       "---\nid: DRAFT-1\ntitle: Idea\nstatus: To Do\n---\n",
		"archive/tasks/back-2.md": "---\nid: BACK-2\ntitle: Old\nstatus: To Do\ncreated_date: 2025-01-01\n---\n",
		"tasks/back-1.01.md": "---\nid: BACK-1.01\ntitle: Errors\nstatus: Doing\nlabels: [cli]\nparent_task_id: task-1\ndependencies:\n  - task-002\ncreated_date: 2026-01-07\ndue_date: 2026-02-01\n---\n\n" +
			"## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\nName the line.\n<!-- SECTION:DESCRIPTION:END -->\n\n" +
			"## Comments\n\n<!-- COMMENTS:BEGIN -->\nauthor: @agent-a\ncreated: 2026-01-08 10:00\n---\nStarted.\n---\n\ncreated: 2026-01-08 11:00\n---\nStill going.\n---\n<!-- COMMENTS:END -->\n",
	} {
		directory["backlog/"+name] = &fstest.MapFile{Data: []byte(text)}
	}
	f, err := ReadBacklog(directory, Options{})
	requireNoError(t, err)
	b := newTestBoard(t, openStore(t))
	report, err := b.storeFile(f)
	if requireNoError(t, err); report.Created != 5 || !maps.Equal(report.Omitted, map[string]int{"issue": 1, "file in docs": 1}) {
		t.Errorf("%+v", report)
	}
	b.assertIssue("BACK-1", `"Parse" open priority:1 owner=agent-a map[backlog.assignees:["agent-a","agent-b"] backlog.milestone:m-1 backlog.status:To Do]`)
	b.assertIssue("BACK-1.01", `"Errors" open labels=[cli] parent=[BACK-1] blockers=[BACK-2] map[backlog.status:Doing deadline_on:2026-02-01 not_ready:its backlog status is Doing] <agent-a: Started.> <backlog: Still going.>`)
	b.assertIssue("BACK-2", `"Lex" closed (done "" [] by backlog) owner=agent-a map[backlog.status:Live]`)
	b.assertIssue("BACK-2-2", `"Old" open deleted map[backlog.status:To Do]`)
	b.assertIssue("DRAFT-1", `"Idea" open map[backlog.status:To Do someday:true]`)
	if body, created := b.getIssue("BACK-1.01").Body, b.getIssue("BACK-2").CreatedAt.String(); body != "## Description\n\nName the line." || created != "2026-01-06T00:00:00.000Z" {
		t.Errorf("the body is %q, and the creation time %s", body, created)
	}

	directory["backlog/tasks/back-9.md"] = &fstest.MapFile{Data: []byte("---\nid: BACK-9\ntitle: a: b\n---\n")}
	if _, err := ReadBacklog(directory, Options{}); !failure.Validation.Is(err) || !strings.Contains(err.Error(), "tasks/back-9.md: yaml: line 3") {
		t.Errorf("with invalid front matter: %v", err)
	}
}
