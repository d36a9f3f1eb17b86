package main

import (
	"strings"
)

// Only kata is timed on the rows of this file, and most have no target.

// surveyRows time the commands that look over a board, before other rows add to it.
func surveyRows() []row {
	return []row{
		newScriptRow("status", "status"),
		newScriptRow("labels", "labels"),
		newScriptRow("inbox", "inbox"),
		newScriptRow("history", "history {id}"),
		newScriptRow("show-at", "show {id} --at refs/kata/board"),
		newScriptRow("digest", "digest --since 24h"),
		newScriptRow("digest-all", "digest --since 2000-01-01").withTarget(inScans, 1.5),
		newScriptRow("audit", "audit closes").withTarget(inScans, 0.25),
		newScriptRow("events", "events").withTarget(inG, 10),
		{"events-page", "A later page of `events`", inG, 0, 0, onlyKata(measureLaterEventsPage)},
		newScriptRow("export", "export").withTarget(inScans, 2),
		newScriptRow("export-csv", "export --csv"),
		newScriptRow("doctor", "doctor").withTarget(inScans, 4),
		{"ui-pages", "Dashboard: the slowest of its other pages", inG, 0, 0, onlyKata(measureSlowestPage)},
	}
}

const handoff = "handoff {new} --status success --message {text}"

// changeRows time the remaining commands on one issue.
func changeRows() []row {
	const remove = "delete {new} --force --confirm DELETE~" + idPrefix + "#{new}"
	return []row{
		newScriptRow("edit", "edit {new} --title {title}"),
		newScriptRow("link", "edit {new} --blocked-by {id}"),
		newScriptRow("label", "label add {new} urgent"),
		newScriptRow("assign", "assign {new} agent-a"),
		newScriptRow("unassign", "assign {new} agent-a; unassign {new}"),
		newScriptRow("schedule", "schedule {new} 2001-01-01"),
		newScriptRow("notify", "notify {new} --to reviewer --message {title}"),
		newScriptRow("comment-edit", "comment edit {new} {comment} --message {text}"),
		newScriptRow("reply", "comment {new} --reply {comment} --message @reviewer,~see~{id}"),
		newScriptRow("thread", "comment {new} --reply {comment} --message {text}; show {new} --thread {comment}"),
		newScriptRow("delete", remove),
		newScriptRow("restore", remove+"; restore {new}"),
		newScriptRow("reopen", "close {new} --wontfix --message {text}; reopen {new}"),
		newScriptRow("ask", "ask {new} --message {title}"),
		newScriptRow("answer", "ask {new} --message {title}; answer {new} --message {title}"),
		newScriptRow("hand-off", handoff),
		newScriptRow("verdict", handoff+"; verdict {new} pass --as reviewer --message {text}"),
		newScriptRow("retry", "claim {task}; handoff {task} --status partial --message {text}; retry {task}"),
		newScriptRow("hold", "hold {new} --message {title}"),
		newScriptRow("brief", "brief {new}"),
		newScriptRow("tree", "tree {new}"),
		{"hook", "`attention-hook end`", inG, 0, 0, onlyKata(measureEndHook)},
		{"ui-actions", "Dashboard: the slowest of create, comment, close and reopen", inG, 0, 0, onlyKata(measureSlowestAction)},
		{"purge", "`purge REF` of one of the first issues", inG, 0, 0, onlyKata(measurePurge)},
	}
}

// newScriptRow times the last command of a script.
func newScriptRow(name job, s script) row {
	title, _, _ := strings.Cut(s.lastCommand(), " --force")
	title = strings.NewReplacer("{new}", "REF", "{task}", "REF", "{id}", "REF", "{comment}", "COMMENT",
		" --message {text}", "", " --message {title}", "", "{title}", "TEXT").Replace(title)
	return row{name, "`" + title + "`", inG, 0, 0, onlyKata(func(b *board) result {
		b.runJob(listJob, "")
		return b.sampleMedian(b.runs, func(int) sample {
			argv, _ := b.prepareScript(s)
			return b.timeCommand(argv...)
		})
	})}
}

func measureEndHook(b *board) result {
	return b.sampleMedian(b.runs, func(int) sample {
		session := b.withVariable("KATA_REF=" + b.runKata("create", b.text.generateTitle(), "--quiet"))
		session.runKata("attention-hook", "start")
		return session.timeCommand(b.kata, "attention-hook", "end")
	})
}

// measurePurge takes issues that every commit holds, so that the whole history is rewritten. No row can follow it.
func measurePurge(b *board) result {
	return b.sampleMedian(min(b.runs, 3), func(run int) sample {
		return b.timeCommand(b.expandCommand("purge {id} --force --confirm PURGE~"+idPrefix+"#{id} --json", b.ids[run])...)
	})
}

func measureLaterEventsPage(b *board) result {
	cursor := "0"
	turn := func() {
		cursor = runKataJSON[struct {
			Next string `json:"next_after_id"`
		}](b.shell, "events", "--after", cursor).Next
	}
	turn()
	turn()
	return b.sampleMedian(b.runs, func(int) sample { return b.timeCommand(b.kata, "events", "--after", cursor, "--json") })
}
